//! Forwards datagrams both ways. Each client has its own link, and its own port toward the server.

use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use mio::net::UdpSocket;
use mio::{Events, Interest, Poll, Token};
use tickwire::Time;
use tickwire::link::{Direction, LinkSimulation, SimulatedLink};

use crate::output::note;

const MAX_CLIENTS: usize = 2048;

/// As a home router does, the relay forgets a client that has been silent for this long.
const FORGET_AFTER: Duration = Duration::from_secs(120);

/// Reading stops here for a moment, so that a busy socket does not make due packets late.
const MAX_READS_PER_TURN: usize = 256;

const FRONT: Token = Token(0);

#[derive(Clone, Copy, Default, serde::Serialize)]
pub struct Counts {
    pub received: u64,
    pub delivered: u64,
}

#[derive(Clone, Copy, Default, serde::Serialize)]
pub struct Totals {
    pub clients: usize,
    pub up: Counts,
    pub down: Counts,
}

struct Client {
    address: SocketAddr,
    back: UdpSocket,
    link: SimulatedLink,
    heard_at: Time,
}

pub struct Relay {
    poll: Poll,
    front: UdpSocket,
    server: SocketAddr,
    simulation: LinkSimulation,
    seed: u64,
    clients: HashMap<Token, Client>,
    tokens: HashMap<SocketAddr, Token>,
    totals: Totals,
    is_refusing: bool,
}

/// "Any address" can be listened on but not sent to, so it stands for this machine.
pub fn reachable(ip: IpAddr) -> IpAddr {
    match ip {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Ipv4Addr::LOCALHOST.into(),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => Ipv6Addr::LOCALHOST.into(),
        ip => ip,
    }
}

fn open(address: SocketAddr, poll: &Poll, token: Token) -> io::Result<UdpSocket> {
    let mut socket = UdpSocket::bind(address)?;
    // A burst that overflowed the default buffer would be loss that nobody asked for. Where the
    // system refuses, the default stays.
    _ = socket2::SockRef::from(&socket).set_recv_buffer_size(4 << 20);
    poll.registry().register(&mut socket, token, Interest::READABLE)?;
    Ok(socket)
}

impl Relay {
    pub fn bind(
        listen: SocketAddr,
        server: SocketAddr,
        simulation: LinkSimulation,
        seed: u64,
    ) -> Result<Self> {
        let poll = Poll::new()?;
        let front =
            open(listen, &poll, FRONT).with_context(|| format!("cannot listen on UDP {listen}"))?;
        let (clients, tokens, totals) = Default::default();
        Ok(Self {
            poll,
            front,
            server,
            simulation,
            seed,
            clients,
            tokens,
            totals,
            is_refusing: false,
        })
    }

    pub fn local_addr(&self) -> io::Result<SocketAddr> {
        self.front.local_addr()
    }

    pub fn run(&mut self, duration: Option<Duration>) -> Result<Totals> {
        let start = Instant::now();
        let (mut events, mut buffer) = (Events::with_capacity(256), vec![0; 1 << 16]);
        let end = duration.map(Time::from);
        loop {
            let now = Time::from(start.elapsed());
            let next_due = self.deliver(now);
            if end.is_some_and(|end| now >= end) {
                return Ok(self.totals);
            }
            let wake_at = next_due.into_iter().chain(end).fold(now + FORGET_AFTER, Time::min);
            match self.poll.poll(&mut events, Some(wake_at - Time::from(start.elapsed()))) {
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                result => result?,
            }
            for event in &events {
                self.read(event.token(), &mut buffer, start.elapsed().into())?;
            }
        }
    }

    fn socket(&mut self, token: Token) -> Option<&mut UdpSocket> {
        match token {
            FRONT => Some(&mut self.front),
            _ => self.clients.get_mut(&token).map(|client| &mut client.back),
        }
    }

    fn read(&mut self, token: Token, buffer: &mut [u8], now: Time) -> io::Result<()> {
        for _ in 0..MAX_READS_PER_TURN {
            let Some(socket) = self.socket(token) else { return Ok(()) };
            match socket.recv_from(buffer) {
                Ok((len, from)) => self.take(token, from, &buffer[..len], now),
                Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(()),
                // An earlier datagram met a closed port, which may open again.
                Err(_) => {}
            }
        }
        // More is waiting, and the system says so again only when asked.
        let socket =
            self.clients.get_mut(&token).map_or(&mut self.front, |client| &mut client.back);
        self.poll.registry().reregister(socket, token, Interest::READABLE)
    }

    fn take(&mut self, token: Token, from: SocketAddr, datagram: &[u8], now: Time) {
        let (token, direction) = if token == FRONT {
            self.totals.up.received += 1;
            (self.token_for(from, now), Direction::Outbound)
        } else {
            self.totals.down.received += 1;
            (Some(token), Direction::Inbound)
        };
        if let Some(client) = token.and_then(|token| self.clients.get_mut(&token)) {
            client.heard_at = now;
            client.link.push(direction, now, datagram);
        }
    }

    fn token_for(&mut self, address: SocketAddr, now: Time) -> Option<Token> {
        if let Some(&token) = self.tokens.get(&address) {
            return Some(token);
        }
        let added = self.add_client(address, now);
        if let Err(error) = &added
            && !self.is_refusing
        {
            note(format_args!("warning: new clients such as {address} are ignored: {error:#}"));
        }
        self.is_refusing = added.is_err();
        added.ok()
    }

    fn add_client(&mut self, address: SocketAddr, now: Time) -> Result<Token> {
        anyhow::ensure!(
            self.clients.len() < MAX_CLIENTS,
            "the proxy takes {MAX_CLIENTS} at a time"
        );
        let token = Token(self.totals.clients + 1);
        let any: IpAddr = match self.server {
            SocketAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
            SocketAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
        };
        let back =
            open((any, 0).into(), &self.poll, token).context("cannot open another socket")?;
        back.connect(self.server).with_context(|| format!("cannot reach {}", self.server))?;
        let mut link = SimulatedLink::new(self.seed.wrapping_add(self.totals.clients as u64));
        link.set(self.simulation.clone())?;
        self.totals.clients += 1;
        self.clients.insert(token, Client { address, back, link, heard_at: now });
        self.tokens.insert(address, token);
        Ok(token)
    }

    /// Sends what is due, forgets who is gone, and returns when the next packet is due.
    fn deliver(&mut self, now: Time) -> Option<Time> {
        self.clients.retain(|_, client| {
            while let Some(datagram) = client.link.pop(Direction::Outbound, now) {
                self.totals.up.delivered += u64::from(client.back.send(datagram).is_ok());
            }
            while let Some(datagram) = client.link.pop(Direction::Inbound, now) {
                self.totals.down.delivered +=
                    u64::from(self.front.send_to(datagram, client.address).is_ok());
            }
            let is_gone = now - client.heard_at >= FORGET_AFTER && client.link.next_due().is_none();
            if is_gone {
                self.tokens.remove(&client.address);
            }
            !is_gone
        });
        self.clients.values().filter_map(|client| client.link.next_due()).min()
    }
}
