use tickwire_core::harness::Harness;
use tickwire_core::link::Budget;
use tickwire_core::replication::Visibility;
use tickwire_core::session::{CallError, Refusal, SendError};
use tickwire_core::{Channel, Client, Entity, PlayerId, Recipients};

use crate::game::*;

const ORDERED: Channel = Channel::ReliableOrdered;

fn spawn_for(harness: &mut Harness, owner: PlayerId) -> Entity {
    let entity = harness.server.spawn();
    harness.server.set(entity, &Cursor(0)).unwrap();
    harness.server.set(entity, &Health(100)).unwrap();
    harness.server.set_owner(entity, Some(owner)).unwrap();
    harness.run(10);
    entity
}

#[test]
fn a_call_arrives_after_its_entitys_spawn_and_in_order() {
    let mut harness = start(server().ticks_per_snapshot(5), "rtt=100ms,jitter=60ms,loss=30%");
    harness.join();
    let mut got = Vec::new();
    for tick in 0..400 {
        if tick < 100 {
            let entity = harness.server.spawn();
            for number in [2 * tick, 2 * tick + 1] {
                harness
                    .server
                    .send_on(entity, Recipients::Observers(entity), ORDERED, &Count(number))
                    .unwrap();
            }
        }
        harness.step();
        while let Some(call) = harness.clients[0].poll_message::<Count>() {
            assert!(harness.clients[0].contains(call.entity.unwrap()));
            assert!(call.message.0 % 2 == 0 || got.contains(&(call.message.0 - 1)));
            got.push(call.message.0);
        }
    }
    assert_eq!(got.len(), 200);
}

#[test]
fn a_call_waits_out_a_long_load() {
    let mut harness = start(server().tick_rate(10), "off");
    harness.add_client(Client::builder(schema()).manual_loading(true)).unwrap();
    harness.run(5);
    let entity = harness.server.spawn();
    harness.server.send_on(entity, Recipients::All, ORDERED, &Count(1)).unwrap();
    harness.run_for(seconds(100));
    assert!(!harness.clients[0].contains(entity));
    assert_eq!(client_counts(&mut harness.clients[0]), []);
    harness.clients[0].loaded();
    harness.run(5);
    assert_eq!(client_counts(&mut harness.clients[0]), [1]);
}

#[test]
fn a_late_call_never_reaches_the_next_owner_of_an_id() {
    let (mut harness, player) = joined("rtt=100ms");
    let old = spawn_for(&mut harness, player);
    harness.server.despawn(old);
    let new = (0..500).find_map(|_| {
        harness.step();
        let entity = harness.server.spawn();
        (entity.index() == old.index()).then_some(entity)
    });
    harness.server.set_owner(new.unwrap(), Some(player)).unwrap();

    let call = harness.clients[0].call_on(old, &Count(1), seconds(5)).unwrap();
    harness.server.send_on(old, player, ORDERED, &Count(2)).unwrap();
    harness.run(20);
    assert_eq!(
        harness.clients[0].poll_reply::<Count>(call),
        Some(Err(CallError::Refused(Refusal::EntityGone)))
    );
    assert_eq!(
        (server_counts(&mut harness.server), client_counts(&mut harness.clients[0])),
        (vec![], vec![])
    );
    assert_eq!(harness.server.refusals().count(Refusal::EntityGone), 2);
}

#[test]
fn a_call_whose_entity_never_comes_is_counted_and_blocks_nothing() {
    let (mut harness, player) = joined("rtt=40ms");
    let brief = harness.server.spawn();
    harness.server.send_on(brief, player, ORDERED, &Count(1)).unwrap();
    harness.server.despawn(brief);
    harness.server.send_message(player, ORDERED, &Count(2)).unwrap();
    harness.run(2);
    assert_eq!(client_counts(&mut harness.clients[0]), [2]);
    harness.run_for(seconds(31));
    assert_eq!(
        harness.clients[0].refusals().iter().collect::<Vec<_>>(),
        [(Refusal::EntityGone, 1)]
    );
}

