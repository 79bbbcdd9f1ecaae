//! Sequence numbers, acks, channels, round trip, loss and send rate.

mod simulation;

pub use self::simulation::{Direction, SimulatedLink, Simulation, SimulationError};
