//! What is inside fields, what clients send, and the finding on overhead.

use serde_json::Value;
use tickwire_core::harness::Harness;
use tickwire_core::ledger::Row;
use tickwire_core::schema::{Field, Value as Word};
use tickwire_core::{Channel, LedgerDetail, PlayerId, Replicate, Schema, Server};
use tickwire_inspect::{Capture, Inspector};

use crate::http::{Watched, json, sum_of_bits};
use crate::metrics::scrape;

/// Of two players, the first sends inputs and trades.
fn trading(mut watched: Watched) -> Watched {
    let game = &mut watched.game;
    game.harness.server.set_owner(game.entities[11], Some(PlayerId(1))).unwrap();
    game.trading = true;
    watched.play(20);
    watched
}

fn bits_under(table: &Value, prefix: &str) -> u64 {
    let rows = table.as_array().unwrap().iter();
    let rows = rows.filter(|row| row["name"].as_str().unwrap().starts_with(prefix));
    rows.map(|row| row["bits"].as_u64().unwrap()).sum()
}

#[test]
fn a_list_an_enum_and_a_call_are_broken_down_and_keep_their_own_rows() {
    let watched = trading(Watched::new(2));
    let (ledger, metrics) = (watched.json("ledger"), scrape(&watched.inspector));
    for field in ["Inventory.value", "Pose.value"] {
        assert_eq!(bits_under(&ledger["subfields"], field), bits_under(&ledger["fields"], field));
    }
    assert_eq!(sum_of_bits(&ledger["call_fields"]), sum_of_bits(&ledger["calls"]));
    for (label, name) in [
        ("subfield", "Inventory.value[].count"),
        ("subfield", "Pose.value::Run.speed"),
        ("call_field", "Trade.offer[].kind"),
    ] {
        let bytes = metrics[&format!("tickwire_{label}_bytes_total{{{label}=\"{name}\"}}")];
        let bits = bits_under(&ledger[format!("{label}s")], name);
        assert!(bits > 0 && bits as f64 == 8.0 * bytes, "{name}");
    }
}

#[test]
fn what_clients_send_is_told_by_kind_by_call_and_by_sender() {
    let watched = trading(Watched::new(2));
    let (ledger, metrics) = (watched.json("ledger"), scrape(&watched.inspector));
    let received = &ledger["received"];
    assert_eq!(sum_of_bits(&received["kinds"]), received["total_bits"]);
    assert_eq!(sum_of_bits(&received["connections"]), received["total_bits"]);
    let [trader, other] = [0, 1].map(|at| &received["connections"][at]["kinds"]);
    assert!(other["acks"].is_u64() && other["inputs"].is_null() && other["messages"].is_null());
    for kind in ["inputs", "messages"] {
        let bytes = metrics[&format!("tickwire_received_bytes_total{{kind=\"{kind}\"}}")];
        assert_eq!(trader[kind], 8 * bytes as u64);
    }
    let trade_bytes = metrics[r#"tickwire_received_call_bytes_total{call="Trade"}"#];
    assert_eq!(trader["messages"], 8 * trade_bytes as u64);

    let overall = received["total_bits"].as_f64().unwrap() / 5000.0;
    let recent = ledger["recent_received_kbit_per_second"].as_f64().unwrap();
    assert!((0.8..1.2).contains(&(recent / overall)), "{recent} against {overall}");
}

#[test]
fn a_spreadsheet_has_what_was_received_apart_from_what_was_sent() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("match.capture");
    let mut watched = trading(Watched::with(Inspector::builder().capture(&path), 2));
    watched.inspector.detach(&mut watched.game.harness.server).unwrap();
    let (tsv, ledger) =
        (Capture::open(path).unwrap().to_tsv(), watched.game.harness.server.ledger());
    let inputs = ledger.unwrap().received().kinds().find(|row| row.name == "inputs").unwrap();
    let table = |heading: &str| tsv.split("\n\n").find(|it| it.starts_with(heading)).unwrap();
    assert!(table("table\t").contains("\nsubfields\tInventory.value[].count\t"), "{tsv}");
    assert!(table("table\t").contains("\ncall_fields\tChat.line\t"), "{tsv}");
    let kind = format!("\nkinds\tinputs\t{}\t{}\t", inputs.bits, inputs.count);
    assert!(table("received\t").contains(&kind), "{tsv}");
    assert!(table("sender\t").contains(&format!("\nplayer 1\tinputs\t{}\n", inputs.bits)), "{tsv}");
}

#[derive(Replicate)]
struct Scroll(Vec<u8>);

/// One player, and nothing in the world.
fn bare_game(inspector: &Inspector) -> Harness {
    let schema = Schema::builder().dynamic_component("Clock", [Field::integer("n")]);
    let server = Server::builder(schema.message::<Scroll>().build().unwrap());
    let mut harness = Harness::new(server.ledger(LedgerDetail::Standard).build().unwrap(), 1);
    harness.join();
    inspector.attach(&mut harness.server);
    harness
}

#[test]
fn a_message_that_is_under_way_is_in_no_counter() {
    let inspector = Inspector::start(0).unwrap();
    let mut harness = bare_game(&inspector);
    harness.set_link("rtt=200ms,loss=30%".parse().unwrap()).unwrap();
    harness.clients[0].send_message(Channel::ReliableOrdered, &Scroll(vec![7; 30_000])).unwrap();
    harness.run(20);
    inspector.flush().unwrap();
    let ledger = json(inspector.local_addr().unwrap(), "ledger");
    assert!(bits_under(&ledger["received"]["calls"], Row::REST) > 0, "{ledger}");
    assert!(scrape(&inspector).keys().all(|name| !name.contains(Row::REST)));
}

#[test]
fn the_finding_on_overhead_is_in_a_capture_and_its_estimate_in_the_metrics() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("match.capture");
    let inspector = Inspector::builder().listen(0).capture(&path).start().unwrap();
    let mut harness = bare_game(&inspector);
    let clock = harness.server.schema().component_named("Clock").unwrap();
    let entity = harness.server.spawn();
    for tick in 0..600 {
        harness.server.set_values(entity, clock, &[Word::Integer(tick)]).unwrap();
        harness.step();
        inspector.flush().unwrap();
    }
    let bytes = scrape(&inspector)["tickwire_avoidable_overhead_bytes"];
    let bits = &json(inspector.local_addr().unwrap(), "ledger")["avoidable_overhead_bits"];
    assert!(bytes > 0.0 && bytes as u64 == bits.as_u64().unwrap() / 8);

    inspector.detach(&mut harness.server).unwrap();
    let finding = harness.server.ledger().unwrap().overhead_finding().unwrap();
    let tsv = Capture::open(path).unwrap().to_tsv();
    assert!(tsv.contains(&format!("\nfinding\tsentence\noverhead\t{finding}\n")), "{tsv}");
}

#[test]
fn what_an_older_capture_did_not_measure_is_absent() {
    let capture = Capture::open("tests/fixtures/version-1.capture").unwrap();
    let summary: Value = serde_json::from_str(&capture.to_json()).unwrap();
    for key in ["subfields", "call_fields", "received", "packet_overhead_bits"] {
        assert_eq!(summary["ledger"].get(key), Some(&Value::Null), "{key}");
    }
    let tsv = capture.to_tsv();
    let headings: Vec<_> = tsv.split("\n\n").filter_map(|it| it.split('\t').next()).collect();
    assert_eq!(headings, ["table", "link", "alert"]);
}
