//! `tickwire measure`.

use crate::desk::{Desk, bits};
use crate::world::{self, SCHEMA, faithful_share, generate};

const MEASURE: &str = "measure match.csv --schema match.toml";

fn share_seen(recording: &str, options: &str) -> f64 {
    let seen = Desk::with(recording, SCHEMA).seen(&format!("--schema match.toml {options}"));
    faithful_share(recording, &seen)
}

#[test]
fn a_link_that_loses_nothing_shows_every_row() {
    let recording = generate(1, 20, 5000..5200);
    for options in ["", "--link rtt=100ms --clients 3", "--link rtt=100ms,jitter=90ms"] {
        assert_eq!(share_seen(&recording, options), 1.0, "{options}");
    }
}

#[test]
fn a_lossy_link_shows_only_the_truth_and_always_the_last_tick() {
    let recording = generate(2, 12, 0..80);
    for seed in 0..10 {
        let options = format!("--link rtt=120ms,jitter=60ms,loss=30% --seed {seed}");
        let share = share_seen(&recording, &options);
        assert!((0.4..0.9).contains(&share), "seed {seed}: {share}");
    }
}

#[test]
fn the_last_tick_arrives_though_nothing_changed_on_it() {
    let recording = world::ending_at_rest();
    for link in ["rtt=150ms,jitter=40ms,loss=15%", "rtt=20ms,loss=40%", "awful --clients 3"] {
        for seed in 0..12 {
            assert!(share_seen(&recording, &format!("--link {link} --seed {seed}")) > 0.0);
        }
    }
}

#[test]
fn a_world_of_many_packets_arrives_whole_by_the_last_tick() {
    let share = share_seen(&generate(3, 1500, 0..20), "--link rtt=100ms,loss=10%");
    assert!(share > 0.05, "{share}");
}

#[test]
fn a_tolerance_saves_bits_and_bounds_the_error_on_every_tick() {
    let recording = generate(8, 20, 0..200);
    let desk = Desk::with(&recording, SCHEMA);
    let bits = |options: &str| {
        let report = desk.json(&format!("{MEASURE} --link rtt=100ms --seen seen.csv {options}"));
        report["snapshot_bits_per_tick"].as_f64().unwrap()
    };
    assert!(bits("") > bits("--tolerance X=4,y=2"));
    let (truth, seen) = (world::rows(&recording), world::rows(&desk.read("seen.csv")));
    assert!(seen.keys().eq(truth.keys()));
    let worst = |column: usize| {
        let pairs = seen.values().zip(truth.values());
        pairs.map(|(seen, truth)| (seen[column] - truth[column]).abs()).fold(0.0, f64::max)
    };
    assert!((0.5..=4.0).contains(&worst(0)) && worst(1) <= 2.0, "{} {}", worst(0), worst(1));
    assert_eq!((worst(2), worst(3)), (0.0, 0.0));
    assert!(desk.error(&format!("{MEASURE} --tolerance z=1")).contains("no column `z`"));
}

#[test]
fn ids_and_ticks_may_be_anything_and_gaps_do_not_hang() {
    for recording in [
        "tick,entity,x\n-9000000000000000000,-5,1\n-3,-5,2\n0,4,3\n9000000000000000000,4,4\n",
        "tick,entity,x\n7,0,1\n7,18446744073709551615,2\n8,0,3\n10,18446744073709551615,4\n",
        "tick,entity,x\n9223372036854775807,1,1\n",
    ] {
        assert_eq!(Desk::with(recording, "").seen("--link rtt=100ms"), recording);
    }
}

#[test]
fn angles_come_back_in_the_range_that_the_recording_uses() {
    let recording = "tick,entity,a,b,c\n0,1,-179.5,0,-32768\n1,1,179.5,359.5,32767\n2,1,0,7,-1\n";
    let schema = "[Facing]\na = { wrap = 360, step = 0.5 }\nb = { wrap = 360, step = 0.5 }\n\
                  c = { wrap = 65536 }\n";
    assert_eq!(Desk::with(recording, schema).seen("--schema match.toml"), recording);
}

