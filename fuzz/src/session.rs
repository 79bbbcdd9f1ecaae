//! A short seeded match in which one end receives damaged packets.

use std::iter::from_fn;

use tickwire_core::harness::Harness;
use tickwire_core::mirror::{MirrorClient, MirrorOptions, MirrorServer};
use tickwire_core::transport::InProcess;
use tickwire_core::{Client, Server};

use crate::game::{self, Body};
use crate::tamper::Tamper;
use crate::town::{Edit, Rock, Town, town};

/// At ten ticks a second, this is long enough for what happens once a second.
const TURNS: usize = 36;

/// The end whose incoming packets are damaged. A second client must not suffer for the first.
#[derive(Clone, Copy, PartialEq)]
pub enum Victim {
    Server,
    Client,
}

pub fn play(victim: Victim, input: &[u8]) {
    let mut harness = connect(victim, input);
    let options = || MirrorOptions::default().digest_every(2).history(32).max_world_bytes(1 << 20);
    let mut mirror = MirrorServer::new(Town::default(), town(1, 3), options()).unwrap();
    let mut follower = MirrorClient::new(Town::default(), options()).unwrap();
    let mut crowd = Vec::new();
    for turn in 0..TURNS {
        game::play_server(&mut harness.server, &mut crowd, turn);
        mirror.update(&mut harness.server);
        game::play_client(&mut harness.clients[0], turn);
        game::steer(&mut harness.clients[1], turn);
        follow(&mut follower, &mut harness.clients[0], turn);
        harness.step();
    }
    let bystander = &harness.clients[1];
    let is_current = |&entity| bystander.get::<Body>(entity) == harness.server.get(entity);
    assert!(bystander.is_connected() && crowd.iter().all(is_current), "a bystander suffered");
    if input.is_empty() {
        let has_worked = harness.clients[0].is_connected() && mirror.status().stats.repairs > 0;
        assert!(has_worked, "an undamaged match must get as far as a repair");
        let has_guessed =
            |it: &Client| it.rollbacks().recent().any(|it| it.input_guessed.is_some());
        assert!(harness.clients.iter().all(has_guessed), "each must get the other's inputs");
    }
}

fn connect(victim: Victim, input: &[u8]) -> Harness {
    let damage_for = |end| if victim == end { input } else { &[] };
    let (schema, transport) = (game::schema(), InProcess::new());
    let server = Server::builder(schema.clone()).tick_rate(10).seed(1).relay_inputs(true);
    let mut harness = Harness::new(server.build().unwrap(), 1);

    let client = || {
        let client = Client::builder(schema.clone()).seed(2).max_world_bytes(16 << 20);
        client.predict_near(["Body.position"], 30.0).rollback_threshold("Body", 0.02)
    };
    let end = Tamper::new(transport.connector().connect(), damage_for(Victim::Client));
    harness.clients.push(client().connect(end).unwrap());
    harness.server.listen(Tamper::new(transport, damage_for(Victim::Server)));
    harness.add_client(client()).unwrap();
    harness
}

fn follow(follower: &mut MirrorClient<Town>, client: &mut Client, turn: usize) {
    follower.update(client);
    from_fn(|| follower.poll_event()).count();
    if turn.is_multiple_of(7) {
        follower.submit(&Edit::Build(1)).ok();
    }
    if turn % 12 == 11 {
        // A fault, so that there are repairs to ask for.
        follower.world_mut().map(|world| world.spawn(Rock { height: -1.0 }));
    }
}
