//! Ping logs: CSV with the columns `send_ms`, `rtt_ms` and, if there were losses, `lost`.

use std::time::Duration;

use tickwire_table::{Table, parse_bool, quoted};

use super::{Fault, MAX_TRACE_MS, fault};

pub(super) const COLUMNS: [&str; 2] = ["send_ms", "rtt_ms"];
const MAX_RTT_MS: f64 = 600_000.0;

#[derive(PartialEq)]
pub(in super::super) struct RoundTrips {
    /// In order, never empty, and the first at zero.
    pings: Vec<Ping>,
    length_us: u64,
}

#[derive(Clone, Copy, PartialEq)]
struct Ping {
    send_us: u64,
    /// `None` when it was lost.
    rtt_us: Option<u32>,
}

/// The row's send time and round trip, in milliseconds.
fn read_row(
    table: &Table<&[u8]>,
    places: [Option<usize>; 3],
) -> Result<(f64, Option<f64>), String> {
    let [send, rtt, lost] = places.map(|place| place.and_then(|at| table.cell(at)).unwrap_or(""));
    let number = |name: &str, cell: &str, max: f64| {
        // Where commas separate the cells, one inside a cell could group thousands.
        let mark = if table.separator() == b',' { '.' } else { ',' };
        let cause = match cell.replace(mark, ".").parse::<f64>() {
            Ok(value) if (0.0..=max).contains(&value) => return Ok(value),
            Ok(value) if value < 0.0 => "is negative".to_owned(),
            Ok(value) if value.is_finite() => format!("is above the limit of {max}"),
            _ => "is not a plain number such as 1234.5".to_owned(),
        };
        Err(format!("column `{name}` holds {}, which {cause}", quoted(cell)))
    };
    let send_ms = number("send_ms", send, f64::MAX)?;
    let not_bool = || format!("column `lost` holds {}, not 0 or 1", quoted(lost));
    let is_lost = !lost.is_empty() && parse_bool(lost).ok_or_else(not_bool)?;
    if is_lost || rtt.is_empty() {
        return Ok((send_ms, None));
    }
    Ok((send_ms, Some(number("rtt_ms", rtt, MAX_RTT_MS)?)))
}

impl RoundTrips {
    pub(super) fn parse(mut table: Table<&[u8]>) -> Result<Self, Fault> {
        let places = ["send_ms", "rtt_ms", "lost"].map(|name| table.column(name));
        let mut pings = Vec::new();
        let (mut first_ms, mut last_ms) = (None, 0.0);
        while table.next_row().map_err(fault)? {
            let fault = |cause| (usize::try_from(table.line()).ok(), cause);
            let (send_ms, rtt_ms) = read_row(&table, places).map_err(fault)?;
            if send_ms < last_ms {
                return Err(fault(format!(
                    "`send_ms` falls from {last_ms} to {send_ms} (sort by it)"
                )));
            }
            last_ms = send_ms;
            let since_ms = send_ms - *first_ms.get_or_insert(send_ms);
            if since_ms > MAX_TRACE_MS as f64 {
                return Err(fault("a trace may span a week at most".into()));
            }
            let rtt_us = rtt_ms.map(|ms| (ms * 1000.0).round() as u32);
            pings.push(Ping { send_us: (since_ms * 1000.0).round() as u64, rtt_us });
        }
        let last = pings.last().ok_or((None, "there are no rows under the header".to_owned()))?;
        if pings.iter().all(|ping| ping.rtt_us.is_none()) {
            return Err((
                None,
                "no row has a value for `rtt_ms` (for a dead link, use loss=100%)".into(),
            ));
        }
        let mean_gap_us = last.send_us / (pings.len() as u64 - 1).max(1);
        Ok(Self { length_us: last.send_us + mean_gap_us.max(1), pings })
    }

    /// The one-way delay of a packet sent `elapsed` into the trace. `None` when it is lost.
    pub(in super::super) fn delay(&self, elapsed: Duration) -> Option<Duration> {
        let sent_us = elapsed.as_micros() as u64;
        let rtt_us = self.rtt_us_at(sent_us)?;
        // If the link is quick again by the time of the echo, the ping sat out a stall and its way
        // back was short. Halving such a round trip would halve the stall.
        let echo_rtt_us = self.rtt_us_at(sent_us + u64::from(rtt_us));
        let stall_echo_us = echo_rtt_us.filter(|&echo_us| echo_us < rtt_us / 2);
        Some(Duration::from_micros((rtt_us - stall_echo_us.unwrap_or(rtt_us) / 2).into()))
    }

    fn rtt_us_at(&self, elapsed_us: u64) -> Option<u32> {
        let within_us = elapsed_us % self.length_us;
        self.pings[self.pings.partition_point(|ping| ping.send_us <= within_us) - 1].rtt_us
    }
}
