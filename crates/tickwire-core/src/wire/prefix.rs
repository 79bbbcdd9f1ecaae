//! Canonical Huffman codes over a small alphabet.

use super::{BitReader, BitWriter, WireError};

/// How many symbols a code has.
pub(crate) const ALPHABET: usize = 128;

/// How often each symbol was seen.
pub(crate) type Counts = [u32; ALPHABET];

/// A symbol with no code of its own is sent as this one, followed by the symbol in plain bits.
const ESCAPE: usize = ALPHABET;
const PLAIN_BITS: u32 = ALPHABET.ilog2();
const MAX_LENGTH: u8 = 12;
const LOOKUP_BITS: u32 = 8;

/// Code lengths by symbol, the escape last. Zero is no code.
type Lengths = [u8; ALPHABET + 1];

#[derive(Clone, Debug)]
#[repr(C)]
pub(crate) struct PrefixCode {
    /// Per symbol, its bits above an 8-bit length.
    codes: [u32; ALPHABET],
    /// The symbol that these next bits start with, or `u8::MAX` where its code is longer or is
    /// the escape.
    lookup: [u8; 1 << LOOKUP_BITS],
    lengths: Lengths,
}

impl PrefixCode {
    /// The best code for these counts, in which unseen symbols can still be sent.
    pub(crate) fn for_counts(counts: &Counts) -> Self {
        let mut weights = [1; ALPHABET + 1];
        weights.iter_mut().zip(counts).for_each(|(weight, &count)| *weight = u64::from(count));
        weights[0] += u64::from(counts.iter().all(|&count| count == 0));
        loop {
            let lengths = huffman_lengths(&weights);
            if lengths.iter().all(|&length| length <= MAX_LENGTH) {
                return Self::from_lengths(lengths);
            }
            // Flatter weights give a shallower tree.
            weights.iter_mut().for_each(|weight| *weight = weight.div_ceil(2));
        }
    }

    fn from_lengths(lengths: Lengths) -> Self {
        let mut next = [0u32; MAX_LENGTH as usize + 2];
        lengths.iter().filter(|&&n| n > 0).for_each(|&n| next[usize::from(n) + 1] += 1);
        for length in 1..next.len() {
            next[length] = (next[length - 1] + next[length]) << 1;
        }
        let own = lengths.map(|length| {
            let code = next[usize::from(length)];
            next[usize::from(length)] += 1;
            // Bits are read from the low end, so a code's first bit goes there.
            code.reverse_bits().checked_shr(32 - u32::from(length)).unwrap_or(0)
        });
        let escape_bits = u32::from(lengths[ESCAPE]);
        let codes = std::array::from_fn(|symbol| match lengths[symbol] {
            0 => (own[ESCAPE] | (symbol as u32) << escape_bits) << 8 | (escape_bits + PLAIN_BITS),
            length => own[symbol] << 8 | u32::from(length),
        });
        let mut lookup = [u8::MAX; 1 << LOOKUP_BITS];
        let is_short = |symbol: usize| (1..=LOOKUP_BITS).contains(&lengths[symbol].into());
        for (symbol, code) in codes.iter().enumerate().filter(|&(symbol, _)| is_short(symbol)) {
            let entries = lookup.iter_mut().skip(*code as usize >> 8).step_by(1 << (code & 0xff));
            entries.for_each(|entry| *entry = symbol as u8);
        }
        Self { codes, lookup, lengths }
    }

    /// A symbol's bits, and how many they are: 19 at most.
    #[inline(always)]
    pub(crate) fn code(&self, symbol: usize) -> (u64, u32) {
        let code = self.codes[symbol % ALPHABET];
        (u64::from(code >> 8), code & 0xff)
    }

    /// What sending every counted symbol would take.
    pub(crate) fn cost_bits(&self, counts: &Counts) -> u64 {
        counts.iter().zip(self.codes).map(|(&n, code)| u64::from(n) * u64::from(code & 0xff)).sum()
    }

    #[inline]
    pub(crate) fn read_symbol(&self, reader: &mut BitReader<'_>) -> Result<usize, WireError> {
        let (symbol, length) = self.symbol_at(reader.peek(), reader.remaining_bits())?;
        reader.skip(length)?;
        Ok(symbol)
    }

    /// The symbol that the `next` bits start with, and how many of them it takes.
    #[inline(always)]
    pub(crate) fn symbol_at(
        &self,
        next: u64,
        remaining_bits: usize,
    ) -> Result<(usize, u32), WireError> {
        let symbol = usize::from(self.lookup[next as usize % (1 << LOOKUP_BITS)]);
        match self.lengths.get(symbol) {
            Some(&length) => Ok((symbol, length.into())),
            None => self.find_long(next as u32, remaining_bits).map(|it| (it, self.code(it).1)),
        }
    }

