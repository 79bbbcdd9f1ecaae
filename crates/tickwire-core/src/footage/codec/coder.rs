//! A binary range coder that learns the odds of each decision as it goes.
//!
//! Every call takes what a writer wants to say and gives what was said, so one function both
//! writes a thing and reads it.

/// Out of 65,536. It keeps any decision from being free, so reading takes time in step with bytes.
const LEAST_ODDS: i32 = 64;
/// The odds follow about this many of the latest decisions.
const MEMORY: u8 = 120;

#[derive(Clone, Copy, Debug)]
pub(super) struct Odds {
    of_yes: u16,
    seen: u8,
}

impl Default for Odds {
    fn default() -> Self {
        Self { of_yes: 1 << 15, seen: 0 }
    }
}

/// The odds of each length in bits, for one kind of number.
#[derive(Clone, Debug)]
pub(super) struct Number([Odds; 64]);

impl Default for Number {
    fn default() -> Self {
        Self([Odds::default(); _])
    }
}

#[derive(Debug, Default)]
pub(super) struct Coder {
    pub(super) is_reading: bool,
    /// A reader has wanted more than there is.
    pub(super) is_spent: bool,
    low: u32,
    high: u32,
    window: u32,
    coded: Vec<u8>,
    coded_at: usize,
    /// Bytes that travel as they are.
    plain: Vec<u8>,
    plain_at: usize,
}

impl Coder {
    pub(super) fn writer() -> Self {
        Self { high: u32::MAX, ..Self::default() }
    }

    /// Reads what [`finish`](Self::finish) gave.
    pub(super) fn reader(payload: &[u8]) -> Self {
        let parts = payload
            .split_first_chunk()
            .and_then(|(length, rest)| rest.split_at_checked(u32::from_le_bytes(*length) as usize));
        let (coded, plain) = parts.unwrap_or_default();
        let mut reader =
            Self { is_reading: true, coded: coded.into(), plain: plain.into(), ..Self::writer() };
        (0..4).for_each(|_| reader.take_byte());
        reader
    }

    /// Appends what was written to `payload`, and starts again.
    pub(super) fn finish(&mut self, payload: &mut Vec<u8>) {
        self.coded.extend(self.low.to_be_bytes());
        payload.extend((self.coded.len() as u32).to_le_bytes());
        payload.append(&mut self.coded);
        payload.extend(std::mem::take(&mut self.plain));
        (self.low, self.high) = (0, u32::MAX);
    }

    pub(super) fn len_bytes(&self) -> usize {
        self.coded.len() + self.plain.len()
    }

    fn take_byte(&mut self) {
        let byte = self.coded.get(self.coded_at).copied();
        self.is_spent |= byte.is_none();
        self.window = self.window << 8 | u32::from(byte.unwrap_or(0));
        self.coded_at += 1;
    }

    #[inline]
    fn decide(&mut self, of_yes: u16, wanted: bool) -> bool {
        let split = self.low + ((u64::from(self.high - self.low) * u64::from(of_yes)) >> 16) as u32;
        let is_yes = if self.is_reading { self.window <= split } else { wanted };
        (self.low, self.high) = if is_yes { (self.low, split) } else { (split + 1, self.high) };
        while (self.low ^ self.high) >> 24 == 0 {
            match self.is_reading {
                true => self.take_byte(),
                false => self.coded.push((self.low >> 24) as u8),
            }
            (self.low, self.high) = (self.low << 8, self.high << 8 | 0xff);
        }
        is_yes
    }

    #[inline]
    pub(super) fn flag(&mut self, odds: &mut Odds, wanted: bool) -> bool {
        let is_yes = self.decide(odds.of_yes, wanted);
        let (old, aim) = (i32::from(odds.of_yes), if is_yes { 1 << 16 } else { 0 });
        let new = old + (aim - old) / (i32::from(odds.seen) + 2);
        odds.of_yes = new.clamp(LEAST_ODDS, (1 << 16) - LEAST_ODDS) as u16;
        odds.seen = MEMORY.min(odds.seen + 1);
        is_yes
    }

    /// The lowest `count` bits of `wanted`, at even odds, behind the bits of `start`.
    #[inline]
    pub(super) fn bits(&mut self, start: u64, count: u32, wanted: u64) -> u64 {
        let mut next = |at: u32| u64::from(self.decide(1 << 15, wanted >> at & 1 == 1));
        (0..count).rev().fold(start, |number, at| number << 1 | next(at))
    }

    pub(super) fn number(&mut self, odds: &mut Number, wanted: u64) -> u64 {
        let mut length = 0;
        while length < 64 && self.flag(&mut odds.0[length as usize], length < length_of(wanted)) {
            length += 1;
        }
        if length == 0 { 0 } else { self.bits(1, length - 1, wanted) }
    }

    pub(super) fn signed(&mut self, odds: &mut Number, wanted: i64) -> i64 {
        let folded = self.number(odds, (wanted << 1 ^ wanted >> 63) as u64);
        (folded >> 1) as i64 ^ -((folded & 1) as i64)
    }

    pub(super) fn bytes<'a>(&'a mut self, odds: &mut Number, wanted: &'a [u8]) -> &'a [u8] {
        let len = self.number(odds, wanted.len() as u64);
        if !self.is_reading {
            self.plain.extend(wanted);
            return wanted;
        }
        let rest = &self.plain[self.plain_at..];
        self.is_spent |= len > rest.len() as u64;
        let bytes = &rest[..len.min(rest.len() as u64) as usize];
        self.plain_at += bytes.len();
        bytes
    }
}

#[inline]
pub(super) fn length_of(number: u64) -> u32 {
    u64::BITS - number.leading_zeros()
}
