//! Writes bits, least significant first.

use std::ops::Range;

use super::{bit_length, zigzag};

/// The most bits that one unaligned 64-bit store can take.
const SHORT_BITS: u32 = 56;

/// A growing string of bits. Clearing it keeps its memory.
#[derive(Clone, Debug, Default)]
pub(crate) struct BitWriter {
    /// Longer than the content, so that a write is one whole-word store.
    bytes: Vec<u8>,
    len_bits: usize,
    /// The bits of the last, unfinished byte.
    partial: u64,
}

impl BitWriter {
    pub(crate) fn len_bits(&self) -> usize {
        self.len_bits
    }

    /// The content, padded with zeros to a whole byte.
    pub(crate) fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.len_bits.div_ceil(8)]
    }

    /// At least 56 bits from `position_bits` on. Those past the content are anything.
    #[inline(always)]
    pub(crate) fn peek(&self, position_bits: usize) -> u64 {
        super::reader::load(&self.bytes, position_bits)
    }

    pub(crate) fn clear(&mut self) {
        self.len_bits = 0;
        self.partial = 0;
    }

    /// Gives back memory when the content is far smaller than it once was.
    pub(crate) fn shrink(&mut self) {
        let needed_bytes = self.len_bits / 8 + 4096;
        if self.bytes.len() > 8 * needed_bytes {
            self.bytes.truncate(2 * needed_bytes);
            self.bytes.shrink_to_fit();
        }
    }

    /// Drops everything after the first `len_bits` bits.
    pub(crate) fn truncate(&mut self, len_bits: usize) {
        if len_bits < self.len_bits {
            let last = &mut self.bytes[len_bits / 8];
            *last &= (1 << (len_bits % 8)) - 1;
            self.partial = u64::from(*last);
            self.len_bits = len_bits;
        }
    }

    /// Writes `count` bits, up to 64. `value` must fit in them.
    #[inline]
    pub(crate) fn write(&mut self, value: u64, count: u32) {
        if count > SHORT_BITS {
            self.write_short(value & u64::from(u32::MAX), 32);
            self.write_short(value >> 32, count - 32);
        } else {
            self.write_short(value, count);
        }
    }

    /// As [`write`](Self::write), for at most 56 bits.
    #[inline(always)]
    pub(crate) fn write_short(&mut self, value: u64, count: u32) {
        debug_assert!(value >> count == 0, "{value} does not fit {count} bits");
        let (at, used) = (self.len_bits / 8, self.len_bits as u32 % 8);
        let word = self.partial | value << used;
        match self.bytes.get_mut(at..at + 8) {
            Some(room) => room.copy_from_slice(&word.to_le_bytes()),
            None => self.grow_and_store(at, word),
        }
        self.partial = word >> ((used + count) & !7);
        self.len_bits += count as usize;
    }

    #[cold]
    fn grow_and_store(&mut self, at: usize, word: u64) {
        self.bytes.resize((at + 8) * 2, 0);
        self.bytes[at..at + 8].copy_from_slice(&word.to_le_bytes());
    }

    #[inline]
    pub(crate) fn write_bit(&mut self, bit: bool) {
        self.write_short(u64::from(bit), 1);
    }

    /// Writes any number, small ones in few bits: the bit length as an Elias gamma code, then
    /// the bits below the leading one. Zero takes 1 bit, 255 takes 14 and the largest 76.
    pub(crate) fn write_unsigned(&mut self, value: u64) {
        let length = bit_length(value);
        let class = u64::from(length) + 1;
        let zeros = bit_length(class) - 1;
        self.write_short((class ^ 1 << zeros) << (zeros + 1) | 1 << zeros, 2 * zeros + 1);
        if length > 1 {
            self.write(value ^ 1 << (length - 1), length - 1);
        }
    }

    pub(crate) fn write_signed(&mut self, value: i64) {
        self.write_unsigned(zigzag(value));
    }

    pub(crate) fn write_bytes(&mut self, bytes: &[u8]) {
        for chunk in bytes.chunks(7) {
            let mut word = [0; 8];
            word[..chunk.len()].copy_from_slice(chunk);
            self.write_short(u64::from_le_bytes(word), chunk.len() as u32 * 8);
        }
    }

    /// Copies a range of another writer's bits.
    #[inline]
    pub(crate) fn append(&mut self, source: &Self, bits: Range<usize>) {
        debug_assert!(bits.end <= source.len_bits);
        let rest = if bits.len() > 256 { self.append_words(source, bits) } else { bits };
        for at in rest.clone().step_by(SHORT_BITS as usize) {
            let count = (rest.end - at).min(SHORT_BITS as usize);
            let word = source.peek(at);
            self.write_short(word & ((1 << count) - 1), count as u32);
        }
    }

    /// Copies most of a long range, in words that do not wait for each other, and gives the rest.
    fn append_words(&mut self, source: &Self, bits: Range<usize>) -> Range<usize> {
        let odd = self.len_bits.wrapping_neg() % 8;
        self.append(source, bits.start..bits.start + odd);
        let (from, to) = (bits.start + odd, self.len_bits / 8);
        let (len, shift) = ((bits.end - from) / 64 * 8 - 8, from as u32 % 8);
        self.bytes.resize(self.bytes.len().max(to + len + 8), 0);
        let words = |skip: usize| source.bytes[from / 8 + skip..][..len].as_chunks::<8>().0.iter();
        let room = self.bytes[to..to + len].as_chunks_mut::<8>().0;
        for (room, (&low, &high)) in room.iter_mut().zip(words(0).zip(words(8))) {
            let high = u64::from_le_bytes(high) << 1 << (63 - shift);
            *room = (u64::from_le_bytes(low) >> shift | high).to_le_bytes();
        }
        self.len_bits += 8 * len;
        from + 8 * len..bits.end
    }
}
