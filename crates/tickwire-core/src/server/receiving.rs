//! The start of a tick: everything that clients have sent.

use super::ticks::TickPhase;
use super::transports::charge_packet;
use super::{Server, snapshots};
use crate::link::{Channel, Deliveries, Outcome, Stream};
use crate::session::{Control, DisconnectReason, GAME_STREAM, Service};
use crate::transport::TransportEvent;
use crate::wire::WireError;
use crate::{Tick, Time};

/// # Starting a tick
impl Server {
    /// Takes in what clients have sent, and ends connections that have timed out.
    ///
    /// Call it at the start of each tick. Calling it between ticks too does no harm, and measures
    /// round trips more finely.
    pub fn receive(&mut self, now: Time) {
        self.ticks.telemetry.begin_tick();
        let timer = self.ticks.start(TickPhase::Receive);
        self.exchange(now);
        self.with_sessions(|sessions, _| sessions.enforce_limits());
        self.free_ended();
        self.flush();
        self.ticks.telemetry.finish(timer);
    }

    /// Moves packets, without any of a tick's other work.
    pub(crate) fn exchange(&mut self, now: Time) {
        self.advance_time(now);
        self.poll_transports();
        self.pass_delayed_packets();
        self.sessions.announce_join_requests(|connection| self.transports.address(connection));
        self.follow_sessions();
    }

    pub(super) fn advance_time(&mut self, now: Time) {
        let elapsed = self.sessions.uptime.advance(now);
        if let Some(ledger) = &mut self.ledger {
            ledger.elapsed += elapsed;
        }
    }

    fn poll_transports(&mut self) {
        let (now, mut turned_away) = (self.sessions.uptime.now, Vec::new());
        let mut transports = std::mem::take(&mut self.transports);
        transports.poll(now, |listener, event| match event {
            TransportEvent::Connected(peer) => {
                if !self.sessions.open(listener, peer) {
                    turned_away.push((listener, peer));
                }
            }
            TransportEvent::Packet(peer, packet) => {
                let slot = self.sessions.slot_of_peer(listener, peer);
                if let Some(ledger) = &mut self.ledger {
                    charge_packet(packet, slot.and_then(|it| self.sessions.at_mut(it)), ledger);
                }
                if let Some(slot) = slot
                    && self
                        .sessions
                        .at_mut(slot)
                        .is_some_and(|it| !it.link.port.delays(packet, now))
                {
                    self.take_packet(slot, packet);
                }
            }
            TransportEvent::Closed(peer, cause) => {
                if let Some(slot) = self.sessions.slot_of_peer(listener, peer) {
                    let reason = DisconnectReason::ConnectionLost(cause.into());
                    self.with_sessions(|sessions, _| sessions.end(slot, reason));
                }
            }
        });
        turned_away.into_iter().for_each(|(listener, peer)| transports.close(listener, peer, now));
        self.ledger.iter_mut().for_each(|ledger| transports.charge_received(ledger));
        self.transports = transports;
    }

    fn pass_delayed_packets(&mut self) {
        let (now, mut packet) =
            (self.sessions.uptime.now, std::mem::take(&mut self.delayed_packet));
        for slot in self.sessions.slots() {
            let Some(connection) = self.sessions.at_mut(slot) else { continue };
            if connection.link.port.next_due().is_some_and(|due| due <= now) {
                self.transports.release(connection, now);
                while self
                    .sessions
                    .at_mut(slot)
                    .is_some_and(|it| it.link.port.take_due(now, &mut packet))
                {
                    self.take_packet(slot, &packet);
                }
                if let (Some(connection), Some(ledger)) =
                    (self.sessions.at_mut(slot), &mut self.ledger)
                {
                    self.transports.charge(connection, ledger);
                }
            }
        }
        self.delayed_packet = packet;
    }

    fn take_packet(&mut self, slot: usize, packet: &[u8]) {
        let mut deliveries = std::mem::take(&mut self.deliveries);
        let result = self.open_packet(slot, packet, &mut deliveries);
        deliveries.clear();
        self.deliveries = deliveries;
        if let Err(error) = result {
            self.with_sessions(|sessions, _| sessions.expel(slot, error));
        }
    }

    fn open_packet(
        &mut self,
        slot: usize,
        packet: &[u8],
        deliveries: &mut Deliveries,
    ) -> Result<(), WireError> {
        if self.sessions.open_packet(slot, packet, deliveries)? {
            self.take_outcomes(slot);
            while let Some(((stream, channel), bytes)) = deliveries.pop() {
                self.take_message(slot, stream, channel, bytes)?;
            }
        }
        Ok(())
    }

    fn take_message(
        &mut self,
        slot: usize,
        stream: Stream,
        channel: Channel,
        bytes: &[u8],
    ) -> Result<(), WireError> {
        if stream == Control::STREAM {
            let control = Control::read(channel, bytes)?;
            return self.with_sessions(|sessions, tick| sessions.take_control(slot, control, tick));
        }
        let Some(sender) = self.with_sessions(|sessions, _| sessions.sender(slot))? else {
            return Ok(());
        };
        match Service::of(stream) {
            Some(Service::OwnerWrites) => self.take_owner_write(sender, bytes),
            Some(
                Service::CodeTables
                | Service::LargeRecords
                | Service::RelayedInputs
                | Service::Feed
                | Service::KillCams,
            ) => {
                return Err(WireError::Invalid("a message that only a server sends"));
            }
            Some(service) => self.services.inbox(service).push(sender.player, bytes),
            None if stream == GAME_STREAM => self.take_game_message(sender, channel, bytes),
            None => return Err(WireError::Invalid("a message on an unknown stream")),
        }
        Ok(())
    }

    /// Hands on what the link has learned about state payloads and reliable messages.
    pub(super) fn take_outcomes(&mut self, slot: usize) {
        let Some(connection) = self.sessions.at_mut(slot) else { return };
        while let Some(outcome) = connection.link.poll_outcome() {
            let Some(player) = connection.playing() else { continue };
            match outcome {
                Outcome::Delivered(stream, tick) if stream == Service::Feed.stream() => {
                    self.footage.note_arrived(player, Tick(tick))
                }
                _ => {
                    _ = snapshots::take_outcome(
                        &mut self.replication,
                        player,
                        &outcome,
                        self.ledger.as_mut(),
                    )
                }
            }
        }
    }
}
