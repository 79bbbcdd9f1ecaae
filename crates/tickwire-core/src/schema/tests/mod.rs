//! Tests of the word operations, which are private to the crate.

mod blending;
mod cost;
mod declaring;
mod foreign;
mod hostile;
mod numbers;
mod relations;
mod rotations;
mod sample;
mod stored;
mod versions;

use std::fmt::Debug;

use super::{Layout, Replicate};
use crate::wire::{BitReader, BitWriter};

fn layout<T: Replicate>() -> Layout {
    Layout::of::<T>().unwrap()
}

fn words<T: Replicate>(value: &T) -> Vec<i64> {
    let mut words = Vec::new();
    layout::<T>().write(value, &mut words).unwrap();
    words
}

/// What the other end reads.
fn arrives<T: Replicate>(value: &T) -> T {
    layout::<T>().read(&words(value), &|_| true)
}

/// Sends words through the codec, checks that they and their bits come out, and counts the bits.
fn send_words(layout: &Layout, baseline: Option<&[i64]>, words: &[i64]) -> usize {
    let (mut out, mut written, mut read) = (BitWriter::default(), Vec::new(), Vec::new());
    layout.encode(baseline, words, &mut out, &mut |field, bits| written.push((field, bits)));
    let (mut input, mut decoded) = (BitReader::new(out.as_bytes()), vec![7]);
    layout
        .decode(baseline, &mut input, &mut decoded, &mut |field, bits| read.push((field, bits)))
        .unwrap();
    assert_eq!(decoded[1..], *words);
    assert_eq!(read, written);
    assert_eq!(input.position_bits(), out.len_bits());
    assert_eq!(written.iter().map(|(_, bits)| bits).sum::<usize>(), out.len_bits());

    let (mut again, itemized_bits) = (BitWriter::default(), std::cell::Cell::new(0));
    assert_eq!(layout.subfield_names().count(), layout.subfield_count());
    layout.itemize(baseline, words, &mut again, &mut |_, _| {}, &|subfield, bits, _| {
        assert!(subfield < layout.subfield_count());
        itemized_bits.update(|sum| sum + bits as usize);
    });
    assert_eq!((again.as_bytes(), itemized_bits.get()), (out.as_bytes(), out.len_bits()));
    out.len_bits()
}

fn whole_bits<T: Replicate>(value: &T) -> usize {
    send_words(&layout::<T>(), None, &words(value))
}

fn change_bits<T: Replicate>(old: &T, new: &T) -> usize {
    send_words(&layout::<T>(), Some(&words(old)), &words(new))
}

#[track_caller]
fn assert_exact<T: Replicate + PartialEq + Debug>(value: T) {
    assert_eq!(arrives(&value), value);
    whole_bits(&value);
}

/// What arrives, and how many values were counted as NaN or out of range.
fn counted<T: Replicate>(value: &T) -> (T, u32) {
    let mut words = Vec::new();
    let count = layout::<T>().write(value, &mut words).unwrap();
    (layout::<T>().read(&words, &|_| true), count)
}

fn refusal<T: Replicate>(value: &T) -> String {
    let mut words = vec![7];
    let error = layout::<T>().write(value, &mut words).unwrap_err();
    assert_eq!(words, [7]);
    error.to_string()
}

fn field_names<T: Replicate>() -> Vec<String> {
    layout::<T>().fields().iter().map(|field| field.name().to_owned()).collect()
}

/// Declares a type with one field, which has the given attributes.
macro_rules! newtype {
    ($name:ident($ty:ty) $(, $($attributes:tt)*)?) => {
        #[derive(Replicate, Clone, Debug, PartialEq)]
        struct $name($(#[replicate($($attributes)*)])? $ty);
    };
}
use newtype;
