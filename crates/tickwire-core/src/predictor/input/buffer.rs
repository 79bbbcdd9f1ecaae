//! One player's inputs on the server, from their arrival to their tick.

use super::packet::{InputDecoder, InputEntry, ViewLag};
use super::steering::Steering;
use super::{Input, RecentTicks};
use crate::Tick;
use crate::schema::Layout;
use crate::wire::{BitReader, WireError};

/// An input for a tick this far ahead or further is refused.
const WINDOW_TICKS: u64 = 64;

/// A press that comes later than this is no longer what the player wants.
pub(crate) const MAX_CARRY_TICKS: u64 = 16;

/// The health of a player's input buffer. Counts are totals since the player joined.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct InputStats {
    /// Ticks for which the game was handed an input, starved ones included.
    pub played: u64,
    /// Ticks whose input had not come, so that the last one was repeated or the neutral one played.
    pub starved: u64,
    /// Inputs whose first copy came after their tick. A redundant copy is never late.
    pub late: u64,
    /// Copies of inputs that had come before. Redundancy makes several for every tick.
    pub duplicate: u64,
    /// Packets that were malformed, of another input type, or for a tick too far ahead.
    pub refused: u64,
    /// The recent mean of the inputs waiting behind the one being played. `None` while none come.
    pub in_hand_ticks: Option<f32>,
    /// What the client's lead is being steered to keep in hand.
    pub target_ticks: f32,
    /// How many ticks old the input last played was. Zero if it came in time for its tick.
    pub age_ticks: u64,
}

#[derive(Debug, Default)]
pub(crate) struct WordBuffer {
    /// Indexed by tick, modulo the window. A slot counts only while its bit is set in `waiting`.
    slots: Vec<InputEntry>,
    waiting: u64,
    decoder: InputDecoder,
    newest: Option<Tick>,
    played: Option<InputEntry>,
    /// The newest input whose tick has been reached, which a starved tick repeats.
    held: Option<InputEntry>,
    /// The played ticks whose input has not come.
    absent: RecentTicks,
    /// Those on which the game got anything but what the client recorded.
    altered: RecentTicks,
    /// The presses of late inputs, waiting for the next tick.
    carried: Vec<i64>,
    is_carrying: bool,
    /// The inputs are a host's: one for each frame, for no tick in particular.
    pub(crate) is_host: bool,
    scratch: Vec<i64>,
    steering: Steering,
    stats: InputStats,
}

fn read<I: Input>(layout: &Layout, words: &[i64]) -> I {
    layout.read(words, &|_| true)
}

fn write<I: Input>(layout: &Layout, input: &I, words: &mut Vec<i64>) {
    words.clear();
    // A hook that makes an input too long leaves no words, and those read as zeros.
    layout.write(input, words).unwrap_or_default();
}

impl WordBuffer {
    /// Takes a packet. `next` is the tick that will be played next.
    pub(crate) fn receive<I: Input>(
        &mut self,
        layout: &Layout,
        reader: &mut BitReader<'_>,
        next: Tick,
    ) -> Result<(), WireError> {
        let mut decoder = std::mem::take(&mut self.decoder);
        let result = decoder.read(layout, reader, next + (WINDOW_TICKS - 1)).map(|entries| {
            self.note_newest(entries[0].tick);
            for entry in entries.iter().rev() {
                if entry.tick >= next {
                    self.keep(entry);
                } else {
                    self.take_past::<I>(layout, entry);
                }
            }
        });
        self.decoder = decoder;
        result.inspect_err(|_| self.refuse())
    }

    /// Takes a host's packet, which is for `next`.
    pub(crate) fn receive_for_next<I: Input>(
        &mut self,
        layout: &Layout,
        reader: &mut BitReader<'_>,
        next: Tick,
    ) -> Result<(), WireError> {
        let mut decoder = std::mem::take(&mut self.decoder);
        let result = decoder.read_whole(layout, reader, next);
        let result = result.map(|entry| self.put::<I>(layout, entry));
        self.decoder = decoder;
        result.inspect_err(|_| self.refuse())
    }

    /// Takes a host's input. It replaces an earlier frame's for its tick, and keeps its presses.
    pub(crate) fn put<I: Input>(&mut self, layout: &Layout, entry: &mut InputEntry) {
        if self.is_waiting(entry.tick) {
            let (at, mut input) = (entry.tick.0 % WINDOW_TICKS, read::<I>(layout, &entry.words));
            input.merge(&read(layout, &self.slots[at as usize].words));
            write(layout, &input, &mut entry.words);
            self.waiting &= !(1 << at);
        }
        self.note_newest(entry.tick);
        self.keep(entry);
    }

    pub(crate) fn refuse(&mut self) {
        self.stats.refused += 1;
    }

    fn note_newest(&mut self, tick: Tick) {
        if Some(tick) > self.newest {
            self.steering.packet_arrived(self.newest.map_or(1, |newest| tick.0 - newest.0));
            self.newest = Some(tick);
        }
    }

    fn keep(&mut self, entry: &InputEntry) {
        if self.is_waiting(entry.tick) {
            self.stats.duplicate += 1;
            return;
        }
        let at = entry.tick.0 % WINDOW_TICKS;
        self.slots.resize_with(WINDOW_TICKS as usize, InputEntry::default);
        // Slots are small but many; sizing them together keeps later ticks free of allocation.
        if self.slots[at as usize].words.capacity() == 0 {
            let size = entry.words.len().min(32);
            self.slots.iter_mut().for_each(|slot| slot.words.reserve(size));
        }
        self.slots[at as usize].assign(entry.tick, entry.view_lag, &entry.words);
        self.waiting |= 1 << at;
    }

