//! Who is connected, and who has a seat.
//!
//! Sessions know nothing of the world or of messages. What those must hear of is left as a
//! [`Notice`], which the server passes on before it does anything else.

mod connection;
mod inheritance;
mod joining;
mod leaving;
mod links;

use std::collections::{BTreeMap, VecDeque};
use std::hash::RandomState;
use std::ops::Range;

use rustc_hash::FxHashMap;

pub(super) use self::connection::{Charged, ClientConnection};
use self::connection::{ClientConnections, ConnectionPhase, Seat};
use super::config::ServerConfig;
use super::event::{JoinRequest, ServerEvent};
use crate::footage::Spectating;
use crate::schema::Schema;
use crate::session::{DisconnectReason, Uptime};
use crate::transport::PeerId;
use crate::{PlayerId, Tick};

pub(super) enum Notice {
    /// A player has a new connection, which has nothing of the world.
    Welcomed {
        player: PlayerId,
        /// Only ever for a new seat.
        asks_to_spectate: bool,
    },
    Loaded(PlayerId),
    /// The connection with this id is no longer anyone's.
    Detached(u64),
    /// With the tokens of the game's messages that may not have arrived.
    Interrupted(PlayerId, DisconnectReason, Vec<u64>),
    Reconnected(PlayerId),
    /// A seat is gone. Its connection may stay a while, to say why.
    Removed {
        player: PlayerId,
        has_joined: bool,
        has_connection: bool,
    },
    /// Concerns the game alone.
    Event(ServerEvent),
}

pub(super) struct Sessions {
    pub(super) uptime: Uptime,
    config: ServerConfig,
    schema: Schema,
    connections: ClientConnections,
    /// By listener and peer.
    slots: FxHashMap<(usize, PeerId), usize>,
    seats: BTreeMap<PlayerId, Seat>,
    next_player: u64,
    ticket_key: RandomState,
    level: String,
    level_number: u64,
    /// The game's words, once it has closed the server.
    closing: Option<String>,
    closed_at: Tick,
    join_requests: Vec<JoinRequest>,
    notices: VecDeque<Notice>,
}

impl Sessions {
    pub(super) fn new(schema: Schema, config: ServerConfig) -> Self {
        Self {
            uptime: Uptime::default(),
            config,
            schema,
            connections: ClientConnections::default(),
            slots: FxHashMap::default(),
            seats: BTreeMap::new(),
            next_player: 1,
            ticket_key: RandomState::new(),
            level: String::new(),
            level_number: 0,
            closing: None,
            closed_at: Tick(0),
            join_requests: Vec::new(),
            notices: VecDeque::new(),
        }
    }

    pub(super) fn poll_notice(&mut self) -> Option<Notice> {
        self.notices.pop_front()
    }

    pub(super) fn players(&self) -> impl Iterator<Item = PlayerId> {
        self.seats.iter().filter(|(_, seat)| seat.has_joined).map(|(&id, _)| id)
    }

    /// Those who are still joining too.
    pub(super) fn seated(&self) -> impl Iterator<Item = PlayerId> {
        self.seats.keys().copied()
    }

    pub(super) fn take_spectators(&mut self, view: Spectating) {
        self.config.spectators = Some(view);
    }

    /// It holds for the player's present connection.
    pub(super) fn set_spectating(&mut self, player: PlayerId, is_spectating: bool) {
        if let Some(slot) = self.seats.get(&player).and_then(|seat| seat.slot) {
            self.connections[slot].is_spectating = is_spectating;
        }
    }

    pub(super) fn has_seat(&self, player: PlayerId) -> bool {
        self.seats.contains_key(&player)
    }

    /// Every slot that may be in use.
    pub(super) fn slots(&self) -> Range<usize> {
        self.connections.slots()
    }

    pub(super) fn slot_of_peer(&self, listener: usize, peer: PeerId) -> Option<usize> {
        self.slots.get(&(listener, peer)).copied()
    }

    pub(super) fn at(&self, slot: usize) -> Option<&ClientConnection> {
        self.connections.get(slot)
    }

    pub(super) fn at_mut(&mut self, slot: usize) -> Option<&mut ClientConnection> {
        self.connections.get_mut(slot)
    }

    /// As [`at_mut`](Self::at_mut), in a walk through every slot in order.
    #[inline]
    pub(super) fn visit(&mut self, slot: usize) -> Option<&mut ClientConnection> {
        self.connections.look_ahead(slot);
        self.connections.get_mut(slot)
    }

    pub(super) fn connections(&self) -> impl Iterator<Item = &ClientConnection> {
        self.connections.iter()
    }

    pub(super) fn connections_mut(&mut self) -> impl Iterator<Item = &mut ClientConnection> {
        self.connections.iter_mut()
    }

    /// `None` unless the player is connected.
    pub(super) fn connection(&self, player: PlayerId) -> Option<&ClientConnection> {
        Some(&self.connections[self.seats.get(&player)?.slot?])
            .filter(|it| it.phase == ConnectionPhase::Playing)
    }

    pub(super) fn connection_mut(&mut self, player: PlayerId) -> Option<&mut ClientConnection> {
        Some(&mut self.connections[self.seats.get(&player)?.slot?])
            .filter(|it| it.phase == ConnectionPhase::Playing)
    }

    pub(super) fn is_loaded(&self, player: PlayerId) -> bool {
        self.connection(player).is_some_and(|connection| connection.is_loaded)
    }

    pub(super) fn level(&self) -> &str {
        &self.level
    }

    pub(super) fn level_number(&self) -> u64 {
        self.level_number
    }

    pub(super) fn shrink(&mut self) {
        self.notices.shrink_to(16);
        self.connections.iter_mut().for_each(|connection| connection.link.shrink());
    }
}
