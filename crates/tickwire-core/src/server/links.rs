//! Reading and steering each player's link.

use super::Server;
use super::connection::{Connection, Phase};
use crate::link::{Budget, LinkSimulation, LinkSimulationError, LinkStats, SimulatedLink};
use crate::{PlayerId, Time};

impl Server {
    /// A reading of a player's link. `None` while the player is not connected.
    pub fn link_stats(&self, player: PlayerId) -> Option<LinkStats> {
        Some(self.connection(player)?.link.stats())
    }

    /// Where a player is connected from, for people to read.
    pub fn address(&self, player: PlayerId) -> Option<String> {
        self.address_of(self.connection(player)?)
    }

    pub(super) fn address_of(&self, connection: &Connection) -> Option<String> {
        self.listeners[connection.listener].transport.address(connection.link.port.peer)
    }

    /// Sets what one player may be sent, also after a reconnect. `false` if there is no such player.
    pub fn set_budget(&mut self, player: PlayerId, budget: Budget) -> bool {
        let Some(player) = self.players.get_mut(&player) else { return false };
        player.budget = budget;
        player.slot.into_iter().for_each(|slot| self.configure_link(slot));
        true
    }

    /// The link that is simulated to each client that has none of its own.
    pub fn link_simulation(&self) -> &LinkSimulation {
        &self.config.simulation
    }

    /// Simulates this link to every client, from the next packet on.
    pub fn set_link_simulation(
        &mut self,
        simulation: LinkSimulation,
    ) -> Result<(), LinkSimulationError> {
        simulation.check_available()?;
        self.config.simulation = simulation;
        self.players.values_mut().for_each(|player| player.simulation = None);
        self.connections.slots().for_each(|slot| self.configure_link(slot));
        Ok(())
    }

    /// Simulates this link to one player, until the next [`set_link_simulation`](Self::set_link_simulation).
    /// Does nothing if there is no such player.
    pub fn set_player_link_simulation(
        &mut self,
        player: PlayerId,
        simulation: LinkSimulation,
    ) -> Result<(), LinkSimulationError> {
        simulation.check_available()?;
        if let Some(player) = self.players.get_mut(&player) {
            player.simulation = Some(simulation);
            player.slot.into_iter().for_each(|slot| self.configure_link(slot));
        }
        Ok(())
    }

    /// Gives a link its player's budget and simulation, or the server's.
    pub(super) fn configure_link(&mut self, slot: usize) {
        let Some(connection) = self.connections.get_mut(slot) else { return };
        let player = connection.player.and_then(|id| self.players.get(&id));
        let budget = player.map_or(self.config.budget, |player| player.budget);
        // A small budget must not make a large schema outlast the time allowed for joining.
        let is_exempt = connection.phase != Phase::Playing && budget != Budget::Unlimited;
        connection.link.set_budget(if is_exempt { Budget::Adaptive } else { budget });
        let simulation =
            player.and_then(|player| player.simulation.as_ref()).unwrap_or(&self.config.simulation);
        let seed = self.config.seed ^ (connection.id + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        connection.link.port.simulate(simulation, || SimulatedLink::on_server(seed));
    }

    /// When a simulated link next has a packet to pass on.
    pub(crate) fn next_due(&self) -> Option<Time> {
        self.connections.iter().filter_map(|connection| connection.link.port.next_due()).min()
    }
}
