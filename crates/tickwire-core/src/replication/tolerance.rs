//! Fields that are sent as straight lines, and again only when they stray from them.
//!
//! A client shows `word + quantum × (intercept + slope × snapshot)`. In motion the word is zero and
//! the line is coarse, which keeps corrections short. At rest the word makes the value exact.

use super::layout::{ComponentLayout, Line, fold};
use super::snapshots::SnapshotId;

/// A value that has not changed for this many snapshots is at rest, and is sent exactly.
pub(crate) const REST_SNAPSHOTS: u64 = 8;

impl Line {
    /// The unit of slopes and intercepts. Smaller ones track better and cost more to correct.
    fn quantum(&self) -> i64 {
        self.tolerance_steps
    }

    fn at(&self, word: i64, [slope, intercept]: [i64; 2], snapshot: SnapshotId) -> i64 {
        let coarse = intercept.wrapping_add(slope.wrapping_mul(snapshot.0 as i64));
        let value = word.wrapping_add(coarse.wrapping_mul(self.quantum()));
        if self.modulus == 0 { value } else { value.rem_euclid(self.modulus) }
    }

    fn quanta(&self, steps: i64) -> i64 {
        steps.saturating_add(self.quantum() / 2).div_euclid(self.quantum())
    }

    fn error_steps(&self, value: i64, word: i64, pair: [i64; 2], snapshot: SnapshotId) -> u64 {
        fold(value.wrapping_sub(self.at(word, pair, snapshot)), self.modulus).unsigned_abs()
    }

    fn through(&self, value: i64, slope: i64, snapshot: SnapshotId) -> [i64; 2] {
        [slope, self.quanta(value).wrapping_sub(slope.wrapping_mul(snapshot.0 as i64))]
    }

    /// A coarse line within tolerance of `value`. Its slope is rounded, so it starts on the side
    /// that it will drift away from if it can.
    fn along(&self, value: i64, previous: i64, snapshot: SnapshotId) -> Option<[i64; 2]> {
        let speed = fold(value.wrapping_sub(previous), self.modulus);
        let slope = self.quanta(speed);
        let drift = speed.wrapping_sub(slope.wrapping_mul(self.quantum()));
        let starts = [value.wrapping_add(drift.wrapping_mul(2)), value];
        let mut lines = starts.into_iter().map(|start| self.through(start, slope, snapshot));
        lines
            .find(|&pair| self.error_steps(value, 0, pair, snapshot) <= self.tolerance_steps as u64)
    }

    /// The word and line that show exactly `value`.
    fn resting(&self, value: i64, snapshot: SnapshotId) -> (i64, [i64; 2]) {
        let pair = self.through(value, 0, snapshot);
        let word = value.wrapping_sub(self.at(0, pair, snapshot));
        (if self.modulus == 0 { word } else { word.rem_euclid(self.modulus) }, pair)
    }
}

/// What a client shows at `snapshot` for the words it was sent.
pub(crate) fn show(layout: &ComponentLayout, sent: &[i64], snapshot: SnapshotId, out: &mut [i64]) {
    let (words, pairs) = sent.split_at(layout.value_width);
    out.copy_from_slice(words);
    for (line, pair) in layout.lines.iter().zip(pairs.as_chunks().0) {
        out[line.lane] = line.at(words[line.lane], *pair, snapshot);
    }
}

/// Brings `sent` within tolerance of `value`, changing as little as it can.
///
/// `previous` is the value a snapshot ago. Without one, `sent` is made exact.
pub(crate) fn follow(
    layout: &ComponentLayout,
    value: &[i64],
    previous: Option<&[i64]>,
    snapshot: SnapshotId,
    sent: &mut [i64],
) {
    let (words, pairs) = sent.split_at_mut(layout.value_width);
    let pairs = pairs.as_chunks_mut().0;
    let strays = layout.lines.iter().zip(&*pairs).any(|(line, &pair)| {
        line.error_steps(value[line.lane], words[line.lane], pair, snapshot)
            > line.tolerance_steps as u64
    });
    let mut lines = layout.lines.iter().zip(pairs).peekable();
    for (lane, (word, &value)) in words.iter_mut().zip(value).enumerate() {
        let Some((line, pair)) = lines.next_if(|(line, _)| line.lane == lane) else {
            *word = value;
            continue;
        };
        // A record is going out anyway, so a line that will soon stray is corrected in it too.
        let is_due = strays
            && line.error_steps(value, *word, *pair, snapshot) > line.tolerance_steps as u64 / 3;
        if is_due || previous.is_none() {
            let moving = previous.and_then(|previous| line.along(value, previous[lane], snapshot));
            (*word, *pair) = moving.map_or_else(|| line.resting(value, snapshot), |pair| (0, pair));
        }
    }
}
