//! The floor: a loop that only receives and sends datagrams, one system call for each.

use std::collections::HashMap;
use std::io;
use std::net::{SocketAddr, UdpSocket};
use std::sync::mpsc::Receiver;

use anyhow::{Context, Result, ensure};
use tickwire::transport::PeerId;

use super::tap::Round;
use crate::race::{Contender, Sample, timed};

const SOCKET_BUFFER_BYTES: usize = 8 << 20;
const FILLING: [u8; 2048] = [0; 2048];

pub struct BareLoop {
    server: UdpSocket,
    clients: Vec<(UdpSocket, SocketAddr)>,
    indices: HashMap<PeerId, usize>,
    rounds: Receiver<Round>,
    sent: usize,
    received: usize,
}

impl BareLoop {
    pub fn new(clients: usize, rounds: Receiver<Round>) -> Result<Self> {
        let (server, _) = bind()?;
        socket2::SockRef::from(&server).set_recv_buffer_size(SOCKET_BUFFER_BYTES)?;
        let clients = (0..clients).map(|_| bind()).collect::<io::Result<_>>();
        let clients = clients.context("is `ulimit -n` above 2,100?")?;
        Ok(Self { server, clients, indices: HashMap::new(), rounds, sent: 0, received: 0 })
    }

    fn client(&mut self, peer: PeerId) -> &(UdpSocket, SocketAddr) {
        let next = self.indices.len() % self.clients.len();
        &self.clients[*self.indices.entry(peer).or_insert(next)]
    }
}

fn bind() -> io::Result<(UdpSocket, SocketAddr)> {
    let socket = UdpSocket::bind("127.0.0.1:0")?;
    socket.set_nonblocking(true)?;
    socket.local_addr().map(|address| (socket, address))
}

fn drain(socket: &UdpSocket) -> usize {
    let mut buffer = FILLING;
    std::iter::from_fn(|| socket.recv_from(&mut buffer).ok()).count()
}

impl Contender for BareLoop {
    fn tick(&mut self) -> Result<Sample> {
        let round = self.rounds.try_recv().context("the server sent nothing on a tick")?;
        let packet_bytes: usize = round.outbound.iter().map(|(_, len)| len).sum();
        let framing =
            (round.sent_bytes as usize).saturating_sub(packet_bytes) / round.outbound.len();
        let server = self.server.local_addr()?;
        for &(peer, len) in &round.inbound {
            self.client(peer).0.send_to(&FILLING[..len + framing], server)?;
        }
        let outbound: Vec<_> = round
            .outbound
            .iter()
            .map(|&(peer, len)| (self.client(peer).1, len + framing))
            .collect();
        let (server, result) = timed(|| {
            self.received += drain(&self.server);
            outbound
                .iter()
                .try_for_each(|&(to, len)| self.server.send_to(&FILLING[..len], to).map(drop))
        });
        result?;
        self.sent += round.inbound.len() + outbound.len();
        self.received += self.clients.iter().map(|(socket, _)| drain(socket)).sum::<usize>();
        let bytes = round.sent_bytes as f64 / self.clients.len() as f64;
        Ok(Sample { server, bytes, ..Sample::default() })
    }

    fn check(&mut self) -> Result<()> {
        let Self { sent, received, .. } = self;
        ensure!(
            sent == received,
            "{received} of {sent} datagrams arrived; raise net.core.rmem_max"
        );
        Ok(())
    }
}
