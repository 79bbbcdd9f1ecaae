use std::collections::BTreeMap;

use tickwire_core::PlayerId;

use crate::http::{Watched, get};

fn scrape(watched: &Watched) -> BTreeMap<String, f64> {
    let (_, text) = get(watched.address, "/metrics");
    assert!(text.ends_with("# EOF\n"));
    let samples = text.lines().filter(|line| !line.starts_with('#'));
    let samples = samples.map(|line| line.rsplit_once(' ').unwrap());
    samples.map(|(name, value)| (name.into(), value.parse().unwrap())).collect()
}

#[test]
fn counters_never_fall_when_players_leave_and_no_label_names_one() {
    let mut watched = Watched::new(2);
    watched.game.harness.server.set_link_simulation("loss=20%".parse().unwrap()).unwrap();
    watched.play(20);
    let before = scrape(&watched);
    assert!(before["tickwire_inbound_missing_packets_total"] > 0.0);
    watched.game.harness.server.kick(PlayerId(1), "test");
    watched.play(1);
    let after = scrape(&watched);
    for (name, value) in before.iter().filter(|(name, _)| name.contains("_total")) {
        assert!(after[name] >= *value, "{name}");
        assert!(!name.contains("player"), "{name}");
    }
    assert_eq!((before["tickwire_connections"], after["tickwire_connections"]), (2.0, 1.0));
}

#[test]
fn a_name_stays_inside_its_label_and_what_was_not_measured_is_absent() {
    let mut watched = Watched::new(1);
    watched.play(4);
    let samples = scrape(&watched);
    assert!(samples[r#"tickwire_component_bytes_total{component="=1+1 <img src=x> \"\\"}"#] > 0.0);
    assert!(!samples.contains_key("tickwire_inbound_missing_packets_total"));
}
