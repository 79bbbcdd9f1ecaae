use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use tempfile::TempDir;
use tickwire_inspect::alerts::Rule;
use tickwire_inspect::{Capture, Inspector};

use crate::game::HOSTILE_NAME;
use crate::http::{Watched, get, json, sum_of_bits};

const VERSION_1: &str = "tests/fixtures/version-1.capture";

fn recording(readings: u64) -> (Watched, PathBuf, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("match.capture");
    let mut watched = Watched::with(Inspector::builder().capture(&path), 1);
    watched.play(readings);
    (watched, path, folder)
}

fn summary(capture: &Capture) -> Value {
    serde_json::from_str(&capture.to_json()).unwrap()
}

fn refusal(path: &Path, bytes: &[u8]) -> String {
    fs::write(path, bytes).unwrap();
    Capture::open(path).unwrap_err().to_string()
}

#[test]
fn a_capture_ends_with_the_servers_own_ledger() {
    let (mut watched, path, _folder) = recording(5);
    let server = &mut watched.game.harness.server;
    watched.inspector.detach(server).unwrap();
    let summary = summary(&Capture::open(path).unwrap());
    let ledger = server.ledger().unwrap();
    assert_eq!(summary["sent_bytes"], ledger.total_bits() / 8);
    assert_eq!(sum_of_bits(&summary["ledger"]["entities"]), ledger.record_bits());
    assert_eq!((&summary["readings"], &summary["ticks"]), (&6.into(), &server.tick().0.into()));
}

#[test]
fn a_capture_cut_anywhere_opens_up_to_its_last_whole_reading() {
    let (_still_running, path, folder) = recording(3);
    let (whole, cut) = (fs::read(path).unwrap(), folder.path().join("cut"));
    let mut counts = Vec::new();
    for length in (0..whole.len()).step_by(97).chain([whole.len() - 1, whole.len()]) {
        fs::write(&cut, &whole[..length]).unwrap();
        counts.push(Capture::open(&cut).map_or(0, |capture| capture.readings()));
    }
    assert_eq!(counts[counts.len() - 2..], [2, 3]);
    counts.dedup();
    assert_eq!(counts, [0, 1, 2, 3]);
}

#[test]
fn a_damaged_end_is_left_out_and_said_to_be() {
    let (_watched, path, _folder) = recording(3);
    let mut bytes = fs::read(&path).unwrap();
    let end = bytes.len();
    bytes[end - 20..].fill(0);
    bytes.extend([0; 4096]);
    fs::write(&path, bytes).unwrap();
    let capture = Capture::open(path).unwrap();
    assert_eq!((capture.readings(), capture.is_cut_short()), (2, true));
}

/// Where each block starts, and the last ends.
fn block_starts(bytes: &[u8]) -> Vec<usize> {
    let next = |&start: &usize| {
        let length = u32::from_le_bytes(bytes.get(start..start + 4)?.try_into().unwrap());
        Some(start + 4 + length as usize)
    };
    std::iter::successors(Some("tickwire capture 1\n".len()), next).collect()
}

/// The numbers that a capture's readings were taken under.
fn readable(path: &Path, bytes: &[u8]) -> Vec<u64> {
    fs::write(path, bytes).unwrap();
    let panel = Capture::open(path).unwrap().serve("0", None).unwrap();
    let readings = json(panel.local_addr(), "readings");
    readings.as_array().unwrap().iter().map(|reading| reading["index"].as_u64().unwrap()).collect()
}

#[test]
fn one_flipped_bit_costs_one_reading_at_most() {
    let (folder, whole) = (tempfile::tempdir().unwrap(), fs::read(VERSION_1).unwrap());
    let path = folder.path().join("flipped");
    let starts = block_starts(&whole);
    let flipped = |byte: usize, bit: usize| {
        let mut bytes = whole.clone();
        bytes[byte] ^= 1 << bit;
        readable(&path, &bytes)
    };
    let all = readable(&path, &whole);
    assert_eq!(flipped(3, 0), all, "in the header");
    for bit in 0..32 {
        assert_eq!(flipped(starts[2] + bit / 8, bit % 8), all, "in a length");
    }
    for block in [0, 3, 7] {
        let (start, end) = (starts[block], starts[block + 1]);
        let others: Vec<_> = all.iter().copied().filter(|&index| index != all[block]).collect();
        for byte in [start + 4, start + 5, start + 6, start.midpoint(end), end - 1] {
            assert_eq!(flipped(byte, 3), others, "in byte {byte}");
        }
    }
}

#[test]
fn a_length_that_leaps_a_block_or_a_zeroed_stretch_hides_no_other_reading() {
    let (folder, whole) = (tempfile::tempdir().unwrap(), fs::read(VERSION_1).unwrap());
    let (path, starts) = (folder.path().join("damaged"), block_starts(&whole));
    let mut leaping = whole.clone();
    let length = (starts[5] - starts[3] - 4) as u32;
    leaping[starts[3]..][..4].copy_from_slice(&length.to_le_bytes());
    assert_eq!(readable(&path, &leaping), [0, 1, 2, 3, 4, 5, 6, 7]);

    let mut zeroed = whole;
    zeroed[starts[3] - 50..starts[3] + 50].fill(0);
    assert_eq!(readable(&path, &zeroed), [0, 1, 4, 5, 6, 7]);
}

