//! A server and its clients over real, encrypted sockets on loopback.
//!
//! They take turns on one thread and a virtual clock, so that the server gets every tick's acks
//! however long a thousand clients take to run.

mod bare;
mod tap;

use std::sync::mpsc::channel;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use tickwire::quic::{QuicClient, QuicServer};
use tickwire::replication::ReplicationOptions;
use tickwire::{Client, Server, Time};

use self::bare::BareLoop;
use self::tap::Tap;
use crate::ours::games::town::Town;
use crate::ours::{Game, Host};
use crate::race::{Contender, Sample, timed};

const PATIENCE_TICKS: usize = 1000;

/// The game over QUIC, then a bare loop that repeats the datagrams of each of its ticks.
pub fn contenders(
    mut game: Town,
    clients: usize,
    threads: usize,
) -> Result<Vec<Box<dyn Contender>>> {
    let quic = QuicServer::bind("127.0.0.1:0")?;
    let (address, (rounds, tapped)) = (quic.join_address(), channel());
    let mut server =
        game.server()?.replication(ReplicationOptions::default().threads(threads)).build()?;
    server.listen(Tap::new(quic, rounds));
    let connect = |_| {
        let quic = QuicClient::connect(&address).context("is `ulimit -n` above 2,100?")?;
        Ok(Client::builder(server.schema().clone()).connect(quic)?)
    };
    let clients = (0..clients).map(connect).collect::<Result<_>>()?;
    let mut ends = Ends { server, clients, threads };
    ends.settle().context("the clients did not join")?;
    let players: Vec<_> = ends.clients.iter().filter_map(Client::player).collect();
    game.start(&mut ends.server, &players)?;
    ends.settle().context("the world did not reach the clients")?;
    tapped.try_iter().for_each(drop);
    let bare = BareLoop::new(players.len(), tapped)?;
    Ok(vec![Box::new(OverSockets { ends, game }), Box::new(bare)])
}

struct Ends {
    server: Server,
    clients: Vec<Client>,
    threads: usize,
}

impl Ends {
    fn settle(&mut self) -> Result<()> {
        for _ in 0..PATIENCE_TICKS {
            self.step(|_| Ok(()))?;
            let mut players = self.clients.iter().map(Client::player);
            if players.all(|player| player.is_some_and(|it| self.server.is_current(it))) {
                return Ok(());
            }
        }
        let reason = self.clients.iter().find_map(Client::disconnect_reason);
        bail!("a client is still behind after {PATIENCE_TICKS} ticks (disconnected: {reason:?})")
    }

    fn step(&mut self, write: impl FnOnce(&mut Server) -> Result<()>) -> Result<Sample> {
        let seconds = self.server.tick().0 as f64 / self.server.tick_rate_hz();
        let now = Time::from(Duration::from_secs_f64(seconds));
        let (start, write) = (Instant::now(), |server: &mut Server| timed(|| write(server)));
        let (on_thread, (writing, result)) = timed(|| self.server.run_tick(now, write));
        // One thread's time would leave out the others' work, and the wait for it.
        let server = if self.threads > 1 { start.elapsed() } else { on_thread };
        let (client, ()) = timed(|| {
            self.clients
                .iter_mut()
                .for_each(|client| crate::ours::run_client(client, now, Town::read));
        });
        let client = client.div_f64(self.clients.len() as f64);
        result.map(|()| Sample { server, writing, client, ..Sample::default() })
    }
}

struct OverSockets {
    ends: Ends,
    game: Town,
}

impl Contender for OverSockets {
    fn tick(&mut self) -> Result<Sample> {
        self.game.advance();
        self.ends.step(|server| self.game.write(server))
    }

    fn check(&mut self) -> Result<()> {
        self.ends.settle()?;
        self.ends.clients.iter().enumerate().try_for_each(|(index, client)| {
            self.game
                .check(&self.ends.server, index, client)
                .context(format!("Tickwire's client {index}"))
        })
    }
}
