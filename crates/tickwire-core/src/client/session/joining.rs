//! From a transport's connection to a seat and a loaded level.

use super::{HeldSeat, LevelLoad, ServerConnection, Session};
use crate::link::{Link, LinkSimulation, SimulatedLink};
use crate::schema::{Projection, Schema, SchemaConflict};
use crate::session::{
    ClockSync, Control, DEFAULT_MESSAGE_BYTES, DisconnectReason, Hello, Welcome, link_limits,
};
use crate::transport::PeerId;
use crate::wire::WireError;
use crate::{ClientEvent, Tick};

impl Session {
    pub(in crate::client) fn open_connection(&mut self, peer: PeerId) {
        let id = self.connections_made;
        self.connections_made += 1;
        let mut link = Link::new(peer, id, link_limits(DEFAULT_MESSAGE_BYTES), self.uptime.now);
        let ticket = self.seat().map(|seat| seat.ticket).or(self.config.hello.ticket);
        Control::Hello(Hello { ticket, ..self.config.hello.clone() }).send(&mut link);
        let heard_at = self.uptime.awake;
        self.connection = Some(ServerConnection {
            id,
            link,
            is_welcomed: false,
            predicts_others: false,
            heard_at,
            clock_report: None,
            farewell: None,
            ending: None,
        });
        self.configure_link();
    }

    pub(in crate::client) fn set_link_simulation(&mut self, simulation: LinkSimulation) {
        self.config.simulation = simulation;
        self.configure_link();
    }

    fn configure_link(&mut self) {
        if let Some(connection) = &mut self.connection {
            let seed = self.config.seed ^ connection.id.wrapping_mul(0x9e37_79b9_7f4a_7c15);
            connection.link.port.simulate(&self.config.simulation, || SimulatedLink::new(seed));
        }
    }

    /// `newest` is the tick of the newest snapshot. `true` when the connection has just been welcomed.
    pub(in crate::client) fn take_control(
        &mut self,
        control: Control,
        newest: Tick,
    ) -> Result<bool, WireError> {
        let Some(connection) = &mut self.connection else { return Ok(false) };
        match control {
            Control::Goodbye(reason) => connection.ending = Some(reason),
            _ if connection.farewell.is_some() => {}
            Control::Welcome(welcome) if !connection.is_welcomed => {
                match self.take_welcome(welcome) {
                    Ok(()) => return Ok(true),
                    Err(reason) => self.leave(reason),
                }
            }
            Control::Level { level_number, level, tick } if connection.is_welcomed => {
                self.take_level(level_number, level, tick)
            }
            Control::WorldSent { level_number } if connection.is_welcomed => {
                self.take_world_sent(level_number, newest)
            }
            _ => return Err(WireError::Invalid("a session message out of turn")),
        }
        Ok(false)
    }

    fn take_welcome(&mut self, welcome: Welcome) -> Result<(), DisconnectReason> {
        let schema = Schema::from_bytes(&welcome.schema)
            .map_err(|error| DisconnectReason::ProtocolViolation(error.to_string()))?;
        // A game reads by its own types. A tool has laid out its work by the server's.
        let is_other = |seat: &HeldSeat| seat.schema.to_bytes() != schema.to_bytes();
        if self.config.schema.is_none() && self.seat().is_some_and(is_other) {
            return Err(DisconnectReason::ProtocolViolation(
                "the schema changed during a reconnect".into(),
            ));
        }
        let seated = self.take_seat(welcome, schema);
        seated.map_err(|conflict| DisconnectReason::SchemaConflict(conflict.to_string()))
    }

    pub(super) fn take_seat(
        &mut self,
        welcome: Welcome,
        schema: Schema,
    ) -> Result<(), SchemaConflict> {
        let projection =
            self.config.schema.as_ref().map(|local| Projection::new(&schema, local)).transpose()?;
        let previous = self.seat.take().map(|seat| seat.level);
        let same_level = previous.as_ref().filter(|level| level.number == welcome.level_number);
        let is_loaded =
            !self.config.hello.loads_manually || same_level.is_some_and(|level| level.is_loaded);
        let is_changing = same_level.map_or(previous.is_some(), |level| level.is_changing);
        self.events.push(match self.absence.take() {
            Some(absence) => ClientEvent::Reconnected(absence.lost),
            None => ClientEvent::Joined(welcome.ticket.player()),
        });
        if previous.is_some() && same_level.is_none() {
            self.events.push(ClientEvent::LevelChanged(welcome.level.clone()));
        }
        self.seat = Some(HeldSeat {
            ticket: welcome.ticket,
            local_messages: schema
                .messages()
                .iter()
                .map(|info| self.config.schema.as_ref()?.message_named(info.name()))
                .collect(),
            schema,
            projection,
            clock: ClockSync::new(welcome.tick_rate_hz, welcome.ticks_per_snapshot, welcome.tick)
                .for_host(self.config.is_host),
            tick_rate_hz: welcome.tick_rate_hz,
            max_message_bytes: welcome.max_message_bytes,
            reconnect_grace: welcome.reconnect_grace,
            // The world starts from nothing, so none of it is of an earlier level.
            level: LevelLoad::new(welcome.level, welcome.level_number, Tick(0), is_changing),
        });
        if let Some(connection) = &mut self.connection {
            (connection.is_welcomed, connection.link.knows_short_headers) = (true, true);
            connection.link.limits = link_limits(welcome.max_message_bytes);
            Control::Ready.send(&mut connection.link);
        }
        if is_loaded {
            self.loaded();
        }
        Ok(())
    }
}
