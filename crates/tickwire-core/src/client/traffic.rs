//! A client's packets, in and out.

use std::time::Duration;

use super::Client;
use crate::Time;
use crate::link::{Channel, Deliveries, Round, Stream};
use crate::session::{ClockSync, Control, DisconnectReason, GAME_STREAM, Service};
use crate::transport::{Transport, TransportEvent};
use crate::wire::WireError;

/// How often the server is thought to send, until it has said.
const ASSUMED_INTERVAL: Duration = Duration::from_millis(33);

const BURST: Duration = Duration::from_millis(50);

impl Client {
    /// Takes in what the server has sent, and moves the clock. Call it at the start of each frame.
    pub fn receive(&mut self, now: Time) {
        self.exchange(now);
        self.watch_connection();
        self.update_clock();
        self.release_messages(false);
        self.announce_world();
        self.flush();
    }

    /// Moves packets, without any of a frame's other work.
    pub(crate) fn exchange(&mut self, now: Time) {
        self.uptime.advance(now);
        let now = self.uptime.now;
        let Some(mut transport) = self.transport.take() else { return };
        self.poll_transport(&mut *transport, now);
        let mut packet = std::mem::take(&mut self.delayed_packet);
        while self
            .connection
            .as_mut()
            .is_some_and(|connection| connection.link.port.take_due(now, &mut packet))
        {
            self.take_packet(&packet);
        }
        self.delayed_packet = packet;
        if let Some(connection) = &mut self.connection {
            connection.link.measure_path(&mut *transport);
            connection.link.port.release(&mut *transport, now);
        }
        self.transport = Some(transport);
        if let Some(cause) = self.closure.take() {
            self.take_closure(&cause);
        }
        if self.ended.is_some() {
            // A connection that came up after the client gave up.
            self.end_connection(DisconnectReason::Left);
        }
    }

    /// Lets a simulated link carry packets on while the client itself stands still. Those that
    /// arrive wait for it, as in a socket.
    pub(crate) fn run_simulated_link(&mut self, now: Time) {
        let is_simulating = self.connection.as_mut().is_some_and(|it| it.link.port.is_simulating());
        let Some(mut transport) = self.transport.take_if(|_| is_simulating) else { return };
        self.poll_transport(&mut *transport, now);
        self.connection.iter_mut().for_each(|it| it.link.port.release(&mut *transport, now));
        self.transport = Some(transport);
    }

    fn poll_transport(&mut self, transport: &mut dyn Transport, now: Time) {
        transport.poll(now, &mut |event| match event {
            TransportEvent::Connected(peer) if self.connection.is_none() => {
                self.open_connection(peer)
            }
            TransportEvent::Packet(peer, packet) => {
                let connection =
                    self.connection.as_mut().filter(|connection| connection.link.port.peer == peer);
                if connection.is_some_and(|connection| !connection.link.port.delays(packet, now)) {
                    self.take_packet(packet);
                }
            }
            TransportEvent::Closed(peer, cause)
                if self
                    .connection
                    .as_ref()
                    .is_none_or(|connection| connection.link.port.peer == peer) =>
            {
                self.closure = Some(cause.to_owned());
            }
            _ => {}
        });
    }

    fn take_packet(&mut self, packet: &[u8]) {
        let mut deliveries = std::mem::take(&mut self.deliveries);
        let result = self.open_packet(packet, &mut deliveries);
        deliveries.clear();
        self.deliveries = deliveries;
        // A first violation is answered with the reason. One more, and nothing further is read.
        match (result.map_err(DisconnectReason::violation), &mut self.connection) {
            (Err(reason), Some(connection)) if connection.farewell.is_some() => {
                connection.ending = Some(reason)
            }
            (Err(reason), _) => self.leave(reason),
            (Ok(()), _) => {}
        }
    }

