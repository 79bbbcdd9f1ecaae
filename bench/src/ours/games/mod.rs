//! Each world as a game on Tickwire.

pub mod circling;
pub mod recording;
pub mod soak;

use anyhow::{Result, ensure};
use tickwire::Client;

fn check_count(client: &Client, expected: usize) -> Result<()> {
    let count = client.entities().count();
    ensure!(count == expected, "it has {count} entities, not {expected}");
    Ok(())
}
