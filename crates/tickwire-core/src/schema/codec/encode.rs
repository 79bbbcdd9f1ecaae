//! Words into bits.

use super::elements;
use super::number::{self, low_bits, packed_bits, tag_bits};
use super::subfields::Meter;
use crate::schema::shape::{Choice, Kind, Shape};
use crate::schema::words::WordReader;
use crate::wire::BitWriter;

pub(super) fn whole(shape: &Shape, new: &mut WordReader, out: &mut BitWriter, meter: impl Meter) {
    match &*shape.kind {
        Kind::Scalar(scalar) => {
            number::write_whole(scalar, new.word(), out);
            meter.charge(out, 1);
        }
        Kind::Record { members, .. } => {
            meter.members(members).for_each(|(shape, meter)| whole(shape, new, out, meter));
        }
        Kind::Choice(choice) => variant(choice, None, new, out, meter),
        Kind::Array { element, len } => {
            (0..*len).for_each(|_| whole(element, new, out, meter.inner()));
        }
        Kind::List { element, max_len, .. } => {
            let len = new.length(*max_len, element.words);
            out.write_unsigned(len as u64);
            meter.charge(out, 1);
            (0..len).for_each(|_| whole(element, new, out, meter.inner()));
        }
        Kind::Bytes { max_len, .. } => {
            let (len, words) = new.packed(*max_len);
            out.write_unsigned(len as u64);
            packed(words, len, 0..words.len(), out);
            meter.charge(out, 1);
        }
    }
}

/// Writes one of the `parts` parts of something that changed. An only part needs no mark.
pub(super) fn part(
    shape: &Shape,
    parts: usize,
    old: &mut WordReader,
    new: &mut WordReader,
    out: &mut BitWriter,
    meter: impl Meter,
) {
    let (old, new) = (old.take(shape), new.take(shape));
    if parts > 1 {
        out.write_bit(old != new);
        meter.charge(out, 0);
    }
    if parts == 1 || old != new {
        changed(shape, old, new, out, meter);
    }
}

pub(super) fn changed(
    shape: &Shape,
    old: &[i64],
    new: &[i64],
    out: &mut BitWriter,
    meter: impl Meter,
) {
    let (mut old, mut new) = (WordReader::new(old), WordReader::new(new));
    match &*shape.kind {
        Kind::Scalar(scalar) => number::write_changed(scalar, old.word(), new.word(), out),
        Kind::Record { members, .. } => {
            return meter.members(members).for_each(|(shape, meter)| {
                part(shape, members.len(), &mut old, &mut new, out, meter);
            });
        }
        Kind::Choice(choice) => {
            return variant(choice, Some(old.variant(choice)), &mut new, out, meter);
        }
        Kind::Array { element, len } => {
            changed_array(element, *len, &mut old, &mut new, out, meter)
        }
        Kind::List { element, max_len, is_map } => {
            let key = element.members().first().filter(|_| *is_map).map(|key| &key.shape);
            let run = |words| elements::ElementRun::new(element, *max_len, words);
            elements::write_edits(run(old), run(new), key, out, meter);
        }
        Kind::Bytes { max_len, .. } => {
            changed_bytes(old.packed(*max_len).1, new.packed(*max_len), out)
        }
    }
    meter.charge(out, 1);
}

fn variant(
    choice: &Choice,
    old: Option<(usize, WordReader)>,
    new: &mut WordReader,
    out: &mut BitWriter,
    meter: impl Meter,
) {
    let (tag, mut new) = new.variant(choice);
    out.write(tag as u64, tag_bits(choice.variants.len()));
    meter.variant(tag).charge(out, 1);
    let (shape, meter) = (&choice.variants[tag].shape, meter.payload(choice, tag));
    match old {
        Some((old_tag, old)) if old_tag == tag => changed(shape, old.words, new.words, out, meter),
        _ => whole(shape, &mut new, out, meter),
    }
}

/// Each changed element follows the count of unchanged ones before it; a last count reaches the end.
fn changed_array(
    element: &Shape,
    len: usize,
    old: &mut WordReader,
    new: &mut WordReader,
    out: &mut BitWriter,
    meter: impl Meter,
) {
    let mut kept = 0;
    for _ in 0..len {
        let (old, new) = (old.take(element), new.take(element));
        if old == new {
            kept += 1;
        } else {
            out.write_unsigned(std::mem::take(&mut kept));
            meter.charge(out, 0);
            changed(element, old, new, out, meter.inner());
        }
    }
    if kept > 0 {
        out.write_unsigned(kept);
    }
}

/// The length, then by turns a count of words kept and a run of new ones.
fn changed_bytes(old: &[i64], (len, new): (usize, &[i64]), out: &mut BitWriter) {
    out.write_unsigned(len as u64);
    let run = |from: usize, same: bool| {
        (from..new.len()).take_while(|&index| (old.get(index) == Some(&new[index])) == same).count()
    };
    let mut at = 0;
    while at < new.len() {
        let kept = run(at, true);
        out.write_unsigned(kept as u64);
        at += kept;
        if at < new.len() {
            let fresh = run(at, false);
            out.write_unsigned(fresh as u64 - 1);
            packed(new, len, at..at + fresh, out);
            at += fresh;
        }
    }
}

fn packed(words: &[i64], len: usize, indices: std::ops::Range<usize>, out: &mut BitWriter) {
    for index in indices {
        let bits = packed_bits(len, index);
        out.write(low_bits(words[index], bits), bits);
    }
}
