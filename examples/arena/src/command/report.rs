//! A trial's report, for people and for programs.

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
