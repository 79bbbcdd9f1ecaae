//! Tickwire's side: a server and its clients on a virtual clock.

pub mod games;
mod mailbox;
#[cfg(feature = "replicon")]
pub mod plugin;
#[cfg(feature = "c")]
pub mod through_c;

use std::collections::VecDeque;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use tickwire::ledger::Ledger;
use tickwire::link::Budget;
use tickwire::{Client, PlayerId, Schema, Server, ServerBuilder, Time};

use self::mailbox::Mailbox;
use crate::race::{Contender, Sample, timed};

/// How long joining, or the last state's arrival, may take.
const PATIENCE_TICKS: usize = 3000;

/// What the game writes to: the server itself, or an app around it.
pub trait Host: 'static {
    fn around(server: Server) -> Self;

    fn with_server<R>(&self, read: impl FnOnce(&Server) -> R) -> R;

    /// One whole tick, with the game's writing in it.
    fn run_tick<R>(&mut self, now: Time, write: impl FnOnce(&mut Self) -> R) -> R;
}

impl Host for Server {
    fn around(server: Server) -> Self {
        server
    }

    fn with_server<R>(&self, read: impl FnOnce(&Server) -> R) -> R {
        read(self)
    }

    fn run_tick<R>(&mut self, now: Time, write: impl FnOnce(&mut Self) -> R) -> R {
        self.receive(now);
        while self.poll_event().is_some() {}
        let written = write(self);
        self.send(now);
        written
    }
}

/// A world, and how it is written to a server and read from a client.
pub trait Game<H = Server>: 'static {
    fn server(&self) -> Result<ServerBuilder>;

    fn client_schema(&self, server: &Server) -> Result<Schema> {
        Ok(server.schema().clone())
    }

    /// Spawns the world. `players` are in the order of the clients.
    fn start(&mut self, host: &mut H, players: &[PlayerId]) -> Result<()>;

    /// The game's own work, which is not timed.
    fn advance(&mut self);

    /// Writes what has changed.
    fn write(&mut self, host: &mut H) -> Result<()>;

    /// Takes every change, and reads the new value.
    fn read(client: &mut Client);

    fn check(&self, host: &H, client_index: usize, client: &Client) -> Result<()>;
}

/// Round trips spread evenly between two bounds, and a share of packets lost each way.
#[derive(Clone, Copy)]
pub struct Links {
    pub clients: usize,
    pub rtt_ms: (f64, f64),
    pub loss: f64,
}

impl Links {
    pub fn spread(clients: usize) -> Self {
        Self { clients, rtt_ms: (30.0, 200.0), loss: 0.01 }
    }

    fn rtt(&self, client: usize) -> Duration {
        let ((low, high), gaps) = (self.rtt_ms, self.clients.max(2) - 1);
        Duration::from_secs_f64((low + (high - low) * client as f64 / gaps as f64) / 1e3)
    }
}

/// A client runs half a round trip after each of the server's ticks, as its packets arrive.
struct Remote {
    client: Client,
    mailbox: Mailbox,
    rtt: Duration,
    returning: VecDeque<(Time, Vec<u8>)>,
}

pub struct Match<G, H = Server> {
    pub host: H,
    pub game: G,
    mailbox: Mailbox,
    remotes: Vec<Remote>,
    loss: f64,
    rng: fastrand::Rng,
}

impl<G: Game<H>, H: Host> Match<G, H> {
    pub fn new(game: G, links: Links) -> Result<Box<Self>> {
        Self::with(game, links, |server| server)
    }

    pub fn with(
        game: G,
        links: Links,
        configure: impl FnOnce(ServerBuilder) -> ServerBuilder,
    ) -> Result<Box<Self>> {
        let mut server = configure(game.server()?.budget(Budget::Unlimited)).build()?;
        let mailbox = Mailbox::default();
        server.listen(mailbox.transport(links.clients));
        let remote = |index| {
            let mailbox = Mailbox::default();
            let client =
                Client::builder(game.client_schema(&server)?).connect(mailbox.transport(1))?;
            Ok(Remote { client, mailbox, rtt: links.rtt(index), returning: VecDeque::new() })
        };
        let remotes = (0..links.clients).map(remote).collect::<Result<_>>()?;
        let rng = fastrand::Rng::with_seed(2);
        let mut it =
            Self { host: H::around(server), game, mailbox, remotes, loss: links.loss, rng };
        it.settle().context("the clients did not join")?;
        let players: Vec<_> = it.remotes.iter().filter_map(|it| it.client.player()).collect();
        it.game.start(&mut it.host, &players)?;
        it.settle().context("the world did not reach the clients")?;
        Ok(Box::new(it))
    }

