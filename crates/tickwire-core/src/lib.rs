//! The Tickwire protocol. It takes bytes and a time, and gives bytes and events: there are no
//! sockets, threads, clocks or global randomness here. Games depend on the `tickwire` crate,
//! which re-exports this one.

// The derive macro names this crate by path, also for the types defined in it.
extern crate self as tickwire_core;

pub mod checkpoint;
mod client;
mod footage;
pub mod harness;
mod id;
pub mod ledger;
pub mod link;
pub mod migration;
pub mod mirror;
pub mod prediction;
mod predictor;
mod prefetch;
pub mod replay;
pub mod replication;
pub mod schema;
mod server;
pub mod session;
pub mod tick;
mod time;
pub mod transport;
mod wire;

pub use client::{Client, ClientBuilder, ClientEvent, ClientStatus};
pub use id::{Entity, PlayerId, Tick};
pub use link::Channel;
pub use replication::Change;
pub use schema::{Replicate, Schema};
pub use server::{JoinId, JoinRequest, LedgerDetail, Server, ServerBuilder, ServerEvent};
pub use session::{DisconnectReason, Recipients};
pub use time::Time;