#[test]
fn values_are_written_without_float_noise() {
    let recording = "tick,entity,x\n0,1,0.61\n1,1,-0.04\n2,1,1234567.39\n";
    let seen = Desk::with(recording, "[P]\nx = { step = 0.2 }").seen("--schema match.toml");
    assert_eq!(seen, "tick,entity,x\n0,1,0.6\n1,1,0\n2,1,1234567.4\n");
}

#[test]
fn a_column_named_like_a_formula_stays_text() {
    let seen = Desk::with("tick,entity,=1+1\n0,1,2\n", "").seen("");
    assert_eq!(seen, "tick,entity,'=1+1\n0,1,2\n");
}

#[test]
fn the_ledger_adds_up_to_what_was_sent() {
    let desk = Desk::with(generate(4, 10, 0..100), SCHEMA);
    let report = desk.json(&format!("{MEASURE} --clients 2 --link rtt=100ms,loss=5%"));
    let (records, sent_bits) =
        (bits(&report, "components"), report["sent_bytes"].as_u64().unwrap() * 8);
    assert_eq!(report["ticks"], 100);
    assert_eq!((bits(&report, "fields"), bits(&report, "entities")), (records, records));
    assert_eq!(records + bits(&report, "calls") + bits(&report, "overhead"), sent_bits);
    assert_eq!(bits(&report, "connections"), sent_bits);
    let snapshot_bits = report["snapshot_bits_per_tick"].as_f64().unwrap() * 200.0;
    assert!((records as f64..sent_bits as f64).contains(&snapshot_bits));
    let entities = report["ledger"]["entities"].as_array().unwrap();
    assert_eq!(entities.iter().filter(|row| row["name"] == "1012").count(), 1);
}

#[test]
fn a_seed_gives_the_same_figures_every_time() {
    let desk = Desk::with(generate(5, 10, 0..100), SCHEMA);
    let run = |seed| desk.run(&format!("{MEASURE} --link rtt=80ms,loss=10% --seed {seed}"));
    assert_eq!(run(1), run(1));
    assert_ne!(run(1), run(2));
}

#[test]
fn ticks_counts_from_the_first_tick_and_reads_no_further() {
    let desk = Desk::with(generate(6, 4, 700..760) + "760,oops\n", SCHEMA);
    assert_eq!(desk.json(&format!("{MEASURE} --ticks 25 --seen seen.csv"))["ticks"], 25);
    assert_eq!(faithful_share(&generate(6, 4, 700..725), &desk.read("seen.csv")), 1.0);
    assert_eq!(world::rows(&desk.read("seen.csv")).last_key_value().unwrap().0.0, 724);
}

#[test]
fn a_link_that_carries_nothing_is_an_error_and_not_a_hang() {
    let error =
        Desk::with(generate(7, 2, 0..5), SCHEMA).error(&format!("{MEASURE} --link loss=100%"));
    assert!(error.contains("could not join"), "{error}");
}

#[test]
fn a_tiny_world_is_told_that_overhead_dominates_and_what_its_client_sent() {
    let rows: String = (0..900).map(|tick| format!("{tick},1,{tick}\n")).collect();
    let desk = Desk::with(format!("tick,entity,x\n{rows}"), "");
    let (text, report) = (desk.run("measure match.csv"), desk.json("measure match.csv"));
    let ledger = &report["ledger"];
    let (share, saving) = ledger["overhead_finding"].as_str().unwrap().split_once(". ").unwrap();
    assert!(text.contains(&format!("\nOverhead   {share}.\n           {saving}\n")), "{text}");

    let received = &ledger["received"];
    let share =
        received["kinds"][0]["bits"].as_f64().unwrap() / received["total_bits"].as_f64().unwrap();
    let mut table = text.lines().skip_while(|line| !line.starts_with("Received "));
    let row = table.nth(1).unwrap();
    assert!(row.starts_with("acks ") && row.contains(&format!(" {:.1}% ", 100.0 * share)), "{row}");
}
