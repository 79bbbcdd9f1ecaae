//! From a new connection to a player who has loaded the level.

use super::connection::{Charged, ClientConnection, ConnectionPhase, Seat};
use super::{Notice, Sessions};
use crate::link::{Link, LinkLimits};
use crate::server::event::{JoinId, JoinRequest, ServerEvent};
use crate::session::{
    ConfigError, Control, DisconnectReason, Hello, MAX_TEXT_BYTES, Origin, PROTOCOL_VERSION,
    ReconnectTicket, Welcome, check_length, link_limits,
};
use crate::transport::PeerId;
use crate::wire::WireError;
use crate::{PlayerId, Tick};

/// How many connections there may be beyond one for each player.
const MAX_HANDSHAKES: usize = 2048;

/// What a client may make the server hold before it is welcomed.
const HANDSHAKE_REASSEMBLY_BYTES: usize = 96 * 1024;

impl Sessions {
    /// `false` when there are too many handshakes.
    pub(in crate::server) fn open(&mut self, listener: usize, peer: PeerId) -> bool {
        if self.slots.contains_key(&(listener, peer)) {
            return true;
        }
        if self.connections.len() >= self.seats.len() + MAX_HANDSHAKES {
            return false;
        }
        let id = self.connections.next_id;
        let limits = LinkLimits {
            reassembly_bytes: HANDSHAKE_REASSEMBLY_BYTES,
            ..link_limits(self.config.max_message_bytes)
        };
        let slot = self.connections.insert(ClientConnection {
            id,
            listener,
            link: Link::new(peer, id, limits, self.uptime.now),
            phase: ConnectionPhase::Greeting,
            player: None,
            is_loaded: false,
            loads_manually: false,
            is_spectating: false,
            predicts_others: false,
            farewell: None,
            opened_at: self.uptime.awake,
            heard_at: self.uptime.awake,
            intake: 0,
            charged: Charged::default(),
            meters: None,
        });
        self.slots.insert((listener, peer), slot);
        self.configure_link(slot);
        true
    }

    pub(in crate::server) fn take_control(
        &mut self,
        slot: usize,
        control: Control,
        tick: Tick,
    ) -> Result<(), WireError> {
        match (self.connections[slot].phase, control) {
            (_, Control::Goodbye(reason)) => self.take_goodbye(slot, reason),
            (ConnectionPhase::Dismissed | ConnectionPhase::Ended, _) => {}
            (ConnectionPhase::Greeting, Control::Hello(hello)) => {
                self.take_hello(slot, hello, tick)
            }
            (ConnectionPhase::Greeting, Control::ForeignHello { version }) => {
                self.dismiss(
                    slot,
                    DisconnectReason::ProtocolMismatch {
                        server: PROTOCOL_VERSION,
                        client: version,
                    },
                );
            }
            (ConnectionPhase::Welcomed, Control::Ready) => self.seat(slot),
            // A message on another stream overtook it, and was taken to mean the same.
            (ConnectionPhase::Playing, Control::Ready) => {}
            (ConnectionPhase::Playing, Control::Loaded { level_number }) => {
                self.take_loaded(slot, level_number)
            }
            (ConnectionPhase::Playing, Control::PredictsOthers(predicts)) => {
                self.connections[slot].predicts_others = predicts
            }
            _ => return Err(WireError::Invalid("a session message out of turn")),
        }
        Ok(())
    }

    fn take_hello(&mut self, slot: usize, hello: Hello, tick: Tick) {
        self.connections[slot].loads_manually = hello.loads_manually;
        self.connections[slot].is_spectating = hello.is_spectator && hello.ticket.is_none();
        self.connections[slot].link.knows_short_headers = true;
        if let Some(reason) = self.objection(&hello) {
            self.dismiss(slot, reason);
        } else if let Some(ticket) = hello.ticket {
            self.give_back_seat(slot, ticket, tick);
        } else if self.config.authenticates {
            let connection = &mut self.connections[slot];
            connection.phase = ConnectionPhase::Authenticating;
            let id = JoinId { slot, connection: connection.id };
            self.join_requests.push(JoinRequest {
                id,
                credentials: hello.credentials,
                address: None,
                is_spectator: hello.is_spectator,
            });
        } else {
            self.give_new_seat(slot, tick);
        }
    }

    /// Tells the game of new requests, now that the transports can be asked where they are from.
    pub(in crate::server) fn announce_join_requests(
        &mut self,
        address_of: impl Fn(&ClientConnection) -> Option<String>,
    ) {
        for mut request in std::mem::take(&mut self.join_requests) {
            if let Some(slot) = self.waiting_slot(request.id) {
                request.address = address_of(&self.connections[slot]);
                self.notices.push_back(Notice::Event(ServerEvent::JoinRequested(request)));
            }
        }
    }

    fn objection(&self, hello: &Hello) -> Option<DisconnectReason> {
        if let Some(words) = &self.closing {
            return Some(DisconnectReason::ServerClosed(words.clone()));
        }
        let seat = hello
            .ticket
            .and_then(|it| self.seats.get(&it.player()).filter(|seat| seat.hash == it.hash()));
        if let (Some(server), Some(client)) = (&self.config.build_id, &hello.build_id)
            && server != client
            && !(seat.is_some_and(|it| it.is_inherited)
                && self.config.earlier_build_ids.contains(client))
        {
            let client = client.replace(char::is_control, " ");
            return Some(DisconnectReason::BuildMismatch { server: server.clone(), client });
        }
        if hello.is_spectator && self.config.spectators.is_none() {
            return Some(DisconnectReason::Refused("it takes no spectators".into()));
        }
        match hello.ticket {
            Some(_) => seat.is_none().then_some(DisconnectReason::SeatExpired),
            None => self.is_full().then_some(DisconnectReason::ServerFull),
        }
    }

