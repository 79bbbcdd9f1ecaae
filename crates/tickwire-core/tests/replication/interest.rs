use tickwire_core::replication::{ReplicationOptions, View, Visibility};
use tickwire_core::{Change, Server};

use crate::game::*;

#[test]
fn leaving_view_takes_a_margin_and_is_told_apart_from_a_despawn() {
    let mut harness = start(builder(), "rtt=60ms", 1);
    harness.server.set_view(
        harness.clients[0].player().unwrap(),
        View::new([0.0, 0.0, 0.0], 10.0).margin(2.0),
    );
    let entity = spawn_at(&mut harness.server, 0.0, 0.0);
    harness.server.set_visibility(entity, Visibility::NEARBY).unwrap();
    let walk = [
        (11.0, None),
        (9.0, Some(Change::Spawned(entity))),
        (-11.5, None),
        (12.5, Some(Change::Hidden(entity))),
        (10.5, None),
        (0.0, Some(Change::Spawned(entity))),
    ];
    for (height, expected) in walk {
        harness.server.set_position(entity, [0.0, 0.0, height]).unwrap();
        settle(&mut harness);
        assert_eq!(changes(&mut harness.clients[0]).first().copied(), expected, "at {height}");
    }
    harness.server.despawn(entity);
    settle(&mut harness);
    assert_eq!(changes(&mut harness.clients[0]), [Change::Despawned(entity)]);
}

#[test]
fn rooms_teams_owners_and_the_games_own_rule_each_pick_their_players() {
    let mut harness = start(builder(), "off", 3);
    let server = &mut harness.server;
    let [a, b, c] = server.players().collect::<Vec<_>>()[..] else { panic!() };
    server.join_room(a, 7);
    server.set_team(b, Some(2));
    server.set_view(c, View::new([0.0, 0.0], 5.0));
    server.set_visibility_filter(move |player, _| player != a);
    let cases = [
        (Visibility::EVERYONE, [true, true, true]),
        (Visibility::room(7), [true, false, false]),
        (Visibility::team(2), [false, true, false]),
        (Visibility::NEARBY.or_team(2), [false, true, true]),
        (Visibility::NEARBY.in_room(7), [false, false, false]),
        (Visibility::EVERYONE.filtered(), [false, true, true]),
        (Visibility::OWNER, [true, false, true]),
    ];
    let entities = cases.map(|(visibility, _)| {
        let entity = spawn_at(server, 1.0, 1.0);
        server.set_visibility(entity, visibility).unwrap();
        entity
    });
    server.set_owner(entities[6], Some(a)).unwrap();
    server.reveal(c, entities[6]);
    settle(&mut harness);
    for (entity, (visibility, expected)) in entities.into_iter().zip(cases) {
        assert_eq!(
            [0, 1, 2].map(|at| harness.clients[at].contains(entity)),
            expected,
            "{visibility:?}"
        );
    }
}

#[test]
fn an_owner_only_component_follows_a_handover() {
    let mut harness = start(builder(), "rtt=100ms,loss=10%", 2);
    let entity = spawn_at(&mut harness.server, 0.0, 0.0);
    harness.server.set(entity, &Ammo(9)).unwrap();
    for owner in [0, 1] {
        harness.server.set_owner(entity, harness.clients[owner].player()).unwrap();
        settle(&mut harness);
        assert_eq!(harness.clients[owner].get(entity), Some(Ammo(9)));
        assert_eq!(harness.clients[1 - owner].get::<Ammo>(entity), None);
        assert_eq!(harness.clients[owner].owned().collect::<Vec<_>>(), [entity]);
    }
}

