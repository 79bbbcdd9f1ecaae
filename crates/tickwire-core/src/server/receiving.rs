//! The start of a tick: everything that clients have sent.

use super::connection::Phase;
use super::ticks::TickPhase;
use super::{Server, snapshots};
use crate::Time;
use crate::link::{Channel, Stream};
use crate::session::{Control, DisconnectReason, GAME_STREAM, Service};
use crate::transport::TransportEvent;
use crate::wire::WireError;

/// Past this many messages from one client in a tick, its packets go unread and unacknowledged.
/// An honest client sends them again, and a flood costs bounded memory.
const MAX_MESSAGES_PER_TICK: usize = 2048;

impl Server {
    /// Takes in what clients have sent, and ends connections that have timed out.
    ///
    /// Call it at the start of each tick. Calling it between ticks too does no harm, and measures
    /// round trips more finely.
    pub fn receive(&mut self, now: Time) {
        self.telemetry.begin_tick();
        let timer = self.start_phase(TickPhase::Receive);
        self.exchange(now);
        self.enforce_limits();
        self.free_ended();
        self.flush();
        self.telemetry.finish(timer);
    }

    /// Moves packets, without any of a tick's other work.
    pub(crate) fn exchange(&mut self, now: Time) {
        self.advance_time(now);
        self.poll_transports();
        self.pass_delayed_packets();
        self.announce_join_requests();
    }

    pub(super) fn advance_time(&mut self, now: Time) {
        let elapsed = self.uptime.advance(now);
        if let Some(ledger) = &mut self.ledger {
            ledger.elapsed += elapsed;
        }
    }

    fn poll_transports(&mut self) {
        let mut listeners = std::mem::take(&mut self.listeners);
        let now = self.uptime.now;
        for (index, listener) in listeners.iter_mut().enumerate() {
            let mut turned_away = Vec::new();
            let slots = &mut listener.slots;
            listener.transport.poll(now, &mut |event| match event {
                TransportEvent::Connected(peer) if slots.contains_key(&peer) => {}
                TransportEvent::Connected(peer) => match self.open_connection(index, peer) {
                    Some(slot) => drop(slots.insert(peer, slot)),
                    None => turned_away.push(peer),
                },
                TransportEvent::Packet(peer, packet) => {
                    if let Some(&slot) = slots.get(&peer)
                        && !self.connections[slot].link.port.delays(packet, now)
                    {
                        self.take_packet(slot, packet);
                    }
                }
                TransportEvent::Closed(peer, cause) => {
                    if let Some(&slot) = slots.get(&peer) {
                        self.end(slot, DisconnectReason::ConnectionLost(cause.into()));
                    }
                }
            });
            turned_away.into_iter().for_each(|peer| listener.transport.close(peer, now));
        }
        self.listeners = listeners;
    }

    fn pass_delayed_packets(&mut self) {
        let (now, mut packet) = (self.uptime.now, std::mem::take(&mut self.delayed_packet));
        for slot in self.connections.slots() {
            let Some(connection) = self.connections.get_mut(slot) else { continue };
            if connection.link.port.next_due().is_some_and(|due| due <= now) {
                connection
                    .link
                    .port
                    .release(&mut *self.listeners[connection.listener].transport, now);
                while self.connections[slot].link.port.take_due(now, &mut packet) {
                    self.take_packet(slot, &packet);
                }
                self.charge_connection(slot);
            }
        }
        self.delayed_packet = packet;
    }

    fn take_packet(&mut self, slot: usize, packet: &[u8]) {
        let connection = &self.connections[slot];
        if connection.phase == Phase::Ended || connection.intake >= MAX_MESSAGES_PER_TICK {
            return;
        }
        let mut deliveries = std::mem::take(&mut self.deliveries);
        let result = self.open_packet(slot, packet, &mut deliveries);
        deliveries.clear();
        self.deliveries = deliveries;
        if let Err(error) = result {
            self.expel(slot, error);
        }
    }

    fn open_packet(
        &mut self,
        slot: usize,
        packet: &[u8],
        deliveries: &mut crate::link::Deliveries,
    ) -> Result<(), WireError> {
        let (connection, now) = (&mut self.connections[slot], self.uptime.now);
        let Some(opened) = connection.link.open(packet, now, deliveries)? else { return Ok(()) };
        connection.link.keep(&opened, now);
        connection.heard_at = self.uptime.awake;
        connection.intake += deliveries.len();
        self.take_outcomes(slot);
        while let Some(((stream, channel), bytes)) = deliveries.pop() {
            self.take_message(slot, stream, channel, bytes)?;
        }
        Ok(())
    }

    /// A first violation is answered with the reason. One more, and nothing further is read.
    fn expel(&mut self, slot: usize, error: WireError) {
        match self.connections[slot].phase {
            Phase::Dismissed | Phase::Ended => self.end(slot, DisconnectReason::violation(error)),
            _ => self.dismiss(slot, DisconnectReason::violation(error)),
        }
    }

    fn take_message(
        &mut self,
        slot: usize,
        stream: Stream,
        channel: Channel,
        bytes: &[u8],
    ) -> Result<(), WireError> {
        if stream == Control::STREAM {
            return self.take_control(slot, Control::read(channel, bytes)?);
        }
        match self.connections[slot].phase {
            Phase::Greeting | Phase::Authenticating => {
                return Err(WireError::Invalid("a message before the welcome"));
            }
            // Only a client that accepted the welcome sends on other streams.
            Phase::Welcomed => self.seat(slot),
            _ => {}
        }
        let Some(sender) = self.connections[slot].sender() else { return Ok(()) };
        match Service::of(stream) {
            Some(Service::OwnerWrites) => self.take_owner_write(sender, bytes),
            Some(Service::CodeTables | Service::LargeRecords) => {
                return Err(WireError::Invalid("a message that only a server sends"));
            }
            Some(service) => self.services.inbox(service).push(sender.player, bytes),
            None if stream == GAME_STREAM => self.take_game_message(slot, sender, bytes),
            None => return Err(WireError::Invalid("a message on an unknown stream")),
        }
        Ok(())
    }

    /// Hands on what the link has learned about state payloads and reliable messages.
    pub(super) fn take_outcomes(&mut self, slot: usize) {
        let connection = &mut self.connections[slot];
        while let Some(outcome) = connection.link.poll_outcome() {
            let Some(player) = connection.playing() else { continue };
            snapshots::take_outcome(&mut self.replication, player, &outcome, self.ledger.as_mut());
        }
    }
}