    fn is_full(&self) -> bool {
        self.seats.len() >= self.config.max_players
    }

    fn waiting_slot(&self, id: JoinId) -> Option<usize> {
        let connection = self.connections.get(id.slot)?;
        (connection.id == id.connection && connection.phase == ConnectionPhase::Authenticating)
            .then_some(id.slot)
    }

    pub(in crate::server) fn accept(&mut self, id: JoinId, tick: Tick) -> Option<PlayerId> {
        let slot = self.waiting_slot(id)?;
        if self.is_full() {
            self.dismiss(slot, DisconnectReason::ServerFull);
            return None;
        }
        Some(self.give_new_seat(slot, tick))
    }

    pub(in crate::server) fn refuse(&mut self, id: JoinId, why: &str) {
        if let Some(slot) = self.waiting_slot(id) {
            self.dismiss(slot, DisconnectReason::Refused(why.into()));
        }
    }

    fn give_new_seat(&mut self, slot: usize, tick: Tick) -> PlayerId {
        let id = PlayerId(self.next_player);
        self.next_player += 1;
        let ticket = ReconnectTicket::issue(id, &self.ticket_key, self.config.seed);
        let seat = Seat {
            hash: ticket.hash(),
            is_inherited: false,
            slot: None,
            has_joined: false,
            absence: None,
            budget: self.config.budget,
            simulation: None,
        };
        self.seats.insert(id, seat);
        self.welcome(slot, ticket, tick);
        id
    }

    fn give_back_seat(&mut self, slot: usize, ticket: ReconnectTicket, tick: Tick) {
        let id = ticket.player();
        if let Some(old_slot) = self.seats[&id].slot {
            self.interrupt(old_slot, id, DisconnectReason::Replaced);
            self.connections[old_slot].player = None;
            self.start_farewell(old_slot, DisconnectReason::Replaced, std::time::Duration::ZERO);
        }
        self.welcome(slot, ticket, tick);
    }

    fn welcome(&mut self, slot: usize, ticket: ReconnectTicket, tick: Tick) {
        let id = ticket.player();
        let Some(player) = self.seats.get_mut(&id) else { return };
        player.slot = Some(slot);
        let asks_to_spectate = self.connections[slot].is_spectating;
        self.notices.push_back(Notice::Welcomed { player: id, asks_to_spectate });
        let welcome = Control::Welcome(Welcome {
            ticket,
            tick,
            tick_rate_hz: self.config.tick_rate_hz,
            ticks_per_snapshot: self.config.ticks_per_snapshot,
            max_message_bytes: self.config.max_message_bytes,
            reconnect_grace: self.config.reconnect_grace,
            level_number: self.level_number,
            level: self.level.clone(),
            schema: self.schema.to_bytes(),
        });
        let connection = &mut self.connections[slot];
        (connection.phase, connection.player) = (ConnectionPhase::Welcomed, Some(id));
        connection.link.limits = link_limits(self.config.max_message_bytes);
        self.configure_link(slot);
        if !welcome.send(&mut self.connections[slot].link) {
            self.dismiss(slot, DisconnectReason::Refused("the schema is too large to send".into()));
        }
    }

    /// The client has accepted the welcome.
    fn seat(&mut self, slot: usize) {
        let connection = &mut self.connections[slot];
        let Some((id, player)) =
            connection.player.and_then(|id| Some((id, self.seats.get_mut(&id)?)))
        else {
            return;
        };
        connection.phase = ConnectionPhase::Playing;
        player.has_joined = true;
        tracing::info!(player = id.0, reconnected = player.absence.is_some(), "a player joined");
        self.notices.push_back(match player.absence.take() {
            Some(_) => Notice::Reconnected(id),
            None => Notice::Event(ServerEvent::Joined(id)),
        });
        self.configure_link(slot);
    }

    /// Who sent a message that is not the session's own. `None` if the player has gone.
    pub(in crate::server) fn sender(&mut self, slot: usize) -> Result<Option<Origin>, WireError> {
        match self.connections[slot].phase {
            ConnectionPhase::Greeting | ConnectionPhase::Authenticating => {
                return Err(WireError::Invalid("a message before the welcome"));
            }
            // Only a client that accepted the welcome sends on other streams.
            ConnectionPhase::Welcomed => self.seat(slot),
            _ => {}
        }
        Ok(self.connections[slot].sender())
    }

    fn take_loaded(&mut self, slot: usize, level_number: u64) {
        let connection = &mut self.connections[slot];
        if let Some(player) = connection
            .playing()
            .filter(|_| level_number == self.level_number && !connection.is_loaded)
        {
            connection.is_loaded = true;
            self.notices.push_back(Notice::Loaded(player));
        }
    }

    pub(in crate::server) fn change_level(
        &mut self,
        name: &str,
        tick: Tick,
    ) -> Result<(), ConfigError> {
        check_length("change_level", name.len(), MAX_TEXT_BYTES)?;
        self.level = name.into();
        self.level_number += 1;
        let control = Control::Level { level_number: self.level_number, level: name.into(), tick };
        for slot in self.connections.slots() {
            let Some(connection) = self.connections.get_mut(slot) else { continue };
            if matches!(connection.phase, ConnectionPhase::Welcomed | ConnectionPhase::Playing) {
                connection.is_loaded = false;
                if !control.send(&mut connection.link) {
                    self.dismiss(slot, DisconnectReason::TooSlow);
                }
            }
        }
        Ok(())
    }
}
