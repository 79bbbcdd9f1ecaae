//! A thousand clients over real sockets, beside a bare loop.

use anyhow::Result;

use super::{TICKS, WARM_UP_TICKS};
use crate::ours::games::circling::CirclingGame;
use crate::ours::games::town::Town;
use crate::race::race;
use crate::report::{Row, rounded};
use crate::sockets::contenders;
use crate::worlds::circling::{Circling, Movers};

const RATE_HZ: f64 = 30.0;

/// With the margin, a view holds about 250 entities.
fn town() -> Town {
    let world = Circling::in_square(2000.0, RATE_HZ, 100_000, 20_000, Movers::Interleaved);
    Town::new(CirclingGame::new(world), 55.0)
}

pub fn thousand_clients(threads: usize, ticks: Option<usize>) -> Result<Row> {
    let figures =
        race(contenders(town(), 1000, threads)?, WARM_UP_TICKS, ticks.unwrap_or(2 * TICKS))?;
    let (mut ours, bare) = (figures[0], figures[1]);
    // The bare loop is what gets the count of the server's bytes.
    ours.bytes = bare.bytes;
    let mut row = Row::new(&ours);
    row.add_peer("bare_loop", &bare);
    let (ratio, budget_ms) = (ours.server_ms / bare.server_ms, 1e3 / RATE_HZ);
    match threads {
        1 => row.judge(format!("{ratio:.1}× the bare loop"), "4×", ratio <= 4.0),
        _ => row.note(format!("{ratio:.1}× the bare loop, by the wall clock")),
    }
    let slow = format!("99th percentile {} ms", rounded(ours.p99_server_ms));
    row.judge(slow, format!("{} ms", rounded(budget_ms)), ours.p99_server_ms <= budget_ms);
    Ok(row)
}
