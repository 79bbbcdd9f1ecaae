//! Whole-byte numbers, as packet and segment headers use them.

use crate::wire::{WireError, bit_length};

/// How many bytes [`ByteWriter::varint`] takes for `value`.
pub(super) fn varint_len(value: u64) -> usize {
    bit_length(value | 1).div_ceil(7) as usize
}

/// Fills a packet. Callers check [`room`](Self::room) first.
pub(super) struct ByteWriter<'a> {
    buffer: &'a mut [u8],
    len: usize,
}

impl<'a> ByteWriter<'a> {
    pub(super) fn new(buffer: &'a mut [u8]) -> Self {
        Self { buffer, len: 0 }
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn room(&self) -> usize {
        self.buffer.len() - self.len
    }

    pub(super) fn bytes(&mut self, bytes: &[u8]) {
        self.buffer[self.len..self.len + bytes.len()].copy_from_slice(bytes);
        self.len += bytes.len();
    }

    pub(super) fn byte(&mut self, byte: u8) {
        self.buffer[self.len] = byte;
        self.len += 1;
    }

    /// Writes the low `N` bytes of `value`.
    pub(super) fn low<const N: usize>(&mut self, value: u64) {
        self.bytes(&value.to_le_bytes()[..N]);
    }

    pub(super) fn varint(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.byte(value as u8 | 0x80);
            value >>= 7;
        }
        self.byte(value as u8);
    }

    /// Sets flags in a byte that is already written.
    pub(super) fn flag(&mut self, at: usize, flags: u8) {
        self.buffer[at] |= flags;
    }
}

#[derive(Clone, Debug)]
pub(super) struct ByteReader<'a>(pub(super) &'a [u8]);

impl<'a> ByteReader<'a> {
    pub(super) fn bytes(&mut self, len: u64) -> Result<&'a [u8], WireError> {
        let split = usize::try_from(len).ok().and_then(|len| self.0.split_at_checked(len));
        let (taken, rest) = split.ok_or(WireError::Truncated)?;
        self.0 = rest;
        Ok(taken)
    }

    pub(super) fn byte(&mut self) -> Result<u8, WireError> {
        Ok(self.bytes(1)?[0])
    }

    pub(super) fn low<const N: usize>(&mut self) -> Result<u64, WireError> {
        let mut word = [0; 8];
        word[..N].copy_from_slice(self.bytes(N as u64)?);
        Ok(u64::from_le_bytes(word))
    }

    pub(super) fn varint(&mut self) -> Result<u64, WireError> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Err(WireError::Invalid("a number of more than 64 bits"))
    }
}

/// The greatest number up to `most` whose low `bits` are `low`. `None` if that is negative.
pub(super) fn widen(low: u64, bits: u32, most: u64) -> Option<u64> {
    most.checked_sub(most.wrapping_sub(low) % (1 << bits))
}

/// The same for the number that is nearest to `expected`.
pub(super) fn nearest(low: u64, bits: u32, expected: u64) -> Option<u64> {
    widen(low, bits, expected + (1 << (bits - 1)) - 1)
}
