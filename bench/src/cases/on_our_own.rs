//! The cases that compare Tickwire with itself, or with a published figure.

use anyhow::{Context, Result};
use tickwire::LedgerDetail;

use super::{TICKS, WARM_UP_TICKS};
use crate::ours::games::circling::CirclingGame;
use crate::ours::games::exceptions::{Exception, ExceptionGame};
use crate::ours::games::soak::SoakGame;
use crate::ours::games::town::Town;
#[cfg(feature = "replicon")]
use crate::ours::plugin::CirclingApp;
use crate::ours::{Game, Host, Links, Match};
use crate::race::{Contender, race};
use crate::report::{Row, rounded};
use crate::worlds::circling::{Circling, Movers};
use crate::worlds::soak;

/// A second server keeps the ledger, so that the time is that of a server without one.
pub fn soak(ticks: Option<usize>) -> Result<Row> {
    // Just under four ticks, so that the fourth tick after a packet finds its ack.
    let links = Links { clients: soak::CLIENTS, rtt_ms: (130.0, 130.0), loss: 0.0 };
    let plain = Match::new(SoakGame::new(), links)?;
    let counting = Match::with(SoakGame::new(), links, |it| it.ledger(LedgerDetail::Standard))?;
    let figures = race(vec![plain, counting], WARM_UP_TICKS, ticks.unwrap_or(5 * TICKS))?;
    let kbit = figures[1].snapshot_bits.context("there is no ledger")? * soak::RATE_HZ / 1e3;
    let mut row = Row::new(&figures[0]);
    row.detail("snapshot_kbit_per_second", kbit);
    row.judge(format!("{} kbit/s of snapshots per client", rounded(kbit)), "20", kbit <= 20.0);
    Ok(row)
}

pub fn idle_growth(movers: Movers, ticks: Option<usize>) -> Result<Row> {
    let with = |idle: usize| circling(1000 + idle, movers, 16);
    ratio(with(4000)?, with(40_000)?, "with 4,000 idle entities, not 40,000", 1.2, ticks)
}

#[cfg(feature = "replicon")]
pub fn idle_growth_through_plugin(ticks: Option<usize>) -> Result<Row> {
    let with = |idle: usize| {
        let world = Circling::new(1000 + idle, 1000, Movers::Interleaved);
        Match::new(CirclingApp::new(world), Links::spread(16))
    };
    ratio(with(4000)?, with(40_000)?, "with 4,000 idle entities, not 40,000", 1.2, ticks)
}

pub fn client_growth(ticks: Option<usize>) -> Result<Row> {
    let with = |clients| circling(5000, Movers::Interleaved, clients);
    ratio(with(10)?, with(100)?, "with 10 clients, not 100", 10.0, ticks)
}

#[cfg(feature = "c")]
pub fn through_c(ticks: Option<usize>) -> Result<Row> {
    beside_plain(crate::ours::through_c::CirclingInC::new, 1.2, ticks)
}

pub fn one_group(ticks: Option<usize>) -> Result<Row> {
    beside_plain(|game| ExceptionGame::new(game, Exception::Group), 1.15, ticks)
}

pub fn private_components(ticks: Option<usize>) -> Result<Row> {
    beside_plain(|game| ExceptionGame::new(game, Exception::Private), 1.3, ticks)
}

pub fn team_components(ticks: Option<usize>) -> Result<Row> {
    beside_plain(|game| ExceptionGame::new(game, Exception::Team), 1.3, ticks)
}

pub fn children(ticks: Option<usize>) -> Result<Row> {
    beside_plain(|game| ExceptionGame::new(game, Exception::Children), 1.15, ticks)
}

/// The world is 240 m across, so each view holds all of it wherever its player goes.
pub fn all_nearby(ticks: Option<usize>) -> Result<Row> {
    beside_plain(|game| Town::new(game, 400.0), 3.0, ticks)
}

fn beside_plain<G: Game<H>, H: Host>(
    vary: impl FnOnce(CirclingGame) -> G,
    most: f64,
    ticks: Option<usize>,
) -> Result<Row> {
    let game = || CirclingGame::new(Circling::new(5000, 1000, Movers::Interleaved));
    let links = Links::spread(100);
    let (plain, varied) = (Match::new(game(), links)?, Match::new(vary(game()), links)?);
    ratio(plain, varied, "of the plain world", most, ticks)
}

fn circling(entities: usize, movers: Movers, clients: usize) -> Result<Box<Match<CirclingGame>>> {
    Match::new(CirclingGame::new(Circling::new(entities, 1000, movers)), Links::spread(clients))
}

/// The row is the second contender's.
pub fn ratio(
    base: Box<dyn Contender>,
    grown: Box<dyn Contender>,
    base_is: &str,
    most: f64,
    ticks: Option<usize>,
) -> Result<Row> {
    let figures = race(vec![base, grown], WARM_UP_TICKS, ticks.unwrap_or(TICKS))?;
    let (base_ms, mut row) = (figures[0].server_ms, Row::new(&figures[1]));
    let ratio = row.ours_ms / base_ms;
    row.detail_figures("base", &figures[0]);
    row.detail("ratio", ratio);
    let measured = format!("{ratio:.2}× the {} ms {base_is}", rounded(base_ms));
    row.judge(measured, format!("{most}×"), ratio <= most);
    Ok(row)
}
