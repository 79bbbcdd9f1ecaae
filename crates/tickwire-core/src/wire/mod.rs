//! Bits and entropy codes.

mod prefix;
mod reader;
mod writer;

pub(crate) use prefix::{Counts, PrefixCode};
pub(crate) use reader::{BitReader, WireError};
pub(crate) use writer::BitWriter;

/// Maps 0, -1, 1, -2, … to 0, 1, 2, 3, …, so that small magnitudes get short codes.
#[inline]
pub(crate) fn zigzag(value: i64) -> u64 {
    ((value << 1) ^ (value >> 63)) as u64
}

/// The inverse of [`zigzag`].
#[inline]
pub(crate) fn unzigzag(value: u64) -> i64 {
    (value >> 1) as i64 ^ -((value & 1) as i64)
}

/// How many bits `value` needs; none for zero.
#[inline]
pub(crate) fn bit_length(value: u64) -> u32 {
    u64::BITS - value.leading_zeros()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whatever_is_written_reads_back() {
        let mut rng = fastrand::Rng::with_seed(1);
        let values: Vec<(u64, u32)> = (0..2000)
            .map(|at| (rng.u64(..).checked_shr(64 - at % 65).unwrap_or(0), at % 65))
            .collect();
        let mut writer = BitWriter::default();
        for &(value, count) in &values {
            writer.write(value, count);
            writer.write_unsigned(value);
            writer.write_signed(value as i64);
        }
        let mut reader = BitReader::new(writer.as_bytes());
        for &(value, count) in &values {
            assert_eq!(reader.read(count), Ok(value));
            assert_eq!(reader.read_unsigned(), Ok(value));
            assert_eq!(reader.read_signed(), Ok(value as i64));
        }
        assert_eq!(reader.position_bits(), writer.len_bits());
        assert_eq!(reader.read(8), Err(WireError::Truncated));
    }

    #[test]
    fn a_copied_range_keeps_its_bits_at_every_alignment() {
        let mut rng = fastrand::Rng::with_seed(2);
        let bits: Vec<bool> = (0..700).map(|_| rng.bool()).collect();
        let mut source = BitWriter::default();
        bits.iter().for_each(|&bit| source.write_bit(bit));
        for _ in 0..500 {
            let (lead, start) = (rng.usize(..20), rng.usize(..300));
            let range = start..start + rng.usize(..400);
            let mut copy = BitWriter::default();
            copy.append(&source, 0..40);
            copy.truncate(lead);
            copy.append(&source, range.clone());
            let mut expected = BitWriter::default();
            bits[..lead].iter().chain(&bits[range]).for_each(|&bit| expected.write_bit(bit));
            assert_eq!(copy.as_bytes(), expected.as_bytes());
        }
    }
}
