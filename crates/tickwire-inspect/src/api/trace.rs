//! Ticks in the Trace Event format, which Perfetto opens.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::{TickSource, write_array};
use crate::reading::Tick;

pub(super) fn write(out: &mut dyn Write, source: TickSource) -> io::Result<()> {
    let name = |kind, name| json!({ "ph": "M", "pid": 1, "tid": 1, "name": kind, "args": { "name": name } });
    let names = [name("process_name", "tickwire"), name("thread_name", "ticks")];
    let ticks = source.ticks.flat_map(|tick| {
        let mut events = Vec::new();
        add_tick(&mut events, &tick, &source.system_names);
        events
    });
    out.write_all(br#"{"displayTimeUnit":"ms","traceEvents":"#)?;
    write_array(out, names.into_iter().chain(ticks))?;
    out.write_all(b"}")
}

fn add_tick(events: &mut Vec<Value>, tick: &Tick, names: &[String]) {
    let Some((start_ms, duration_ms)) = tick.start_ms.zip(tick.duration_ms) else { return };
    let name = |index: usize| names.get(index).map_or("", String::as_str);
    let skipped = tick.systems().iter().filter_map(|system| {
        Some((name(system.index).to_owned(), json!(system.skipped.as_ref()?)))
    });
    let about = json!({
        "tick": tick.tick,
        "overrun_ratio": tick.overrun_ratio,
        "skipped": Value::Object(skipped.collect()),
    });
    events.push(slice("tick", start_ms, duration_ms, &about));
    let overload = json!({ "level": tick.level, "multiplier": tick.multiplier });
    events.push(json!({ "ph": "C", "pid": 1, "name": "overload", "ts": start_ms * 1000.0, "args": overload }));

    let timed =
        tick.systems().iter().filter_map(|run| Some((run.start_ms?, run.duration_ms?, run)));
    let mut runs: Vec<_> = timed.collect();
    runs.sort_by(|a, b| a.0.total_cmp(&b.0));
    // Perfetto drops a slice that crosses another's end, as one summed from several runs could.
    let mut open_until_ms = vec![start_ms + duration_ms];
    let mut earliest_ms = start_ms;
    for (start_ms, duration_ms, system) in runs {
        earliest_ms = earliest_ms.max(start_ms);
        while open_until_ms.len() > 1 && open_until_ms.last().is_some_and(|&end| end <= earliest_ms)
        {
            open_until_ms.pop();
        }
        let end_ms = open_until_ms.iter().copied().fold(earliest_ms + duration_ms, f64::min);
        open_until_ms.push(end_ms);
        let about = json!({
            "duration_ms": duration_ms,
            "entities": system.entities,
            "finish_gap_ms": system.finish_gap_ms,
        });
        events.push(slice(
            name(system.index),
            earliest_ms,
            (end_ms - earliest_ms).max(0.0),
            &about,
        ));
    }
}

fn slice(name: &str, start_ms: f64, duration_ms: f64, about: &Value) -> Value {
    let micros = |ms: f64| (ms * 1e6).round() / 1e3;
    json!({
        "ph": "X", "pid": 1, "tid": 1, "name": name,
        "ts": micros(start_ms), "dur": micros(duration_ms), "args": about,
    })
}
