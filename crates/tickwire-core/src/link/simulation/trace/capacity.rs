//! Mahimahi traces: each line is a millisecond at which 1,500 bytes may cross.

use std::time::Duration;

use tickwire_table::quoted;

use super::{Fault, MAX_TRACE_MS};

const SLOT_BYTES: u64 = 1500;

#[derive(PartialEq)]
pub(in super::super) struct Capacity {
    /// In order and never empty. The last is above zero, and is the trace's length.
    slots_ms: Vec<u32>,
}

/// How much of a trace has been used up or has passed, in bytes from its first start.
#[derive(Clone, Copy, Debug, Default)]
pub(in super::super) struct Cursor(u64);

impl Capacity {
    pub(super) fn parse(text: &str) -> Result<Self, Fault> {
        let mut slots_ms: Vec<u32> = Vec::new();
        let is_padding = |c: char| c.is_whitespace() || ",;|\"\u{1a}".contains(c);
        let cells = (1..).zip(text.lines().map(|line| line.trim_matches(is_padding)));
        for (number, cell) in cells.filter(|(_, cell)| !cell.is_empty()) {
            let Some(ms) = cell.parse().ok().filter(|&ms: &u32| u64::from(ms) <= MAX_TRACE_MS)
            else {
                let cause = format!(
                    "{} is neither a whole number of milliseconds within a week (a Mahimahi \
                     trace) nor a header with `send_ms` and `rtt_ms`",
                    quoted(cell)
                );
                return Err((Some(number), cause));
            };
            if let Some(last) = slots_ms.last().filter(|&&last| ms < last) {
                return Err((Some(number), format!("{ms} comes after {last} (sort the lines)")));
            }
            slots_ms.push(ms);
        }
        match slots_ms.last() {
            Some(1..) => Ok(Self { slots_ms }),
            _ => Err((None, "the trace is empty: it needs a time above 0 ms".into())),
        }
    }

    /// When a packet that is ready at `ready` starts and ends crossing, and the cursor after it.
    pub(in super::super) fn cross(
        &self,
        cursor: Cursor,
        ready: Duration,
        bytes: usize,
    ) -> (Duration, Duration, Cursor) {
        let first_byte = cursor.0.max(self.first_slot_from(ready).saturating_mul(SLOT_BYTES));
        let end_byte = first_byte.saturating_add(bytes as u64);
        let time_of_byte = |byte: u64| self.time_of(byte / SLOT_BYTES).max(ready);
        (time_of_byte(first_byte), time_of_byte(end_byte.saturating_sub(1)), Cursor(end_byte))
    }

    fn length_ms(&self) -> u64 {
        self.slots_ms.last().map_or(1, |&ms| ms.into())
    }

    fn first_slot_from(&self, time: Duration) -> u64 {
        let ms = time.as_millis() as u64;
        // A lap's last slot falls on the moment at which the next lap starts.
        let lap = ms.saturating_sub(1) / self.length_ms();
        let within_ms = ms - lap * self.length_ms();
        let index = self.slots_ms.partition_point(|&slot| u64::from(slot) < within_ms);
        lap.saturating_mul(self.slots_ms.len() as u64).saturating_add(index as u64)
    }

    fn time_of(&self, slot: u64) -> Duration {
        let count = self.slots_ms.len() as u64;
        let within_ms = self.slots_ms[(slot % count) as usize];
        let lap_ms = (slot / count).saturating_mul(self.length_ms());
        Duration::from_millis(lap_ms.saturating_add(within_ms.into()))
    }
}
