//! One QUIC connection, and when it is allowed to speak.
//!
//! Left to itself QUIC sends acks and probes in datagrams of their own, each costing about as much
//! as a snapshot. Nothing above needs them, so once a connection is settled they wait for the
//! next packet to ride on, and go alone only when none has come for a long time.

use std::time::{Duration, Instant};

use bytes::{Bytes, BytesMut};
use quinn_proto::{Connection, ConnectionEvent, Event, VarInt};
use tickwire_core::transport::{PeerId, TransportEvent};

use super::door::Source;
use super::outlet::Outlet;
use super::settings::{DATAGRAM_BYTES, PACKET_BYTES};
use super::{OnEvent, cause};

/// How long QUIC's own frames wait for a packet to ride on.
const RIDE_WAIT: Duration = Duration::from_secs(2);

/// How often QUIC's timers run while packets flow.
const TIMER_PERIOD: Duration = Duration::from_millis(250);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Phase {
    Handshaking {
        deadline: Instant,
    },
    /// A client has finished its handshake, but may have to repeat its last flight.
    Unconfirmed,
    Settled,
    /// The layer above has heard the last of it, and QUIC is winding down.
    Ended,
}

pub(super) struct Peer {
    pub(super) id: PeerId,
    pub(super) connection: Connection,
    pub(super) sent_bytes: u64,
    /// Whom its handshake counts against, until that has ended.
    pub(super) source: Option<Source>,
    /// Its entry in the engine's timers.
    pub(super) wake_at: Option<Instant>,
    pub(super) is_heard: bool,
    phase: Phase,
    last_packet_at: Instant,
    timers_due: Instant,
    /// The room in QUIC's send queue when it is empty.
    empty_space: usize,
}

impl Peer {
    pub(super) fn new(
        id: PeerId,
        mut connection: Connection,
        now: Instant,
        deadline: Instant,
    ) -> Self {
        Self {
            id,
            empty_space: connection.datagrams().send_buffer_space(),
            connection,
            sent_bytes: 0,
            source: None,
            wake_at: None,
            is_heard: false,
            phase: Phase::Handshaking { deadline },
            last_packet_at: now,
            timers_due: now,
        }
    }

    pub(super) fn is_open(&self) -> bool {
        matches!(self.phase, Phase::Unconfirmed | Phase::Settled)
    }

    pub(super) fn is_handshaking(&self) -> bool {
        matches!(self.phase, Phase::Handshaking { .. })
    }

    /// Takes a datagram of `size_bytes`, and returns whether an answer must go at once.
    pub(super) fn receive(
        &mut self,
        event: ConnectionEvent,
        size_bytes: usize,
        on_event: OnEvent,
    ) -> bool {
        let (phase, address) = (self.phase, self.connection.remote_address());
        self.is_heard = true;
        self.connection.handle_event(event);
        self.report(on_event);
        // Only the handshake and the check of a new path are padded to full size.
        size_bytes >= DATAGRAM_BYTES
            || (phase, self.phase) != (Phase::Settled, Phase::Settled)
            || address != self.connection.remote_address()
    }

    pub(super) fn packet_limit(&mut self) -> Option<usize> {
        Some(self.connection.datagrams().max_size()?.min(PACKET_BYTES))
    }

    pub(super) fn send(
        &mut self,
        packet: &[u8],
        pool: &mut BytesMut,
        now: Instant,
        outlet: &mut Outlet,
    ) -> bool {
        pool.extend_from_slice(packet);
        let is_queued = self.connection.datagrams().send(pool.split().freeze(), false).is_ok();
        let mut is_sent = true;
        // Stopping once the packet has left keeps QUIC from adding a probe of its own.
        while let Some(has_left) = self.transmit(now, outlet) {
            is_sent = has_left;
            if is_queued && self.connection.datagrams().send_buffer_space() == self.empty_space {
                break;
            }
        }
        if is_queued {
            self.last_packet_at = now;
        }
        // Right after a send no probe is due, so this only does the bookkeeping.
        if now >= self.timers_due {
            self.timers_due = now + TIMER_PERIOD;
            self.connection.handle_timeout(now);
        }
        is_queued && is_sent
    }

    /// The time until which QUIC's own frames are left to wait, if it is after `now`.
    pub(super) fn quiet_until(&self, now: Instant) -> Option<Instant> {
        let until = self.last_packet_at + RIDE_WAIT;
        (self.phase == Phase::Settled && until > now).then_some(until)
    }

    /// When to look at it again after a packet has come or gone.
    pub(super) fn next_look(&self, now: Instant) -> Instant {
        if self.phase == Phase::Settled { now + RIDE_WAIT } else { now }
    }

    /// Runs the timers, sends all that QUIC has to say, and returns when to do so again.
    pub(super) fn service(
        &mut self,
        now: Instant,
        outlet: &mut Outlet,
        on_event: OnEvent,
    ) -> Option<Instant> {
        self.connection.handle_timeout(now);
        self.report(on_event);
        let deadline = match self.phase {
            Phase::Handshaking { deadline } => Some(deadline),
            _ => None,
        };
        if deadline.is_some_and(|deadline| deadline <= now) {
            self.end(&self.silence(), on_event);
            self.close(now);
        }
        while self.transmit(now, outlet).is_some() {}
        self.connection.poll_timeout().into_iter().chain(deadline.filter(|&at| at > now)).min()
    }

    pub(super) fn close(&mut self, now: Instant) {
        self.phase = Phase::Ended;
        self.connection.close(now, VarInt::from_u32(0), Bytes::new());
    }

    /// Sends one datagram if QUIC has one, and says whether it left this machine.
    fn transmit(&mut self, now: Instant, outlet: &mut Outlet) -> Option<bool> {
        let transmit = self.connection.poll_transmit(now, 1, outlet.blank())?;
        let has_left = outlet.send(&transmit);
        if has_left {
            self.sent_bytes += transmit.size as u64;
        }
        Some(has_left)
    }

    fn report(&mut self, on_event: OnEvent) {
        let mut loss = None;
        while let Some(event) = self.connection.poll() {
            match event {
                Event::Connected if self.is_handshaking() => {
                    let is_client = self.connection.side().is_client();
                    self.phase = if is_client { Phase::Unconfirmed } else { Phase::Settled };
                    on_event(TransportEvent::Connected(self.id));
                }
                Event::ConnectionLost { reason } => loss = Some(reason),
                _ => {}
            }
        }
        while let Some(packet) = self.connection.datagrams().recv() {
            if self.is_open() {
                self.phase = Phase::Settled;
                on_event(TransportEvent::Packet(self.id, &packet));
            }
        }
        if let Some(reason) = loss {
            self.end(&cause::describe(&reason), on_event);
        }
    }

    fn end(&mut self, cause: &str, on_event: OnEvent) {
        let is_awaited = self.is_handshaking() && self.connection.side().is_client();
        if self.is_open() || is_awaited {
            on_event(TransportEvent::Closed(self.id, cause));
        }
        tracing::debug!(address = %self.connection.remote_address(), cause, "connection ended");
        self.phase = Phase::Ended;
    }

    fn silence(&self) -> String {
        let address = self.connection.remote_address();
        match self.is_heard {
            true => format!("the handshake with {address} did not finish in time"),
            false => {
                format!("no answer from {address} (is the server running, and its UDP port open?)")
            }
        }
    }
}
