use std::collections::BTreeMap;

use tickwire_core::harness::Harness;
use tickwire_core::schema::{Field, Value};
use tickwire_core::{LedgerDetail, PlayerId, Schema, Server, Time};
use tickwire_inspect::Inspector;

use crate::game::Dial;
use crate::http::{Watched, get};

pub fn scrape(inspector: &Inspector) -> BTreeMap<String, f64> {
    let (_, text) = get(inspector.local_addr().unwrap(), "/metrics");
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
    let before = scrape(&watched.inspector);
    assert!(before["tickwire_inbound_missing_packets_total"] > 0.0);
    watched.game.harness.server.kick(PlayerId(1), "test");
    watched.play(1);
    let after = scrape(&watched.inspector);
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
    let samples = scrape(&watched.inspector);
    assert!(samples[r#"tickwire_component_bytes_total{component="=1+1 <img src=x> \"\\"}"#] > 0.0);
    assert!(!samples.contains_key("tickwire_inbound_missing_packets_total"));
}

#[test]
fn a_slow_server_is_running_until_a_tick_is_overdue() {
    let wall = Dial::default();
    let inspector = Inspector::builder().listen(0).clock(wall.clock()).start().unwrap();
    let mut server =
        Server::builder(Schema::builder().build().unwrap()).tick_rate(0.1).build().unwrap();
    inspector.attach(&mut server);
    server.send(Time::ZERO);
    wall.turn(10_000);
    assert_eq!(scrape(&inspector)["tickwire_running"], 1.0);
    wall.turn(4000);
    assert_eq!(scrape(&inspector)["tickwire_running"], 0.0);
}

/// Sends each component in turn, and gives the series of fields after each.
fn field_series(components: &[(&str, Vec<String>)]) -> Vec<Vec<String>> {
    let schema = components.iter().rev().fold(Schema::builder(), |schema, (name, fields)| {
        schema.dynamic_component(name, fields.iter().map(Field::integer))
    });
    let server = Server::builder(schema.build().unwrap()).ledger(LedgerDetail::Standard);
    let mut harness = Harness::new(server.build().unwrap(), 1);
    let inspector = Inspector::start(0).unwrap();
    harness.join();
    inspector.attach(&mut harness.server);
    let send = |(name, fields): &(&str, Vec<String>)| {
        let server = &mut harness.server;
        let (entity, id) = (server.spawn(), server.schema().component_named(name).unwrap());
        server.set_values(entity, id, &vec![Value::Integer(7); fields.len()]).unwrap();
        harness.run(40);
        inspector.flush().unwrap();
        let series = scrape(&inspector).into_keys();
        series.filter(|name| name.starts_with("tickwire_field_bytes")).collect()
    };
    components.iter().map(send).collect()
}

#[test]
fn two_fields_never_share_a_label() {
    let fields = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect();
    let series = field_series(&[("A", fields(&["b.c", "x\ty", "x\ry"])), ("A.b", fields(&["c"]))]);
    // Four fields, and the record headers.
    assert_eq!(series[1].len(), 5, "{series:?}");
}

#[test]
fn past_the_limit_of_labels_a_field_keeps_the_one_it_has() {
    let fields = || (0..200).map(|n| format!("f{n}")).collect();
    let series = field_series(&[("Z", fields()), ("A", fields())]);
    assert!(series[0].iter().all(|name| series[1].contains(name)));
    assert_eq!([series[0].len(), series[1].len()], [201, 257]);
}
