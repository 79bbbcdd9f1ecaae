//! Cursors that write and read a value's words.
//!
//! Both can be **loose**: floats and rotations then take whole `f64`s, in the same number of
//! words. That carries a value between two schemas, or out of a blend, with no second rounding.

use super::rotation::{self, IDENTITY, Precision};
use super::scalar::Scalar;
use crate::Entity;

/// Why a value could not be written as it is.
#[derive(Clone, Copy, Debug)]
pub(super) enum ValueRefusal {
    TooLong { len: usize, limit: usize },
    Other(&'static str),
}

#[derive(Debug)]
#[doc(hidden)]
pub struct WordWriter<'a> {
    pub(super) words: &'a mut Vec<i64>,
    pub(super) loose: bool,
    /// How many values were replaced by the nearest that the field allows.
    pub(super) adjusted: u32,
    /// The first refusal, and the index of the word at which it came.
    pub(super) refusal: Option<(usize, ValueRefusal)>,
}

#[doc(hidden)]
impl<'a> WordWriter<'a> {
    #[inline(always)]
    pub(super) fn new(words: &'a mut Vec<i64>) -> Self {
        Self { words, loose: false, adjusted: 0, refusal: None }
    }

    pub(super) fn loose(words: &'a mut Vec<i64>) -> Self {
        Self { loose: true, ..Self::new(words) }
    }

    #[inline(always)]
    pub fn word(&mut self, word: i64) {
        self.words.push(word);
    }

    #[inline(always)]
    pub fn zeros(&mut self, count: usize) {
        self.words.resize(self.words.len() + count, 0);
    }

    #[inline(always)]
    pub(super) fn count_adjusted(&mut self) {
        self.adjusted = self.adjusted.saturating_add(1);
    }

    pub(super) fn refuse(&mut self, at: usize, refusal: ValueRefusal) {
        self.count_adjusted();
        self.refusal.get_or_insert((at, refusal));
    }

    #[inline(always)]
    pub(super) fn integer(&mut self, scalar: &Scalar, value: i64) {
        let word = scalar.fit(value);
        if word != value && scalar.modulus == 0 {
            self.count_adjusted();
        }
        self.word(word);
    }

    /// Writes a `u64` into a signed integer.
    #[inline(always)]
    pub(super) fn unsigned(&mut self, scalar: &Scalar, value: u64) {
        match (i64::try_from(value), scalar.modulus) {
            (Ok(value), _) => self.integer(scalar, value),
            (_, 0) => {
                self.count_adjusted();
                self.word(scalar.max);
            }
            (_, modulus) => self.word((value % modulus as u64) as i64),
        }
    }

    /// `single` says that the value is an `f32`.
    #[inline(always)]
    pub(super) fn float(&mut self, scalar: &Scalar, value: f64, single: bool) {
        let word = if self.loose { Some(value.to_bits() as i64) } else { scalar.quantize(value) };
        if word.is_none() {
            self.count_adjusted();
        }
        self.word(word.unwrap_or_else(|| scalar.substitute(value, single)));
    }

    #[inline(always)]
    pub(super) fn rotation(&mut self, precision: Precision, mut q: [f64; 4]) {
        let exact = match precision {
            Precision::Bits(bits) if !self.loose => {
                let words = rotation::quantize(q, bits);
                if words.is_none() {
                    self.count_adjusted();
                }
                return self.words.extend_from_slice(&words.unwrap_or_default());
            }
            Precision::Exact32 => &Scalar::EXACT32,
            _ => &Scalar::EXACT64,
        };
        if q.iter().any(|part| !part.is_finite()) {
            self.count_adjusted();
            q = IDENTITY;
        }
        q.into_iter().for_each(|part| self.float(exact, part, false));
    }

    #[inline]
    pub(super) fn entity(&mut self, entity: Entity) {
        match entity {
            Entity::ABSENT => self.zeros(2),
            _ => self.words.extend([i64::from(entity.index()) + 1, entity.generation().into()]),
        }
    }

    /// Writes a length, and says how many elements are to follow.
    #[inline]
    pub(super) fn length(&mut self, len: usize, limit: usize) -> usize {
        if len > limit {
            self.refuse(self.words.len(), ValueRefusal::TooLong { len, limit });
        }
        self.word(len.min(limit) as i64);
        len.min(limit)
    }

    pub(super) fn bytes(&mut self, bytes: &[u8], limit: usize) {
        let len = self.length(bytes.len(), limit);
        self.words.extend(bytes[..len].chunks(8).map(|chunk| {
            let mut word = [0; 8];
            word[..chunk.len()].copy_from_slice(chunk);
            i64::from_le_bytes(word)
        }));
    }

    pub(super) fn text(&mut self, text: &str, limit: usize) {
        if text.len() > limit {
            self.refuse(self.words.len(), ValueRefusal::TooLong { len: text.len(), limit });
        }
        self.bytes(&text.as_bytes()[..text.floor_char_boundary(limit)], limit);
    }

