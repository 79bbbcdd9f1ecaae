//! Random worlds on random links. Whatever a client calls confirmed must be what the server had.

use std::collections::BTreeSet;

use fastrand::Rng;
use tickwire_core::link::Budget;
use tickwire_core::replication::{ReplicationOptions, Resend, View, Visibility};
use tickwire_core::{Change, Entity, PlayerId, Server};

use crate::game::*;
use crate::truth::{Truth, for_seeds};

/// Does one random thing to the world.
pub fn meddle(server: &mut Server, rng: &mut Rng, is_plain: bool) {
    let (entities, players): (Vec<Entity>, Vec<PlayerId>) =
        (server.entities().collect(), server.players().collect());
    let (Some(&entity), Some(&player)) = (rng.choice(&entities), rng.choice(&players)) else {
        server.spawn();
        return;
    };
    let point = [rng.f32() * 20.0, rng.f32() * 20.0];
    match rng.u32(..if is_plain { 12 } else { 22 }) {
        0..3 => _ = spawn_at(server, point[0], point[1]),
        3..5 => _ = server.despawn(entity),
        5 => server
            .set(entity, &Stats { health: rng.i64(..) >> rng.u32(..64), team: rng.u8(..2) })
            .unwrap(),
        6 => server.set(entity, &Facing(rng.f32() * 720.0 - 360.0)).unwrap(),
        7 if rng.bool() => server.set(entity, &Stunned).unwrap(),
        7 => _ = server.remove::<Stunned>(entity),
        8 => {
            let mut items = server.get::<Inventory>(entity).map_or(Vec::new(), |it| it.0);
            items.truncate(rng.usize(..2 * items.len() + 1));
            items.extend((0..1 << rng.u32(..if is_plain { 4 } else { 10 })).map(|_| rng.u32(..)));
            server.set(entity, &Inventory(items)).unwrap();
        }
        9 => _ = server.remove::<Inventory>(entity),
        10 => server.set(entity, &Plan(rng.u32(..))).unwrap(),
        11 => _ = server.remove::<Facing>(entity),
        12 if rng.bool() => _ = server.remove::<Ammo>(entity),
        12 => server.set(entity, &Ammo(rng.u32(..))).unwrap(),
        13 => server.set_owner(entity, rng.bool().then_some(player)).unwrap(),
        14..17 => {
            let rules = [
                Visibility::EVERYONE,
                Visibility::NEARBY,
                Visibility::OWNER,
                Visibility::room(1),
                Visibility::NEARBY.or_team(1),
            ];
            server.set_visibility(entity, rules[rng.usize(..5)]).unwrap();
        }
        17 => server.set_view(player, View::new(point, 9.0).full_rate_within(rng.f32() * 12.0)),
        18 if rng.bool() => server.join_room(player, 1),
        18 => server.leave_room(player, 1),
        19 => server.set_team(player, Some(rng.u32(..2))),
        20 => server.set_position(entity, point).unwrap(),
        _ if rng.bool() => server.group(&[entity, entities[rng.usize(..entities.len())]]).unwrap(),
        _ => server.ungroup(entity),
    }
}

fn play(seed: u64) {
    let mut rng = Rng::with_seed(seed);
    let resend = if rng.bool() { Resend::OnLoss } else { Resend::UntilAcknowledged };
    let mut server = builder().replication(ReplicationOptions::default().resend(resend));
    if rng.u32(..3) == 0 {
        server = server.budget(Budget::BytesPerSecond(1000 << rng.u32(..5)));
    }
    let link = format!(
        "rtt={}ms,jitter={}ms,loss={}%",
        20 << rng.u32(..8),
        3 << rng.u32(..7),
        rng.u32(..4) * rng.u32(..14)
    );
    let (mut harness, is_plain) = (start(server, &link, 2), rng.u32(..3) == 0);
    let movers: Vec<_> = (0..1 << rng.u32(2..8)).map(|_| harness.server.spawn()).collect();
    let (mut truth, mut compared, mut told) = (Truth::default(), 0, BTreeSet::new());
    for _ in 0..150 {
        let living: Vec<_> =
            movers.iter().copied().filter(|&it| harness.server.contains(it)).collect();
        circle(&mut harness.server, &living);
        (0..rng.u32(..6)).for_each(|_| meddle(&mut harness.server, &mut rng, is_plain));
        truth.record(&harness.server);
        harness.step();
        compared += truth.check(&mut harness, seed);
    }
    harness.set_link("rtt=50ms".parse().unwrap()).unwrap();
    truth.record(&harness.server);
    settle(&mut harness);
    assert!(compared > 0, "seed {seed}");
    for change in changes(&mut harness.clients[0]) {
        if let Change::Spawned(entity) = change {
            assert!(told.insert(entity), "seed {seed}");
        }
    }
    assert_eq!(told, harness.clients[0].entities().collect(), "seed {seed}");
    crate::ledger::assert_adds_up(harness.server.ledger().unwrap());
}

#[test]
fn what_a_client_calls_confirmed_is_what_the_server_had() {
    for_seeds(12, play);
}
