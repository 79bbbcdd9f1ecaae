//! The client's inputs, as words: what is sent, and what a rollback replays.

use std::collections::VecDeque;

use super::packet::{self, InputEntry, MAX_PACKET_BITS, MAX_PACKET_TICKS, ViewLag};
use super::{MAX_CARRY_TICKS, RecentTicks};
use crate::Tick;
use crate::schema::Layout;
use crate::wire::BitWriter;

/// Every packet repeats at least this many earlier ticks, so that a burst of loss after a clean
/// minute is covered.
const MIN_REDUNDANCY: usize = 4;

const MAX_REDUNDANCY: usize = 32;

/// The chance of losing every copy of an input that adaptive redundancy aims for.
const ACCEPTED_RISK: f32 = 1e-7;

/// A press is sent once more at this age, which outlasts an outage of 12 ticks and is still in
/// time to be played.
const PRESS_ECHO_TICKS: u64 = MAX_CARRY_TICKS - 2;

/// The client leads, so the server may still take a press that the client knows as this old.
const MAX_PRESS_AGE_TICKS: u64 = MAX_CARRY_TICKS + 4;

/// How many earlier ticks each input packet repeats.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Redundancy {
    /// 4 on a clean link, and more as the measured loss rises.
    #[default]
    Adaptive,
    /// Always this many, kept between 4 and 32.
    Fixed(usize),
}

#[derive(Debug)]
pub(crate) struct WordLog {
    /// In rising order of tick, with gaps where the clock jumped.
    entries: VecDeque<InputEntry>,
    spare: Vec<InputEntry>,
    capacity: usize,
    pub(crate) redundancy: Redundancy,
    pub(crate) loss: f32,
    /// The inputs that the server last said it was waiting for.
    pub(crate) awaited: RecentTicks,
    newest: Option<Tick>,
    acknowledged: Option<Tick>,
    unwritten: usize,
    overflow_count: u64,
}

impl Default for WordLog {
    fn default() -> Self {
        Self::new(512)
    }
}

impl WordLog {
    pub(crate) fn new(capacity: usize) -> Self {
        Self {
            entries: VecDeque::new(),
            spare: Vec::new(),
            capacity: capacity.max(1),
            redundancy: Redundancy::Adaptive,
            loss: 0.0,
            awaited: RecentTicks::default(),
            newest: None,
            acknowledged: None,
            unwritten: 0,
            overflow_count: 0,
        }
    }

    /// `false` for a tick that is not new: the server may already have played the first version.
    pub(crate) fn record(&mut self, tick: Tick, view_lag: ViewLag, words: &[i64]) -> bool {
        if Some(tick) <= self.newest.max(self.acknowledged) {
            return false;
        }
        if self.entries.len() == self.capacity {
            self.forget_oldest();
            self.overflow_count += 1;
        }
        let mut entry = self.spare.pop().unwrap_or_default();
        entry.assign(tick, view_lag, words);
        self.entries.push_back(entry);
        self.newest = Some(tick);
        self.unwritten += 1;
        true
    }

    /// Notes that the input last recorded has a one-off press.
    pub(crate) fn mark_press(&mut self) {
        self.entries.back_mut().into_iter().for_each(|entry| entry.has_press = true);
    }

    /// Oldest first.
    pub(crate) fn presses(&self) -> impl DoubleEndedIterator<Item = &InputEntry> {
        self.entries.iter().filter(|entry| entry.has_press)
    }

    pub(crate) fn get(&self, tick: Tick) -> Option<&InputEntry> {
        let at = self.entries.binary_search_by_key(&tick, |entry| entry.tick).ok()?;
        self.entries.get(at)
    }

    pub(crate) fn last(&self) -> Option<&InputEntry> {
        self.entries.back()
    }

    /// Writes nothing, and gives `false`, when the log is empty.
    pub(crate) fn write(&mut self, layout: &Layout, out: &mut BitWriter) -> bool {
        let Some(newest) = self.entries.back() else { return false };
        // A frame that covered several ticks owes each of them its full number of copies.
        let earlier_count = (self.redundancy() + 1) * self.unwritten.clamp(1, MAX_PACKET_TICKS) - 1;
        let echoed = PRESS_ECHO_TICKS..PRESS_ECHO_TICKS + self.unwritten as u64;
        let earlier = self.entries.iter().rev().zip(0..).skip(1).filter_map(|(entry, position)| {
            let age = newest.tick.0 - entry.tick.0;
            let is_recent = age == position && position <= earlier_count as u64;
            let is_at_risk = age <= MAX_PRESS_AGE_TICKS
                && (self.loss > 0.0 || echoed.contains(&age) || self.awaited.contains(entry.tick));
            (is_recent || entry.has_press && is_at_risk).then_some(entry)
        });
        packet::write(layout, newest, earlier, MAX_PACKET_BITS, out);
        self.unwritten = 0;
        true
    }

    pub(crate) fn acknowledge(&mut self, tick: Tick) {
        if Some(tick) > self.acknowledged {
            self.acknowledged = Some(tick);
            while self.entries.front().is_some_and(|entry| entry.tick <= tick) {
                self.forget_oldest();
            }
        }
    }

    pub(crate) fn clear(&mut self) {
        self.entries.clear();
        (self.newest, self.acknowledged, self.unwritten, self.loss) = (None, None, 0, 0.0);
        self.awaited = RecentTicks::default();
    }

    fn forget_oldest(&mut self) {
        let oldest = self.entries.pop_front();
        if self.spare.len() < MAX_PACKET_TICKS {
            self.spare.extend(oldest);
        }
    }

    pub(crate) fn redundancy(&self) -> usize {
        let wanted = match self.redundancy {
            Redundancy::Fixed(ticks) => ticks,
            Redundancy::Adaptive if self.loss > 0.0 => {
                (ACCEPTED_RISK.ln() / self.loss.min(0.99).ln()) as usize
            }
            Redundancy::Adaptive => 0,
        };
        wanted.clamp(MIN_REDUNDANCY, MAX_REDUNDANCY)
    }

    pub(crate) fn capacity(&self) -> usize {
        self.capacity
    }

    pub(crate) fn newest(&self) -> Option<Tick> {
        self.newest
    }

    pub(crate) fn acknowledged(&self) -> Option<Tick> {
        self.acknowledged
    }

    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(crate) fn overflow_count(&self) -> u64 {
        self.overflow_count
    }
}
