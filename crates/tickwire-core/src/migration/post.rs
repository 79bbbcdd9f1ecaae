//! Letters between players, on transports of their own. Each is repeated until it is not needed.

use std::collections::BTreeMap;
use std::time::Duration;

use super::Rendezvous;
use super::protocol::{Addresses, MAX_ADDRESS_BYTES};
use crate::Time;
use crate::transport::{PeerId, Transport, TransportEvent};

const REPEAT: Duration = Duration::from_millis(80);
/// A line that has been silent for so long is dialled again, and a caller is hung up on.
const PATIENCE: Duration = Duration::from_secs(3);
const MAX_LETTERS_PER_UPDATE: usize = 1024;

/// A letter that has come, and the caller to answer if it came to this player's own address.
pub(super) type Delivery = (Vec<u8>, Option<PeerId>);

type Listening = Result<(Box<dyn Transport>, String), String>;

struct Line {
    transport: Option<Box<dyn Transport>>,
    peer: Option<PeerId>,
    heard_at: Time,
    due: Time,
}

pub(super) struct Post {
    pub(super) rendezvous: Box<dyn Rendezvous>,
    /// Empty unless it listens.
    pub(super) address: String,
    listener: Option<Box<dyn Transport>>,
    /// Where a successor would host. It is open early, so that the others know where to go.
    standby: Option<Listening>,
    /// When each was last heard.
    callers: BTreeMap<PeerId, Time>,
    lines: BTreeMap<String, Line>,
}

fn send(transport: &mut dyn Transport, peer: PeerId, bytes: &[u8], now: Time) {
    if let Some(room) = transport.buffer(peer).and_then(|it| it.get_mut(..bytes.len())) {
        room.copy_from_slice(bytes);
        transport.send(peer, bytes.len(), now);
        transport.flush(now);
    }
}

impl Post {
    pub(super) fn new(rendezvous: Box<dyn Rendezvous>) -> Self {
        let (address, listener, standby, callers, lines) = Default::default();
        Self { rendezvous, address, listener, standby, callers, lines }
    }

    fn listen(&mut self) -> Listening {
        let listening = self.rendezvous.listen().map_err(|error| error.to_string())?;
        let too_long = || format!("a join string is over {MAX_ADDRESS_BYTES} bytes");
        (listening.1.len() <= MAX_ADDRESS_BYTES).then_some(listening).ok_or_else(too_long)
    }

    pub(super) fn open(&mut self) -> Result<(), String> {
        self.listen()
            .map(|(transport, address)| (self.listener, self.address) = (Some(transport), address))
    }

    pub(super) fn stand_by(&mut self) {
        self.standby = Some(self.take_standby());
    }

    pub(super) fn take_standby(&mut self) -> Listening {
        self.standby.take().unwrap_or_else(|| self.listen())
    }

    pub(super) fn addresses(&self) -> Addresses {
        let join = self.standby.iter().flatten().map(|it| it.1.clone()).next();
        Addresses { post: self.address.clone(), join: join.unwrap_or_default() }
    }

    pub(super) fn close(&mut self) {
        (self.address, self.listener, self.standby, self.callers, self.lines) = Default::default();
    }

    pub(super) fn collect(&mut self, now: Time) -> Vec<Delivery> {
        let mut letters = Vec::new();
        let mut take = |packet: &[u8], caller| {
            letters
                .extend((letters.len() < MAX_LETTERS_PER_UPDATE).then(|| (packet.to_vec(), caller)))
        };
        for Line { transport, peer, heard_at, due } in self.lines.values_mut() {
            let Some(transport) = transport else { continue };
            transport.poll(now, &mut |event| match event {
                TransportEvent::Connected(id) => (*peer, *heard_at, *due) = (Some(id), now, now),
                TransportEvent::Packet(_, packet) => *heard_at = (take(packet, None), now).1,
                TransportEvent::Closed(..) => *peer = None,
            });
        }
        if let Some(listener) = &mut self.listener {
            listener.poll(now, &mut |event| match event {
                TransportEvent::Connected(caller) => _ = self.callers.insert(caller, now),
                TransportEvent::Packet(caller, packet) => take(packet, Some(caller)),
                TransportEvent::Closed(caller, _) => _ = self.callers.remove(&caller),
            });
            let silent = self.callers.extract_if(.., |_, heard_at| now - *heard_at > 2 * PATIENCE);
            silent.for_each(|(caller, _)| listener.close(caller, now));
            listener.flush(now);
        }
        letters
    }

    /// Only a letter that was sound is answered, and keeps its caller.
    pub(super) fn answer(&mut self, caller: PeerId, bytes: &[u8], now: Time) {
        self.callers.entry(caller).and_modify(|heard_at| *heard_at = now);
        self.listener.iter_mut().for_each(|listener| send(&mut **listener, caller, bytes, now));
    }

    /// Keeps a line to each of these addresses and no other, and repeats its letter if it has one.
    pub(super) fn send(&mut self, letters: BTreeMap<String, Option<Vec<u8>>>, now: Time) {
        self.lines.retain(|address, _| letters.contains_key(address));
        for (address, letter) in letters.into_iter().filter(|it| !it.0.is_empty()) {
            let mut dial = || {
                self.rendezvous.connect(&address).inspect_err(|error| tracing::debug!(%error)).ok()
            };
            let new = || Line { transport: dial(), peer: None, heard_at: now, due: now };
            let line = self.lines.entry(address.clone()).or_insert_with(new);
            if now - line.heard_at > PATIENCE {
                if let Some((peer, transport)) = line.peer.take().zip(line.transport.as_mut()) {
                    transport.close(peer, now);
                }
                if !line.transport.as_mut().is_some_and(|it| it.reconnect(now)) {
                    line.transport = dial();
                }
                line.heard_at = now;
            }
            if let (Some(transport), Some(peer), Some(letter)) =
                (&mut line.transport, line.peer, letter)
                && now >= line.due
            {
                send(&mut **transport, peer, &letter, now);
                line.due = now + REPEAT;
            }
        }
    }
}
