use serde_json::Value;
use tickwire_core::link::Budget;
use tickwire_core::replication::Unshared;
use tickwire_core::{PlayerId, Server};
use tickwire_inspect::{Capture, Inspector};

use crate::http::{Watched, get};

/// The shared records, then each cause's exceptions.
fn scraped(watched: &Watched) -> Vec<u64> {
    let (_, metrics) = get(watched.address, "/metrics");
    let causes = Unshared::ALL.iter().map(|it| format!("unshared_total{{cause=\"{it:?}\"}}"));
    let value = |name: String| {
        let name = format!("tickwire_{name} ");
        metrics.lines().find_map(|line| line.strip_prefix(&name)).unwrap().parse().unwrap()
    };
    ["shared_records_total".into()].into_iter().chain(causes).map(value).collect()
}

/// The same, as the server has them for one player.
fn counted(server: &Server, player: u64) -> Vec<u64> {
    let stats = server.replication_stats(PlayerId(player)).unwrap();
    let causes = Unshared::ALL.iter().map(|&cause| stats.unshared.count(cause));
    [stats.shared_records].into_iter().chain(causes).collect()
}

fn sum(one: &[u64], other: &[u64]) -> Vec<u64> {
    one.iter().zip(other).map(|(one, other)| one + other).collect()
}

/// Lets the counters come to rest, so that the last reading has all of them.
fn play_and_rest(watched: &mut Watched) {
    watched.game.idle = false;
    watched.play(8);
    watched.game.idle = true;
    watched.play(24);
}

fn summary(capture: Capture) -> Value {
    serde_json::from_str(&capture.to_json()).unwrap()
}

#[test]
fn sharing_is_the_sum_of_every_player_there_has_been() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("match.capture");
    let mut watched = Watched::with(Inspector::builder().capture(&path), 2);
    watched.game.harness.server.set_budget(PlayerId(1), Budget::BytesPerSecond(2000));
    watched.game.spawn(2000);
    watched.play(4);
    watched.game.harness.server.set_budget(PlayerId(1), Budget::BytesPerSecond(100_000));
    play_and_rest(&mut watched);
    let [first, second] = [1, 2].map(|player| counted(&watched.game.harness.server, player));
    assert!(second[0] > 0 && first[1 + Unshared::OverBudget as usize] > 0);
    assert_eq!(scraped(&watched), sum(&first, &second));

    watched.game.harness.server.kick(PlayerId(1), "test");
    play_and_rest(&mut watched);
    let both = sum(&first, &counted(&watched.game.harness.server, 2));
    assert_eq!(scraped(&watched), both);
    let sharing = &summary(Capture::open(&path).unwrap())["sharing"];
    let causes = sharing["unshared"].as_array().unwrap().iter().map(|row| &row["count"]);
    let captured = [&sharing["shared_records"]].into_iter().chain(causes);
    assert_eq!(captured.map(|count| count.as_u64().unwrap()).collect::<Vec<_>>(), both);
    let tsv = Capture::open(&path).unwrap().to_tsv();
    let (_, rows) = tsv.split_once("\nsharing\tcount\tshare\n").unwrap();
    let names = Unshared::ALL.iter().map(|cause| format!("{cause:?}"));
    let all = both.iter().sum::<u64>() as f64;
    let expected = ["Shared".into()].into_iter().chain(names).zip(&both);
    let expected =
        expected.map(|(name, &count)| format!("{name}\t{count}\t{}\n", count as f64 / all));
    assert!(rows.starts_with(&expected.collect::<String>()), "{rows}");

    watched.game = Watched::new(1).game;
    watched.inspector.attach(&mut watched.game.harness.server);
    play_and_rest(&mut watched);
    assert_eq!(scraped(&watched), sum(&both, &counted(&watched.game.harness.server, 1)));
}

#[test]
fn sharing_that_was_not_measured_is_absent() {
    let old = summary(Capture::open("tests/fixtures/version-1.capture").unwrap());
    assert_eq!(old.get("sharing"), Some(&Value::Null));

    let mut watched = Watched::new(1);
    watched.inspector.attach(&mut watched.game.harness.clients[0]);
    watched.play(4);
    let (_, metrics) = get(watched.address, "/metrics");
    assert!(metrics.contains("tickwire_connections 1") && !metrics.contains("shared"), "{metrics}");
}
