//! An exception costs the server its own records, and leaves the rest of the world shared.

use tickwire_core::replication::{Unshared, View, Visibility};
use tickwire_core::{Entity, PlayerId, Server};

use crate::game::*;

const ENTITIES: u64 = 3000;
const TICKS: u64 = 20;

/// The records that one player was sent in runs, and its exceptions by cause, in each tick.
fn work(set_up: impl Fn(&mut Server, &[Entity], PlayerId)) -> (u64, Vec<(Unshared, u64)>) {
    let mut harness = start(builder(), "rtt=60ms", 3);
    let entities = Vec::from_iter((0..ENTITIES).map(|_| spawn_at(&mut harness.server, 0.0, 0.0)));
    let player = harness.clients[0].player().unwrap();
    set_up(&mut harness.server, &entities, player);
    let [before, after] = [150, TICKS].map(|ticks| {
        for _ in 0..ticks {
            circle(&mut harness.server, &entities);
            harness.step();
        }
        harness.server.replication_stats(player).unwrap()
    });
    let causes = Unshared::ALL
        .iter()
        .map(|&it| (it, (after.unshared.count(it) - before.unshared.count(it)) / TICKS));
    ((after.shared_records - before.shared_records) / TICKS, causes.filter(|it| it.1 > 0).collect())
}

#[test]
fn a_group_is_an_exception_only_where_packets_would_split_it() {
    let near = work(|server, entities, _| server.group(&entities[..2]).unwrap());
    assert_eq!(near, (ENTITIES, vec![]));
    let far = work(|server, entities, _| server.group(&[entities[0], entities[2999]]).unwrap());
    assert_eq!(far, (ENTITIES - 2, vec![(Unshared::Grouped, 2)]));
}

#[test]
fn a_private_component_is_an_exception_for_its_entity_alone() {
    let found = work(|server, entities, player| {
        server.set_owner(entities[700], Some(player)).unwrap();
        server.set(entities[700], &Ammo(3)).unwrap();
    });
    assert_eq!(found, (ENTITIES - 1, vec![(Unshared::Private, 1)]));
}

#[test]
fn what_a_view_holds_is_shared() {
    let found = work(|server, entities, player| {
        server.set_view(player, View::new([0.0, 0.0], 50.0));
        entities.iter().for_each(|&it| server.set_visibility(it, Visibility::NEARBY).unwrap());
        entities.iter().step_by(3).for_each(|&it| server.set_position(it, [99.0, 0.0]).unwrap());
    });
    assert_eq!(found, (ENTITIES * 2 / 3, vec![]));
}
