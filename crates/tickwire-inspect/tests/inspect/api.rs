use std::time::Duration;

use serde_json::{Value, json};
use tickwire_core::LedgerDetail;
use tickwire_inspect::Inspector;
use tickwire_inspect::alerts::Rule;

use crate::game::Game;
use crate::http::{Watched, get, json, open_stream, post, sum_of_bits};

#[test]
fn the_ledgers_tables_add_up_to_its_total() {
    let mut watched = Watched::new(2);
    let _browser = watched.stalled_browser();
    watched.play(4);
    let ledger = watched.json("ledger");
    let bits = |table: &str| sum_of_bits(&ledger[table]);
    assert!(bits("calls") > 0 && bits("components") > 0);
    assert_eq!(bits("components") + bits("calls") + bits("overhead"), ledger["total_bits"]);
    assert_eq!(bits("connections"), ledger["total_bits"]);
    assert_eq!([bits("fields"), bits("entities")], [bits("components"); 2]);
}

#[test]
fn what_is_missing_is_said_and_never_zero() {
    let inspector = Inspector::start(0).unwrap();
    let address = inspector.local_addr().unwrap();
    let refusal = |cause: &str| {
        let (status, body) = get(address, "/api/v1/links");
        assert!(status == 503 && body.contains(cause), "{status} {body}");
    };
    refusal("no session has been supplied");
    let mut game = Game::new(LedgerDetail::Off);
    inspector.attach(&mut game.harness.server);
    refusal("not ended a tick");
    game.play(&inspector, 1);
    assert_eq!([json(address, "ledger"), json(address, "snapshot")], [Value::Null, Value::Null]);
    assert_eq!(json(address, "links")["session"]["round_trip_ms"], Value::Null);
    drop(game);
    refusal("no session is running");
}

#[test]
fn a_client_has_a_link_and_no_ledger() {
    let mut watched = Watched::new(1);
    watched.set_link(0, "rtt=100ms");
    watched.inspector.attach(&mut watched.game.harness.clients[0]);
    let _browser = watched.stalled_browser();
    watched.play(40);
    let link = &watched.json("links")["links"][0];
    assert_eq!(link["name"], "the server");
    assert!((link["round_trip_ms"].as_f64().unwrap() - 100.0).abs() < 10.0, "{link}");
    assert_eq!(watched.json("ledger"), Value::Null);
    assert_eq!(get(watched.address, "/api/v1/ticks").0, 404);
}

#[test]
fn a_tick_has_its_systems_and_one_outside_the_ring_names_the_window() {
    let mut watched = Watched::new(0);
    watched.play(3);
    let ticks = watched.json("ticks");
    assert_eq!([&ticks["oldest"], &ticks["newest"]], [0, 29]);
    let tick = watched.json("ticks/7");
    assert_eq!(
        [&tick["duration_ms"], &tick["target_ms"], &tick["overrun_ratio"]],
        [2.0, 25.0, 0.08]
    );
    let [.., physics, ai] = &tick["systems"].as_array().unwrap()[..] else { panic!("{tick}") };
    assert_eq!((&physics["name"], &physics["entities"]), (&json!("physics"), &json!(12)));
    assert_eq!(ai["skipped"], "run condition false");

    let outside = r#"{"error":"tick 30 is outside the ring, which holds ticks 0 to 29"}"#;
    assert_eq!(get(watched.address, "/api/v1/ticks/30"), (404, outside.into()));
    assert_eq!(get(watched.address, "/api/v1/ticks/-1").0, 400);
}

#[test]
fn a_trace_has_each_tick_with_its_systems_inside_it() {
    let mut watched = Watched::new(0);
    watched.play(1);
    let trace = watched.json("trace");
    let slices = |name: &str| -> Vec<(f64, f64)> {
        let named = trace["traceEvents"].as_array().unwrap().iter().filter(|it| it["name"] == name);
        named.map(|it| (it["ts"].as_f64().unwrap(), it["dur"].as_f64().unwrap())).collect()
    };
    let expected: Vec<_> = (0..10).map(|n| (f64::from(n) * 2000.0, 2000.0)).collect();
    assert_eq!((slices("tick"), slices("physics")), (expected.clone(), expected));
    assert_eq!(slices("ai"), []);
}

