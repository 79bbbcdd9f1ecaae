//! What the ledger says that fewer snapshots would save, against what they do save.

use tickwire_core::harness::Harness;
use tickwire_core::{Channel, Entity, Recipients};

use crate::game::*;
use crate::tap::join_through_tap;

type Play = fn(&mut Harness, Entity);

fn change(harness: &mut Harness, entity: Entity) {
    let tick = harness.server.tick().0;
    harness.server.set(entity, &Health(tick as u32)).unwrap();
}

/// The overhead of 20 seconds, and how much of it the ledger calls avoidable.
fn overhead_bits(ticks_per_snapshot: u32, link: &str, play: Play) -> [f64; 2] {
    let mut harness = start(server_with_input().ticks_per_snapshot(ticks_per_snapshot), "off");
    let (_, players) = join_through_tap(&mut harness, 2);
    harness.set_link(link.parse().unwrap()).unwrap();
    let entity = harness.server.spawn();
    harness.server.set_owner(entity, Some(players[0])).unwrap();
    let mut run = |ticks| {
        for _ in 0..ticks {
            play(&mut harness, entity);
            harness.step();
        }
        let ledger = harness.server.ledger().unwrap();
        [ledger.packet_overhead_bits(), ledger.avoidable_overhead_bits()].map(|bits| bits as f64)
    };
    let (before, after) = (run(100), run(1000));
    [after[0] - before[0], after[1] - before[1]]
}

#[test]
fn the_estimate_is_near_what_twice_the_ticks_per_snapshot_saves() {
    let chatting: Play = |harness, entity| {
        change(harness, entity);
        if harness.server.tick().0.is_multiple_of(3) {
            harness.server.send_message(Recipients::All, Channel::Unreliable, &Count(1)).unwrap();
        }
    };
    let steering: Play = |harness, entity| {
        change(harness, entity);
        steer(harness);
    };
    let both_steering: Play = |harness, entity| {
        change(harness, entity);
        harness.clients[1].predict(&Steer(1), |_| {}).unwrap();
        steer(harness);
    };
    let games: [(&str, u32, &str, Play); 9] = [
        ("moving", 1, "off", change),
        ("moving", 3, "rtt=100ms,loss=2%", change),
        ("slower than signs of life", 10, "off", change),
        ("chatting", 1, "rtt=100ms", chatting),
        ("one of two steering", 1, "off", steering),
        ("one of two steering", 2, "rtt=100ms,jitter=20ms", steering),
        ("both steering", 1, "rtt=100ms", both_steering),
        ("at rest", 1, "off", |_, _| {}),
        ("empty", 1, "off", |harness, entity| _ = harness.server.despawn(entity)),
    ];
    let mut misses = Vec::new();
    for (name, ticks, link, play) in games {
        let [overhead, estimate] = overhead_bits(ticks, link, play);
        let saved = overhead - overhead_bits(2 * ticks, link, play)[0];
        let [estimate, saved] = [estimate, saved].map(|bits| 100.0 * bits / overhead);
        println!("{name}, {ticks}, {link}: said {estimate:.1}%, saved {saved:.1}%");
        // The estimate runs high, since reports of loss and of the clock go by time.
        misses.extend(((estimate - saved).abs() > 2.0 + 0.2 * saved).then_some(name));
    }
    assert!(misses.is_empty(), "{misses:?}");
}

#[test]
fn overhead_that_dominates_is_named_with_what_would_help() {
    let finding = |ticks: u64, play: Play| {
        let mut harness = start(server_with_input().ticks_per_snapshot(2), "off");
        let (_, players) = join_through_tap(&mut harness, 1);
        let entity = harness.server.spawn();
        harness.server.set_owner(entity, Some(players[0])).unwrap();
        for _ in 0..ticks {
            play(&mut harness, entity);
            harness.step();
        }
        let ledger = harness.server.ledger().unwrap();
        let percent = |bits: u64| (100.0 * bits as f64 / ledger.total_bits() as f64).round();
        let bits = [ledger.packet_overhead_bits(), ledger.avoidable_overhead_bits()];
        (ledger.overhead_finding(), bits.map(percent))
    };
    let (moving, [overhead, saving]) = finding(1000, change);
    let expected = format!(
        "{overhead}% of all bytes sent are transport overhead, acks and snapshot headers. \
         `ticks_per_snapshot(4)` would save about {saving}% of all bytes, and send the world \
         half as often."
    );
    assert_eq!(moving, Some(expected));

    let (chatting, _) = finding(1000, |harness, entity| {
        change(harness, entity);
        harness.server.send_message(Recipients::All, Channel::Unreliable, &Count(1)).unwrap();
    });
    assert!(chatting.unwrap().contains("would save only about"));

    let (heavy, _) = finding(1000, |harness, _| {
        harness.server.send_message(Recipients::All, Channel::Unreliable, &blob(60)).unwrap();
    });
    assert_eq!(heavy, None);
    let (just_joined, [overhead, _]) = finding(10, change);
    assert!(just_joined.is_none() && overhead > 50.0, "a handshake is no finding");
}
