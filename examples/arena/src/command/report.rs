//! A trial's report, for people and for programs.

use arena::failover::{self, Loss};
use arena::trial::Report;

pub fn json(report: &Report) -> String {
    serde_json::json!({
        "ticks": report.ticks,
        "inputs": report.inputs,
        "inputs_missed": report.inputs_missed,
        "inputs_shown_at_once": report.inputs_shown_at_once,
        "inputs_shown_late": report.inputs_shown_late,
        "rollbacks": report.rollbacks,
        "rollbacks_after_first_second": report.rollbacks_after_first_second,
        "rollback_causes": report.rollback_causes,
        "shots_on_target": report.shots_on_target,
        "shots_confirmed": report.shots_confirmed,
        "frames": report.frames,
        "frames_extrapolated": report.frames_extrapolated,
        "interpolation_delay_ticks_max": (report.interpolation_delay_ticks_max * 100.0).round() / 100.0,
        "snapshot_bits": report.snapshot_bits,
    })
    .to_string()
}

fn share(part: u64, whole: u64) -> String {
    match whole {
        0 => "0 of 0".to_owned(),
        _ => format!("{part} of {whole} ({:.3}%)", part as f64 * 100.0 / whole as f64),
    }
}

pub fn text(report: &Report) -> String {
    let later = report.rollbacks_after_first_second;
    let shown = report.inputs_shown_at_once + report.inputs_shown_late;
    let rows = [
        ("ticks", report.ticks.to_string()),
        ("inputs missed", share(report.inputs_missed, report.inputs)),
        ("inputs shown late", share(report.inputs_shown_late, shown)),
        ("shots confirmed", share(report.shots_confirmed, report.shots_on_target)),
        ("frames extrapolated", share(report.frames_extrapolated, report.frames)),
        (
            "interpolation delay",
            format!("{:.2} ticks at most", report.interpolation_delay_ticks_max),
        ),
        ("snapshot bits", format!("{} a frame", report.snapshot_bits / report.frames.max(1))),
        ("rollbacks", format!("{}, {later} after the first second", report.rollbacks)),
    ];
    let rows = rows.iter().map(|(name, value)| format!("{name:<21}{value}"));
    let causes =
        report.rollback_causes.iter().map(|(cause, count)| format!("  {cause:<19}{count}"));
    rows.chain(causes).collect::<Vec<_>>().join("\n")
}

fn milliseconds(seconds: f64) -> f64 {
    (seconds * 1000.0).round() / 1000.0
}

/// The top level has the last loss's players, and the longest times of any.
pub fn failover_json(report: &failover::Report) -> String {
    let of = |losses: &[Loss]| {
        let most = |seconds: fn(&Loss) -> f64| {
            milliseconds(losses.iter().map(seconds).fold(0.0, f64::max))
        };
        serde_json::json!({
            "players": losses.last().map(|it| it.players),
            "players_back": losses.last().map(|it| it.players_back),
            "seconds_to_resume": most(|it| it.seconds_to_resume),
            "seconds_lost": most(|it| it.seconds_lost),
        })
    };
    let mut json = of(&report.losses);
    json["losses"] = report.losses.chunks(1).map(of).collect();
    json["successor_bytes_per_second"] = report.successor_bytes_per_second.into();
    json["snapshot_bytes_per_second"] = report.snapshot_bytes_per_second.into();
    json.to_string()
}

pub fn failover_text(report: &failover::Report) -> String {
    let losses = (1..).zip(&report.losses).map(|(number, it)| {
        let Loss { players, players_back, seconds_to_resume, seconds_lost } = it;
        let back = format!("{players_back} of {players} players back in {seconds_to_resume:.2} s");
        format!("host {number} went: {back}, {seconds_lost:.2} s lost\n")
    });
    let failover::Report {
        successor_bytes_per_second: cost, snapshot_bytes_per_second: rest, ..
    } = report;
    losses.collect::<String>()
        + &format!("successors cost {cost} B/s, beside {rest} B/s of snapshots")
}