#[test]
fn nothing_about_a_hidden_entity_reaches_a_client() {
    let mut harness = start(server(), "off");
    let [owner, _] = [harness.join(), harness.join()];
    let secret = harness.server.spawn();
    harness.server.set_owner(secret, Some(owner)).unwrap();
    harness.server.set_visibility(secret, Visibility::OWNER).unwrap();
    harness.server.allow_from_observers::<Count>().unwrap();
    harness.server.send_message(Recipients::Observers(secret), ORDERED, &Count(1)).unwrap();
    harness.server.send_on(secret, Recipients::All, ORDERED, &Count(2)).unwrap();
    let guess = harness.clients[1].call_on(secret, &Count(3), seconds(1)).unwrap();
    harness.run(5);

    assert_eq!(client_counts(&mut harness.clients[0]), [1, 2]);
    assert_eq!(client_counts(&mut harness.clients[1]), []);
    assert_eq!(
        harness.clients[1].poll_reply::<Count>(guess),
        Some(Err(CallError::Refused(Refusal::EntityGone)))
    );
    assert_eq!(harness.server.refusals().count(Refusal::EntityHidden), 2);
}

#[test]
fn only_the_owner_may_call_until_ownership_is_handed_over_or_the_type_is_opened() {
    let mut harness = start(server(), "off");
    let [first, second] = [harness.join(), harness.join()];
    let entity = spawn_for(&mut harness, first);
    let callers = |harness: &mut Harness| {
        for client in &mut harness.clients {
            client.send_on(entity, ORDERED, &Count(0)).unwrap();
        }
        harness.step();
        std::iter::from_fn(|| harness.server.poll_message::<Count>())
            .map(|call| call.player)
            .collect::<Vec<_>>()
    };
    assert_eq!(callers(&mut harness), [first]);
    harness.server.set_owner(entity, Some(second)).unwrap();
    assert_eq!(callers(&mut harness), [second]);
    harness.server.allow_from_observers::<Count>().unwrap();
    assert_eq!(callers(&mut harness), [first, second]);
    assert_eq!(harness.server.refusals().count(Refusal::NotOwner), 2);
}

#[test]
fn calls_on_entities_are_rate_limited() {
    let mut harness = start(server().entity_calls_per_second(10).budget(Budget::Unlimited), "off");
    let player = harness.join();
    let entity = spawn_for(&mut harness, player);
    for _ in 0..150 {
        harness.clients[0].send_on(entity, ORDERED, &Count(0)).unwrap();
        harness.step();
    }
    let passed = server_counts(&mut harness.server).len() as u64;
    assert!((38..=40).contains(&passed), "{passed}: ten at once, then ten a second");
    assert_eq!(harness.server.refusals().count(Refusal::RateLimited), 150 - passed);
}

#[test]
fn an_owner_writes_a_component_through_the_games_check() {
    let mut harness = start(server(), "rtt=60ms,loss=20%");
    let [owner, _] = [harness.join(), harness.join()];
    let entity = spawn_for(&mut harness, owner);
    harness.run(50);
    for x in [5, 1000, 12] {
        harness.clients[0].write(entity, &Cursor(x)).unwrap();
    }
    for _ in 0..100 {
        harness
            .server
            .apply_owner_writes::<Cursor>(|_, write| (write.value.0 - write.previous.0).abs() < 10);
        harness.step();
    }
    assert!(harness.clients.iter().all(|client| client.get(entity) == Some(Cursor(12))));
    assert_eq!(harness.server.refusals().count(Refusal::FailedCheck), 1);
    assert!(matches!(
        harness.clients[1].write(entity, &Cursor(1)),
        Err(SendError::NotWritable { .. })
    ));
    assert!(matches!(
        harness.clients[0].write(entity, &Health(999)),
        Err(SendError::NotWritable { .. })
    ));
}

#[test]
fn a_write_from_before_a_handover_is_refused() {
    let (mut harness, player) = joined("off");
    let entity = spawn_for(&mut harness, player);
    harness.clients[0].write(entity, &Cursor(7)).unwrap();
    harness.step();
    harness.server.set_owner(entity, None).unwrap();
    harness.server.apply_owner_writes::<Cursor>(|_, _| true);
    assert_eq!(harness.server.get(entity), Some(Cursor(0)));
    assert_eq!(harness.server.refusals().count(Refusal::NotOwner), 1);
}
