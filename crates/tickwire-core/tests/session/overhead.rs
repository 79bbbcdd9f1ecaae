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
    let games: [(&str, u32, &str, Play); 8] = [
        ("moving", 1, "off", change),
        ("moving", 3, "rtt=100ms,loss=2%", change),
        ("slower than signs of life", 10, "off", change),
        ("chatting", 1, "rtt=100ms", chatting),
        ("one of two steering", 1, "off", steering),
        ("one of two steering", 2, "rtt=100ms,jitter=20ms", steering),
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
