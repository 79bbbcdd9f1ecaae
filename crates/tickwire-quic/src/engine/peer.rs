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
use super::tunnel::{self, Tunnel};
use super::{OnEvent, cause};
use crate::origins::Origins;

/// How long QUIC's own frames wait for a packet to ride on.
const RIDE_WAIT: Duration = Duration::from_secs(2);

/// The same for a browser, whose own congestion control waits for acks.
const BROWSER_RIDE_WAIT: Duration = Duration::from_millis(50);

/// A browser drops unread datagrams when its session closes, and the last one says why it does.
const BROWSER_LINGER: Duration = Duration::from_millis(500);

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
    /// Closed by the layer above, with its last packets given time to be read.
    Lingering {
        deadline: Instant,
    },
    /// The layer above has heard the last of it, and QUIC is winding down.
    Ended,
}

pub(super) struct Peer {
    pub(super) id: PeerId,
    pub(super) connection: Connection,
    pub(super) sent_bytes: u64,
    /// Without the datagrams that came before it was accepted.
    pub(super) received_bytes: u64,
    /// Whom its handshake counts against, until that has ended.
    pub(super) source: Option<Source>,
    pub(super) origins: Origins,
    /// Its entry in the engine's timers.
    pub(super) wake_at: Option<Instant>,
    pub(super) is_heard: bool,
    phase: Phase,
    tunnel: Option<Box<dyn Tunnel>>,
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
            received_bytes: 0,
            source: None,
            origins: Origins::default(),
            wake_at: None,
            is_heard: false,
            phase: Phase::Handshaking { deadline },
            tunnel: None,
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
        now: Instant,
        on_event: OnEvent,
    ) -> bool {
        let (phase, address) = (self.phase, self.connection.remote_address());
        self.is_heard = true;
        self.received_bytes += size_bytes as u64;
        self.connection.handle_event(event);
        self.report(now, on_event);
        // Only the handshake and the check of a new path are padded to full size.
        size_bytes >= DATAGRAM_BYTES
            || (phase, self.phase) != (Phase::Settled, Phase::Settled)
            || address != self.connection.remote_address()
    }

    pub(super) fn packet_limit(&mut self) -> Option<usize> {
        self.connection.datagrams().max_size()?.min(PACKET_BYTES).checked_sub(self.prefix().len())
    }

    /// `false` only if the packet will never arrive, since its sequence number is then used again.
    ///
    /// QUIC holds a packet back while it checks a new address, and cannot be made to drop it. That
    /// one counts as sent, and those behind it are refused.
    pub(super) fn send(
        &mut self,
        packet: &[u8],
        pool: &mut BytesMut,
        now: Instant,
        outlet: &mut Outlet,
    ) -> bool {
        self.empty_queue(now, outlet);
        if self.has_queued() {
            return false;
        }
        pool.extend_from_slice(self.prefix());
        pool.extend_from_slice(packet);
        if self.connection.datagrams().send(pool.split().freeze(), false).is_err() {
            return false;
        }
        let is_dropped = self.empty_queue(now, outlet) == Some(false);
        self.last_packet_at = now;
        // Right after a send no probe is due, so this only does the bookkeeping.
        if now >= self.timers_due {
            self.timers_due = now + TIMER_PERIOD;
            self.connection.handle_timeout(now);
        }
        !is_dropped
    }

    pub(super) fn has_queued(&mut self) -> bool {
        self.connection.datagrams().send_buffer_space() != self.empty_space
    }

    /// Whether the queued packet left this machine. `None` if there is none, or it is held back.
    fn empty_queue(&mut self, now: Instant, outlet: &mut Outlet) -> Option<bool> {
        let mut has_left = None;
        // Stopping once the packet is out keeps QUIC from adding a probe of its own.
        while self.has_queued() {
            has_left = Some(self.transmit(now, outlet)?);
        }
        has_left
    }

    /// The time until which QUIC's own frames are left to wait, if it is after `now`.
    pub(super) fn quiet_until(&self, now: Instant) -> Option<Instant> {
        let until = self.last_packet_at + self.ride_wait();
        (self.phase == Phase::Settled && until > now).then_some(until)
    }

    /// When to look at it again after a packet has come or gone.
    pub(super) fn next_look(&self, now: Instant) -> Instant {
        if self.phase == Phase::Settled { now + self.ride_wait() } else { now }
    }

    /// Runs the timers, sends all that QUIC has to say, and returns when to do so again.
    pub(super) fn service(
        &mut self,
        now: Instant,
        outlet: &mut Outlet,
        on_event: OnEvent,
    ) -> Option<Instant> {
        self.connection.handle_timeout(now);
        self.report(now, on_event);
        let deadline = match self.phase {
            Phase::Handshaking { deadline } | Phase::Lingering { deadline } => Some(deadline),
            _ => None,
        };
        if deadline.is_some_and(|deadline| deadline <= now) {
            if self.is_handshaking() {
                self.end(&self.silence(), on_event);
            }
            self.close(now);
        }
        while self.transmit(now, outlet).is_some() {}
        self.connection.poll_timeout().into_iter().chain(deadline.filter(|&at| at > now)).min()
    }

    pub(super) fn close_gently(&mut self, now: Instant) {
        match self.phase {
            Phase::Settled if self.tunnel.is_some() => {
                self.phase = Phase::Lingering { deadline: now + BROWSER_LINGER };
            }
            Phase::Lingering { .. } => {}
            _ => self.close(now),
        }
    }

    pub(super) fn close(&mut self, now: Instant) {
        self.phase = Phase::Ended;
        self.connection.close(now, VarInt::from_u32(0), Bytes::new());
    }

    fn ride_wait(&self) -> Duration {
        if self.tunnel.is_some() { BROWSER_RIDE_WAIT } else { RIDE_WAIT }
    }

    fn prefix(&self) -> &'static [u8] {
        self.tunnel.as_ref().map_or(&[], |tunnel| tunnel.prefix())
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

    fn report(&mut self, now: Instant, on_event: OnEvent) {
        let (mut is_ready, mut has_stream_news, mut loss) = (false, false, None);
        while let Some(event) = self.connection.poll() {
            match event {
                Event::Connected => {
                    self.tunnel = tunnel::negotiated(&self.connection);
                    (is_ready, has_stream_news) = (true, true);
                }
                Event::Stream(_) => has_stream_news = true,
                Event::ConnectionLost { reason } => loss = Some(cause::describe(&reason)),
                _ => {}
            }
        }
        if let Some(tunnel) = self.tunnel.as_mut().filter(|_| has_stream_news) {
            let state = tunnel.advance(&mut self.connection, &self.origins);
            is_ready = state == Ok(true);
            loss = loss.or(state.err().map(str::to_owned));
        }
        if is_ready && self.is_handshaking() {
            let is_client = self.connection.side().is_client();
            self.phase = if is_client { Phase::Unconfirmed } else { Phase::Settled };
            on_event(TransportEvent::Connected(self.id));
        }
        self.report_packets(on_event);
        if let Some(cause) = loss {
            self.end(&cause, on_event);
            self.close(now);
        }
    }

    fn report_packets(&mut self, on_event: OnEvent) {
        while let Some(datagram) = self.connection.datagrams().recv() {
            if let Some(packet) = datagram.strip_prefix(self.prefix()).filter(|_| self.is_open()) {
                self.phase = Phase::Settled;
                on_event(TransportEvent::Packet(self.id, packet));
            }
        }
    }

    fn end(&mut self, cause: &str, on_event: OnEvent) {
        let is_awaited = self.is_handshaking() && self.connection.side().is_client();
        if self.is_open() || is_awaited {
            on_event(TransportEvent::Closed(self.id, cause));
        }
        tracing::debug!(address = %self.connection.remote_address(), cause, "connection ended");
    }

    fn silence(&self) -> String {
        let address = self.connection.remote_address();
        // A handshake's datagrams are padded to full size, so a narrow path drops just those.
        let headers_bytes = if address.ip().to_canonical().is_ipv4() { 28 } else { 48 };
        let narrow = format!(
            "a path whose MTU is under {} bytes, as some VPNs have, cannot carry QUIC",
            DATAGRAM_BYTES + headers_bytes
        );
        match self.is_heard {
            true => format!("the handshake with {address} did not finish in time ({narrow})"),
            false => format!(
                "no answer from {address} (is the server running, and its UDP port open? Also, {narrow})"
            ),
        }
    }
}
