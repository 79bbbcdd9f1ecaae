//! Machines on a simulated network, for matches that have more than one server in their life.

use std::collections::BTreeMap;
use std::error::Error;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::Time;
use crate::link::{Direction, LinkSimulation, LinkSimulationError, SimulatedLink};
use crate::migration::Rendezvous;
use crate::transport::{PeerId, Transport, TransportEvent};

const PACKET_BYTES: usize = 1160;
const HELLO_INTERVAL: Duration = Duration::from_millis(300);
/// A datagram's first byte. A connection takes a round trip to open, as on QUIC.
const HELLO: u8 = 0;
const PACKET: u8 = 1;
const GOODBYE: u8 = 2;

/// Joins [`Machine`]s by simulated links, the same way every time from a seed. It runs on whatever
/// time their transports are given.
#[derive(Clone, Debug)]
pub struct Network(Arc<Mutex<Fabric>>);

#[derive(Debug)]
struct Fabric {
    link: LinkSimulation,
    rng: fastrand::Rng,
    serial: u64,
    cuts: FxHashSet<(u64, u64)>,
    /// The machine of each transport.
    sockets: FxHashMap<u64, u64>,
    wires: BTreeMap<u64, Wire>,
}

/// Each pair is the client's and then the server's.
#[derive(Debug)]
struct Wire {
    link: SimulatedLink,
    sockets: [u64; 2],
    stages: [Stage; 2],
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Stage {
    /// With the time of the next hello.
    Opening(Time),
    Open,
    Closed,
}

/// One computer on a [`Network`]. Clones are the same one.
#[derive(Clone, Debug)]
pub struct Machine {
    network: Network,
    number: u64,
}

impl Network {
    /// Each connection gets a link like this.
    pub fn new(link: LinkSimulation, seed: u64) -> Result<Self, LinkSimulationError> {
        link.check_available()?;
        let ((serial, cuts, sockets, wires), rng) =
            (Default::default(), fastrand::Rng::with_seed(seed));
        Ok(Self(Arc::new(Mutex::new(Fabric { link, rng, serial, cuts, sockets, wires }))))
    }

    /// One that reaches all others.
    pub fn add_machine(&self) -> Machine {
        Machine { network: self.clone(), number: self.lock().next() }
    }

    fn lock(&self) -> MutexGuard<'_, Fabric> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Machine {
    /// Loses every packet between the two from now on, or with `false` ends that.
    pub fn set_cut_from(&self, other: &Self, is_cut: bool) {
        let (cuts, pair) = (&mut self.network.lock().cuts, ordered(self.number, other.number));
        _ = if is_cut { cuts.insert(pair) } else { cuts.remove(&pair) };
    }

    fn socket(&self, server: Option<u64>) -> Socket {
        let mut fabric = self.network.lock();
        let number = fabric.next();
        fabric.sockets.insert(number, self.number);
        Socket {
            network: self.network.clone(),
            number,
            server,
            now: Time::ZERO,
            buffer: vec![0; PACKET_BYTES],
        }
    }
}

fn ordered(a: u64, b: u64) -> (u64, u64) {
    (a.min(b), a.max(b))
}

impl Rendezvous for Machine {
    fn listen(&mut self) -> Result<(Box<dyn Transport>, String), Box<dyn Error>> {
        let socket = self.socket(None);
        let join = socket.number.to_string();
        Ok((Box::new(socket), join))
    }

    fn connect(&mut self, join: &str) -> Result<Box<dyn Transport>, Box<dyn Error>> {
        let mut socket = self.socket(Some(join.parse()?));
        socket.reconnect(Time::ZERO);
        Ok(Box::new(socket))
    }
}

impl Fabric {
    fn next(&mut self) -> u64 {
        self.serial += 1;
        self.serial
    }

