//! A client's connection, its seat, and the level that it has loaded.

mod joining;
mod leaving;
mod level;
mod packets;
mod shown;

use std::ops::Range;
use std::time::Duration;

use super::event::{ClientEvent, ClientStatus};
use crate::link::{ClockReport, Link, LinkSimulation};
use crate::schema::{MessageId, Projection, Schema};
use crate::session::{
    ClockSync, DisconnectReason, Events, Farewell, Hello, LostMessages, ReconnectTicket, SendError,
    Uptime,
};
use crate::{Tick, Time};

#[derive(Clone)]
pub(super) struct ClientConfig {
    /// The game's own. A tool has none.
    pub(super) schema: Option<Schema>,
    pub(super) hello: Hello,
    pub(super) simulation: LinkSimulation,
    pub(super) seed: u64,
    pub(super) timeout: Duration,
    pub(super) reconnects: bool,
    pub(super) max_world_bytes: usize,
    pub(super) is_host: bool,
}

/// Everything that must not outlive one connection.
struct ServerConnection {
    id: u64,
    link: Link,
    is_welcomed: bool,
    /// What the server was last told.
    predicts_others: bool,
    /// By uptime.
    heard_at: Time,
    /// The newest clock report that the seat's clock has not yet taken.
    clock_report: Option<ClockReport>,
    farewell: Option<Farewell>,
    /// Why it is over, until the transport can be told.
    ending: Option<DisconnectReason>,
}

/// What the server said in its last welcome.
pub(super) struct HeldSeat {
    pub(super) ticket: ReconnectTicket,
    /// The server's.
    pub(super) schema: Schema,
    /// Between the server's schema and the game's own. A tool has none.
    pub(super) projection: Option<Projection>,
    /// The game's own id for each of the server's messages.
    pub(super) local_messages: Vec<Option<MessageId>>,
    pub(super) clock: ClockSync,
    pub(super) tick_rate_hz: f64,
    pub(super) max_message_bytes: usize,
    reconnect_grace: Duration,
    pub(super) level: LevelLoad,
}

pub(super) struct LevelLoad {
    pub(super) name: String,
    number: u64,
    pub(super) is_loaded: bool,
    /// From the level's first tick to the one by which its whole world had come. Until drawing
    /// reaches the end, no state from before the start is drawn.
    pub(super) arrival: Range<Tick>,
    pub(super) has_world: bool,
    /// The game has heard `LevelChanged`, and is owed `WorldArrived`.
    is_changing: bool,
}

impl LevelLoad {
    fn new(name: String, number: u64, first_tick: Tick, is_changing: bool) -> Self {
        let arrival = first_tick..Tick(u64::MAX);
        Self { name, number, is_loaded: false, arrival, has_world: false, is_changing }
    }
}

/// A break in the connection that the client is trying to mend.
struct Outage {
    reason: DisconnectReason,
    deadline: Time,
    is_dialling: bool,
    lost: LostMessages,
}

pub(super) struct Session {
    pub(super) uptime: Uptime,
    pub(super) events: Events<ClientEvent>,
    config: ClientConfig,
    /// `None` while the transport is connecting, and at the end.
    connection: Option<ServerConnection>,
    connections_made: u64,
    /// When the present attempt to connect began, by uptime.
    dialled_at: Time,
    seat: Option<HeldSeat>,
    absence: Option<Outage>,
    ended: Option<DisconnectReason>,
    /// Its seat is at a replay, and it never has a connection.
    is_replay: bool,
}

impl Session {
    pub(super) fn new(config: ClientConfig) -> Self {
        Self {
            uptime: Uptime::default(),
            events: Events::default(),
            config,
            connection: None,
            connections_made: 0,
            dialled_at: Time::ZERO,
            seat: None,
            absence: None,
            ended: None,
            is_replay: false,
        }
    }

    pub(super) fn config(&self) -> &ClientConfig {
        &self.config
    }

    pub(super) fn seat(&self) -> Option<&HeldSeat> {
        self.seat.as_ref()
    }

    pub(super) fn ended(&self) -> Option<&DisconnectReason> {
        self.ended.as_ref()
    }

    pub(super) fn status(&self) -> ClientStatus {
        match &self.connection {
            _ if self.ended.is_some() => ClientStatus::Disconnected,
            Some(connection) if connection.farewell.is_some() => ClientStatus::Disconnecting,
            Some(connection) if connection.is_welcomed => ClientStatus::Connected,
            _ if self.is_replay => ClientStatus::Connected,
            _ if self.seat.is_some() => ClientStatus::Reconnecting,
            _ => ClientStatus::Connecting,
        }
    }

    /// A number that differs for each connection, in whatever state it is.
    pub(super) fn connection_id(&self) -> Option<u64> {
        Some(self.connection.as_ref()?.id)
    }

    /// When the server was last heard on this connection, by uptime.
    pub(super) fn heard_at(&self) -> Option<Time> {
        Some(self.connection.as_ref()?.heard_at)
    }

    pub(super) fn link(&self) -> Option<&Link> {
        Some(&self.connection.as_ref()?.link)
    }

    pub(super) fn link_mut(&mut self) -> Option<&mut Link> {
        Some(&mut self.connection.as_mut()?.link)
    }

    /// The seat and its link, while the game may send.
    pub(super) fn playing(&mut self) -> Result<(&HeldSeat, &mut Link), SendError> {
        match (self.status(), &self.seat, &mut self.connection) {
            (ClientStatus::Connected, Some(seat), Some(connection)) => {
                Ok((seat, &mut connection.link))
            }
            _ => Err(SendError::NotConnected),
        }
    }

    pub(super) fn update_clock(&mut self, oldest_kept: Option<Tick>) {
        let Some(seat) = &mut self.seat else { return };
        match self.connection.as_mut().filter(|connection| connection.is_welcomed) {
            Some(connection) => seat.clock.update(
                self.uptime.now,
                connection.clock_report.take(),
                &connection.link.stats(),
            ),
            None => seat.clock.coast(self.uptime.now),
        }
        oldest_kept.inspect(|&tick| seat.clock.draw_from(tick));
    }
}
