//! Ping logs: CSV with the columns `send_ms`, `rtt_ms` and, if there were losses, `lost`.

use std::time::Duration;

use super::super::csv::Splitter;
use super::{Fault, MAX_TRACE_MS, lines, quoted};

/// How far down a title may push the header.
const MAX_TITLE_LINES: usize = 50;
const MAX_LINE_BYTES: usize = 4096;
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

pub(super) struct Header {
    line: usize,
    splitter: Splitter,
    width: usize,
    send: usize,
    rtt: usize,
    lost: Option<usize>,
}

/// Where `name` is, whatever its letter case, spaces and punctuation.
fn column(cells: &[String], name: &str) -> Option<usize> {
    let letters = |cell: &str| cell.replace(|c: char| !c.is_alphanumeric(), "").to_lowercase();
    cells.iter().position(|cell| letters(cell) == name)
}

impl Header {
    pub(super) fn find(text: &str) -> Option<Self> {
        Splitter::candidates().into_iter().find_map(|mut splitter| {
            let top = lines(text).take(MAX_TITLE_LINES);
            let (line, cells, send, rtt) =
                top.filter(|(_, text)| text.len() <= MAX_LINE_BYTES).find_map(|(line, text)| {
                    let cells = splitter.cells(text);
                    let (send, rtt) = (column(&cells, "sendms")?, column(&cells, "rttms")?);
                    Some((line, cells, send, rtt))
                })?;
            Some(Self {
                line,
                splitter,
                width: cells.len(),
                send,
                rtt,
                lost: column(&cells, "lost"),
            })
        })
    }

    /// The row's send time and round trip, in milliseconds. `None` for the header again.
    fn read_row(&mut self, line: &str) -> Result<Option<(f64, Option<f64>)>, String> {
        if line.len() > MAX_LINE_BYTES {
            return Err(format!("a line may be {MAX_LINE_BYTES} bytes at most"));
        }
        let cells = self.splitter.cells(line);
        let cell = |index: usize| cells.get(index).map_or("", String::as_str);
        if cells.iter().skip(self.width).any(|cell| !cell.is_empty()) {
            return Err(format!("the row has more cells than the header's {}", self.width));
        }
        if cell(self.send).starts_with(['s', 'S']) && column(&cells, "sendms").is_some() {
            return Ok(None);
        }
        let send_ms = self.number("send_ms", cell(self.send), f64::MAX)?;
        let is_lost = match self.lost.map_or("", cell).to_ascii_lowercase().as_str() {
            "" | "0" | "0.0" | "false" | "no" | "n" => false,
            "1" | "1.0" | "true" | "yes" | "y" => true,
            other => return Err(format!("column `lost` holds {}, not 0 or 1", quoted(other))),
        };
        if is_lost || cell(self.rtt).is_empty() {
            return Ok(Some((send_ms, None)));
        }
        Ok(Some((send_ms, Some(self.number("rtt_ms", cell(self.rtt), MAX_RTT_MS)?))))
    }

    fn number(&self, name: &str, cell: &str, max: f64) -> Result<f64, String> {
        let parsed = match self.splitter.has_decimal_commas() {
            true => cell.replace(',', ".").parse::<f64>(),
            false => cell.parse(),
        };
        let cause = match parsed {
            Ok(value) if (0.0..=max).contains(&value) => return Ok(value),
            Ok(value) if value < 0.0 => "is negative".to_owned(),
            Ok(value) if value.is_finite() => format!("is above the limit of {max}"),
            _ => "is not a plain number such as 1234.5".to_owned(),
        };
        Err(format!("column `{name}` holds {}, which {cause}", quoted(cell)))
    }
}

impl RoundTrips {
    pub(super) fn parse(text: &str, mut header: Header) -> Result<Self, Fault> {
        let mut pings = Vec::new();
        let (mut first_ms, mut last_ms) = (None, 0.0);
        let header_line = header.line;
        for (number, line) in lines(text).filter(|(number, _)| *number > header_line) {
            let fault = |cause| (Some(number), cause);
            let Some((send_ms, rtt_ms)) = header.read_row(line).map_err(fault)? else { continue };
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
