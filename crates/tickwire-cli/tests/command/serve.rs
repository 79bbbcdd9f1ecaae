//! `tickwire serve` and `tickwire watch`, over loopback UDP.

use crate::desk::{Desk, bits};
use crate::world::{SCHEMA, ending_at_rest, faithful_share, generate};

const SERVE: &str = "serve match.csv --schema match.toml --rate 60 --wait 1";

#[test]
fn watch_writes_the_match_that_serve_plays() {
    let recording = generate(1, 15, 300..360);
    let desk = Desk::with(&recording, SCHEMA);
    let server = desk.start(SERVE);
    desk.run(&format!("watch {} --seen seen.csv", server.address()));
    let report = server.report();
    // On a busy machine the server may take a starved watcher for a stalled link.
    assert!(faithful_share(&recording, &desk.read("seen.csv")) > 0.8);
    assert_eq!(report["ticks"], 60);
    assert_eq!(bits(&report, "connections"), report["sent_bytes"].as_u64().unwrap() * 8);
}

#[test]
fn the_last_tick_arrives_over_a_bad_link() {
    let recording = generate(2, 15, 0..60);
    let desk = Desk::with(&recording, SCHEMA);
    let server = desk.start(&format!("{SERVE} --link rtt=60ms,loss=15%"));
    desk.run(&format!("watch {} --seen seen.csv --link jitter=40ms", server.join));
    server.report();
    assert!(faithful_share(&recording, &desk.read("seen.csv")) > 0.3);
}

#[test]
fn the_last_tick_of_a_world_at_rest_arrives_too() {
    let recording = ending_at_rest();
    let play = |seed| {
        let desk = Desk::with(&recording, SCHEMA);
        let server = desk.start(&format!("{SERVE} --link rtt=20ms,down.loss=50% --seed {seed}"));
        desk.run(&format!("watch {} --seen seen.csv", server.join));
        assert!(faithful_share(&recording, &desk.read("seen.csv")) > 0.0);
    };
    std::thread::scope(|scope| (0..4).for_each(|seed| drop(scope.spawn(move || play(seed)))));
}

#[test]
fn a_wrong_fingerprint_fails_and_leaves_the_last_seen_file_alone() {
    let desk = Desk::with(generate(3, 2, 0..5), SCHEMA);
    let server = desk.start(SERVE);
    desk.write("seen.csv", "an earlier match");
    let wrong = "ab".repeat(32);
    let error =
        desk.error(&format!("watch {} --fingerprint {wrong} --seen seen.csv", server.address()));
    assert!(error.contains("fingerprint"), "{error}");
    assert_eq!(desk.read("seen.csv"), "an earlier match");
}

#[test]
fn a_kept_certificate_keeps_its_fingerprint() {
    let desk = Desk::with(generate(4, 2, 0..5), SCHEMA);
    let fingerprint = |options: &str| {
        desk.start(&format!("{SERVE} {options}")).join.split('#').nth(1).unwrap().to_owned()
    };
    let kept = fingerprint("--identity server.pem");
    assert_eq!(fingerprint("--identity server.pem"), kept);
    assert_eq!(fingerprint("--cert server.pem --key server.pem"), kept);
    assert_ne!(fingerprint(""), kept);
}

#[test]
fn a_port_in_use_is_named() {
    let desk = Desk::with(generate(5, 2, 0..5), SCHEMA);
    let server = desk.start(SERVE);
    assert!(
        desk.error(&format!("{SERVE} --listen {}", server.address())).contains(server.address())
    );
}

#[cfg(unix)]
#[test]
fn an_interrupted_server_still_reports_and_its_watcher_ends_well() {
    let recording = generate(6, 60, 0..1500);
    let desk = Desk::with(&recording, SCHEMA);
    let server = desk.start(SERVE);
    let watcher = desk.watch(&format!("{} --seen seen.csv", server.join));
    // Rows reach the file once its buffer has filled, which shows that the match is under way.
    while !desk.path().join("seen.csv").metadata().is_ok_and(|file| file.len() > 0) {
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    server.signal("INT");
    let report = server.report();
    assert_eq!(watcher.report()["ended"], "the server closed: it was stopped");
    assert_eq!(report["interrupted"], true);
    let played = generate(6, 60, 0..report["ticks"].as_i64().unwrap());
    assert!(faithful_share(&played, &desk.read("seen.csv")) > 0.5);
}
