use serde_json::{Value, json};
use tickwire_inspect::{Capture, Inspector};

use crate::http::{Watched, get};

fn total(watched: &Watched, kind: &str) -> u64 {
    let (_, metrics) = get(watched.address, "/metrics");
    let name = format!("tickwire_warnings_total{{kind=\"{kind}\"}} ");
    metrics.lines().find_map(|line| line.strip_prefix(&name)).unwrap().parse().unwrap()
}

#[test]
fn a_servers_warnings_are_in_the_metrics_and_the_capture() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("match.capture");
    let mut watched = Watched::with(Inspector::builder().capture(&path), 1);
    watched.play(2);
    assert_eq!(total(&watched, "NearbyWithoutPosition"), 0);
    watched.game.spawn_unplaced(3);
    watched.play(4);
    assert_eq!(total(&watched, "NearbyWithoutPosition"), 3);

    let capture = Capture::open(&path).unwrap();
    let row = &serde_json::from_str::<Value>(&capture.to_json()).unwrap()["warnings"][0];
    assert_eq!([&row["end"], &row["count"]], [&json!("server"), &json!(3)]);
    assert!(capture.to_tsv().contains("\nNearbyWithoutPosition\tserver\t3\tan entity is `NEARBY`"));
}

#[test]
fn the_total_of_warnings_goes_on_in_the_next_session() {
    let mut watched = Watched::new(1);
    watched.game.spawn_unplaced(3);
    watched.play(2);
    watched.game = Watched::new(1).game;
    watched.inspector.attach(&mut watched.game.harness.server);
    watched.game.spawn_unplaced(5);
    watched.play(2);
    assert_eq!(total(&watched, "NearbyWithoutPosition"), 8);
}

#[test]
fn a_clients_warnings_are_shown_when_it_is_attached_or_observed() {
    for is_attached in [true, false] {
        let mut watched = Watched::new(1);
        watched.play(8);
        watched.game.despawn_unpredicted();
        let client = &mut watched.game.harness.clients[0];
        let counted: u64 = client.warnings().iter().map(|(_, count)| count).sum();
        match is_attached {
            true => watched.inspector.attach(client),
            false => watched.inspector.observe_warnings(client.warnings()),
        }
        watched.play(8);
        assert!(counted > 0);
        assert_eq!(total(&watched, "UnpredictedWrite"), counted);
    }
}
