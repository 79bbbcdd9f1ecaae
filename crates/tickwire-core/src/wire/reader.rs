//! Reads what [`BitWriter`](super::BitWriter) wrote, from bytes that cannot be trusted.

use super::unzigzag;

/// Why bits could not be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum WireError {
    #[error("the data is cut short")]
    Truncated,
    /// Says what was wrong, as in "a list longer than its limit".
    #[error("the data holds {0}")]
    Invalid(&'static str),
}

/// At least 56 bits from `position_bits` on, with zeros past the end.
#[inline(always)]
pub(super) fn load(bytes: &[u8], position_bits: usize) -> u64 {
    let rest = bytes.get(position_bits / 8..).unwrap_or_default();
    let word = rest.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; 8];
        padded[..rest.len()].copy_from_slice(rest);
        padded
    });
    u64::from_le_bytes(word) >> (position_bits % 8)
}

#[derive(Clone, Debug)]
pub(crate) struct BitReader<'a> {
    bytes: &'a [u8],
    position_bits: usize,
}

impl<'a> BitReader<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position_bits: 0 }
    }

    pub(crate) fn position_bits(&self) -> usize {
        self.position_bits
    }

    #[inline]
    pub(crate) fn remaining_bits(&self) -> usize {
        self.bytes.len() * 8 - self.position_bits
    }

    /// The next 56 bits or more, without taking them.
    #[inline]
    pub(crate) fn peek(&self) -> u64 {
        load(self.bytes, self.position_bits)
    }

    #[inline]
    pub(crate) fn skip(&mut self, count: u32) -> Result<(), WireError> {
        if count as usize > self.remaining_bits() {
            return Err(WireError::Truncated);
        }
        self.position_bits += count as usize;
        Ok(())
    }

    /// Reads `count` bits, up to 64.
    #[inline(always)]
    pub(crate) fn read(&mut self, count: u32) -> Result<u64, WireError> {
        if count > 56 {
            return Ok(self.read_short(32)? | self.read_short(count - 32)? << 32);
        }
        self.read_short(count)
    }

    #[inline(always)]
    fn read_short(&mut self, count: u32) -> Result<u64, WireError> {
        let value = self.peek() & ((1 << count) - 1);
        self.skip(count)?;
        Ok(value)
    }

    #[inline]
    pub(crate) fn read_bit(&mut self) -> Result<bool, WireError> {
        Ok(self.read_short(1)? == 1)
    }

    pub(crate) fn read_unsigned(&mut self) -> Result<u64, WireError> {
        let zeros = self.peek().trailing_zeros().min(7);
        self.skip(zeros + 1)?;
        let length = (1 << zeros | self.read_short(zeros)? as u32) - 1;
        match length {
            0 => Ok(0),
            1..=64 => Ok(1 << (length - 1) | self.read(length - 1)?),
            _ => Err(WireError::Invalid("a number of more than 64 bits")),
        }
    }

    /// Reads a number that must not exceed `limit`; `what` describes one that does.
    pub(crate) fn read_at_most(
        &mut self,
        limit: u64,
        what: &'static str,
    ) -> Result<u64, WireError> {
        match self.read_unsigned()? {
            value if value <= limit => Ok(value),
            _ => Err(WireError::Invalid(what)),
        }
    }

    pub(crate) fn read_signed(&mut self) -> Result<i64, WireError> {
        self.read_unsigned().map(unzigzag)
    }

    /// Fills `out`.
    pub(crate) fn read_bytes(&mut self, out: &mut [u8]) -> Result<(), WireError> {
        for chunk in out.chunks_mut(7) {
            let word = self.read_short(chunk.len() as u32 * 8)?;
            chunk.copy_from_slice(&word.to_le_bytes()[..chunk.len()]);
        }
        Ok(())
    }
}
