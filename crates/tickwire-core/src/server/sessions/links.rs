//! Reading and steering each player's link.

use super::Sessions;
use super::connection::ConnectionPhase;
use crate::PlayerId;
use crate::link::{Budget, Deliveries, LinkSimulation, SimulatedLink};
use crate::wire::WireError;

/// Past this many messages from one client in a tick, its packets go unread and unacknowledged.
/// An honest client sends them again, and a flood costs bounded memory.
const MAX_MESSAGES_PER_TICK: usize = 2048;

impl Sessions {
    /// Puts a packet's messages in `deliveries`. `false` if it was not read.
    pub(in crate::server) fn open_packet(
        &mut self,
        slot: usize,
        packet: &[u8],
        deliveries: &mut Deliveries,
    ) -> Result<bool, WireError> {
        let (connection, now) = (&mut self.connections[slot], self.uptime.now);
        if connection.is_ended() || connection.intake >= MAX_MESSAGES_PER_TICK {
            return Ok(false);
        }
        let Some(opened) = connection.link.open(packet, now, deliveries)? else { return Ok(false) };
        connection.link.keep(opened.arrival);
        connection.heard_at = self.uptime.awake;
        connection.intake += deliveries.len();
        Ok(true)
    }

    pub(in crate::server) fn set_budget(&mut self, player: PlayerId, budget: Budget) -> bool {
        let Some(player) = self.seats.get_mut(&player) else { return false };
        player.budget = budget;
        player.slot.into_iter().for_each(|slot| self.configure_link(slot));
        true
    }

    pub(in crate::server) fn link_simulation(&self) -> &LinkSimulation {
        &self.config.simulation
    }

    pub(in crate::server) fn set_link_simulation(&mut self, simulation: LinkSimulation) {
        self.config.simulation = simulation;
        self.seats.values_mut().for_each(|player| player.simulation = None);
        self.connections.slots().for_each(|slot| self.configure_link(slot));
    }

    pub(in crate::server) fn set_player_link_simulation(
        &mut self,
        player: PlayerId,
        simulation: LinkSimulation,
    ) {
        if let Some(player) = self.seats.get_mut(&player) {
            player.simulation = Some(simulation);
            player.slot.into_iter().for_each(|slot| self.configure_link(slot));
        }
    }

    /// Gives a link its player's budget and simulation, or the server's.
    pub(super) fn configure_link(&mut self, slot: usize) {
        let Some(connection) = self.connections.get_mut(slot) else { return };
        let player = connection.player.and_then(|id| self.seats.get(&id));
        let budget = player.map_or(self.config.budget, |player| player.budget);
        // A small budget must not make a large schema outlast the time allowed for joining.
        let is_exempt = connection.phase != ConnectionPhase::Playing && budget != Budget::Unlimited;
        connection.link.set_budget(if is_exempt { Budget::Adaptive } else { budget });
        let simulation =
            player.and_then(|player| player.simulation.as_ref()).unwrap_or(&self.config.simulation);
        let seed = self.config.seed ^ (connection.id + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        connection.link.port.simulate(simulation, || SimulatedLink::on_server(seed));
    }
}
