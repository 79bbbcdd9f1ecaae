//! Link specs, such as `rtt=100ms,jitter=20ms,loss=2%`.

use std::io;
use std::str::FromStr;
use std::sync::Arc;

use super::trace::Trace;
use super::{LinkSimulation, LinkSimulationError};

/// Gives the trace in a file. The outer error is the file's, and the inner one its content's.
type ReadFile<'a> = &'a mut dyn FnMut(&str) -> io::Result<Result<Trace, LinkSimulationError>>;

/// The units that a value may have, with their factors. The first stands in examples.
type Units = &'static [(&'static str, f64)];

const TIME: Units = &[("ms", 1.0), ("", 1.0), ("s", 1000.0), ("us", 0.001)];
const SHARE: Units = &[("%", 1.0), ("", 1.0)];
const COUNT: Units = &[("", 1.0)];
const RATE: Units = &[
    ("kbit", 1.0),
    ("kbit/s", 1.0),
    ("kbps", 1.0),
    ("mbit", 1000.0),
    ("mbit/s", 1000.0),
    ("mbps", 1000.0),
];

impl LinkSimulation {
    /// The named links that a spec may start from, each with the spec that it stands for.
    pub const PRESETS: &[(&str, &str)] = &[
        ("lan", "rtt=2ms"),
        ("broadband", "rtt=30ms,jitter=4ms,loss=0.1%"),
        ("wifi", "rtt=40ms,jitter=20ms,loss=1%,burst=2"),
        ("4g", "rtt=70ms,jitter=30ms,loss=1%,burst=3,up.rate=5mbit,down.rate=20mbit"),
        ("3g", "rtt=200ms,jitter=60ms,loss=2%,burst=3,up.rate=400kbit,down.rate=1500kbit"),
        ("overseas", "rtt=180ms,jitter=10ms,loss=0.5%"),
        ("satellite", "rtt=600ms,jitter=40ms,loss=1%"),
        ("awful", "rtt=400ms,jitter=150ms,loss=15%,burst=4,duplicate=2%,rate=256kbit"),
    ];

    /// The largest trace that is read.
    pub const MAX_TRACE_BYTES: usize = 64 << 20;

    /// Reads a spec that may say `trace=FILE`, with `read` giving the bytes of a named file.
    ///
    /// `tickwire::read_link_spec` does this from disk, and [`str::parse`] takes a spec without
    /// traces.
    pub fn parse_with(
        spec: &str,
        mut read: impl FnMut(&str) -> io::Result<Vec<u8>>,
    ) -> Result<Self, LinkSimulationError> {
        apply_all(Self::OFF, spec, &mut |file| Ok(Trace::parse(file, &read(file)?)))
    }
}

impl FromStr for LinkSimulation {
    type Err = LinkSimulationError;

    fn from_str(spec: &str) -> Result<Self, Self::Err> {
        // Not by `parse_with`, so that a game that reads no trace links no reader for one.
        apply_all(Self::OFF, spec, &mut |_| {
            Err(io::Error::other("files are not read here (use `tickwire::read_link_spec`)"))
        })
    }
}

fn apply_all(
    base: LinkSimulation,
    spec: &str,
    read: ReadFile,
) -> Result<LinkSimulation, LinkSimulationError> {
    let mut parts = spec.split(',').map(str::trim).filter(|part| !part.is_empty());
    parts.try_fold(base, |simulation, part| apply(simulation, part, read))
}

fn refuse(part: &str, cause: impl Into<String>) -> LinkSimulationError {
    LinkSimulationError::Spec { part: part.to_owned(), cause: cause.into() }
}

