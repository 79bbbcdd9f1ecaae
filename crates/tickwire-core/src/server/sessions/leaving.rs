//! How connections end, and players with them.

use std::time::Duration;

use super::connection::{ClientConnection, ConnectionPhase, Interruption, Seat};
use super::{Notice, Sessions};
use crate::server::event::ServerEvent;
use crate::session::{DisconnectReason, Farewell, GAME_STREAM};
use crate::wire::WireError;
use crate::{PlayerId, Tick};

/// How long reliable data gets to reach a player who is sent away.
const DISMISSAL_DRAIN: Duration = Duration::from_secs(3);

/// What the unfinished messages of all clients may take together.
const MAX_REASSEMBLY_BYTES: usize = 256 << 20;

impl Sessions {
    pub(in crate::server) fn send_away(
        &mut self,
        player: PlayerId,
        reason: DisconnectReason,
    ) -> bool {
        match self.seats.get(&player).map(|player| player.slot) {
            Some(Some(slot)) => self.dismiss(slot, reason),
            Some(None) => self.remove_player(player, reason),
            None => return false,
        }
        true
    }

    pub(in crate::server) fn close(&mut self, why: &str, tick: Tick) {
        if self.closing.is_some() {
            return;
        }
        (self.closing, self.closed_at) = (Some(why.into()), tick);
        let reason = DisconnectReason::ServerClosed(why.into());
        for slot in self.connections.slots() {
            match self.connections.get(slot).map(|connection| connection.phase) {
                Some(ConnectionPhase::Playing) => {
                    self.start_farewell(slot, reason.clone(), self.config.timeout)
                }
                Some(
                    ConnectionPhase::Greeting
                    | ConnectionPhase::Authenticating
                    | ConnectionPhase::Welcomed,
                ) => self.dismiss(slot, reason.clone()),
                _ => {}
            }
        }
        while let Some(id) = self.find_player(|player| player.slot.is_none()) {
            self.remove_player(id, reason.clone());
        }
    }

    pub(in crate::server) fn is_closed(&self) -> bool {
        self.closing.is_some() && self.connections.len() == 0
    }

    fn find_player(&self, test: impl Fn(&Seat) -> bool) -> Option<PlayerId> {
        self.seats.iter().find(|(_, player)| test(player)).map(|(&id, _)| id)
    }

    pub(super) fn start_farewell(
        &mut self,
        slot: usize,
        reason: DisconnectReason,
        drain: Duration,
    ) {
        self.connections[slot]
            .farewell
            .get_or_insert(Farewell::new(reason, self.uptime.awake + drain));
    }

    /// Ends a player's stay, or a join, and keeps the connection until the client knows why.
    pub(in crate::server) fn dismiss(&mut self, slot: usize, reason: DisconnectReason) {
        self.start_farewell(slot, reason.clone(), DISMISSAL_DRAIN);
        self.vacate(slot, reason, false);
    }

    /// Ends a connection at once. The seat is held if that was an accident.
    pub(in crate::server) fn end(&mut self, slot: usize, reason: DisconnectReason) {
        let holds_seat = reason.is_accident()
            && self.closing.is_none()
            && !self.config.reconnect_grace.is_zero();
        self.vacate(slot, reason, holds_seat);
        self.connections[slot].phase = ConnectionPhase::Ended;
    }

    /// A first violation is answered with the reason. One more, and nothing further is read.
    pub(in crate::server) fn expel(&mut self, slot: usize, error: WireError) {
        match self.connections[slot].phase {
            ConnectionPhase::Dismissed | ConnectionPhase::Ended => {
                self.end(slot, DisconnectReason::violation(error))
            }
            _ => self.dismiss(slot, DisconnectReason::violation(error)),
        }
    }

    /// A client may say why it goes, but not that the server sent it away.
    pub(super) fn take_goodbye(&mut self, slot: usize, reason: DisconnectReason) {
        let credible = matches!(
            reason,
            DisconnectReason::SchemaConflict(_) | DisconnectReason::ProtocolViolation(_)
        );
        self.end(slot, if credible { reason } else { DisconnectReason::Left });
    }

    fn vacate(&mut self, slot: usize, reason: DisconnectReason, holds_seat: bool) {
        let connection = &mut self.connections[slot];
        if matches!(connection.phase, ConnectionPhase::Dismissed | ConnectionPhase::Ended) {
            return;
        }
        match connection.player {
            Some(id) if holds_seat && self.seats[&id].has_joined => {
                self.interrupt(slot, id, reason)
            }
            Some(id) => {
                self.detach(slot);
                self.remove_player(id, reason);
            }
            None => {
                connection.phase = ConnectionPhase::Dismissed;
                tracing::debug!(%reason, "a join failed");
                self.notices.push_back(Notice::Event(ServerEvent::JoinFailed(None, reason)));
            }
        }
    }

    /// Parts a connection from its player. Nothing of it passes to the player's next one.
    fn detach(&mut self, slot: usize) {
        let connection = &mut self.connections[slot];
        (connection.phase, connection.is_loaded) = (ConnectionPhase::Dismissed, false);
        self.notices.push_back(Notice::Detached(connection.id));
    }

