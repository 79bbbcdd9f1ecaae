//! A whole game for an engine that is not written in Rust.
//!
//! The C API, C# and the Godot add-on are thin over this crate. A [`Session`] is a server, a client,
//! a host or a replay, with its loop. Its [`World`] has the same methods inside and outside the
//! game's step. Components, messages and inputs are structs that [`Types`] describes by their
//! offsets, and pass as bytes.

mod error;
mod events;
mod messages;
mod opening;
mod session;
mod step;
mod types;
mod world;

pub use error::Error;
pub use events::Event;
pub use messages::Destination;
pub use opening::{Mode, Options};
pub use session::{Info, Session};
pub use step::{lend_step, with_step};
pub use tickwire::replication::{View, Visibility};
pub use tickwire::schema::__private::{Options as FieldOptions, Storage, StructField};
pub use tickwire::schema::Access;
pub use tickwire::{Channel, ClientStatus, Entity, PlayerId, Recipients, Server, Tick};
pub use types::{Role, TypeSpec, Types};
pub use world::{MATCH, Timeline, World};
