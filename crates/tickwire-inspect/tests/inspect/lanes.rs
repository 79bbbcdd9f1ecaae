use serde_json::Value;
use tickwire_core::PlayerId;

use crate::http::Watched;

/// Both ends count packets only while they simulate a link.
fn counting(players: usize) -> Watched {
    let mut watched = Watched::new(players);
    watched.game.harness.server.set_link_simulation("rtt=10ms".parse().unwrap()).unwrap();
    watched.game.harness.set_link("rtt=10ms".parse().unwrap()).unwrap();
    watched
}

#[test]
fn loss_is_a_share_of_one_interval_and_falls_to_zero_when_the_link_clears() {
    let mut watched = counting(1);
    let lanes = ["lost_inbound_share", "lost_outbound_share", "resent_share"];
    watched.set_link(0, "loss=30%");
    watched.play(8);
    let mut sums = [0.0; 3];
    for _ in 0..60 {
        watched.play(1);
        let session = &watched.json("links")["session"];
        for (sum, lane) in sums.iter_mut().zip(lanes) {
            *sum += session[lane].as_f64().unwrap_or(0.0) / 60.0;
        }
    }
    assert!(sums.iter().all(|mean| (0.15..0.6).contains(mean)), "{sums:?}");

    watched.set_link(0, "rtt=10ms");
    watched.play(12);
    let session = &watched.json("links")["session"];
    assert_eq!(lanes.map(|lane| session[lane].as_f64()), [Some(0.0); 3]);
}

#[test]
fn the_outbound_lane_reads_the_worst_connected_player() {
    let mut watched = counting(3);
    watched.set_link(1, "loss=30%");
    watched.set_link(2, "loss=10%,rtt=200ms");
    let outbound_name = |watched: &Watched| {
        let links = watched.json("links");
        let all = links["links"].as_array().unwrap();
        let link = all.iter().find(|link| link["id"] == links["outbound_link"]).unwrap();
        assert_eq!(link["lost_outbound_share"], links["session"]["lost_outbound_share"]);
        assert_eq!(all.last().unwrap()["round_trip_ms"], links["session"]["round_trip_ms"]);
        link["name"].clone()
    };
    watched.play(30);
    assert_eq!(outbound_name(&watched), "player 2");
    watched.game.harness.server.kick(PlayerId(2), "test");
    watched.play(4);
    assert_eq!(outbound_name(&watched), "player 3");
}

#[test]
fn a_link_that_counts_nothing_has_no_loss_at_all() {
    let mut watched = Watched::new(1);
    watched.play(8);
    let link = &watched.json("links")["links"][0];
    for unmeasured in ["counters", "peer_report", "lost_inbound_share", "lost_outbound_share"] {
        assert_eq!(link.get(unmeasured), Some(&Value::Null), "{unmeasured}");
    }
}