    fn open_packet(&mut self, packet: &[u8], deliveries: &mut Deliveries) -> Result<(), WireError> {
        let now = self.uptime.now;
        let Some(connection) =
            self.connection.as_mut().filter(|connection| connection.ending.is_none())
        else {
            return Ok(());
        };
        let Some(opened) = connection.link.open(packet, now, deliveries)? else { return Ok(()) };
        connection.heard_at = self.uptime.awake;
        if opened
            .clock
            .is_some_and(|new| connection.clock_report.is_none_or(|old| new.tick > old.tick))
        {
            connection.clock_report = opened.clock;
        }
        while let Some(((stream, channel), bytes)) = deliveries.pop() {
            self.take_message(stream, channel, bytes)?;
        }
        let is_kept = opened.state.map_or(Ok(true), |payload| self.take_state(payload))?;
        if let Some(connection) = self.connection.as_mut().filter(|_| is_kept) {
            connection.link.keep(&opened, now);
        }
        self.bound_waiting_messages();
        Ok(())
    }

    fn take_message(
        &mut self,
        stream: Stream,
        channel: Channel,
        bytes: &[u8],
    ) -> Result<(), WireError> {
        if stream == Control::STREAM {
            return self.take_control(Control::read(channel, bytes)?);
        }
        if !self.connection.as_ref().is_some_and(|connection| connection.is_welcomed) {
            return Err(WireError::Invalid("a message before the welcome"));
        }
        match Service::of(stream) {
            Some(service) => self.take_service_message(service, bytes)?,
            None if stream == GAME_STREAM => self.take_game_message(channel, bytes),
            None => return Err(WireError::Invalid("a message on an unknown stream")),
        }
        Ok(())
    }

    pub(crate) fn update_clock(&mut self) {
        let Some(seat) = &mut self.seat else { return };
        match self.connection.as_mut().filter(|connection| connection.is_welcomed) {
            Some(connection) => seat.clock.update(
                self.uptime.now,
                connection.clock_report.take(),
                &connection.link.stats(),
            ),
            None => seat.clock.coast(self.uptime.now),
        }
    }

    /// Sends acks, messages and inputs. Call it at the end of each frame.
    pub fn send(&mut self, now: Time) {
        let called_at = now;
        self.uptime.advance(now);
        let now = self.uptime.now;
        let interval = self.clock().map_or(ASSUMED_INTERVAL, ClockSync::tick_interval);
        if let (Some(connection), Some(transport)) = (&mut self.connection, &mut self.transport) {
            let link = &mut connection.link;
            link.detect_losses(interval, now);
            // No layer of a client waits for an outcome.
            while link.poll_outcome().is_some() {}
            let awake = self.uptime.awake;
            if connection
                .farewell
                .as_mut()
                .is_some_and(|farewell| farewell.advance(link, true, interval, awake))
            {
                connection.ending = Some(DisconnectReason::Left);
            }
            let round = Round { now, burst: BURST, saves_for_state: false, clock: None };
            link.outlet(&mut **transport, &mut self.workspace, round).finish();
        }
        self.flush();
        self.tidy();
        if let Some(mut hook) = self.after_send.take() {
            hook(self, called_at);
            self.after_send.get_or_insert(hook);
        }
    }

    fn flush(&mut self) {
        if let Some(transport) = &mut self.transport {
            transport.flush(self.uptime.now);
        }
    }

    /// When the simulated link next has a packet to pass on. A paused client takes none in.
    pub(crate) fn next_due(&self, is_paused: bool) -> Option<Time> {
        let port = &self.connection.as_ref()?.link.port;
        if is_paused { port.next_outbound() } else { port.next_due() }
    }

    /// Bounds what the game left unread, and now and then gives back spare memory.
    fn tidy(&mut self) {
        self.events.trim();
        self.mailroom.trim();
        self.services.trim();
        if self.uptime.is_time_to_shrink() {
            self.events.shrink();
            self.mailroom.shrink();
            self.waiting.shrink();
            self.services.shrink();
            self.deliveries.shrink();
            self.connection.iter_mut().for_each(|connection| connection.link.shrink());
        }
    }
}
