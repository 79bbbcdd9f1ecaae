//! A client's frame: what comes in at its start, and what goes out at its end.

use super::Client;
use crate::Time;
use crate::link::{Channel, Clock, Deliveries, Stream, Workspace};
use crate::session::{Control, DisconnectReason, GAME_STREAM, Service, Services};
use crate::transport::{Transport, TransportEvent};
use crate::wire::WireError;

/// The transport, and the working memory of its packets.
#[derive(Default)]
pub(super) struct Traffic {
    /// `None` for a replay, and while it is being polled.
    transport: Option<Box<dyn Transport>>,
    /// Why the transport closed the connection, until the packets before that have been read.
    closure: Option<String>,
    workspace: Workspace,
    deliveries: Deliveries,
    delayed_packet: Vec<u8>,
}

impl Traffic {
    pub(super) fn new(transport: Option<Box<dyn Transport>>) -> Self {
        Self { transport, ..Self::default() }
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        if let Some(transport) = &mut self.traffic.transport {
            self.session.send_last(&mut **transport, &mut self.traffic.workspace);
        }
    }
}

/// # Starting and ending a frame
impl Client {
    /// Where the server is at present, for people to read. `None` while there is no connection.
    pub fn address(&self) -> Option<String> {
        self.traffic.transport.as_ref()?.address(self.session.link()?.port.peer)
    }

    /// Takes in what the server has sent, and moves the clock. Call it at the start of each frame.
    pub fn receive(&mut self, now: Time) {
        if self.play_replay(now) {
            return;
        }
        self.exchange(now);
        if let Some(reason) = self.session.watch_connection() {
            self.end_connection(reason);
        }
        self.traffic.transport.iter_mut().for_each(|it| self.session.redial(&mut **it));
        self.update_clock();
        self.play_feed(false);
        self.release_messages(false);
        self.session.announce_world();
        self.flush();
    }

    /// Moves packets, without any of a frame's other work.
    pub(crate) fn exchange(&mut self, now: Time) {
        self.session.uptime.advance(now);
        let now = self.now();
        let Some(mut transport) = self.traffic.transport.take() else { return };
        self.poll_transport(&mut *transport, now);
        let mut packet = std::mem::take(&mut self.traffic.delayed_packet);
        while self.session.link_mut().is_some_and(|link| link.port.take_due(now, &mut packet)) {
            self.take_packet(&packet);
        }
        self.traffic.delayed_packet = packet;
        if let Some(link) = self.session.link_mut() {
            link.measure_path(&mut *transport);
            link.port.release(&mut *transport, now);
        }
        self.traffic.transport = Some(transport);
        if let Some(cause) = self.traffic.closure.take() {
            self.session.take_closure(&cause);
        }
        if self.session.ended().is_some() {
            // A connection that came up after the client gave up.
            self.end_connection(DisconnectReason::Left);
        }
    }

    /// Takes its seat to another server.
    pub(crate) fn move_to(&mut self, transport: Box<dyn Transport>) {
        self.end_connection(DisconnectReason::ConnectionLost("the match has another host".into()));
        (self.traffic.transport, self.traffic.closure) = (Some(transport), None);
        self.predictor.is_host = false;
        self.session.start_over();
    }

    fn end_connection(&mut self, reason: DisconnectReason) {
        let (Some(id), Some(transport)) =
            (self.session.connection_id(), &mut self.traffic.transport)
        else {
            return;
        };
        self.session.end_connection(reason, &mut **transport, self.messages.next_receipt());
        self.play_feed(true);
        self.release_messages(true);
        self.record_snapshots(true);
        self.messages.end_calls(id, self.now());
    }

    /// Lets a simulated link carry packets on while the client itself stands still. Those that
    /// arrive wait for it, as in a socket.
    pub(crate) fn run_simulated_link(&mut self, now: Time) {
        let is_simulating = self.session.link_mut().is_some_and(|link| link.port.is_simulating());
        let Some(mut transport) = self.traffic.transport.take_if(|_| is_simulating) else { return };
        self.poll_transport(&mut *transport, now);
        self.session.link_mut().into_iter().for_each(|it| it.port.release(&mut *transport, now));
        self.traffic.transport = Some(transport);
    }

