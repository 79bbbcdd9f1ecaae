//! Inputs on the wire: the newest whole, then each earlier tick against the one after it.

use crate::Tick;
use crate::schema::Layout;
use crate::wire::{BitReader, BitWriter, WireError};

/// The most ticks that one packet carries.
pub(super) const MAX_PACKET_TICKS: usize = 64;

/// Earlier ticks are left out of a packet that would grow past this, which every transport takes.
pub(super) const MAX_PACKET_BITS: usize = 400 * 8;

/// How far behind an input's tick its player was drawing the rest of the world.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct ViewLag {
    sixteenths: u16,
}

impl ViewLag {
    pub(crate) fn from_ticks(ticks: f64) -> Self {
        Self { sixteenths: (ticks * 16.0).round() as u16 }
    }

    pub(crate) fn ticks(self) -> f64 {
        f64::from(self.sixteenths) / 16.0
    }

    pub(crate) fn write(self, out: &mut BitWriter) {
        out.write_unsigned(self.sixteenths.into());
    }
}

/// One tick's input.
#[derive(Clone, Debug, Default)]
pub(crate) struct InputEntry {
    pub(crate) tick: Tick,
    pub(crate) view_lag: ViewLag,
    pub(crate) words: Vec<i64>,
    /// Known to the client's log alone: it has a one-off press, which a repeat of it lacks.
    pub(crate) has_press: bool,
}

impl InputEntry {
    pub(crate) fn assign(&mut self, tick: Tick, view_lag: ViewLag, words: &[i64]) {
        (self.tick, self.view_lag, self.has_press) = (tick, view_lag, false);
        self.words.clear();
        self.words.extend_from_slice(words);
    }
}

/// Writes ticks, newest first, for as long as they fit in `limit_bits`.
pub(super) fn write<'a>(
    layout: &Layout,
    newest: &'a InputEntry,
    earlier: impl Iterator<Item = &'a InputEntry>,
    limit_bits: usize,
    out: &mut BitWriter,
) {
    out.write_unsigned(newest.tick.0);
    newest.view_lag.write(out);
    layout.encode(None, &newest.words, out, &mut |_, _| {});
    let mut later = newest;
    for entry in earlier.take(MAX_PACKET_TICKS - 1) {
        let start_bits = out.len_bits();
        write_earlier(layout, entry, later, out);
        if out.len_bits() + END.1 as usize > limit_bits {
            out.truncate(start_bits);
            break;
        }
        later = entry;
    }
    out.write(END.0, END.1);
}

/// The marks before each earlier tick, as a value and its bits.
const SAME: (u64, u32) = (0b0, 1);
const CHANGED: (u64, u32) = (0b01, 2);
const END: (u64, u32) = (0b11, 2);

/// An end that is followed by a set bit, which padding never is. A count of ticks comes next.
const SKIP: (u64, u32) = (0b111, 3);

fn write_earlier(layout: &Layout, entry: &InputEntry, later: &InputEntry, out: &mut BitWriter) {
    if let skipped @ 1.. = later.tick.0 - entry.tick.0 - 1 {
        out.write(SKIP.0, SKIP.1);
        out.write_unsigned(skipped);
    }
    if entry.words == later.words && entry.view_lag == later.view_lag {
        return out.write(SAME.0, SAME.1);
    }
    out.write(CHANGED.0, CHANGED.1);
    out.write_signed(i64::from(entry.view_lag.sixteenths) - i64::from(later.view_lag.sixteenths));
    layout.encode(Some(&later.words), &entry.words, out, &mut |_, _| {});
}

/// Decodes packets into entries that it keeps from one packet to the next.
#[derive(Debug, Default)]
pub(crate) struct InputDecoder {
    entries: Vec<InputEntry>,
}

impl InputDecoder {
    /// The packet's inputs, newest first. Nothing is decoded when the newest is past `last_tick`.
    pub(super) fn read(
        &mut self,
        layout: &Layout,
        reader: &mut BitReader<'_>,
        last_tick: Tick,
    ) -> Result<&[InputEntry], WireError> {
        let tick = Tick(reader.read_at_most(last_tick.0, "an input for a tick far ahead")?);
        self.read_whole(layout, reader, tick)?;
        let (mut count, mut tick) = (1, tick);
        loop {
            let is_changed = reader.read_bit()?;
            if is_changed && reader.read_bit()? {
                if !reader.read_bit().unwrap_or(false) {
                    return Ok(&self.entries[..count]);
                }
                tick = tick - reader.read_at_most(MAX_PACKET_TICKS as u64, "a gap too long")?;
                continue;
            }
            if count == MAX_PACKET_TICKS || tick == Tick(0) {
                return Err(WireError::Invalid("more inputs than a packet may carry"));
            }
            tick = tick - 1;
            self.make_room(count + 1);
            let (read, unread) = self.entries.split_at_mut(count);
            let (later, entry) = (&read[count - 1], &mut unread[0]);
            entry.assign(tick, later.view_lag, &later.words);
            if is_changed {
                let change = reader.read_signed()? as u16;
                entry.view_lag.sixteenths = later.view_lag.sixteenths.wrapping_add(change);
                entry.words.clear();
                layout.decode(Some(&later.words), reader, &mut entry.words, &mut |_, _| {})?;
            }
            count += 1;
        }
    }

    /// One input that is written whole, after its view.
    pub(super) fn read_whole(
        &mut self,
        layout: &Layout,
        reader: &mut BitReader<'_>,
        tick: Tick,
    ) -> Result<&mut InputEntry, WireError> {
        let sixteenths = reader.read_at_most(u16::MAX.into(), "a view too far behind")? as u16;
        self.make_room(1);
        let entry = &mut self.entries[0];
        entry.assign(tick, ViewLag { sixteenths }, &[]);
        layout.decode(None, reader, &mut entry.words, &mut |_, _| {})?;
        Ok(entry)
    }

    fn make_room(&mut self, count: usize) {
        if self.entries.len() < count {
            self.entries.resize_with(count, InputEntry::default);
        }
    }
}
