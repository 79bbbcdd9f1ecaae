//! Bits from a peer into words. Every loop either takes a bit or gives a word, and both run out.

use super::elements::{CHANGE, END, ElementRun, INSERT};
use super::number::{self, low_bits, packed_bits, tag_bits};
use crate::schema::shape::{Choice, Kind, Shape};
use crate::schema::words::WordReader;
use crate::wire::{BitReader, WireError};

const TOO_LONG: &str = "a string or list longer than its limit";
const PAST_BASELINE: &str = "a change to an element that is not there";

pub(super) struct ValueDecoder<'a, 'b> {
    pub input: &'a mut BitReader<'b>,
    pub out: &'a mut Vec<i64>,
    /// How long `out` may grow.
    pub end: usize,
}

impl ValueDecoder<'_, '_> {
    fn make_room(&self, words: usize) -> Result<(), WireError> {
        if words > self.end - self.out.len() {
            return Err(WireError::Invalid("a value of more than 16 MiB"));
        }
        Ok(())
    }

    pub fn keep(&mut self, words: &[i64]) -> Result<(), WireError> {
        self.make_room(words.len())?;
        self.out.extend_from_slice(words);
        Ok(())
    }

    fn push(&mut self, word: i64) -> Result<(), WireError> {
        self.make_room(1)?;
        self.out.push(word);
        Ok(())
    }

    fn zeros(&mut self, count: usize) -> Result<(), WireError> {
        self.make_room(count)?;
        self.out.resize(self.out.len() + count, 0);
        Ok(())
    }

    fn count(&mut self, limit: usize, what: &'static str) -> Result<usize, WireError> {
        Ok(self.input.read_at_most(limit as u64, what)? as usize)
    }

    /// A count from 1 to `limit`.
    fn positive_count(&mut self, limit: usize, what: &'static str) -> Result<usize, WireError> {
        Ok(self.count(limit.checked_sub(1).ok_or(WireError::Invalid(what))?, what)? + 1)
    }

    fn length(&mut self, max_len: usize) -> Result<usize, WireError> {
        let len = self.count(max_len, TOO_LONG)?;
        self.push(len as i64)?;
        Ok(len)
    }

    pub fn whole(&mut self, shape: &Shape) -> Result<(), WireError> {
        match &*shape.kind {
            Kind::Scalar(scalar) => {
                number::read_whole(scalar, self.input).and_then(|word| self.push(word))
            }
            Kind::Record { members, .. } => members.iter().try_for_each(|m| self.whole(&m.shape)),
            Kind::Choice(choice) => self.variant(choice, None),
            Kind::Array { element, len } => (0..*len).try_for_each(|_| self.whole(element)),
            Kind::List { element, max_len, .. } => {
                (0..self.length(*max_len)?).try_for_each(|_| self.whole(element))
            }
            Kind::Bytes { max_len, .. } => {
                let len = self.length(*max_len)?;
                self.packed(len, 0..len.div_ceil(8))
            }
        }
    }

    /// Reads one of the `parts` parts of something that changed.
    pub fn part(
        &mut self,
        shape: &Shape,
        parts: usize,
        old: &mut WordReader,
    ) -> Result<(), WireError> {
        let old = old.take(shape);
        if parts == 1 || self.input.read_bit()? { self.changed(shape, old) } else { self.keep(old) }
    }

    fn changed(&mut self, shape: &Shape, old: &[i64]) -> Result<(), WireError> {
        let mut old = WordReader::new(old);
        match &*shape.kind {
            Kind::Scalar(scalar) => number::read_changed(scalar, old.word(), self.input)
                .and_then(|word| self.push(word)),
            Kind::Record { members, .. } => {
                members.iter().try_for_each(|m| self.part(&m.shape, members.len(), &mut old))
            }
            Kind::Choice(choice) => self.variant(choice, Some(old.variant(choice))),
            Kind::Array { element, len } => self.changed_array(element, *len, &mut old),
            Kind::List { element, max_len, .. } => {
                self.changed_list(ElementRun::new(element, *max_len, old), *max_len)
            }
            Kind::Bytes { max_len, .. } => self.changed_bytes(old.packed(*max_len).1, *max_len),
        }
    }

    fn variant(
        &mut self,
        choice: &Choice,
        old: Option<(usize, WordReader)>,
    ) -> Result<(), WireError> {
        let tag = self.input.read(tag_bits(choice.variants.len()))? as usize;
        let variant = choice.variants.get(tag).ok_or(WireError::Invalid("an unknown variant"))?;
        let (before, after) = choice.padding(tag);
        self.push(tag as i64)?;
        self.zeros(before)?;
        match old {
            Some((old_tag, old)) if old_tag == tag => self.changed(&variant.shape, old.words)?,
            _ => self.whole(&variant.shape)?,
        }
        self.zeros(after)
    }

    fn changed_array(
        &mut self,
        element: &Shape,
        mut left: usize,
        old: &mut WordReader,
    ) -> Result<(), WireError> {
        while left > 0 {
            let kept = self.count(left, PAST_BASELINE)?;
            self.keep(old.take_many(element, kept))?;
            left -= kept;
            if left > 0 {
                self.changed(element, old.take(element))?;
                left -= 1;
            }
        }
        Ok(())
    }

    fn changed_list(&mut self, mut old: ElementRun, max_len: usize) -> Result<(), WireError> {
        let (at, mut len) = (self.out.len(), 0);
        self.push(0)?;
        loop {
            let edit = self.input.read(2)?;
            let kept = if edit == END { old.len } else { self.count(old.len, PAST_BASELINE)? };
            self.keep(old.take(kept))?;
            len += kept + if edit == END { 0 } else { self.edit(edit, &mut old, max_len)? };
            if len > max_len {
                return Err(WireError::Invalid(TOO_LONG));
            }
            if edit == END {
                self.out[at] = len as i64;
                return Ok(());
            }
        }
    }

    /// Says how many elements the edit gave.
    fn edit(
        &mut self,
        edit: u64,
        old: &mut ElementRun,
        max_len: usize,
    ) -> Result<usize, WireError> {
        match edit {
            CHANGE if old.len == 0 => Err(WireError::Invalid(PAST_BASELINE)),
            CHANGE => self.changed(old.element, old.take(1)).map(|()| 1),
            INSERT => {
                let count = self.positive_count(max_len, TOO_LONG)?;
                (0..count).try_for_each(|_| self.whole(old.element)).map(|()| count)
            }
            _ => {
                old.take(self.positive_count(old.len, PAST_BASELINE)?);
                Ok(0)
            }
        }
    }

    fn changed_bytes(&mut self, old: &[i64], max_len: usize) -> Result<(), WireError> {
        let len = self.length(max_len)?;
        let (words, mut at) = (len.div_ceil(8), 0);
        while at < words {
            let kept = self.count(words.min(old.len()).saturating_sub(at), PAST_BASELINE)?;
            for (index, &word) in old.iter().enumerate().skip(at).take(kept) {
                self.push(low_bits(word, packed_bits(len, index)) as i64)?;
            }
            at += kept;
            if at < words {
                let fresh = self.positive_count(words - at, TOO_LONG)?;
                self.packed(len, at..at + fresh)?;
                at += fresh;
            }
        }
        Ok(())
    }

    fn packed(&mut self, len: usize, mut indices: std::ops::Range<usize>) -> Result<(), WireError> {
        indices.try_for_each(|index| {
            self.input.read(packed_bits(len, index)).and_then(|word| self.push(word as i64))
        })
    }
}
