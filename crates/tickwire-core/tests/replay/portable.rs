//! `.ci/same-bytes` compares what this prints on each platform.

use xxhash_rust::xxh3::xxh3_64;

use crate::game::*;

/// Of one player's snapshots, of their predictions, and of the match's replay.
fn hashes() -> [u64; 3] {
    let (mut game, writer) = Match::recorded(server(), "rtt=120ms,jitter=20ms,loss=5%");
    let (player, mut snapshots, mut predictions) = (game.players[0], Vec::new(), Vec::new());
    for _ in 0..900 {
        game.harness.server.keep_snapshot(player);
        game.tick();
        let kept = game.harness.server.take_kept_snapshot(player);
        snapshots.extend(kept.iter().flat_map(|it| it.packets().flatten()));
        let place = game.harness.clients[0].predicted::<Place>(game.pawns[0]);
        predictions
            .extend(place.iter().flat_map(|it| [it.x, it.heading]).flat_map(f32::to_le_bytes));
    }
    assert!(snapshots.len() > 5000 && predictions.len() > 5000);
    [snapshots, predictions, writer.finish().unwrap()].map(|bytes| xxh3_64(&bytes))
}

#[test]
fn a_seeded_match_has_the_same_bytes_each_time() {
    let first = hashes();
    assert_eq!(hashes(), first);
    println!("hashes of the snapshots, predictions and replay: {first:x?}");
}
