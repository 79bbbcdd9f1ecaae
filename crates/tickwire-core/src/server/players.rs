//! What the game asks of its players' sessions, and what the other parts hear from them.

use super::sessions::{Notice, Sessions};
use super::{JoinId, Server, ServerEvent};
use crate::footage::MarkKind;
use crate::link::{Budget, LinkSimulation, LinkSimulationError, LinkStats};
use crate::session::{ConfigError, DisconnectReason};
use crate::{PlayerId, Tick, Time};

/// # Players and levels
impl Server {
    /// Everyone who has joined and not left, in order of id. Some may be reconnecting.
    pub fn players(&self) -> impl Iterator<Item = PlayerId> {
        self.sessions.players()
    }

    /// Whether a player has a connection at present.
    pub fn is_connected(&self, player: PlayerId) -> bool {
        self.sessions.connection(player).is_some()
    }

    /// Whether a player is connected and has loaded the level, and so is sent the world.
    pub fn is_loaded(&self, player: PlayerId) -> bool {
        self.sessions.is_loaded(player)
    }

    /// Lets a client in, and gives the id that its `Joined` or `JoinFailed` will have.
    ///
    /// `None` when the client has gone meanwhile, or the server has filled up.
    pub fn accept(&mut self, id: JoinId) -> Option<PlayerId> {
        self.with_sessions(|sessions, tick| sessions.accept(id, tick))
    }

    /// Turns a client away, and tells it why. Does nothing if it has gone meanwhile.
    pub fn refuse(&mut self, id: JoinId, why: &str) {
        self.with_sessions(|sessions, _| sessions.refuse(id, why));
    }

    /// The name given to the last [`change_level`](Self::change_level). Empty before that.
    pub fn level(&self) -> &str {
        self.sessions.level()
    }

    /// How many times the level has been changed, also to the same one.
    #[doc(hidden)]
    pub fn level_number(&self) -> u64 {
        self.sessions.level_number()
    }

    /// Tells every client to load a level, and sends none the world until it has.
    ///
    /// Entities stay as they are unless they are [scoped](Self::set_level_scoped) to the level, but
    /// a client draws none until it has their state in the new one. Clients that join later are
    /// told the name too.
    pub fn change_level(&mut self, name: &str) -> Result<(), ConfigError> {
        self.with_sessions(|sessions, tick| sessions.change_level(name, tick))?;
        self.despawn_level();
        self.mark(|| MarkKind::Level(name.into()));
        Ok(())
    }

    /// Removes a player, who is told why and cannot reconnect. `false` if there is no such player.
    ///
    /// Reliable messages sent before this get 3 s to arrive.
    pub fn kick(&mut self, player: PlayerId, why: &str) -> bool {
        self.with_sessions(|sessions, _| {
            sessions.send_away(player, DisconnectReason::Kicked(why.into()))
        })
    }

    /// Starts to close: nobody can join, and each client is told why once its reliable messages
    /// and the last state of the world have arrived, or the time-out has passed.
    ///
    /// Keep calling `receive` and `send` until [`is_closed`](Self::is_closed).
    pub fn close(&mut self, why: &str) {
        self.with_sessions(|sessions, tick| sessions.close(why, tick));
    }

    /// Whether [`close`](Self::close) has finished, so that the server can be dropped.
    pub fn is_closed(&self) -> bool {
        self.sessions.is_closed()
    }

    /// A reading of a player's link. `None` while the player is not connected.
    pub fn link_stats(&self, player: PlayerId) -> Option<LinkStats> {
        Some(self.sessions.connection(player)?.link.stats())
    }

    /// Where a player is connected from, for people to read.
    pub fn address(&self, player: PlayerId) -> Option<String> {
        self.transports.address(self.sessions.connection(player)?)
    }

    /// Sets what one player may be sent, also after a reconnect. `false` if there is no such player.
    pub fn set_budget(&mut self, player: PlayerId, budget: Budget) -> bool {
        self.sessions.set_budget(player, budget)
    }

    /// The link that is simulated to each client that has none of its own.
    pub fn link_simulation(&self) -> &LinkSimulation {
        self.sessions.link_simulation()
    }

    /// Simulates this link to every client, from the next packet on.
    pub fn set_link_simulation(
        &mut self,
        simulation: LinkSimulation,
    ) -> Result<(), LinkSimulationError> {
        simulation.check_available()?;
        self.sessions.set_link_simulation(simulation);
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
        self.sessions.set_player_link_simulation(player, simulation);
        Ok(())
    }

    /// When a simulated link next has a packet to pass on.
    pub(crate) fn next_due(&self) -> Option<Time> {
        self.sessions.connections().filter_map(|connection| connection.link.port.next_due()).min()
    }

    /// Changes the sessions, and then brings the other parts in step with them.
    pub(super) fn with_sessions<R>(&mut self, change: impl FnOnce(&mut Sessions, Tick) -> R) -> R {
        let tick = self.tick();
        let result = change(&mut self.sessions, tick);
        self.follow_sessions();
        result
    }

    pub(super) fn follow_sessions(&mut self) {
        while let Some(notice) = self.sessions.poll_notice() {
            self.take_notice(notice);
        }
    }

    fn take_notice(&mut self, notice: Notice) {
        match notice {
            Notice::Welcomed { player, asks_to_spectate } => {
                self.replication.connect(player);
                self.welcome_spectator(player, asks_to_spectate);
            }
            Notice::Loaded(player) => {
                self.replication.note_loaded(player);
                self.events.push(ServerEvent::Loaded(player));
            }
            Notice::Detached(connection) => {
                self.messages.end_calls(connection, self.sessions.uptime.now)
            }
            Notice::Interrupted(player, reason, undelivered) => {
                self.messages.note_break(player, undelivered);
                self.events.push(ServerEvent::Interrupted(player, reason));
            }
            Notice::Reconnected(player) => {
                self.events.push(ServerEvent::Reconnected(player, self.messages.take_lost(player)));
            }
            Notice::Removed { player, has_joined, has_connection } => {
                if has_joined && !self.is_onlooker(player) {
                    self.mark(|| MarkKind::Left(player));
                }
                self.forget_spectator(player);
                self.replication.remove(player);
                self.messages.forget(player);
                if let (false, Some(ledger)) = (has_connection, &mut self.ledger) {
                    ledger.player_left(player);
                }
            }
            Notice::Event(event) => {
                if let ServerEvent::Joined(player) = event
                    && !self.is_onlooker(player)
                {
                    self.mark(|| MarkKind::Joined(player));
                }
                self.events.push(event);
            }
        }
    }
}