    fn send(&mut self, (wire, side): (u64, usize), bytes: &[u8], now: Time) {
        let Some(wire) = self.wires.get_mut(&wire) else { return };
        if let [Some(&a), Some(&b)] = wire.sockets.map(|it| self.sockets.get(&it))
            && !self.cuts.contains(&ordered(a, b))
        {
            wire.link.push([Direction::Outbound, Direction::Inbound][side], now, bytes);
        }
    }
}

struct Socket {
    network: Network,
    number: u64,
    /// `None` on a server.
    server: Option<u64>,
    now: Time,
    buffer: Vec<u8>,
}

impl Socket {
    fn side(&self) -> usize {
        usize::from(self.server.is_none())
    }

    fn wires(&self) -> Vec<u64> {
        let is_ours = |it: &Wire| {
            it.sockets[self.side()] == self.number && it.stages[self.side()] != Stage::Closed
        };
        self.network.lock().wires.iter().filter(|it| is_ours(it.1)).map(|it| *it.0).collect()
    }

    fn hang_up(&mut self) {
        self.wires().into_iter().for_each(|wire| self.close(PeerId(wire), self.now));
    }

    /// The next datagram that means something, with its first byte.
    fn receive(&self, id: u64, now: Time) -> Option<Vec<u8>> {
        let (mut fabric, side) = (self.network.lock(), self.side());
        loop {
            let Wire { link, stages, .. } = fabric.wires.get_mut(&id)?;
            if side == 0 && matches!(stages[0], Stage::Opening(due) if now >= due) {
                stages[0] = Stage::Opening(now + HELLO_INTERVAL);
                fabric.send((id, 0), &[HELLO], now);
                continue;
            }
            let (bytes, old) = (
                link.pop([Direction::Inbound, Direction::Outbound][side], now)?.to_vec(),
                stages[side],
            );
            stages[side] = match (bytes[0], old) {
                (GOODBYE, Stage::Open) => Stage::Closed,
                (HELLO, Stage::Opening(_)) => Stage::Open,
                _ => old,
            };
            let is_news = stages[side] != old || bytes[0] == PACKET && old == Stage::Open;
            if bytes[0] == HELLO && side == 1 {
                fabric.send((id, 1), &[HELLO], now);
            }
            if is_news {
                return Some(bytes);
            }
        }
    }
}

impl Transport for Socket {
    fn poll(&mut self, now: Time, on_event: &mut dyn FnMut(TransportEvent<'_>)) {
        self.now = now;
        for wire in self.wires() {
            while let Some(bytes) = self.receive(wire, now) {
                on_event(match bytes[0] {
                    HELLO => TransportEvent::Connected(PeerId(wire)),
                    PACKET => TransportEvent::Packet(PeerId(wire), &bytes[1..]),
                    _ => {
                        TransportEvent::Closed(PeerId(wire), "the other end closed the connection")
                    }
                });
            }
        }
    }

    fn buffer(&mut self, peer: PeerId) -> Option<&mut [u8]> {
        let is_open = self.network.lock().wires.get(&peer.0)?.stages[self.side()] == Stage::Open;
        is_open.then_some(&mut self.buffer[..])
    }

    fn send(&mut self, peer: PeerId, len: usize, now: Time) -> bool {
        self.network.lock().send(
            (peer.0, self.side()),
            &[&[PACKET], &self.buffer[..len]].concat(),
            now,
        );
        true
    }

    fn close(&mut self, peer: PeerId, now: Time) {
        let mut fabric = self.network.lock();
        fabric.send((peer.0, self.side()), &[GOODBYE], now);
        fabric.wires.entry(peer.0).and_modify(|wire| wire.stages[self.side()] = Stage::Closed);
        fabric
            .wires
            .retain(|_, wire| wire.stages[0] != Stage::Closed || wire.stages[1] == Stage::Open);
    }

    fn reconnect(&mut self, _now: Time) -> bool {
        let Some(server) = self.server else { return false };
        self.hang_up();
        let mut fabric = self.network.lock();
        let (id, mut link) = (fabric.next(), SimulatedLink::new(fabric.rng.u64(..)));
        let is_set = link.set(fabric.link.clone()).is_ok();
        fabric.wires.insert(
            id,
            Wire { link, sockets: [self.number, server], stages: [Stage::Opening(Time::ZERO); 2] },
        );
        is_set
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        self.hang_up();
        self.network.lock().sockets.remove(&self.number);
    }
}
