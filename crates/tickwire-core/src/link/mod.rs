//! Sequence numbers, acks, channels, round trip, loss and send rate.
//!
//! A server and a client run one link for each connection. A game picks a [`Channel`] for each
//! message, may set a [`Budget`] or a [`LinkSimulation`], and reads [`LinkStats`].

mod acks;
mod arrivals;
mod byte_queue;
mod bytes;
mod channel;
mod endpoint;
mod flight;
mod header;
mod incoming;
mod outgoing;
mod outlet;
mod pacer;
mod port;
mod rate;
mod reliable;
mod rtt;
mod segment;
mod short;
mod simulation;
mod stats;
#[cfg(test)]
mod tests;

pub(crate) use self::byte_queue::{ByteQueue, shrink};
pub use self::channel::Channel;
pub(crate) use self::channel::{Account, Postage, Stream};
pub(crate) use self::endpoint::{Arrival, Link, LinkLimits, Opened, survey};
pub(crate) use self::flight::{Fate, Outcome};
pub(crate) use self::header::{Clock, ClockReport};
pub(crate) use self::incoming::Deliveries;
pub(crate) use self::outgoing::QueueError;
pub(crate) use self::outlet::{Charge, KEEP_ALIVE_INTERVAL, Outlet, Round, Workspace};
pub use self::pacer::Budget;
pub use self::simulation::{Direction, LinkSimulation, LinkSimulationError, SimulatedLink};
pub use self::stats::{LinkStats, LossCounters, PeerReport};
