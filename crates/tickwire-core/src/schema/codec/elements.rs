//! A changed list or map, as edits to its baseline.

use std::cmp::Ordering;

use super::encode;
use super::subfields::Meter;
use crate::schema::shape::Shape;
use crate::schema::words::WordReader;
use crate::wire::BitWriter;

/// How many elements ahead a list is searched for where it lines up with its baseline again.
const LOOKAHEAD: usize = 8;
/// How many equal words make a line-up certain.
const CONVINCING_WORDS: usize = 32;

// Every edit but the end is followed by a count of the elements that are kept before it.
/// What is left of the baseline is kept.
pub(super) const END: u64 = 0;
/// One element, against the baseline's next.
pub(super) const CHANGE: u64 = 1;
/// A count less one, and so many whole elements.
pub(super) const INSERT: u64 = 2;
/// A count less one of the baseline's elements to leave out.
pub(super) const REMOVE: u64 = 3;

/// The elements of a list that have not been dealt with.
#[derive(Clone, Copy)]
pub(super) struct ElementRun<'a> {
    pub element: &'a Shape,
    reader: WordReader<'a>,
    pub len: usize,
}

impl<'a> ElementRun<'a> {
    pub fn new(element: &'a Shape, max_len: usize, mut reader: WordReader<'a>) -> Self {
        Self { element, len: reader.length(max_len, element.words), reader }
    }

    /// `count` must be at most `len`.
    pub fn take(&mut self, count: usize) -> &'a [i64] {
        self.len -= count;
        self.reader.take_many(self.element, count)
    }

    fn first(mut self) -> Option<&'a [i64]> {
        (self.len > 0).then(|| self.take(1))
    }

    fn first_key(mut self, key: &Shape) -> Option<&'a [i64]> {
        (self.len > 0).then(|| self.reader.take(key))
    }

    fn after(mut self, count: usize) -> Self {
        self.take(count);
        self
    }

    /// How well two runs line up: their equal leading words, if those cover an element.
    fn likeness(self, other: Self) -> usize {
        if self.len == 0 || self.first() != other.first() {
            return 0;
        }
        let pairs = self.reader.words.iter().zip(other.reader.words).take(CONVINCING_WORDS);
        pairs.take_while(|(a, b)| a == b).count()
    }
}

/// `key` is the shape of a map's keys.
pub(super) fn write_edits(
    mut old: ElementRun,
    mut new: ElementRun,
    key: Option<&Shape>,
    out: &mut BitWriter,
    meter: impl Meter,
) {
    let (mut kept, mut is_first) = (0, true);
    while old.len > 0 || new.len > 0 {
        if old.first() == new.first() {
            (old, new, kept) = (old.after(1), new.after(1), kept + 1);
            continue;
        }
        let (edit, count) = match key {
            _ if old.len == 0 => (INSERT, new.len),
            _ if new.len == 0 => (REMOVE, old.len),
            Some(key) => map_edit(old, new, key),
            None => list_edit(old, new, std::mem::take(&mut is_first)),
        };
        out.write(edit, 2);
        out.write_unsigned(std::mem::take(&mut kept));
        if edit == CHANGE {
            meter.charge(out, 0);
            encode::changed(old.element, old.take(1), new.take(1), out, meter.inner());
            continue;
        }
        out.write_unsigned(count as u64 - 1);
        meter.charge(out, 0);
        if edit == REMOVE {
            old.take(count);
        } else {
            let mut inserted = WordReader::new(new.take(count));
            (0..count).for_each(|_| encode::whole(new.element, &mut inserted, out, meter.inner()));
        }
    }
    out.write(END, 2);
}

/// Both maps are sorted by key, so the lower key is in one of them only.
fn map_edit(old: ElementRun, new: ElementRun, key: &Shape) -> (u64, usize) {
    let count_below = |mut run: ElementRun, other: ElementRun| {
        let (limit, len) = (other.first_key(key), run.len);
        while run.len > 0 && run.first_key(key) < limit {
            run.take(1);
        }
        len - run.len
    };
    match old.first_key(key).cmp(&new.first_key(key)) {
        Ordering::Equal => (CHANGE, 1),
        Ordering::Less => (REMOVE, count_below(old, new)),
        Ordering::Greater => (INSERT, count_below(new, old)),
    }
}

/// Picks the edit after which the lists line up best. The jump by their difference in length may
/// take a long walk, so it is tried only at the first mismatch.
fn list_edit(old: ElementRun, new: ElementRun, is_first: bool) -> (u64, usize) {
    let mut best = (old.after(1).likeness(new.after(1)), (CHANGE, 1));
    for (edit, longer, shorter) in [(REMOVE, old, new), (INSERT, new, old)] {
        let jump = longer.len.saturating_sub(shorter.len);
        let far = Some(jump).filter(|&jump| is_first && jump > LOOKAHEAD);
        let (mut ahead, mut passed) = (longer, 0);
        for count in (1..longer.len.min(LOOKAHEAD + 1)).chain(far) {
            (ahead, passed) = (ahead.after(count - passed), count);
            let likeness = ahead.likeness(shorter);
            // One equal word is as likely chance, unless the lengths speak for it too.
            let is_convincing = likeness > 1 || count == jump;
            if is_convincing && likeness > best.0 {
                best = (likeness, (edit, count));
            }
        }
    }
    best.1
}
