//! Players on machines of their own, one of whom hosts a game with a mirrored town in it.

use std::time::Duration;

use tickwire_core::harness::{Machine, Network};
use tickwire_core::migration::{Migration, MigrationEvent, Rendezvous};
use tickwire_core::mirror::{MirrorClient, MirrorOptions, MirrorServer};
use tickwire_core::{Client, PlayerId, Server, ServerEvent, Tick, Time};

use crate::game::{Ammo, Hits, Steer, schema, server, step};
use crate::town::{Edit, Town, town};

pub const RATE_HZ: u64 = 30;

pub struct Member {
    pub machine: Machine,
    pub hosted: Option<(Server, MirrorServer<Town>)>,
    pub client: Client,
    pub mirror: MirrorClient<Town>,
    pub migration: Migration,
    pub is_running: bool,
    /// The tick of each checkpoint that they went on from.
    pub promotions: Vec<Tick>,
}

impl Member {
    fn frame(&mut self, now: Time) {
        if let Some((server, mirror)) = &mut self.hosted {
            server.receive(now);
            while let Some(event) = server.poll_event() {
                if let ServerEvent::Joined(player) = event {
                    let pawn = server.spawn();
                    server.set_owner(pawn, Some(player)).unwrap();
                    server.set(pawn, &Ammo(player.0 as u32)).unwrap();
                }
            }
            server.simulate(step).unwrap();
            server
                .set_singleton(&Hits(server.singleton().map_or(0, |Hits(ticks)| ticks) + 1))
                .unwrap();
            if server.tick().0 % 40 == 0 {
                mirror.submit(&Edit::Build(30)).unwrap();
            }
            mirror.update(server);
            server.send(now);
        }
        self.client.receive(now);
        self.client.predict(&Steer::default(), step).unwrap();
        self.mirror.update(&mut self.client);
        self.client.send(now);
        let server = self.hosted.as_mut().map(|it| &mut it.0);
        let mut new = self.migration.update(now, server, &mut self.client);
        while let Some(event) = self.migration.poll_event() {
            match event {
                MigrationEvent::Promoted(checkpoint) => {
                    let mirror = MirrorServer::restore(
                        Town::default(),
                        &checkpoint,
                        MirrorOptions::default(),
                    );
                    self.hosted = Some((new.take().unwrap(), mirror.unwrap()));
                    self.promotions.push(checkpoint.tick());
                }
                MigrationEvent::Deposed => self.hosted = None,
                MigrationEvent::Failed(cause) => panic!("{cause}"),
                _ => {}
            }
        }
    }

    pub fn player(&self) -> PlayerId {
        self.client.player().unwrap()
    }

    /// Whether they are in a match, with their own pawn and its private ammunition.
    pub fn is_playing(&self) -> bool {
        let is_theirs = |pawn| self.client.get(pawn) == Some(Ammo(self.player().0 as u32));
        self.client.is_connected() && self.client.has_world() && self.client.owned().any(is_theirs)
    }
}

pub struct Party {
    pub members: Vec<Member>,
    ticks: u64,
}

impl Party {
    /// The first member hosts.
    pub fn new(size: usize, link: &str, seed: u64) -> Self {
        Self::with(size, link, seed, |migration| migration)
    }

    pub fn with(size: usize, link: &str, seed: u64, options: fn(Migration) -> Migration) -> Self {
        let network = Network::new(link.parse().unwrap(), seed).unwrap();
        let (mut machines, mut host) =
            (Vec::from_iter((0..size).map(|_| network.add_machine())), server().build().unwrap());
        let (transport, join) = machines[0].listen().unwrap();
        host.listen(transport);
        let mut clients = vec![host.connect_local(Client::builder(schema())).unwrap()];
        let connect = |it: &mut Machine| {
            Client::builder(schema()).connect(it.connect(&join).unwrap()).unwrap()
        };
        clients.extend(machines[1..].iter_mut().map(connect));
        let mut hosted = Some((
            host,
            MirrorServer::new(Town::default(), town(3, 5), MirrorOptions::default()).unwrap(),
        ));
        let member = |(machine, client): (Machine, _)| Member {
            migration: options(Migration::new(machine.clone(), server())),
            mirror: MirrorClient::new(Town::default(), MirrorOptions::default()).unwrap(),
            machine,
            hosted: hosted.take(),
            client,
            is_running: true,
            promotions: Vec::new(),
        };
        let mut party =
            Self { members: machines.into_iter().zip(clients).map(member).collect(), ticks: 0 };
        party.run(4);
        party
    }

    fn tick(&mut self) {
        self.ticks += 1;
        let now = Duration::from_secs_f64(self.ticks as f64 / RATE_HZ as f64).into();
        self.members.iter_mut().filter(|it| it.is_running).for_each(|member| member.frame(now));
    }

    pub fn run(&mut self, seconds: u64) {
        (0..seconds * RATE_HZ).for_each(|_| self.tick());
    }

    /// The seconds until all who are running, but for one who has left, play under another host.
    pub fn seconds_to_resume(&mut self, old: usize) -> f64 {
        let (start, old_host) = (self.ticks, Some(self.members[old].player()));
        let is_back = |it: &Member| it.is_playing() && it.migration.host_player() != old_host;
        while !self
            .members
            .iter()
            .all(|it| !it.is_running || Some(it.player()) == old_host || is_back(it))
        {
            assert!(self.ticks < start + 60 * RATE_HZ, "play did not resume");
            self.tick();
        }
        (self.ticks - start) as f64 / RATE_HZ as f64
    }

    pub fn hosts(&self) -> Vec<usize> {
        (0..self.members.len())
            .filter(|&at| self.members[at].is_running && self.members[at].hosted.is_some())
            .collect()
    }

    pub fn server(&self, member: usize) -> &Server {
        &self.members[member].hosted.as_ref().unwrap().0
    }

    pub fn successors(&self, host: usize) -> Vec<usize> {
        let at = |player| self.members.iter().position(|it| it.player() == player).unwrap();
        self.members[host].migration.successors().into_iter().map(at).collect()
    }

    pub fn leave(&mut self, host: usize) {
        let Member { hosted, migration, client, .. } = &mut self.members[host];
        migration.leave(hosted.take().unwrap().0, client);
    }

    /// Members reach each other only if they are on the same side.
    pub fn split(&self, side: impl Fn(usize) -> usize) {
        self.cut(|a, b| side(a) != side(b));
    }

    pub fn cut(&self, mut is_cut: impl FnMut(usize, usize) -> bool) {
        for (a, one) in self.members.iter().enumerate() {
            (0..a).for_each(|b| one.machine.set_cut_from(&self.members[b].machine, is_cut(a, b)));
        }
    }
}
