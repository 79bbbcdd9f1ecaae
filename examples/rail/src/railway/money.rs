//! What building costs, and the books that it goes into.

use tickwire::Replicate;
use tickwire::mirror::{EditRefusal, World};

use super::{PERIOD_S, PERIODS, Treasury, now_s};

/// The price of a metre of track, one way.
pub const TRACK_CENTS_PER_M: i64 = 20_000;

/// The price of putting up a signal.
pub const SIGNAL_CENTS: i64 = 500_000;

/// What was paid for building in one period.
#[derive(Clone, Copy, Debug, Default, Replicate)]
pub struct Spending {
    /// The period's start, divided by its length.
    pub period: i64,
    /// For track.
    pub track_cents: i64,
    /// For signals.
    pub signal_cents: i64,
}

/// The global account of building. A railway has none until something is built.
#[derive(Clone, Debug, Default, Replicate)]
pub struct Building {
    /// The newest periods in which something was, oldest first.
    pub periods: Vec<Spending>,
}

/// Whole dollars, as in `$1,311,600`. Rounding down never shows money that is not there.
fn dollars(cents: i64) -> String {
    let mut digits = cents.div_euclid(100).unsigned_abs().to_string();
    for at in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(at, ',');
    }
    format!("{}${digits}", if cents < 0 { "−" } else { "" })
}

/// Refuses what the treasury cannot pay for.
pub fn afford(world: &World, cents: i64) -> Result<(), EditRefusal> {
    let funds_cents = world.global::<Treasury>().map_or(0, |treasury| treasury.funds_cents);
    if funds_cents < cents {
        let (cost, funds) = (dollars(cents), dollars(funds_cents));
        return Err(format!("it costs {cost}, and the treasury has {funds}").into());
    }
    Ok(())
}

pub(super) fn pay(
    world: &mut World,
    cents: i64,
    item: fn(&mut Spending) -> &mut i64,
) -> Result<(), EditRefusal> {
    afford(world, cents)?;
    world.global_mut::<Treasury>().ok_or("there is no treasury")?.funds_cents -= cents;
    let period = now_s(world).div_euclid(PERIOD_S);
    let mut periods = world.global::<Building>().cloned().unwrap_or_default().periods;
    periods.retain(|old| old.period > period - PERIODS as i64);
    let spending = periods.pop_if(|last| last.period == period);
    let mut spending = spending.unwrap_or(Spending { period, ..Spending::default() });
    *item(&mut spending) += cents;
    periods.push(spending);
    world.set_global(Building { periods });
    Ok(())
}
