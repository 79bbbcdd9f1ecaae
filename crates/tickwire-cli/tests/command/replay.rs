//! `--record`, `tickwire replay` and `tickwire broadcast`.

use std::fs;

use serde_json::json;

use crate::desk::Desk;
use crate::world::{SCHEMA, faithful_share, generate, rows};

const RECORD: &str = "--schema match.toml --record match.replay";

/// A desk with `match.replay`, and what `measure` saw as it made that.
fn recorded(ticks: std::ops::Range<i64>) -> (Desk, String) {
    let desk = Desk::with(generate(1, 15, ticks), SCHEMA);
    let seen = desk.seen(RECORD);
    (desk, seen)
}

fn replayed(desk: &Desk, arguments: &str) -> String {
    desk.run(&format!("replay {arguments} --seen replayed.csv"));
    desk.read("replayed.csv")
}

#[test]
fn a_replay_gives_what_was_measured_under_the_recordings_own_ticks() {
    let (desk, seen) = recorded(-20..200);
    assert_eq!(replayed(&desk, "match.replay"), seen);
    let mut part = rows(&seen);
    part.retain(|(tick, _), _| (-3..=150).contains(tick));
    assert_eq!(rows(&replayed(&desk, "match.replay --from -3 --to 150")), part);

    let summary = desk.json("replay match.replay");
    assert_eq!([&summary["first_tick"], &summary["last_tick"]], [-20, 199]);
    assert_eq!(summary["events"][0], json!({ "tick": -20, "joined": 1 }));
    assert_eq!((&summary["cut_short"], &summary["gaps"]), (&json!(false), &json!([])));
}

#[test]
fn a_replay_is_measured_at_another_precision_rate_or_link() {
    let (desk, seen) = recorded(0..300);
    let bytes = |options: &str| {
        let report = desk.json(&format!("measure match.replay --seen again.csv {options}"));
        report["sent_bytes"].as_f64().unwrap()
    };
    let same = bytes("");
    assert_eq!(desk.read("again.csv"), seen);
    desk.write("coarse.toml", SCHEMA.replace("0.2", "4").replace("0.125", "4"));
    for cheaper in ["--schema coarse.toml", "--tolerance x=8,y=8", "--rate 10"] {
        assert!(bytes(cheaper) < 0.9 * same, "{cheaper}");
    }
    assert!(bytes("--link rtt=200ms,loss=10%") > 1.1 * same);
    desk.write("other.toml", "[Position]\nheight = { step = 1 }");
    assert!(desk.error("measure match.replay --schema other.toml").contains("height"));
}

#[test]
fn damage_is_reported_and_costs_only_its_part() {
    let (desk, seen) = recorded(0..3000);
    let mut bytes = fs::read(desk.path().join("match.replay")).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle..middle + 40].fill(0);
    desk.write("match.replay", bytes);
    let summary = desk.json("replay match.replay");
    let [gap] = &summary["gaps"].as_array().unwrap()[..] else { panic!("{summary}") };
    let (from, ticks) = (gap["from"].as_i64().unwrap(), gap["ticks"].as_i64().unwrap());
    assert!(ticks <= 901 && summary["damaged_bytes"] != 0, "{summary}");
    let mut rest = rows(&seen);
    rest.retain(|(tick, _), _| !(from..from + ticks).contains(tick));
    assert_eq!(rows(&replayed(&desk, "match.replay")), rest);
}

#[test]
fn a_mistake_is_named_and_costs_no_file() {
    let (desk, _) = recorded(0..20);
    desk.write("notes.txt", "mine");
    for (arguments, cause) in [
        ("replay match.csv --json", "match.csv: this is not a Tickwire replay"),
        ("replay match.replay --from 50 --json", "the replay has ticks 0 to 19"),
        ("replay match.replay --from 5 --to 4 --json", "--from 5 is after --to 4"),
        ("replay match.replay --player 7 --json", "no player 7; it has [1]"),
        ("replay match.replay --seen match.replay", "would overwrite"),
        ("measure match.replay --record match.replay", "would overwrite"),
        ("measure match.replay --record notes.txt", "not a replay, so it was left as it is"),
    ] {
        let error = desk.error(arguments);
        assert!(error.contains(cause), "{error}");
    }
    assert_eq!(desk.read("notes.txt"), "mine");
    assert_eq!(desk.json("replay match.replay")["ticks"], 20);
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_reported_and_the_match_goes_on() {
    let (desk, seen) = recorded(0..100);
    let measure = "measure match.csv --schema match.toml --seen full.csv --record /dev/full";
    let output = desk.command(measure).output().unwrap();
    let text = String::from_utf8(output.stderr).unwrap();
    assert!(text.starts_with("note: recording has stopped") && text.contains("No space"), "{text}");
    assert!(!output.status.success());
    assert_eq!(desk.read("full.csv"), seen);
}

#[test]
fn a_killed_servers_replay_opens() {
    let recording = generate(2, 60, 0..9000);
    let desk = Desk::with(&recording, SCHEMA);
    let server = desk.start(&format!("serve match.csv --rate 120 {RECORD}"));
    while desk.path().join("match.replay").metadata().unwrap().len() < 10_000 {
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    drop(server);
    let summary = desk.json("replay match.replay");
    assert_eq!(summary["cut_short"], true);
    let played = generate(2, 60, 0..summary["ticks"].as_i64().unwrap());
    assert_eq!(faithful_share(&played, &replayed(&desk, "match.replay")), 1.0);
}

#[test]
fn a_watcher_records_what_it_was_sent() {
    let desk = Desk::with(generate(3, 15, 0..60), SCHEMA);
    let server = desk.start("serve match.csv --schema match.toml --rate 60 --wait 1");
    desk.run(&format!("watch {} --seen seen.csv --record sent.replay", server.join));
    let replayed = rows(&replayed(&desk, "sent.replay"));
    assert!(rows(&desk.read("seen.csv")).iter().all(|(key, row)| replayed.get(key) == Some(row)));
}

#[cfg(unix)]
#[test]
fn a_broadcast_is_one_client_of_the_match_and_ends_with_it() {
    let recording = generate(4, 15, 0..120);
    let desk = Desk::with(&recording, SCHEMA);
    let server = desk.start("serve match.csv --schema match.toml --rate 60 --wait 2");
    let broadcast = desk.start(&format!("broadcast {}", server.join));
    let audience = [0, 1].map(|it| desk.watch(&format!("{} --seen {it}.csv", broadcast.join)));
    desk.run(&format!("watch {}", server.join));
    assert_eq!(server.report()["clients"], 2);
    assert_eq!(broadcast.report()["clients"], 2);
    for (index, viewer) in audience.into_iter().enumerate() {
        viewer.report();
        assert!(faithful_share(&recording, &desk.read(&format!("{index}.csv"))) > 0.8);
    }
}
