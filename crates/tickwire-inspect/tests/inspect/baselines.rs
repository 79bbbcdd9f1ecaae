use serde_json::{Value, json};
use tickwire_core::PlayerId;
use tickwire_core::replication::ReplicationStats;
use tickwire_inspect::{Capture, Inspector};

use crate::http::Watched;
use crate::metrics::scrape;

/// The first player's link stays clean. The second's turns bad, and then mends so that every
/// packet's fate is known.
fn lose_snapshots(watched: &mut Watched) -> [ReplicationStats; 2] {
    for (spec, readings) in [("rtt=100ms", 8), ("rtt=100ms,loss=10%", 40), ("rtt=100ms", 8)] {
        watched.set_link(1, spec);
        watched.play(readings);
    }
    let server = &watched.game.harness.server;
    let [clean, lossy] = [1, 2].map(|id| server.replication_stats(PlayerId(id)).unwrap());
    assert!(lossy.snapshots_lost > 0 && lossy.snapshots_orphaned > 0, "{lossy:?}");
    [clean, lossy]
}

#[test]
fn each_link_has_its_mode_and_what_losses_cost_it() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("match.capture");
    let mut watched = Watched::with(Inspector::builder().capture(&path), 2);
    let [clean, lossy] = lose_snapshots(&mut watched);
    let (links, tsv) = (watched.json("links"), Capture::open(path).unwrap().to_tsv());
    let mut table = "\nbaselines\tmode\tswitches\tsnapshots_lost\tsnapshots_orphaned\n".to_owned();
    for (at, (mode, stats)) in [("OneBack", clean), ("Acknowledged", lossy)].iter().enumerate() {
        let (switches, lost, orphaned) =
            (stats.baseline_switches, stats.snapshots_lost, stats.snapshots_orphaned);
        assert_eq!(
            links["links"][at]["baselines"],
            json!({
                "mode": mode, "switches": switches,
                "snapshots_lost": lost, "snapshots_orphaned": orphaned,
            })
        );
        table += &format!("player {}\t{mode}\t{switches}\t{lost}\t{orphaned}\n", at + 1);
    }
    assert!(tsv.contains(&table), "{tsv}");
}

#[test]
fn the_metrics_count_the_modes_of_those_who_are_here_and_the_losses_of_all() {
    let scraped = |watched: &Watched| {
        let metrics = scrape(&watched.inspector);
        let value = |name: String| metrics[&format!("tickwire_{name}")] as u64;
        let modes = ["OneBack", "TwoBack", "Acknowledged"];
        let counters = ["baseline_switches", "lost_snapshots", "orphaned_snapshots"];
        (
            modes.map(|mode| value(format!("baseline_players{{mode=\"{mode}\"}}"))),
            counters.map(|name| value(format!("{name}_total"))),
        )
    };
    let mut watched = Watched::new(2);
    let [clean, lossy] = lose_snapshots(&mut watched);
    let switches = clean.baseline_switches + lossy.baseline_switches;
    let totals = [switches, lossy.snapshots_lost, lossy.snapshots_orphaned];
    assert_eq!(scraped(&watched), ([1, 0, 1], totals));

    watched.game.harness.server.kick(PlayerId(2), "test");
    watched.play(8);
    assert_eq!(scraped(&watched), ([1, 0, 0], totals));

    watched.game = Watched::new(0).game;
    watched.inspector.attach(&mut watched.game.harness.server);
    watched.play(2);
    assert_eq!(scraped(&watched), ([0, 0, 0], totals));
}

#[test]
fn baselines_that_were_not_measured_are_absent() {
    let old = Capture::open("tests/fixtures/version-1.capture").unwrap().to_json();
    let old: Value = serde_json::from_str(&old).unwrap();
    assert_eq!(old["links"]["links"][0].get("baselines"), Some(&Value::Null));

    let mut watched = Watched::new(1);
    watched.inspector.attach(&mut watched.game.harness.clients[0]);
    watched.play(4);
    assert_eq!(watched.json("links")["links"][0].get("baselines"), Some(&Value::Null));
    let metrics = scrape(&watched.inspector);
    assert!(metrics.keys().all(|name| !name.contains("baseline") && !name.contains("snapshots")));
}
