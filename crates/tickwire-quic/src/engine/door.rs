//! Lets new connections in at a pace that leaves time for those already playing.

use std::collections::VecDeque;
use std::collections::hash_map::{Entry, HashMap};
use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::time::{Duration, Instant};

use quinn_proto::{Endpoint, Incoming};

use super::HANDSHAKE_TIMEOUT;
use super::outlet::Outlet;

/// Handshakes that are waiting or under way. Past either limit, a first packet is ignored, and
/// its client sends it again.
pub(super) const MAX_PENDING: usize = 4096;
const MAX_PENDING_PER_SOURCE: usize = 1024;

/// With this many pending, a client must first show that its address is its own (RFC 9000, 8.1.2).
const PROVE_ADDRESS_FROM: usize = 64;

/// One poll starts at most this long's worth of handshakes.
const BURST: Duration = Duration::from_millis(34);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Admission {
    pub(crate) max_connections: usize,
    pub(crate) handshakes_per_second: u32,
}

/// Whom a handshake counts against: an IPv4 address, or the /64 that one IPv6 user has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Source(IpAddr);

impl From<SocketAddr> for Source {
    fn from(address: SocketAddr) -> Self {
        Self(match address.ip().to_canonical() {
            IpAddr::V6(ip) => Ipv6Addr::from_bits(ip.to_bits() >> 64 << 64).into(),
            ip => ip,
        })
    }
}

pub(super) struct Door {
    admission: Admission,
    waiting: VecDeque<(Instant, Incoming)>,
    pending: usize,
    pending_by_source: HashMap<Source, usize>,
    /// The time up to which the allowance of handshakes has been spent.
    spent_until: Option<Instant>,
}

impl Door {
    pub(super) fn new(admission: Admission) -> Self {
        let (waiting, pending_by_source) = Default::default();
        Self { admission, waiting, pending: 0, pending_by_source, spent_until: None }
    }

    pub(super) fn knock(
        &mut self,
        incoming: Incoming,
        now: Instant,
        endpoint: &mut Endpoint,
        outlet: &mut Outlet,
    ) {
        let source = Source::from(incoming.remote_address());
        let from_source = self.pending_by_source.get(&source).copied().unwrap_or(0);
        if self.pending >= MAX_PENDING || from_source >= MAX_PENDING_PER_SOURCE {
            endpoint.ignore(incoming);
        } else if endpoint.open_connections() + self.waiting.len() >= self.admission.max_connections
        {
            let refusal = endpoint.refuse(incoming, outlet.blank());
            outlet.send(&refusal);
        } else if self.pending >= PROVE_ADDRESS_FROM && !incoming.remote_address_validated() {
            match endpoint.retry(incoming, outlet.blank()) {
                Ok(retry) => _ = outlet.send(&retry),
                Err(error) => endpoint.ignore(error.into_incoming()),
            }
        } else {
            self.pending += 1;
            self.pending_by_source.insert(source, from_source + 1);
            self.waiting.push_back((now, incoming));
        }
    }

    /// The next handshake to start, if the pace allows. It is pending until `settle`.
    pub(super) fn admit(&mut self, now: Instant, endpoint: &mut Endpoint) -> Option<Incoming> {
        while let Some((_, stale)) =
            self.waiting.pop_front_if(|(at, _)| *at + HANDSHAKE_TIMEOUT < now)
        {
            self.settle(stale.remote_address().into());
            endpoint.ignore(stale);
        }
        let start = self.spent_until.map_or(now, |spent| spent.max(now));
        if self.waiting.is_empty() || start >= now + BURST {
            return None;
        }
        let cost = Duration::from_secs(1) / self.admission.handshakes_per_second.max(1);
        self.spent_until = Some(start + cost);
        self.waiting.pop_front().map(|(_, incoming)| incoming)
    }

    /// A handshake has ended, well or badly.
    pub(super) fn settle(&mut self, source: Source) {
        if let Entry::Occupied(mut count) = self.pending_by_source.entry(source) {
            self.pending -= 1;
            *count.get_mut() -= 1;
            if *count.get() == 0 {
                count.remove();
            }
        }
        if self.pending == 0 {
            self.waiting.shrink_to(PROVE_ADDRESS_FROM);
            self.pending_by_source.shrink_to(PROVE_ADDRESS_FROM);
        }
    }

    pub(super) fn turn_all_away(&mut self, endpoint: &mut Endpoint) {
        self.waiting.drain(..).for_each(|(_, incoming)| endpoint.ignore(incoming));
    }
}