fn apply(
    base: LinkSimulation,
    part: &str,
    read: ReadFile,
) -> Result<LinkSimulation, LinkSimulationError> {
    let Some((key, value)) = part.split_once('=') else {
        return apply_preset(base, part, read);
    };
    let (key, value) = (key.trim().to_ascii_lowercase(), value.trim());
    let (direction, key) = key.split_once('.').unwrap_or(("", &key));
    let number = |units| quantity(value, units).map_err(|cause| refuse(part, cause));
    let both = base.clone();
    let changed = match key {
        "rtt" | "latency" if !direction.is_empty() => {
            let cause = format!("a round trip has no direction (use `{direction}.delay`)");
            return Err(refuse(part, cause));
        }
        "rtt" | "latency" => both.with_latency_ms(number(TIME)?),
        "delay" => both.with_latency_ms(2.0 * number(TIME)?),
        "jitter" => both.with_jitter_ms(number(TIME)?),
        "loss" => both.with_loss_percent(number(SHARE)?),
        "burst" => both.with_burst_packets(number(COUNT)?),
        "duplicate" | "dup" => both.with_duplicate_percent(number(SHARE)?),
        "rate" | "bandwidth" => both.with_rate_kbps(number(RATE)?),
        "queue" => both.with_queue_ms(number(TIME)?),
        "trace" if value.is_empty() => return Err(refuse(part, "it needs a file's name")),
        "trace" => with_trace(both, value, direction.is_empty(), read)?,
        "preset" => apply_preset(both, value, read)?,
        _ => {
            let keys = "rtt, delay, jitter, loss, burst, duplicate, rate, queue, trace and preset";
            return Err(refuse(part, format!("there is no setting `{key}` (there are {keys})")));
        }
    };
    match direction {
        "" => Ok(changed),
        "up" => Ok(LinkSimulation::asymmetric(changed, base)),
        "down" => Ok(LinkSimulation::asymmetric(base, changed)),
        _ => Err(refuse(part, format!("`{direction}` is not a direction (use `up` or `down`)"))),
    }
}

fn apply_preset(
    base: LinkSimulation,
    name: &str,
    read: ReadFile,
) -> Result<LinkSimulation, LinkSimulationError> {
    if ["off", "none"].iter().any(|off| name.eq_ignore_ascii_case(off)) {
        return Ok(LinkSimulation::OFF);
    }
    match LinkSimulation::PRESETS.iter().find(|(preset, _)| name.eq_ignore_ascii_case(preset)) {
        Some((_, spec)) => apply_all(base, spec, read),
        None => {
            let names: Vec<_> = LinkSimulation::PRESETS.iter().map(|(name, _)| *name).collect();
            let names = names.join(", ");
            Err(refuse(
                name,
                format!("expected a setting such as `rtt=100ms`, or one of off, {names}"),
            ))
        }
    }
}

fn quantity(text: &str, units: Units) -> Result<f64, String> {
    let lower = text.to_ascii_lowercase();
    let scaled = |(unit, factor): &(&str, f64)| {
        Some(lower.strip_suffix(unit)?.trim_end().parse::<f64>().ok()? * factor)
    };
    units
        .iter()
        .find_map(scaled)
        .ok_or_else(|| format!("expected a value such as `20{}`, but found \"{text}\"", units[0].0))
}

/// The names of the up and down files, if `file` is one of a Mahimahi pair.
fn pair_of(file: &str) -> Option<(String, String)> {
    let (stem, extension) = file.rsplit_once('.')?;
    let (up, down) = match extension {
        "up" | "down" => ("up", "down"),
        "UP" | "DOWN" => ("UP", "DOWN"),
        _ => return None,
    };
    Some((format!("{stem}.{up}"), format!("{stem}.{down}")))
}

fn with_trace(
    mut simulation: LinkSimulation,
    file: &str,
    both_ways: bool,
    read: ReadFile,
) -> Result<LinkSimulation, LinkSimulationError> {
    let mut load = |file: &str, advice: &str| {
        let trace = read(file).map_err(|error| LinkSimulationError::Trace {
            file: file.to_owned(),
            line: None,
            cause: format!("{error}{advice}"),
        })?;
        trace.map(|trace| Some(Arc::new(trace)))
    };
    let named = load(file, "")?;
    let advice =
        "; it is the other half of a pair (for one direction, use `up.trace` or `down.trace`)";
    (simulation.up.trace, simulation.down.trace) = match pair_of(file).filter(|_| both_ways) {
        Some((up, down)) if up == file => (named, load(&down, advice)?),
        Some((up, _)) => (load(&up, advice)?, named),
        None => (named.clone(), named),
    };
    Ok(simulation)
}
