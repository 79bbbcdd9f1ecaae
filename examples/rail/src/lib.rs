//! A multiplayer railway that shows Tickwire's edits and mirroring, on its public API alone.

pub mod alerts;
mod cursors;
mod faults;
pub mod feed;
pub mod host;
mod hosting;
pub mod names;
mod page;
pub mod player;
pub mod railway;
pub mod trial;

/// A tick is a second of game time, so the railway runs at sixty times life.
const TICK_RATE_HZ: u32 = 60;

/// What is replicated beside the mirror.
fn schema() -> anyhow::Result<tickwire::Schema> {
    let schema = tickwire::Schema::builder().component::<hosting::Hosting>();
    Ok(schema.component::<cursors::Cursor>().message::<cursors::Pointing>().build()?)
}