    /// Writes a map with its entries sorted by their words, whatever order they come in.
    pub(super) fn map<E>(
        &mut self,
        entries: impl Iterator<Item = E>,
        limit: usize,
        mut write: impl FnMut(&mut Self, E),
    ) {
        let (start, was_refused) = (self.words.len(), self.refusal.is_some());
        let mut len = 0;
        for entry in entries {
            let header = self.words.len();
            self.word(0);
            write(self, entry);
            self.words[header] = self.words.len() as i64;
            len += 1;
        }
        self.sort_entries(start, len, limit);
        if let Some((at, _)) = self.refusal.as_mut().filter(|_| !was_refused) {
            *at = start;
        }
    }

    /// Sorts in the buffer's own spare room. Each entry's header holds the index of the next.
    fn sort_entries(&mut self, start: usize, len: usize, limit: usize) {
        let (end, mut header) = (self.words.len(), start);
        while header < end {
            self.word(header as i64);
            header = self.words[header] as usize;
        }
        let entry =
            |words: &[i64], header: i64| header as usize + 1..words[header as usize] as usize;
        let (body, headers) = self.words.split_at_mut(end);
        headers.sort_unstable_by_key(|&header| &body[entry(body, header)]);
        for index in 0..self.length(len, limit) {
            self.words.extend_from_within(entry(self.words, self.words[end + index]));
        }
        self.words.drain(start..end + len);
    }
}

/// Reads zeros past the end, and clamps whatever it reads.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub struct WordReader<'a> {
    pub(super) words: &'a [i64],
    pub(super) loose: bool,
    pub(super) exists: &'a dyn Fn(Entity) -> bool,
    /// How many references named an entity that does not exist.
    pub(super) dangling: usize,
}

#[doc(hidden)]
impl<'a> WordReader<'a> {
    #[inline(always)]
    pub(super) fn new(words: &'a [i64]) -> Self {
        Self { words, loose: false, exists: &|_| true, dangling: 0 }
    }

    #[inline(always)]
    pub fn word(&mut self) -> i64 {
        self.words.split_off_first().copied().unwrap_or(0)
    }

    #[inline(always)]
    pub fn skip(&mut self, count: usize) -> &'a [i64] {
        let (skipped, rest) = self.words.split_at(count.min(self.words.len()));
        self.words = rest;
        skipped
    }

    /// Which of `count` variants follows.
    #[inline(always)]
    pub fn tag(&mut self, count: usize) -> usize {
        usize::try_from(self.word()).ok().filter(|&tag| tag < count).unwrap_or(0)
    }

    #[inline(always)]
    pub(super) fn float(&mut self, scalar: &Scalar) -> f64 {
        let word = self.word();
        if self.loose { f64::from_bits(word as u64) } else { scalar.dequantize(word) }
    }

    #[inline(always)]
    pub(super) fn rotation(&mut self, precision: Precision) -> [f64; 4] {
        match precision {
            Precision::Bits(bits) if !self.loose => {
                rotation::dequantize([(); 4].map(|()| self.word()), bits)
            }
            Precision::Exact32 => [(); 4].map(|()| self.float(&Scalar::EXACT32)),
            _ => [(); 4].map(|()| self.float(&Scalar::EXACT64)),
        }
    }

    pub(super) fn entity(&mut self) -> Entity {
        let (index, generation) = (self.word().wrapping_sub(1), self.word());
        let (Ok(index), Ok(generation)) = (index.try_into(), generation.try_into()) else {
            return Entity::ABSENT;
        };
        let entity = Entity::new(index, generation);
        if (self.exists)(entity) {
            return entity;
        }
        self.dangling += 1;
        Entity::ABSENT
    }

    /// The length of a list whose elements take at least `element_words` each.
    #[inline]
    pub(super) fn length(&mut self, limit: usize, element_words: usize) -> usize {
        let len = self.word().clamp(0, limit as i64) as usize;
        len.min(self.words.len() / element_words.max(1))
    }

    /// A length in bytes, and the words that hold them.
    pub(super) fn packed(&mut self, limit: usize) -> (usize, &'a [i64]) {
        let len = self.word().clamp(0, limit as i64) as usize;
        let words = self.skip(len.div_ceil(8));
        (len.min(words.len() * 8), words)
    }

    pub(super) fn bytes(&mut self, limit: usize) -> Vec<u8> {
        let (len, words) = self.packed(limit);
        words.iter().flat_map(|word| word.to_le_bytes()).take(len).collect()
    }

    /// Text ends at the first byte that is not UTF-8.
    pub(super) fn text(&mut self, limit: usize) -> String {
        String::from_utf8(self.bytes(limit)).unwrap_or_else(|error| {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            String::from_utf8_lossy(valid).into_owned()
        })
    }
}
