//! `tickwire demo` and `tickwire swarm`.

use crate::desk::{Desk, bits};

#[test]
fn the_demo_needs_no_file_and_fills_every_table() {
    let report = Desk::new().json("demo --seconds 1.5 --link rtt=20ms");
    assert_eq!((&report["ticks"], &report["clients"]), (&45.into(), &4.into()));
    for table in
        ["components", "fields", "calls", "entities", "connections", "subfields", "call_fields"]
    {
        assert!(report["ledger"][table].as_array().unwrap().len() >= 3, "{table}");
    }
    assert_eq!(bits(&report, "connections"), report["sent_bytes"].as_u64().unwrap() * 8);
    let senders = report["ledger"]["received"]["connections"].as_array().unwrap();
    let kinds = &senders.iter().find(|row| row["name"] == "player 1").unwrap()["kinds"];
    for kind in ["inputs", "acks", "transport overhead"] {
        assert!(kinds[kind].as_u64() > Some(0), "{kind} in {kinds}");
    }
    assert!(report["tick_ms"]["p99"].as_f64() >= report["tick_ms"]["median"].as_f64());
}

#[test]
fn a_swarm_is_held_and_each_client_sees_about_250_entities() {
    let desk = Desk::new();
    let server = desk.start("demo --entities 4000 --clients 0 --rate 10");
    let report = desk.json(&format!("swarm {} --clients 6 --seconds 4", server.join));
    assert_eq!(report["clients_held"], 6);
    assert!((200.0..300.0).contains(&report["entities_per_client"].as_f64().unwrap()), "{report}");
    assert!(report["snapshots_per_second"].as_f64().unwrap() > 0.0);
    assert!(report["staleness_ms"]["p99"].is_number());
}

#[test]
fn a_swarm_that_cannot_join_says_so() {
    let silent = std::net::UdpSocket::bind("127.0.0.1:0").unwrap();
    let address = silent.local_addr().unwrap();
    let error = Desk::new().error(&format!("swarm {address} --clients 2 --seconds 0.3"));
    assert!(error.contains("no client could join"), "{error}");
}

#[test]
fn watching_a_game_writes_a_column_per_field() {
    let desk = Desk::new();
    let server = desk.start("demo --entities 20 --clients 0 --seconds 3");
    desk.run(&format!("watch {} --seen seen.csv", server.join));
    let seen = desk.read("seen.csv");
    assert!(seen.starts_with("tick,entity,Position.x,Position.y,Heading.radians,"), "{seen}");
    assert!(seen.contains(",Ranger 1,"));
}