    fn find_long(&self, next: u32, remaining_bits: usize) -> Result<usize, WireError> {
        let found =
            self.codes.iter().position(|code| next & ((1 << (code & 0xff)) - 1) == code >> 8);
        found.ok_or(match remaining_bits < usize::from(MAX_LENGTH) + PLAIN_BITS as usize {
            true => WireError::Truncated,
            false => WireError::Invalid("a code that is in no table"),
        })
    }

    /// Writes the code itself: for each symbol that has one, the gap to it and how its length
    /// differs from the one before. The escape comes last and ends the list.
    pub(crate) fn write(&self, out: &mut BitWriter) {
        let (mut next, mut previous) = (0, 4);
        for (symbol, &length) in self.lengths.iter().enumerate().filter(|(_, n)| **n > 0) {
            out.write_unsigned((symbol - next) as u64);
            out.write_signed(i64::from(length) - previous);
            (next, previous) = (symbol + 1, i64::from(length));
        }
    }

    pub(crate) fn read(reader: &mut BitReader<'_>) -> Result<Self, WireError> {
        let mut lengths = [0; ALPHABET + 1];
        let (mut next, mut length, mut space) = (0, 4i64, 0u32);
        while next <= ESCAPE {
            next += reader.read_at_most((ESCAPE - next) as u64, "an unknown symbol")? as usize;
            length = length.saturating_add(reader.read_signed()?);
            if !(1..=i64::from(MAX_LENGTH)).contains(&length) {
                return Err(WireError::Invalid("a code of an impossible length"));
            }
            lengths[next] = length as u8;
            space += 1 << (MAX_LENGTH - length as u8);
            next += 1;
        }
        if space > 1 << MAX_LENGTH {
            return Err(WireError::Invalid("more codes than their lengths allow"));
        }
        Ok(Self::from_lengths(lengths))
    }
}

/// Huffman's algorithm with two queues. At least two weights must be above zero.
fn huffman_lengths(weights: &[u64; ALPHABET + 1]) -> Lengths {
    const NODES: usize = 2 * (ALPHABET + 1);
    let mut order: [usize; ALPHABET + 1] = std::array::from_fn(|symbol| symbol);
    order.sort_unstable_by_key(|&symbol| (weights[symbol], symbol));
    let leaves = &order[order.partition_point(|&symbol| weights[symbol] == 0)..];

    let (mut weight, mut parent) = ([0; NODES], [0; NODES]);
    leaves.iter().zip(&mut weight).for_each(|(&symbol, weight)| *weight = weights[symbol]);
    let (mut leaf, mut inner, root) = (0, leaves.len(), 2 * leaves.len() - 2);
    for node in leaves.len()..=root {
        for _ in 0..2 {
            let take_leaf = leaf < leaves.len() && (inner == node || weight[leaf] <= weight[inner]);
            let queue = if take_leaf { &mut leaf } else { &mut inner };
            weight[node] += weight[*queue];
            parent[*queue] = node;
            *queue += 1;
        }
    }
    let mut depth = [0; NODES];
    (0..root).rev().for_each(|node| depth[node] = depth[parent[node]] + 1);
    let mut lengths = [0; ALPHABET + 1];
    leaves.iter().zip(depth).for_each(|(&symbol, depth)| lengths[symbol] = depth);
    lengths
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_symbol_reads_back_through_a_code_that_was_sent() {
        let mut rng = fastrand::Rng::with_seed(3);
        for seen_percent in 0..=100 {
            let counts = std::array::from_fn(|_| match rng.u32(..100) < seen_percent {
                true => 1 << rng.u32(..30),
                false => 0,
            });
            let (code, mut out) = (PrefixCode::for_counts(&counts), BitWriter::default());
            code.write(&mut out);
            (0..ALPHABET).map(|symbol| code.code(symbol)).for_each(|(bits, n)| out.write(bits, n));
            let mut reader = BitReader::new(out.as_bytes());
            let received = PrefixCode::read(&mut reader).unwrap();
            for symbol in 0..ALPHABET {
                assert_eq!(received.read_symbol(&mut reader), Ok(symbol));
            }
        }
    }

    #[test]
    fn frequent_symbols_get_the_short_codes() {
        let mut counts = [0; ALPHABET];
        counts[..4].copy_from_slice(&[10, 80, 20, 40]);
        let code = PrefixCode::for_counts(&counts);
        assert_eq!([0, 1, 2, 3, 4].map(|symbol| code.code(symbol).1), [4, 1, 3, 2, 11]);
    }
}
