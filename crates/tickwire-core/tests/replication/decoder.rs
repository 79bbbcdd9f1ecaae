use tickwire_core::replication::KeptSnapshot;
use tickwire_core::schema::Value;
use tickwire_core::{Entity, Tick};

use crate::game::*;

/// A snapshot with a difference, a removal and a whole record, kept long past its baselines.
fn kept() -> (KeptSnapshot, Tick, [Entity; 3], u64) {
    let mut harness = start(builder(), "rtt=100ms", 1);
    let [mover, leaver] = [0; 2].map(|_| spawn_at(&mut harness.server, 0.0, 0.0));
    harness.server.set(mover, &Inventory(vec![1, 2, 3])).unwrap();
    cost_bits(&mut harness, 100, |server| circle(server, &[mover]));
    let (player, tick) = (harness.clients[0].player().unwrap(), harness.server.tick());
    assert!(harness.server.take_kept_snapshot(player).is_none());

    let newcomer = spawn_at(&mut harness.server, 4.0, 5.0);
    harness.server.despawn(leaver);
    harness.server.set(mover, &Position { x: 2.5, y: -1.0 }).unwrap();
    harness.server.set(mover, &Inventory(vec![1, 9, 3])).unwrap();
    harness.server.keep_snapshot(player);
    let field_bits = |server: &tickwire_core::Server| -> u64 {
        server
            .ledger()
            .unwrap()
            .fields()
            .filter(|row| row.name.contains('.'))
            .map(|row| row.bits)
            .sum()
    };
    let before = field_bits(&harness.server);
    harness.step();
    let charged_bits = field_bits(&harness.server) - before;
    cost_bits(&mut harness, 300, |server| circle(server, &[mover]));
    (
        harness.server.take_kept_snapshot(player).unwrap(),
        tick,
        [mover, leaver, newcomer],
        charged_bits,
    )
}

#[test]
fn a_kept_snapshot_opens_after_its_baselines_have_expired() {
    let (kept, tick, [mover, leaver, newcomer], charged_bits) = kept();
    let snapshot = kept.decode();
    assert_eq!((snapshot.tick, &snapshot.error), (Some(tick), &None));
    assert_eq!(snapshot.size_bytes, kept.packets().map(<[u8]>::len).sum::<usize>());
    assert_eq!(snapshot.removals.iter().map(|it| it.index).collect::<Vec<_>>(), [leaver.index()]);
    let records: Vec<_> =
        snapshot.records.iter().map(|it| (it.entity, it.component.as_str(), it.baseline)).collect();
    let baseline = Some(tick - 1);
    assert_eq!(
        records,
        [
            (mover, "Position", baseline),
            (mover, "Inventory", baseline),
            (newcomer, "Position", None)
        ]
    );
    assert_eq!(snapshot.records[0].fields[0].value, Value::Float(2.5));
    assert_eq!(snapshot.records.iter().map(|it| it.bits as u64).sum::<u64>(), charged_bits);
}

#[test]
fn a_truncated_packet_gives_what_was_read_and_the_cause() {
    let (kept, ..) = kept();
    let (packet, whole) = (kept.packets().next().unwrap(), kept.decode());
    for len in 0..packet.len() {
        let part = kept.decode_packet(&packet[..len]);
        assert_eq!(part.error.as_deref(), Some("the data is cut short"));
        assert!(whole.records.starts_with(&part.records));
    }
    assert!(kept.decode_packet(&packet[..packet.len() - 3]).records.len() >= 2);
}

#[test]
fn damaged_packets_are_refused_or_read_but_never_panic() {
    let (kept, ..) = kept();
    let mut rng = fastrand::Rng::with_seed(8);
    let refused = (0..3000).filter(|_| {
        let mut packet = kept.packets().next().unwrap().to_vec();
        packet.extend((0..rng.usize(..40)).map(|_| rng.u8(..)));
        for _ in 0..rng.u32(1..4) {
            let at = rng.usize(..packet.len());
            packet[at] ^= 1 << rng.u32(..8);
        }
        kept.decode_packet(&packet).error.is_some()
    });
    assert!(refused.count() > 300);
}