    #[cfg(feature = "asteroids")]
    pub fn client(&self, index: usize) -> &Client {
        &self.remotes[index].client
    }

    /// Runs with the world standing still, until each client has acknowledged all of it.
    fn settle(&mut self) -> Result<()> {
        for _ in 0..PATIENCE_TICKS {
            self.step(|_, _| Ok(()))?;
            let mut players = self.remotes.iter().map(|remote| remote.client.player());
            if players.all(|player| {
                player.is_some_and(|it| self.host.with_server(|server| server.is_current(it)))
            }) {
                return Ok(());
            }
        }
        let reason = self.remotes.iter().find_map(|remote| remote.client.disconnect_reason());
        bail!("a client is still behind after {PATIENCE_TICKS} ticks (disconnected: {reason:?})")
    }

    fn step(&mut self, write: impl FnOnce(&mut G, &mut H) -> Result<()>) -> Result<Sample> {
        let seconds = self.host.with_server(|it| it.tick().0 as f64 / it.tick_rate_hz());
        let now = Time::from(Duration::from_secs_f64(seconds));
        let bits_before = self.host.with_server(|it| it.ledger().map(Ledger::snapshot_bits));
        self.carry_to_server(now);
        let write = |host: &mut H| timed(|| write(&mut self.game, host));
        let (server, (writing, result)) = timed(|| self.host.run_tick(now, write));
        let (bytes, clients) = (self.carry_to_clients(), self.remotes.len() as f64);
        let (client, ()) = timed(|| {
            self.remotes
                .iter_mut()
                .for_each(|it| run_client(&mut it.client, now + it.rtt / 2, G::read))
        });
        self.collect_replies(now);
        let bits =
            self.host.with_server(|it| it.ledger().map(Ledger::snapshot_bits)).zip(bits_before);
        result.map(|()| Sample {
            server,
            writing,
            client: client.div_f64(clients),
            bytes: bytes as f64 / clients,
            snapshot_bits: bits.map(|(after, before)| (after - before) as f64 / clients),
        })
    }

    fn carry_to_server(&mut self, now: Time) {
        let inbound = &mut self.mailbox.trays().inbound;
        for (index, remote) in self.remotes.iter_mut().enumerate() {
            while let Some((_, packet)) = remote.returning.pop_front_if(|(due, _)| *due <= now) {
                inbound.push(index, &packet);
            }
        }
    }

    /// Gives the bytes sent, with those that are then lost.
    fn carry_to_clients(&mut self) -> usize {
        let mut bytes = 0;
        self.mailbox.trays().outbound.drain(|index, packet| {
            bytes += packet.len();
            if self.rng.f64() >= self.loss {
                self.remotes[index].mailbox.trays().inbound.push(0, packet);
            }
        });
        bytes
    }

    fn collect_replies(&mut self, now: Time) {
        for Remote { mailbox, rtt, returning, .. } in &mut self.remotes {
            mailbox.trays().outbound.drain(|_, packet| {
                if self.rng.f64() >= self.loss {
                    returning.push_back((now + *rtt, packet.to_vec()));
                }
            });
        }
    }
}

/// One frame of a client whose game takes every event and change.
pub fn run_client(client: &mut Client, now: Time, read: fn(&mut Client)) {
    client.receive(now);
    while client.poll_event().is_some() {}
    read(client);
    client.send(now);
}

impl<G: Game<H>, H: Host> Contender for Match<G, H> {
    fn tick(&mut self) -> Result<Sample> {
        self.game.advance();
        self.step(G::write)
    }

    fn check(&mut self) -> Result<()> {
        self.settle()?;
        self.remotes.iter().enumerate().try_for_each(|(index, remote)| {
            self.game
                .check(&self.host, index, &remote.client)
                .context(format!("Tickwire's client {index}"))
        })
    }
}
