//! Where a link meets its transport, with the simulation in between.

use super::simulation::{Direction, LinkSimulation, SimulatedLink};
use crate::Time;
use crate::transport::{PeerId, Transport};

#[derive(Debug)]
pub(crate) struct Port {
    pub(crate) peer: PeerId,
    /// Made on first use.
    simulated: Option<Box<SimulatedLink>>,
    /// The bytes that the transport has accepted.
    pub(crate) handed_bytes: u64,
}

impl Port {
    pub(crate) fn new(peer: PeerId) -> Self {
        Self { peer, simulated: None, handed_bytes: 0 }
    }

    /// The caller has checked that this build can simulate.
    pub(crate) fn simulate(
        &mut self,
        simulation: &LinkSimulation,
        create: impl FnOnce() -> SimulatedLink,
    ) {
        let unchanged = self.simulation().map_or(!simulation.is_active(), |old| old == simulation);
        if !unchanged {
            let result =
                self.simulated.get_or_insert_with(|| Box::new(create())).set(simulation.clone());
            debug_assert!(result.is_ok());
        }
    }

    pub(crate) fn simulation(&self) -> Option<&LinkSimulation> {
        self.simulated.as_deref().map(SimulatedLink::simulation)
    }

    /// When the simulation next has a packet to pass on.
    pub(crate) fn next_due(&self) -> Option<Time> {
        self.simulated.as_ref()?.next_due()
    }

    /// The same for the packets that this end sent.
    pub(crate) fn next_outbound(&self) -> Option<Time> {
        self.simulated.as_ref()?.next_outbound()
    }

    pub(crate) fn is_simulating(&mut self) -> bool {
        self.busy_simulation().is_some()
    }

    fn busy_simulation(&mut self) -> Option<&mut SimulatedLink> {
        self.simulated.as_deref_mut().filter(|simulated| !simulated.is_idle())
    }

    /// Lets `write` fill a packet and give its length, then sends it. Nothing is sent for `None`.
    ///
    /// `false` when no packet left, or it was dropped on this machine.
    pub(super) fn send(
        &mut self,
        transport: &mut dyn Transport,
        now: Time,
        write: impl FnOnce(&mut [u8]) -> Option<usize>,
    ) -> bool {
        let Some(buffer) = transport.buffer(self.peer) else { return false };
        let Some(len) = write(buffer) else { return false };
        if let Some(simulated) = self.busy_simulation() {
            simulated.push(Direction::Outbound, now, &buffer[..len]);
            return true;
        }
        let sent = transport.send(self.peer, len, now);
        self.handed_bytes += if sent { len as u64 } else { 0 };
        sent
    }

    /// Hands the transport the simulation's outbound packets that are due.
    pub(crate) fn release(&mut self, transport: &mut dyn Transport, now: Time) {
        self.release_until(transport, now, now);
    }

    /// Hands over all of them, and sends straight from here on.
    pub(crate) fn end_simulation(&mut self, transport: &mut dyn Transport, now: Time) {
        while let Some(due) = self.next_outbound() {
            self.release_until(transport, due, now);
        }
        self.simulated = None;
    }

    fn release_until(&mut self, transport: &mut dyn Transport, due: Time, now: Time) {
        let Some(simulated) = &mut self.simulated else { return };
        while let Some(packet) = simulated.pop(Direction::Outbound, due) {
            let room =
                transport.buffer(self.peer).and_then(|buffer| buffer.get_mut(..packet.len()));
            let Some(room) = room else { continue };
            room.copy_from_slice(packet);
            if transport.send(self.peer, packet.len(), now) {
                self.handed_bytes += packet.len() as u64;
            }
        }
    }

    /// Whether the simulation took an inbound packet, for [`take_due`](Self::take_due) to return.
    pub(crate) fn delays(&mut self, packet: &[u8], now: Time) -> bool {
        self.busy_simulation()
            .map(|simulated| simulated.push(Direction::Inbound, now, packet))
            .is_some()
    }

    /// Copies out the next inbound packet that is due, if there is one.
    pub(crate) fn take_due(&mut self, now: Time, packet: &mut Vec<u8>) -> bool {
        let due =
            self.simulated.as_mut().and_then(|simulated| simulated.pop(Direction::Inbound, now));
        packet.clear();
        due.map(|bytes| packet.extend_from_slice(bytes)).is_some()
    }
}