#[test]
fn an_owner_loses_its_last_private_component_like_any_other() {
    let mut harness = start(builder(), "rtt=100ms", 1);
    let entity = spawn_at(&mut harness.server, 0.0, 0.0);
    harness.server.set_owner(entity, harness.clients[0].player()).unwrap();
    for is_moving in [false, true] {
        harness.server.set(entity, &Ammo(9)).unwrap();
        settle(&mut harness);
        harness.server.remove::<Ammo>(entity);
        cost_bits(&mut harness, 10, |server| circle(server, &[entity][..usize::from(is_moving)]));
        settle(&mut harness);
        assert_eq!(harness.clients[0].get::<Ammo>(entity), None);
    }
}

/// Every packet that the first player is sent while the world holds `secrets` from them.
fn packets_beside(secrets: impl Fn(&mut Server, [tickwire_core::Entity; 2])) -> Vec<Vec<u8>> {
    let mut harness = start(
        builder().replication(ReplicationOptions::default().learn_codes(false)),
        "rtt=100ms",
        2,
    );
    let [outsider, insider] = [0, 1].map(|at| harness.clients[at].player().unwrap());
    let [open, secret] = [0; 2].map(|_| spawn_at(&mut harness.server, 0.0, 0.0));
    harness.server.set_visibility(secret, Visibility::OWNER).unwrap();
    [open, secret].into_iter().for_each(|it| harness.server.set_owner(it, Some(insider)).unwrap());
    let mut packets = Vec::new();
    for tick in 0..100 {
        circle(&mut harness.server, &[open][..tick / 30 % 2]);
        secrets(&mut harness.server, [open, secret]);
        harness.server.keep_snapshot(outsider);
        harness.step();
        packets.extend(
            harness.server.take_kept_snapshot(outsider).unwrap().packets().map(<[u8]>::to_vec),
        );
    }
    packets
}

#[test]
fn a_client_is_not_sent_one_bit_about_what_it_may_not_see() {
    let busy = packets_beside(|server, [open, secret]| {
        let tick = server.tick().0 as u32;
        server.set(open, &Plan(tick)).unwrap();
        server.set(open, &Ammo(tick)).unwrap();
        match tick {
            0..60 if tick.is_multiple_of(4) => _ = server.remove::<Ammo>(open),
            0..60 => circle(server, &[secret]),
            _ => _ = server.despawn(secret),
        }
    });
    assert_eq!(busy, packets_beside(|_, _| {}));
}

#[test]
fn flickering_under_loss_leaves_exactly_one_replica() {
    for period in [1, 2, 3, 7] {
        let mut harness = start(builder(), "rtt=150ms,jitter=80ms,loss=30%", 1);
        let (player, entity) = (harness.clients[0].player().unwrap(), harness.server.spawn());
        harness.server.set_visibility(entity, Visibility::room(1)).unwrap();
        let mut replicas = 0;
        for tick in 0..=period * 40 {
            if tick / period % 2 == 0 {
                harness.server.join_room(player, 1)
            } else {
                harness.server.leave_room(player, 1)
            }
            circle(&mut harness.server, &[entity]);
            if tick < period * 40 {
                harness.step()
            } else {
                settle(&mut harness)
            }
            for change in changes(&mut harness.clients[0]) {
                replicas += i32::from(change == Change::Spawned(entity))
                    - i32::from(change == Change::Hidden(entity));
                assert!(replicas == 0 || replicas == 1);
            }
        }
        assert_eq!(replicas, 1);
    }
}

#[test]
fn a_reference_reads_as_absent_until_its_entity_comes() {
    let mut harness = start(builder(), "off", 1);
    let [hand, item] = [0; 2].map(|_| harness.server.spawn());
    harness.server.set(hand, &Holding(Some(item))).unwrap();
    harness.server.set_visibility(item, Visibility::OWNER).unwrap();
    settle(&mut harness);
    assert_eq!(harness.clients[0].get(hand), Some(Holding(None)));
    harness.server.set_visibility(item, Visibility::EVERYONE).unwrap();
    settle(&mut harness);
    assert_eq!(harness.clients[0].get(hand), Some(Holding(Some(item))));
}
