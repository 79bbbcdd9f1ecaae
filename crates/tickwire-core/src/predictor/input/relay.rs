//! Players' inputs on their way to other players: encoded once a tick, and copied to each.

use std::ops::Range;

use super::packet::{self, InputDecoder, InputEntry, MAX_PACKET_BITS, MAX_PACKET_TICKS};
use super::{Input, WordBuffer};
use crate::schema::{Layout, MessageInfo};
use crate::wire::{BitReader, BitWriter, WireError};
use crate::{PlayerId, Tick};

/// What may be relayed on one tick. It keeps nothing for a receiver: an input goes out on every
/// tick from its arrival to its own, which is what covers a loss.
#[derive(Debug, Default)]
pub(crate) struct Relay {
    tick: Tick,
    /// The header, and then each player's part.
    bits: BitWriter,
    header_bits: usize,
    /// In order of player.
    parts: Vec<(PlayerId, Range<usize>)>,
    public: Vec<InputEntry>,
    message: BitWriter,
}

impl Relay {
    pub(crate) fn open(&mut self, info: &MessageInfo, tick: Tick) {
        self.parts.clear();
        self.bits.clear();
        self.bits.write_unsigned(info.id().index() as u64);
        self.bits.write_unsigned(tick.0);
        (self.tick, self.header_bits) = (tick, self.bits.len_bits());
    }

    /// Adds the input that was just played, and those that wait behind it.
    pub(crate) fn add<I: Input>(&mut self, layout: &Layout, player: PlayerId, buffer: &WordBuffer) {
        let mut count = 0;
        for entry in buffer.in_hand(self.tick) {
            if self.public.len() == count {
                self.public.push(InputEntry::default());
            }
            let public = &mut self.public[count];
            public.assign(entry.tick - self.tick.0, entry.view_lag, &[]);
            let input = layout.read::<I>(&entry.words, &|_| true).public();
            count += usize::from(layout.write(&input, &mut public.words).is_ok());
        }
        let start = self.bits.len_bits();
        self.bits.write_bit(true);
        self.bits.write_unsigned(player.0);
        self.bits.write_bit(count > 0);
        if let [newest, earlier @ ..] = &self.public[..count] {
            packet::write(layout, newest, earlier.iter(), start + MAX_PACKET_BITS, &mut self.bits);
            // The decoder looks at the bit after the end.
            self.bits.write_bit(false);
        }
        self.parts.push((player, start..self.bits.len_bits()));
    }

    /// Hands `send` the parts of `players`, in messages of up to `message_bytes`. Those that would
    /// take the total past `budget_bytes` are left out.
    pub(crate) fn pack(
        &mut self,
        players: impl Iterator<Item = PlayerId>,
        message_bytes: usize,
        mut budget_bytes: usize,
        mut send: impl FnMut(&[u8]),
    ) {
        let message = &mut self.message;
        message.clear();
        for player in players {
            let Ok(at) = self.parts.binary_search_by_key(&player, |part| part.0) else { continue };
            let part = self.parts[at].1.clone();
            let bytes_with = |message: &BitWriter| {
                (message.len_bits().max(self.header_bits) + part.len()).div_ceil(8)
            };
            if bytes_with(message) > message_bytes && message.len_bits() > 0 {
                budget_bytes -= message.as_bytes().len();
                send(message.as_bytes());
                message.clear();
            }
            if bytes_with(message) <= message_bytes.min(budget_bytes) {
                if message.len_bits() == 0 {
                    message.append(&self.bits, 0..self.header_bits);
                }
                message.append(&self.bits, part);
            }
        }
        if message.len_bits() > 0 {
            send(message.as_bytes());
        }
    }
}

/// Reads a message that [`Relay::pack`] made. `take` gets the server's tick, a player, and that
/// player's inputs with the newest first, whose ticks count from the server's.
pub(crate) fn read_relayed(
    info: &MessageInfo,
    bytes: &[u8],
    decoder: &mut InputDecoder,
    mut take: impl FnMut(Tick, PlayerId, &[InputEntry]),
) -> Result<(), WireError> {
    let mut reader = BitReader::new(bytes);
    if reader.read_unsigned()? != info.id().index() as u64 {
        return Err(WireError::Invalid("inputs of another type"));
    }
    let tick = Tick(reader.read_unsigned()?);
    // Padding is never a set bit.
    while reader.read_bit().unwrap_or(false) {
        let player = PlayerId(reader.read_unsigned()?);
        let entries = match reader.read_bit()? {
            true => decoder.read(info, &mut reader, Tick(MAX_PACKET_TICKS as u64))?,
            false => &[],
        };
        take(tick, player, entries);
    }
    Ok(())
}