    pub(super) fn interrupt(&mut self, slot: usize, id: PlayerId, reason: DisconnectReason) {
        self.detach(slot);
        let Some(player) = self.seats.get_mut(&id) else { return };
        player.slot = None;
        if player.has_joined && player.absence.is_none() {
            player.absence =
                Some(Interruption { reason: reason.clone(), since: self.uptime.awake });
            tracing::info!(player = id.0, %reason, "a player's connection broke");
            let undelivered = self.connections[slot].link.undelivered(GAME_STREAM).collect();
            self.notices.push_back(Notice::Interrupted(id, reason, undelivered));
        }
    }

    fn remove_player(&mut self, id: PlayerId, reason: DisconnectReason) {
        let Some(player) = self.seats.remove(&id) else { return };
        self.notices.push_back(Notice::Removed {
            player: id,
            has_joined: player.has_joined,
            has_connection: player.slot.is_some(),
        });
        tracing::info!(player = id.0, %reason, "a player left");
        self.notices.push_back(Notice::Event(match player.has_joined {
            true => ServerEvent::Left(id, reason),
            false => ServerEvent::JoinFailed(Some(id), reason),
        }));
    }

    /// Ends what has run out of time, or takes too much memory.
    pub(in crate::server) fn enforce_limits(&mut self) {
        let mut held_bytes = 0;
        for slot in self.connections.slots() {
            let Some(connection) = self.connections.get(slot) else { continue };
            held_bytes += connection.link.held_bytes();
            if self.is_silent(connection) {
                self.end(slot, DisconnectReason::TimedOut);
            } else if self.is_slow_to_join(connection) {
                self.dismiss(slot, DisconnectReason::TimedOut);
            }
        }
        self.shed_reassembly(held_bytes);
        let (now, grace) = (self.uptime.awake, self.config.reconnect_grace);
        let expired = |player: &Seat| {
            player.slot.is_none()
                && player.absence.as_ref().is_some_and(|absence| now - absence.since >= grace)
        };
        while let Some(id) = self.find_player(expired) {
            let reason = self.seats[&id].absence.as_ref().map(|absence| absence.reason.clone());
            self.remove_player(id, reason.unwrap_or(DisconnectReason::TimedOut));
        }
    }

    fn is_silent(&self, connection: &ClientConnection) -> bool {
        let loading =
            connection.loads_manually && connection.player.is_some() && !connection.is_loaded;
        let patience = if loading {
            self.config.load_timeout.max(self.config.timeout)
        } else {
            self.config.timeout
        };
        self.uptime.awake - connection.heard_at >= patience
    }

    fn is_slow_to_join(&self, connection: &ClientConnection) -> bool {
        let allowed = match connection.phase {
            ConnectionPhase::Welcomed if connection.loads_manually => {
                self.config.join_timeout.saturating_add(self.config.load_timeout)
            }
            ConnectionPhase::Greeting
            | ConnectionPhase::Authenticating
            | ConnectionPhase::Welcomed => self.config.join_timeout,
            _ => return false,
        };
        self.uptime.awake - connection.opened_at >= allowed
    }

    fn shed_reassembly(&mut self, mut held_bytes: usize) {
        while held_bytes > MAX_REASSEMBLY_BYTES {
            let live = |slot| {
                self.connections
                    .get(slot)
                    .filter(|connection| connection.phase != ConnectionPhase::Ended)
            };
            let holders = self
                .connections
                .slots()
                .filter_map(|slot| Some((live(slot)?.link.held_bytes(), slot)));
            let Some((bytes, slot)) = holders.max() else { return };
            let words = "the most unfinished messages when the server ran out of room for them";
            self.end(slot, DisconnectReason::ProtocolViolation(words.into()));
            held_bytes -= bytes;
        }
    }

    /// The player who is being told goodbye in a slot, once they have the last state of the world.
    pub(in crate::server) fn leaver(&self, slot: usize) -> Option<PlayerId> {
        let connection = &self.connections[slot];
        connection
            .farewell
            .as_ref()
            .and(connection.playing())
            .filter(|_| connection.is_loaded || connection.is_spectating)
    }

    pub(in crate::server) fn closed_at(&self) -> Tick {
        self.closed_at
    }

    pub(in crate::server) fn advance_farewell(
        &mut self,
        slot: usize,
        is_settled: bool,
        interval: Duration,
    ) {
        let connection = &mut self.connections[slot];
        let Some(farewell) = &mut connection.farewell else { return };
        let is_over =
            farewell.advance(&mut connection.link, is_settled, interval, self.uptime.awake);
        let (is_said, reason) = (farewell.is_said(), farewell.reason.clone());
        if is_over {
            self.end(slot, reason);
        } else if is_said {
            self.vacate(slot, reason, false);
        }
    }

    /// Takes the connection out of a slot, if it has ended.
    pub(in crate::server) fn free(&mut self, slot: usize) -> Option<Box<ClientConnection>> {
        let connection = self.connections.get(slot).filter(|it| it.is_ended())?;
        self.slots.remove(&(connection.listener, connection.link.port.peer));
        self.connections.remove(slot)
    }
}
