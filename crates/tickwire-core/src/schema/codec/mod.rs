//! The general codec: any value, whole or against a baseline, with no code tables.

mod decode;
mod elements;
mod encode;
mod number;
mod subfields;

use std::cell::Cell;

pub(crate) use self::subfields::LaneSubfield;
use self::subfields::{Charging, Meter};
use super::Layout;
use super::limits::MAX_VALUE_WORDS;
use super::words::WordReader;
use crate::wire::{BitReader, BitWriter, WireError};

impl Layout {
    /// Writes a value whole, or by what differs from `baseline`: one bit if nothing does.
    ///
    /// `on_field` is given each field's index and bits, which add up to all that was written; the
    /// first field pays for the bit that says whether anything changed. A marker takes no bits.
    pub(crate) fn encode(
        &self,
        baseline: Option<&[i64]>,
        words: &[i64],
        out: &mut BitWriter,
        on_field: &mut dyn FnMut(usize, usize),
    ) {
        self.encode_metered(baseline, words, out, on_field, ());
    }

    /// As [`encode`](Self::encode), and tells `on_subfield` of every bit too, piece by piece: the
    /// subfield's index, some of its bits, and how many of its values those were.
    pub(crate) fn itemize(
        &self,
        baseline: Option<&[i64]>,
        words: &[i64],
        out: &mut BitWriter,
        on_field: &mut dyn FnMut(usize, usize),
        on_subfield: &dyn Fn(usize, u32, u32),
    ) {
        let charged_bits = &Cell::new(out.len_bits());
        let meter = Charging { subfield: 0, charged_bits, on_subfield };
        self.encode_metered(baseline, words, out, on_field, meter);
    }

    fn encode_metered(
        &self,
        baseline: Option<&[i64]>,
        words: &[i64],
        out: &mut BitWriter,
        on_field: &mut dyn FnMut(usize, usize),
        meter: impl Meter,
    ) {
        let mut charged_bits = out.len_bits();
        let changed = baseline != Some(words);
        if baseline.is_some() && !self.fields().is_empty() {
            out.write_bit(changed);
            meter.charge(out, 0);
        }
        let (mut old, mut new) = (baseline.map(WordReader::new), WordReader::new(words));
        let fields = meter.along(self.fields().iter().map(|field| &field.shape));
        for (index, (shape, meter)) in fields.enumerate() {
            match &mut old {
                None => encode::whole(shape, &mut new, out, meter),
                Some(_) if !changed => {}
                Some(old) => encode::part(shape, self.fields().len(), old, &mut new, out, meter),
            }
            on_field(index, out.len_bits() - charged_bits);
            charged_bits = out.len_bits();
        }
    }

    /// Appends the words that [`encode`](Self::encode) was given, or on an error nothing.
    pub(crate) fn decode(
        &self,
        baseline: Option<&[i64]>,
        input: &mut BitReader,
        out: &mut Vec<i64>,
        on_field: &mut dyn FnMut(usize, usize),
    ) -> Result<(), WireError> {
        let (start, mut charged_bits) = (out.len(), input.position_bits());
        let changed = baseline.is_none() || self.fields().is_empty() || input.read_bit()?;
        let mut old = baseline.map(WordReader::new);
        let mut decoder = decode::ValueDecoder { input, out, end: start + MAX_VALUE_WORDS };
        let result = self.fields().iter().enumerate().try_for_each(|(index, field)| {
            match &mut old {
                None => decoder.whole(&field.shape)?,
                Some(old) if !changed => decoder.keep(old.take(&field.shape))?,
                Some(old) => decoder.part(&field.shape, self.fields().len(), old)?,
            }
            on_field(index, decoder.input.position_bits() - charged_bits);
            charged_bits = decoder.input.position_bits();
            Ok(())
        });
        result.inspect_err(|_| out.truncate(start))
    }
}
