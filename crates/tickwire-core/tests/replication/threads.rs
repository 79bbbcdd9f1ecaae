#![cfg(feature = "parallel")]

use tickwire_core::replication::ReplicationOptions;

use crate::game::*;

#[test]
fn several_threads_send_the_same_bytes_as_one() {
    let [one, three] = [1, 3].map(|threads| {
        let server = builder().replication(ReplicationOptions::default().threads(threads));
        let (mut harness, mut rng) =
            (start(server, "rtt=100ms,jitter=60ms,loss=5%", 7), fastrand::Rng::with_seed(4));
        let players: Vec<_> = harness.server.players().collect();
        let mut packets = Vec::new();
        for _ in 0..120 {
            let entities: Vec<_> = harness.server.entities().collect();
            circle(&mut harness.server, &entities);
            (0..8).for_each(|_| crate::churn::meddle(&mut harness.server, &mut rng, false));
            players.iter().for_each(|&player| harness.server.keep_snapshot(player));
            harness.step();
            for kept in
                players.iter().filter_map(|&player| harness.server.take_kept_snapshot(player))
            {
                packets.extend(kept.packets().map(<[u8]>::to_vec));
            }
        }
        (packets, harness.server.ledger().unwrap().total_bits())
    });
    assert!(one.0.len() > 700);
    assert!(one == three);
}
