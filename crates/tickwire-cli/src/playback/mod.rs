//! A recording played into a server, and written out again from a client.
//!
//! A watcher has no files, so what it needs to write the recording's own rows travels with the
//! world: the order of the columns as the schema's annotation, each entity's id as a component
//! that never changes, and the tick numbers as one entity that holds a [`Clock`](clock::Clock).

mod arguments;
mod clock;
mod columns;
mod player;
mod rerun;
mod schema;
mod seen;
mod seen_file;
#[cfg(test)]
mod tests;

pub use arguments::PlayArgs;
pub use clock::{has_clock, has_last_tick, recorded_tick};
pub use rerun::open_replay;
pub use seen::Seen;
pub use seen_file::SeenFile;

const ID_COMPONENT: &str = "tickwire:id";
const CLOCK_COMPONENT: &str = "tickwire:clock";
