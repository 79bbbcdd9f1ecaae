//! What the ledger and an open inspector page add to a tick.

use std::io::{self, Write};
use std::net::TcpStream;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tickwire::LedgerDetail;
use tickwire::inspect::Inspector;

use super::on_our_own::ratio;
use crate::ours::games::circling::CirclingGame;
use crate::ours::{Links, Match};
use crate::report::Row;
use crate::worlds::circling::{Circling, Movers};

pub fn run(ticks: Option<usize>) -> Result<Row> {
    let game = || CirclingGame::new(Circling::new(5000, 1000, Movers::Interleaved));
    let plain = Match::new(game(), Links::spread(100))?;
    let mut inspected =
        Match::with(game(), Links::spread(100), |it| it.ledger(LedgerDetail::Standard))?;
    let inspector = Inspector::start("127.0.0.1:0")?;
    inspector.attach(&mut inspected.host);
    open_page(&inspector)?;
    let mut row = ratio(plain, inspected, "with no ledger or inspector", 1.25, ticks)?;
    ensure!(inspector.is_watched(), "the page's stream ended early");
    // A reading is taken on one tick in fifteen, which a median does not see.
    let means = row.details["ours_mean_ms"] / row.details["base_mean_ms"];
    row.judge(format!("{means:.2}× by the means"), "1.25×", means <= 1.25);
    Ok(row)
}

/// Reads the stream that feeds the page, which is all that the game can tell of a browser.
fn open_page(inspector: &Inspector) -> Result<()> {
    let address = inspector.local_addr().context("the inspector does not listen")?;
    let mut stream = TcpStream::connect(address)?;
    write!(stream, "GET /api/v1/stream HTTP/1.1\r\nHost: {address}\r\n\r\n")?;
    thread::spawn(move || io::copy(&mut stream, &mut io::sink()));
    let wait = || thread::sleep(Duration::from_millis(10));
    let is_watched = (0..1000).inspect(|_| wait()).any(|_| inspector.is_watched());
    ensure!(is_watched, "the inspector did not open its stream");
    Ok(())
}