    fn is_waiting(&self, tick: Tick) -> bool {
        let at = tick.0 % WINDOW_TICKS;
        self.waiting >> at & 1 == 1 && self.slots[at as usize].tick == tick
    }

    fn take_past<I: Input>(&mut self, layout: &Layout, entry: &InputEntry) {
        let age = self.played.as_ref().and_then(|played| played.tick.0.checked_sub(entry.tick.0));
        match age {
            Some(age) if self.absent.contains(entry.tick) => self.absent.bits &= !(1 << age),
            Some(0..64) => return self.stats.duplicate += 1,
            // Too old to tell a first copy from a repeat.
            _ => return,
        }
        self.stats.late += 1;
        if let Some(held) = self.held.as_mut().filter(|held| held.tick < entry.tick) {
            held.assign(entry.tick, entry.view_lag, &entry.words);
        }
        if age < Some(MAX_CARRY_TICKS) {
            let mut input: I = read(layout, &entry.words);
            if self.is_carrying {
                input.merge(&read(layout, &self.carried));
            }
            write(layout, &input, &mut self.carried);
            self.is_carrying = true;
        }
    }

    /// Settles the input for `tick`. Asking again for the same tick changes nothing.
    ///
    /// An input that is older than `max_age_ticks` gives way to the neutral one.
    pub(crate) fn play<I: Input>(&mut self, layout: &Layout, tick: Tick, max_age_ticks: u64) {
        let Some(newest) = self.newest else { return };
        let last_tick = self.played.as_ref().map(|played| played.tick);
        if last_tick >= Some(tick) {
            return;
        }
        self.steering.tick_played((newest.0 as f64 - tick.0 as f64) as f32);
        let has_come = self.is_waiting(tick);
        if !has_come && last_tick.is_none() && newest > tick {
            return;
        }
        let held = self.held.get_or_insert_with(|| {
            let mut first = InputEntry { tick: newest, ..InputEntry::default() };
            write(layout, &I::default(), &mut first.words);
            first
        });
        let played = self.played.get_or_insert_default();
        if has_come {
            let slot = &self.slots[(tick.0 % WINDOW_TICKS) as usize];
            held.assign(tick, slot.view_lag, &slot.words);
        } else {
            let is_stale = tick.0 - held.tick.0 > max_age_ticks;
            let next =
                if is_stale { I::default() } else { read::<I>(layout, &held.words).repeat() };
            write(layout, &next, &mut held.words);
            self.stats.starved += u64::from(!self.is_host);
        }
        played.assign(tick, held.view_lag, &held.words);
        self.stats.age_ticks = tick.0 - held.tick.0;
        let is_altered = self.add_carried_presses::<I>(layout) || !has_come;
        self.absent.advance(tick, (!has_come).into());
        self.altered.advance(tick, is_altered.into());
        self.stats.played += 1;
    }

    /// Whether that changed the input being played.
    fn add_carried_presses<I: Input>(&mut self, layout: &Layout) -> bool {
        let (true, Some(played)) = (std::mem::take(&mut self.is_carrying), &mut self.played) else {
            return false;
        };
        let mut input: I = read(layout, &played.words);
        input.merge(&read(layout, &self.carried));
        write(layout, &input, &mut self.scratch);
        std::mem::swap(&mut played.words, &mut self.scratch);
        played.words != self.scratch
    }

    /// `None` until the player's first input is due.
    pub(crate) fn played<I: Input>(&self, layout: &Layout) -> Option<I> {
        Some(read(layout, &self.played.as_ref()?.words))
    }

    /// The input last played, with its age in ticks.
    pub(crate) fn played_words(&self) -> Option<(u64, &[i64])> {
        Some((self.stats.age_ticks, &self.played.as_ref()?.words))
    }

    /// The inputs that wait behind `tick`, newest first, and then the one played on it.
    pub(super) fn in_hand(&self, tick: Tick) -> impl Iterator<Item = &InputEntry> {
        let later = (tick.0 + 1..=self.newest.map_or(0, |newest| newest.0)).rev();
        let waiting = later.filter(|&it| self.is_waiting(Tick(it)));
        waiting.map(|it| &self.slots[(it % WINDOW_TICKS) as usize]).chain(&self.played)
    }

    pub(crate) fn view_lag(&self) -> Option<ViewLag> {
        self.played.as_ref().map(|played| played.view_lag)
    }

    /// Bit `n` is set when the tick `n` before `tick` lacked the client's input.
    pub(crate) fn altered(&self, tick: Tick) -> u64 {
        self.altered.seen_from(tick)
    }

    /// The same for the inputs that have still not come, and whose presses would yet be played.
    pub(crate) fn awaited(&self, tick: Tick) -> u64 {
        self.absent.seen_from(tick) & ((1 << MAX_CARRY_TICKS) - 1)
    }

    pub(crate) fn shortfall_ticks(&self) -> f32 {
        self.steering.shortfall_ticks()
    }

    /// Forgets everything but the totals, for a new connection.
    pub(crate) fn clear(&mut self) {
        *self = Self { stats: self.stats, ..Self::default() };
    }

    pub(crate) fn stats(&self) -> InputStats {
        InputStats {
            in_hand_ticks: self.steering.mean_ticks().map(|mean| (mean * 100.0).round() / 100.0),
            target_ticks: if self.is_host { 0.0 } else { self.steering.target_ticks() },
            ..self.stats
        }
    }
}
