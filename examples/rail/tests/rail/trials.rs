use std::process::Command;

use serde_json::Value;

fn trial(arguments: &str) -> Value {
    let mut rail = Command::new(env!("CARGO_BIN_EXE_rail"));
    let shared = "trial --start 05:20 --link rtt=100ms,loss=2% --json";
    let output = rail.args(shared.split(' ').chain(arguments.split(' '))).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_str(String::from_utf8(output.stdout).unwrap().lines().last().unwrap()).unwrap()
}

fn number(report: &Value, name: &str) -> f64 {
    report[name].as_f64().unwrap()
}

#[test]
fn without_faults_nothing_is_repaired_and_the_link_is_nearly_silent() {
    let (hash, rota) = (trial("--ticks 600"), trial("--ticks 600 --mode rota"));
    assert_eq!((number(&hash, "repairs"), &hash["equal_at_end"]), (0.0, &true.into()));
    assert!(number(&hash, "bytes_down") * 8.0 / 10.0 <= 2000.0, "{hash}");
    assert!(number(&rota, "bytes_down") > 20.0 * number(&hash, "bytes_down"), "{rota}");
}

#[test]
fn every_kind_of_fault_is_named_and_gone_within_sixty_ticks() {
    let report = trial("--ticks 1400 --faults 14");
    assert_eq!(
        ["faults", "causes_named", "fresh_copies"].map(|name| number(&report, name)),
        [14.0, 14.0, 0.0]
    );
    assert!((1.0..=60.0).contains(&number(&report, "repair_ticks_max")), "{report}");
    assert_eq!(report["equal_at_end"], true);
}

#[test]
fn a_fault_that_is_still_there_is_reported() {
    let report = trial("--ticks 7 --faults 7 --mode rota");
    assert_eq!((&report["equal_at_end"], number(&report, "causes_named")), (&false.into(), 0.0));
    assert!(report["difference"].is_string() && number(&report, "faults_left") > 0.0);
}
