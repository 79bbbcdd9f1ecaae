//! A mirrored town on the harness.

use tickwire_core::harness::Harness;
use tickwire_core::mirror::{
    MirrorClient, MirrorEvent, MirrorOptions, MirrorServer, MirrorStats, World,
};
use tickwire_core::{Client, LedgerDetail, Schema, Server};

use crate::town::{Edit, Town, town};

pub const LOSSY: &str = "rtt=100ms,loss=2%";

pub struct Rig {
    pub harness: Harness,
    pub server: MirrorServer<Town>,
    pub clients: Vec<MirrorClient<Town>>,
}

pub fn harness(link: &str) -> Harness {
    let server = Server::builder(Schema::builder().build().unwrap()).ledger(LedgerDetail::Standard);
    let mut harness = Harness::new(server.build().unwrap(), 1);
    harness.set_link(link.parse().unwrap()).unwrap();
    harness
}

impl Rig {
    pub fn serving(server: MirrorServer<Town>, link: &str) -> Self {
        Self { harness: harness(link), server, clients: Vec::new() }
    }

    /// A town with one client that has caught up.
    pub fn with(world: World, options: MirrorOptions, link: &str) -> Self {
        let mut rig =
            Self::serving(MirrorServer::new(Town::default(), world, options).unwrap(), link);
        rig.join();
        rig
    }

    pub fn new(link: &str) -> Self {
        Self::with(town(20, 50), MirrorOptions::default(), link)
    }

    pub fn add(&mut self, mirror: MirrorClient<Town>) {
        self.harness.add_client(Client::builder(self.harness.server.schema().clone())).unwrap();
        self.clients.push(mirror);
    }

    pub fn join(&mut self) {
        self.add(MirrorClient::new(Town::default(), MirrorOptions::default()).unwrap());
        self.run_until(|rig| rig.clients.last().unwrap().status().stats.digests > 2);
    }

    pub fn step(&mut self) {
        self.server.update(&mut self.harness.server);
        self.harness.step();
        for (index, mirror) in self.clients.iter_mut().enumerate() {
            if !self.harness.is_paused(index) {
                mirror.update(&mut self.harness.clients[index]);
            }
        }
    }

    pub fn run(&mut self, ticks: u64) {
        (0..ticks).for_each(|_| self.step());
    }

    pub fn run_until(&mut self, mut is_done: impl FnMut(&mut Self) -> bool) {
        for _ in 0..6000 {
            if is_done(self) {
                return;
            }
            self.step();
        }
        panic!("it never happened; the server has {:?}", self.stats());
    }

    pub fn stats(&self) -> &MirrorStats {
        &self.server.status().stats
    }

    pub fn replica(&mut self) -> &mut World {
        self.clients[0].world_mut().unwrap()
    }

    pub fn events(&mut self, client: usize) -> Vec<MirrorEvent> {
        std::iter::from_fn(|| self.clients[client].poll_event()).collect()
    }

    pub fn bytes_down(&self) -> u64 {
        self.harness.server.ledger().unwrap().total_bits() / 8
    }

    pub fn ledger_bytes(&self, name: &str) -> u64 {
        let mut rows = self.harness.server.ledger().unwrap().overhead();
        rows.find(|row| row.name == name).map_or(0, |row| row.bits / 8)
    }

    /// Pauses the game, and compares every field as soon as each client has got that far.
    #[track_caller]
    pub fn assert_equal(&mut self) {
        self.server.submit(&Edit::Speed(0)).unwrap();
        self.step();
        let tick = self.server.world().tick();
        self.run_until(|rig| {
            rig.clients.iter().all(|one| one.world().is_some_and(|world| world.tick() >= tick))
        });
        for client in &self.clients {
            assert_eq!(self.server.world().first_difference(client.world().unwrap()), None);
        }
    }
}