    fn poll_transport(&mut self, transport: &mut dyn Transport, now: Time) {
        transport.poll(now, &mut |event| match (event, self.session.link_mut()) {
            (TransportEvent::Connected(peer), None) => self.session.open_connection(peer),
            (TransportEvent::Packet(peer, packet), Some(link)) if link.port.peer == peer => {
                let is_delayed = link.port.delays(packet, now);
                if !is_delayed {
                    self.take_packet(packet);
                }
            }
            (TransportEvent::Closed(peer, cause), link)
                if link.as_ref().is_none_or(|link| link.port.peer == peer) =>
            {
                self.traffic.closure = Some(cause.to_owned());
            }
            _ => {}
        });
    }

    fn take_packet(&mut self, packet: &[u8]) {
        let mut deliveries = std::mem::take(&mut self.traffic.deliveries);
        let result = self.open_packet(packet, &mut deliveries);
        deliveries.clear();
        self.traffic.deliveries = deliveries;
        result.unwrap_or_else(|error| self.session.take_violation(error));
    }

    fn open_packet(&mut self, packet: &[u8], deliveries: &mut Deliveries) -> Result<(), WireError> {
        let Some(opened) = self.session.open_packet(packet, deliveries)? else { return Ok(()) };
        while let Some(((stream, channel), bytes)) = deliveries.pop() {
            self.take_message(stream, channel, bytes)?;
        }
        if let Some(Clock::Reported(report)) = opened.clock {
            self.session.take_clock(report);
        }
        match opened.state {
            Some(payload) => self.take_state(payload, &opened)?,
            None => self.session.link_mut().into_iter().for_each(|it| it.keep(opened.arrival)),
        }
        // Giving up on the world makes room, before a message would have to be dropped.
        if self.messages.is_full() {
            self.release_messages(true);
        }
        Ok(())
    }

    /// A spectator is sent no world for a message to wait for.
    fn release_messages(&mut self, is_final: bool) {
        let (is_final, world) = (is_final || self.is_spectating(), self.replication.as_deref());
        self.messages.release((&self.session, world), is_final, self.footage.recording());
    }

    fn take_message(
        &mut self,
        stream: Stream,
        channel: Channel,
        bytes: &[u8],
    ) -> Result<(), WireError> {
        if stream == Control::STREAM {
            let newest = self.newest_tick().unwrap_or_default();
            let control = Control::read(channel, bytes)?;
            let before = self.header().filter(|_| matches!(control, Control::Welcome(_)));
            if !self.hold_level(&control) && self.session.take_control(control, newest)? {
                self.end_watch();
                if before.is_some_and(|it| !self.header().is_some_and(|now| now.is_same_as(&it))) {
                    self.follow_new_build();
                }
                self.start_replication();
                self.services = Services::default();
            }
            return Ok(());
        }
        if !self.session.is_welcomed() {
            return Err(WireError::Invalid("a message before the welcome"));
        }
        match Service::of(stream) {
            Some(service) => self.take_service_message(service, bytes)?,
            None if stream == GAME_STREAM => self.messages.take(&mut self.session, channel, bytes),
            None => return Err(WireError::Invalid("a message on an unknown stream")),
        }
        Ok(())
    }

    pub(crate) fn update_clock(&mut self) {
        let world = Self::live_world(&mut self.footage, &mut self.replication);
        self.session.update_clock(world.and_then(|world| world.oldest_tick()));
    }

    /// Sends acks, messages and inputs. Call it at the end of each frame.
    pub fn send(&mut self, now: Time) {
        self.session.uptime.advance(now);
        self.session.set_predicts_others(self.predicts_others());
        if let Some(transport) = &mut self.traffic.transport {
            self.session.send(&mut **transport, &mut self.traffic.workspace);
        }
        self.flush();
        self.record_snapshots(false);
        self.tidy();
        if let Some(mut hook) = self.after_send.take() {
            hook(self, now);
            self.after_send.get_or_insert(hook);
        }
    }

    fn flush(&mut self) {
        if let Some(transport) = &mut self.traffic.transport {
            transport.flush(self.session.uptime.now);
        }
    }

    /// When the simulated link next has a packet to pass on. A paused client takes none in.
    pub(crate) fn next_due(&self, is_paused: bool) -> Option<Time> {
        let port = &self.session.link()?.port;
        if is_paused { port.next_outbound() } else { port.next_due() }
    }

    /// Bounds what the game left unread, and now and then gives back spare memory.
    fn tidy(&mut self) {
        self.session.events.trim();
        self.messages.trim();
        self.services.trim();
        if self.session.uptime.is_time_to_shrink() {
            self.session.events.shrink();
            self.messages.shrink();
            self.services.shrink();
            self.traffic.deliveries.shrink();
            self.session.link_mut().into_iter().for_each(|link| link.shrink());
        }
    }
}