#[test]
fn a_capture_that_is_being_written_is_refused_to_a_second_writer() {
    let (mut watched, path, _folder) = recording(2);
    let error = Inspector::builder().capture(&path).start().unwrap_err().to_string();
    assert!(error.contains("another inspector is writing this capture"), "{error}");
    watched.play(1);
    assert_eq!(Capture::open(&path).unwrap().readings(), 3);

    drop(watched);
    Watched::with(Inspector::builder().capture(&path), 0).play(1);
    assert_eq!(Capture::open(&path).unwrap().readings(), 1);
}

#[cfg(unix)]
#[test]
fn a_capture_that_is_removed_or_emptied_says_so_with_the_next_reading() {
    let harms: [fn(&Path) -> std::io::Result<()>; 2] =
        [|path| fs::remove_file(path), |path| fs::write(path, "")];
    for harm in harms {
        let (mut watched, path, _folder) = recording(2);
        assert!(get(watched.address, "/metrics").1.contains("\ntickwire_capture_failed 0\n"));
        harm(&path).unwrap();
        let error = watched.game.play_one(&watched.inspector).unwrap_err().to_string();
        assert!(error.contains("removed, replaced or changed"), "{error}");
        assert!(get(watched.address, "/metrics").1.contains("\ntickwire_capture_failed 1\n"));
    }
}

#[test]
fn the_timeline_has_every_alert_at_its_reading_though_the_log_has_forgotten_it() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("match.capture");
    let builder = Inspector::builder().capture(&path).alert(Rule::above("queue", 10.0));
    let mut watched = Watched::with(builder, 0);
    watched.play(3);
    watched.inspector.publish("queue", "lobby", 11.0);
    watched.play(9);
    for crowd in [0..70, 70..140] {
        crowd.for_each(|n| watched.inspector.publish("queue", &n.to_string(), 12.0));
        watched.play(4);
    }
    let panel = Capture::open(path).unwrap().serve("0", None).unwrap();
    let timeline = json(panel.local_addr(), "timeline");
    let places = timeline["marks"].as_array().unwrap().iter().map(|mark| &mark["at"]);
    let expected = [[16; 70].as_slice(), &[12; 70], &[3]].concat();
    assert_eq!(places.map(|at| at.as_u64().unwrap()).collect::<Vec<_>>(), expected);
    assert_eq!(timeline["marks"][140]["alert"]["subject"], "lobby");
}

#[test]
fn a_file_that_is_no_capture_is_refused_with_the_cause_and_never_overwritten() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("match.csv");
    assert!(refusal(&path, b"tickwire capture 2\n").contains("has version 2"));
    assert!(refusal(&path, b"tickwire capture 1\r\n").contains("line ends were changed"));
    assert!(refusal(&path, b"tickwire capture 1\n").contains("no whole reading"));
    assert!(refusal(&path, b"tick,entity\n").contains("match.csv: this is not a Tickwire capture"));

    let error = Inspector::builder().capture(&path).start().unwrap_err();
    assert!(error.to_string().contains("left as it is"), "{error}");
    assert_eq!(fs::read(path).unwrap(), b"tick,entity\n");
}

#[test]
fn a_served_capture_answers_as_of_any_reading() {
    let (_watched, path, _folder) = recording(6);
    let panel = Capture::open(path).unwrap().serve("0", None).unwrap();
    let address = panel.local_addr();
    let total_bits = |query| json(address, query)["total_bits"].as_u64().unwrap();
    assert!(total_bits("ledger?at=1") < total_bits("ledger?at=5"));
    assert_eq!(total_bits("ledger"), total_bits("ledger?at=5"));
    assert_eq!(json(address, "readings?at=3").as_array().unwrap().len(), 4);
    assert_eq!(json(address, "ticks/20")["duration_ms"], 2.0);
    assert_eq!(json(address, "snapshot?player=1")["player"], 1);
    assert_eq!(json(address, "snapshot?player=2"), Value::Null);
    assert_eq!(get(address, "/api/v1/ledger?at=6").0, 404);
}

#[test]
fn a_name_that_looks_like_a_formula_stays_text_in_tsv() {
    let (_watched, path, _folder) = recording(2);
    let tsv = Capture::open(path).unwrap().to_tsv();
    let cell = format!("components\t\"'{}\"\t", HOSTILE_NAME.replace('"', "\"\""));
    assert!(
        tsv.starts_with("table\tname\tbits\tcount\tmean_bits\n") && tsv.contains(&cell),
        "{tsv}"
    );
}

#[test]
fn a_capture_of_version_1_still_opens() {
    let capture = Capture::open(VERSION_1).unwrap();
    let summary = summary(&capture);
    assert_eq!((capture.readings(), capture.duration().as_millis()), (8, 1750));
    assert_eq!(summary["ledger"]["components"][0]["name"], "Position");
    assert_eq!(sum_of_bits(&summary["ledger"]["connections"]), summary["ledger"]["total_bits"]);
    assert_eq!(summary["links"]["links"][0]["name"], "player 1");
    assert!(summary["links"]["links"][0]["counters"]["inbound_expected"].as_u64() > Some(0));
    assert_eq!(summary["snapshot"]["records"][0]["fields"][0]["name"], "x");
    assert_eq!(summary["world"]["points"].as_array().unwrap().len(), 12);
    assert_eq!(summary["inputs"][0]["name"], "player 1");
    assert_eq!(summary["alerts"]["active"][0]["sentence"], "lobby: queue is 12, above 10.");
    assert_eq!(summary["ticks"], 71);
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_named() {
    let error = Inspector::builder().capture("/dev/full").start().unwrap_err().to_string();
    assert!(error.starts_with("/dev/full: cannot write the capture: No space left"), "{error}");
}
