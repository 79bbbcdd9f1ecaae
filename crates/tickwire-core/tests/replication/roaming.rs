//! Players who roam a large world, and keep most of what they see for a long time.

use fastrand::Rng;
use tickwire_core::harness::Harness;
use tickwire_core::link::Budget;
use tickwire_core::replication::{ReplicationOptions, Resend, View, Visibility};
use tickwire_core::{Entity, PlayerId, Server};

use crate::churn::meddle;
use crate::game::*;
use crate::truth::{Truth, for_seeds};

const PLAYERS: usize = 6;
const TICKS: usize = 200;

struct Town {
    entities: Vec<Entity>,
    players: Vec<PlayerId>,
}

impl Town {
    /// The indexes lie far apart, as those of one neighbourhood in a large world do.
    fn new(server: &mut Server) -> Self {
        let all: Vec<_> = (0..9000).map(|_| server.spawn()).collect();
        let entities: Vec<_> = all.iter().copied().step_by(100).collect();
        all.into_iter().filter(|it| !entities.contains(it)).for_each(|it| _ = server.despawn(it));
        for &entity in &entities {
            server.set_visibility(entity, Visibility::NEARBY).unwrap();
        }
        Self { entities, players: server.players().collect() }
    }

    /// Each entity walks and rests by turns.
    fn step(&self, server: &mut Server) {
        let tick = server.tick().0 as usize;
        for (number, &entity) in self.entities.iter().enumerate() {
            if server.contains(entity) && (tick / (3 + number)).is_multiple_of(2) {
                let angle = tick as f32 * 0.01 + number as f32;
                let [x, y] = [angle.cos(), angle.sin()].map(|it| it * (number % 12) as f32);
                server.set(entity, &Position { x, y }).unwrap();
                server.set_position(entity, [x, y]).unwrap();
            }
        }
        for (number, &player) in self.players.iter().enumerate() {
            let along = (tick as f32 * 0.02 + number as f32).sin();
            server.set_view(player, View::new([6.0 * along, 0.0], 7.0));
        }
    }
}

fn spread_round_trips(harness: &mut Harness, town: &Town, faults: &str) {
    for (number, &player) in town.players.iter().enumerate() {
        let link = format!("rtt={}ms{faults}", 20 + 70 * number).parse().unwrap();
        harness.server.set_player_link_simulation(player, link).unwrap();
    }
}

fn roam(seed: u64) {
    let mut rng = Rng::with_seed(seed);
    let resend = if rng.bool() { Resend::OnLoss } else { Resend::UntilAcknowledged };
    let options = ReplicationOptions::default().resend(resend);
    let mut harness = start(builder().replication(options), "off", PLAYERS);
    let (town, mut truth) = (Town::new(&mut harness.server), Truth::default());
    let faults = format!(",jitter={}ms,loss={}%", 3 << rng.u32(..7), rng.u32(..30));
    spread_round_trips(&mut harness, &town, &faults);
    let mut compared = 0;
    for _ in 0..TICKS {
        let (server, player) = (&mut harness.server, town.players[rng.usize(..PLAYERS)]);
        town.step(server);
        match rng.u32(..60) {
            0 => _ = server.set_budget(player, Budget::BytesPerSecond(1500)),
            1..4 => _ = server.set_budget(player, Budget::Unlimited),
            4..30 => meddle(server, &mut rng, false),
            _ => {}
        }
        truth.record(server);
        if rng.u32(..80) == 0 {
            harness.pause(rng.usize(..PLAYERS), harness.server.tick_interval() * rng.u32(..90));
        }
        harness.step();
        compared += truth.check(&mut harness, seed);
    }
    spread_round_trips(&mut harness, &town, "");
    settle(&mut harness);
    assert!(compared > TICKS, "seed {seed}");
    crate::ledger::assert_adds_up(harness.server.ledger().unwrap());
}

#[test]
fn what_a_roaming_client_calls_confirmed_is_what_the_server_had() {
    for_seeds(3, roam);
}

/// A packet that cannot be read is taken for lost and made good later, which would hide a fault.
#[test]
fn without_loss_every_snapshot_can_be_read() {
    for_seeds(2, |seed| {
        let mut harness = start(builder().budget(Budget::Unlimited), "off", PLAYERS);
        let (town, mut rng) = (Town::new(&mut harness.server), Rng::with_seed(seed));
        spread_round_trips(&mut harness, &town, "");
        let mut newest = [None; PLAYERS];
        for _ in 0..TICKS {
            town.step(&mut harness.server);
            meddle(&mut harness.server, &mut rng, false);
            harness.step();
            for (client, newest) in harness.clients.iter_mut().zip(&mut newest) {
                while let Some(tick) = client.poll_snapshot() {
                    // A record that is larger than a packet comes late, with its own tick.
                    assert!(newest.is_none_or(|newest| tick <= newest + 1), "{tick} {newest:?}");
                    *newest = Some(tick).max(*newest);
                }
            }
        }
        assert!(newest.iter().all(|tick| tick.unwrap() + 10 > harness.server.tick()));
    });
}
