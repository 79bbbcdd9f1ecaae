//! The simulator itself: packets go in, and come out late, twice or never.

use super::lane::DelayLine;
use super::{LinkSimulation, LinkSimulationError};
use crate::Time;

/// Which way a packet travels, seen from the end that simulates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// What this end sends.
    Outbound,
    /// What this end receives.
    Inbound,
}

/// Applies a [`LinkSimulation`] to any datagrams, the same way every time from a seed.
///
/// Servers and clients have one per link already; this is for relays and for tests of a transport.
///
/// ```
/// # use tickwire_core::{Time, link::{Direction, SimulatedLink, LinkSimulation}};
/// # if !LinkSimulation::is_available() { return Ok(()); }
/// let mut link = SimulatedLink::new(7);
/// link.set("rtt=100ms".parse()?)?;
/// link.push(Direction::Outbound, Time::ZERO, b"hello");
/// assert_eq!(link.pop(Direction::Outbound, Time::from_millis(49)), None);
/// assert_eq!(link.pop(Direction::Outbound, Time::from_millis(50)), Some(&b"hello"[..]));
/// # Ok::<(), tickwire_core::link::LinkSimulationError>(())
/// ```
#[derive(Debug)]
pub struct SimulatedLink {
    simulation: LinkSimulation,
    is_active: bool,
    /// The direction that runs from client to server.
    upward: Direction,
    up: DelayLine,
    down: DelayLine,
}

impl SimulatedLink {
    /// A link as its client sees it: outbound is up. It starts off.
    pub fn new(seed: u64) -> Self {
        // A generator each, so that traffic one way does not change the faults of the other.
        let mut rng = fastrand::Rng::with_seed(seed);
        let (up, down) = (DelayLine::new(rng.fork()), DelayLine::new(rng.fork()));
        Self {
            simulation: LinkSimulation::OFF,
            is_active: false,
            upward: Direction::Outbound,
            up,
            down,
        }
    }

    /// A link as its server sees it: outbound is down. It starts off.
    pub fn on_server(seed: u64) -> Self {
        Self { upward: Direction::Inbound, ..Self::new(seed) }
    }

    /// Applies `simulation` to packets from now on. Those on their way keep their times.
    pub fn set(&mut self, simulation: LinkSimulation) -> Result<(), LinkSimulationError> {
        simulation.check_available()?;
        self.up.set(&simulation.up);
        self.down.set(&simulation.down);
        self.is_active = simulation.is_active();
        self.simulation = simulation;
        Ok(())
    }

    /// What was last set.
    pub fn simulation(&self) -> &LinkSimulation {
        &self.simulation
    }

    /// Whether it is off and holds no packet, so that packets may go around it.
    pub fn is_idle(&self) -> bool {
        !self.is_active && self.next_due().is_none()
    }

    /// Sends a packet on its way.
    pub fn push(&mut self, direction: Direction, now: Time, packet: &[u8]) {
        // Together, so that a recorded stall hits both directions at the same time.
        self.up.start_trace(now);
        self.down.start_trace(now);
        self.lane(direction).push(now, packet);
    }

    /// The next packet that has arrived by `now`.
    pub fn pop(&mut self, direction: Direction, now: Time) -> Option<&[u8]> {
        self.lane(direction).pop(now)
    }

    /// When the next packet arrives, in either direction.
    pub fn next_due(&self) -> Option<Time> {
        self.up.next_due().into_iter().chain(self.down.next_due()).min()
    }

    pub(crate) fn next_outbound(&self) -> Option<Time> {
        if self.upward == Direction::Outbound { self.up.next_due() } else { self.down.next_due() }
    }

    fn lane(&mut self, direction: Direction) -> &mut DelayLine {
        if direction == self.upward { &mut self.up } else { &mut self.down }
    }
}