#[test]
fn the_snapshot_is_that_of_the_chosen_player_under_the_games_names() {
    let mut watched = Watched::new(2);
    let _browser = watched.stalled_browser();
    watched.inspector.name_entity(watched.game.entities[11], "moon");
    watched.play(1);
    assert_eq!(post(watched.address, "/api/v1/snapshot", r#"{"player":2}"#).0, 200);
    assert_eq!(post(watched.address, "/api/v1/snapshot", r#"{"player":9}"#).0, 404);
    watched.play(2);
    let snapshot = watched.json("snapshot");
    assert_eq!([&snapshot["player"], &snapshot["record_count"]], [2, 12]);
    let record = &snapshot["records"][11];
    assert_eq!([&record["entity"], &record["component"]], ["moon", "Position"]);
    assert_eq!(sum_of_bits(&record["fields"]), record["bits"]);
}

#[test]
fn asking_for_one_players_snapshot_changes_nobody_elses() {
    let mut watched = Watched::new(3);
    let _viewers =
        [2, 3].map(|n| open_stream(watched.address, &format!("/api/v1/stream?player={n}")));
    watched.play(3);
    let player = |path| watched.json(path)["player"].clone();
    assert_eq!(["snapshot?player=3", "snapshot?player=2", "snapshot"].map(player), [3, 2, 1]);
}

#[test]
fn a_change_to_a_rule_keeps_what_it_leaves_out_and_needs_a_subject_that_can_match() {
    let mut watched = Watched::new(1);
    watched.play(1);
    let change = |subject: Option<&str>, setting: Value| {
        let body = json!({ "rule": "round trip", "subject": subject, "setting": setting });
        post(watched.address, "/api/v1/alerts", &body.to_string())
    };
    change(None, json!({ "threshold": 77 }));
    change(None, json!({ "hold_ms": 5 }));
    let alerts = watched.json("alerts");
    assert_eq!(
        alerts["rules"][0]["setting"],
        json!({"enabled": true, "threshold": 77.0, "hold_ms": 5})
    );
    assert_eq!(alerts["subjects"]["round trip"], json!(["player 1"]));
    for wrong in ["Player 1", "Player 3", "Ana"] {
        let (status, body) = change(Some(wrong), json!({}));
        assert!(status == 400 && body.contains("write it like `player 1`"), "{body}");
    }
    assert_eq!(change(Some("player 3"), json!({})).0, 200);
}

#[test]
fn a_dead_link_has_no_round_trip_and_raises_an_alert_until_it_is_back() {
    let mut watched = Watched::new(1);
    watched.game.harness.server.set_link_simulation("rtt=6ms".parse().unwrap()).unwrap();
    for dead in ["loss=100%", "up.loss=100%", "down.loss=100%"] {
        watched.set_link(0, "rtt=6ms");
        watched.play(16);
        assert!(watched.json("links")["session"]["round_trip_ms"].is_number());
        watched.set_link(0, dead);
        watched.play(10);
        let links = watched.json("links");
        assert_eq!(links["session"]["round_trip_ms"], Value::Null, "{dead}");
        assert_eq!(links["links"][0]["lost_outbound_share"], Value::Null, "{dead}");
        assert!(get(watched.address, "/metrics").1.contains("\ntickwire_unanswered_links 1\n"));
    }
    let down = "The link to player 1 is down: nothing is acknowledged for over 1 s.";
    let up = "The link to player 1 is up again.";
    let mut said = sentences(&watched);
    said.retain(|sentence| sentence.starts_with("The link"));
    assert_eq!(said, [down, up, down, up, down]);
}

#[test]
fn the_page_can_simulate_a_link_but_cannot_name_a_file() {
    let mut watched = Watched::new(1);
    watched.play(1);
    let simulate =
        |spec| post(watched.address, "/api/v1/simulation", &json!({"spec": spec}).to_string());
    assert_eq!(simulate("rtt=100ms,loss=2%").0, 200);
    assert_eq!([simulate("rtt=fast").0, simulate("trace=Cargo.toml").0], [400, 400]);
    watched.play(1);
    let simulation = watched.game.harness.server.link_simulation();
    assert_eq!((simulation.latency_ms(), simulation.loss_percent()), (100.0, 2.0));
}

fn sentences(watched: &Watched) -> Vec<String> {
    let alerts = watched.json("alerts");
    let log = alerts["log"].as_array().unwrap().iter();
    log.map(|alert| alert["sentence"].as_str().unwrap().into()).collect()
}

#[test]
fn an_overrun_fires_once_and_clears_with_nobody_watching() {
    let mut watched = Watched::new(0);
    watched.game.physics_ms = 30;
    watched.play(8);
    watched.game.physics_ms = 5;
    watched.play(12);
    let fired = "The server's ticks take 120% of their interval, above 100%.";
    assert_eq!(
        sentences(&watched),
        [fired, "The server's ticks are back at 20% of their interval."]
    );
}

#[test]
fn a_bad_link_fires_each_of_its_alerts_once_unless_its_player_is_overridden() {
    let mut watched = Watched::new(2);
    let relaxed = json!({
        "rule": "round trip",
        "subject": "player 2",
        "setting": { "enabled": true, "threshold": 900, "hold_ms": 0 },
    });
    assert_eq!(post(watched.address, "/api/v1/alerts", &relaxed.to_string()).0, 200);
    watched.game.harness.server.set_link_simulation("rtt=1ms".parse().unwrap()).unwrap();
    watched.set_link(0, "rtt=400ms,loss=30%");
    watched.set_link(1, "rtt=400ms");
    watched.play(60);
    let alerts = watched.json("alerts");
    let about = |alert: &Value| format!("{} {}", alert["rule"], alert["subject"]).replace('"', "");
    let mut fired: Vec<_> = alerts["log"].as_array().unwrap().iter().map(about).collect();
    fired.sort();
    assert_eq!(fired, ["inbound loss player 1", "outbound loss player 1", "round trip player 1"]);
}

#[test]
fn a_published_value_can_raise_an_alert_until_it_is_withdrawn() {
    let rule = Rule::above("queue", 10.0).hold(Duration::from_millis(500));
    let mut watched = Watched::with(Inspector::builder().alert(rule), 0);
    watched.inspector.publish("queue", "lobby", 12.0);
    watched.play(2);
    assert_eq!(sentences(&watched).len(), 0);
    watched.play(5);
    watched.inspector.publish("queue", "lobby", None);
    watched.play(1);
    let said = ["lobby: queue is 12, above 10.", "lobby: queue is no longer measured."];
    assert_eq!(sentences(&watched), said);
}

#[test]
fn detaching_an_end_that_was_replaced_leaves_the_shown_one_alone() {
    let mut watched = Watched::new(1);
    watched.inspector.attach(&mut watched.game.harness.clients[0]);
    watched.play(1);
    watched.inspector.detach(&mut watched.game.harness.server).unwrap();
    assert_eq!(watched.json("links")["links"][0]["name"], "the server");
}
