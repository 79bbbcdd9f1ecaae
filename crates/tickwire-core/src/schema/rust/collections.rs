//! Strings, lists, maps and sets.

use std::any::Any;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::hash::{BuildHasher, Hash};

use super::{
    Options, Problem, Replicate, Scope, Shape, WordReader, WordWriter, is_same, make_if_same,
};
use crate::schema::limits::{DEFAULT_MAX_BYTES, DEFAULT_MAX_ELEMENTS};

fn max_bytes(options: &Options) -> usize {
    options.max_len.unwrap_or(DEFAULT_MAX_BYTES)
}

fn max_elements(options: &Options) -> usize {
    options.max_len.unwrap_or(DEFAULT_MAX_ELEMENTS)
}

impl Replicate for String {
    const WORDS: usize = 1;

    fn shape(options: &Options, scope: &mut Scope) -> Result<Shape, Problem> {
        Ok(scope.bytes(options, true))
    }

    fn write_words(&self, options: &Options, out: &mut WordWriter) {
        out.text(self, max_bytes(options));
    }

    fn read_words(options: &Options, input: &mut WordReader) -> Self {
        input.text(max_bytes(options))
    }
}

fn list_shape<T: Replicate>(options: &Options, scope: &mut Scope) -> Result<Shape, Problem> {
    Shape::list(scope.items(options, T::shape)?, max_elements(options))
}

#[inline]
fn write_list<'a, T: Replicate>(
    elements: impl ExactSizeIterator<Item = &'a T>,
    options: &Options,
    out: &mut WordWriter,
) {
    let (len, items) = (out.length(elements.len(), max_elements(options)), options.for_items());
    elements.take(len).for_each(|element| element.write_words(&items, out));
}

fn read_list<T: Replicate>(options: &Options, input: &mut WordReader) -> Vec<T> {
    let (len, items) = (input.length(max_elements(options), T::WORDS), options.for_items());
    (0..len).map(|_| T::read_words(&items, input)).collect()
}

/// Whether a `Vec<T>` goes eight bytes to a word.
fn is_packed<T: 'static>(options: &Options) -> bool {
    is_same::<T, u8>() && !options.bounds_integers()
}

impl<T: Replicate> Replicate for Vec<T> {
    const WORDS: usize = 1;

    fn shape(options: &Options, scope: &mut Scope) -> Result<Shape, Problem> {
        if is_packed::<T>(options) {
            Ok(scope.bytes(options, false))
        } else {
            list_shape::<T>(options, scope)
        }
    }

    #[inline]
    fn write_words(&self, options: &Options, out: &mut WordWriter) {
        match (self as &dyn Any).downcast_ref::<Vec<u8>>() {
            Some(bytes) if is_packed::<T>(options) => out.bytes(bytes, max_bytes(options)),
            _ => write_list(self.iter(), options, out),
        }
    }

    fn read_words(options: &Options, input: &mut WordReader) -> Self {
        if is_packed::<T>(options) {
            return make_if_same(|| input.bytes(max_bytes(options))).unwrap_or_default();
        }
        read_list(options, input)
    }
}

impl<T: Replicate> Replicate for VecDeque<T> {
    const WORDS: usize = 1;

    fn shape(options: &Options, scope: &mut Scope) -> Result<Shape, Problem> {
        list_shape::<T>(options, scope)
    }

    fn write_words(&self, options: &Options, out: &mut WordWriter) {
        write_list(self.iter(), options, out);
    }

    fn read_words(options: &Options, input: &mut WordReader) -> Self {
        read_list(options, input).into()
    }
}

/// A `range` meant for the values must not merge keys, so keys take only a length.
fn for_keys(items: &Options) -> Options {
    items.max_len.map_or(Options::NONE, |len| Options::NONE.max_len(len))
}

fn map_shape<K: Replicate, V: Replicate>(
    options: &Options,
    scope: &mut Scope,
) -> Result<Shape, Problem> {
    let key = scope.items(options, |items, scope| K::shape(&for_keys(items), scope))?;
    Shape::map(key, scope.items(options, V::shape)?, max_elements(options))
}

fn write_map<'a, K: Replicate, V: Replicate>(
    entries: impl Iterator<Item = (&'a K, &'a V)>,
    options: &Options,
    out: &mut WordWriter,
) {
    let items = options.for_items();
    let keys = for_keys(&items);
    out.map(entries, max_elements(options), |out, (key, value)| {
        key.write_words(&keys, out);
        value.write_words(&items, out);
    });
}

/// An entry whose key names an entity that this end lacks is left out.
fn read_map<K: Replicate, V: Replicate>(
    options: &Options,
    input: &mut WordReader,
) -> impl Iterator<Item = (K, V)> {
    let items = options.for_items();
    let keys = for_keys(&items);
    (0..input.length(max_elements(options), K::WORDS + V::WORDS)).filter_map(move |_| {
        let dangling = input.dangling;
        let key = Some(K::read_words(&keys, input)).filter(|_| input.dangling == dangling);
        let value = V::read_words(&items, input);
        Some((key?, value))
    })
}

macro_rules! maps {
    ($([$($generics:tt)*] $map:ty, $value:ty, $entry:expr, $item:expr;)*) => {$(
        impl<$($generics)*> Replicate for $map {
            const WORDS: usize = 1;

            fn shape(options: &Options, scope: &mut Scope) -> Result<Shape, Problem> {
                map_shape::<K, $value>(options, scope)
            }

            fn write_words(&self, options: &Options, out: &mut WordWriter) {
                write_map::<K, $value>(self.iter().map($entry), options, out);
            }

            fn read_words(options: &Options, input: &mut WordReader) -> Self {
                read_map::<K, $value>(options, input).map($item).collect()
            }
        }
    )*};
}

maps! {
    [K: Replicate + Ord, V: Replicate] BTreeMap<K, V>, V, |entry| entry, |entry| entry;
    [K: Replicate + Ord] BTreeSet<K>, (), |key| (key, &()), |(key, ())| key;
    [K: Replicate + Eq + Hash, V: Replicate, S: BuildHasher + Default + 'static]
        HashMap<K, V, S>, V, |entry| entry, |entry| entry;
    [K: Replicate + Eq + Hash, S: BuildHasher + Default + 'static]
        HashSet<K, S>, (), |key| (key, &()), |(key, ())| key;
}
