//! Fields that are sent as straight lines, and again only when they stray from them.
//!
//! A client shows `word + quantum × (intercept + slope × frame)`. In motion the word is zero and
//! the line is coarse, which keeps corrections short. At rest the word makes the value exact.

use super::codec::residual::fold;
use super::frames::Frame;
use super::layout::{ComponentLayout, Line};

/// A value that has not changed for this many frames is at rest, and is sent exactly.
pub(crate) const REST_FRAMES: u64 = 8;

impl Line {
    /// The unit of slopes and intercepts. Smaller ones track better and cost more to correct.
    fn quantum(&self) -> i64 {
        (self.tolerance_steps / 2).max(1)
    }

    fn at(&self, word: i64, [slope, intercept]: [i64; 2], frame: Frame) -> i64 {
        let coarse = intercept.wrapping_add(slope.wrapping_mul(frame as i64));
        let value = word.wrapping_add(coarse.wrapping_mul(self.quantum()));
        if self.modulus == 0 { value } else { value.rem_euclid(self.modulus) }
    }

    fn quanta(&self, steps: i64) -> i64 {
        steps.saturating_add(self.quantum() / 2).div_euclid(self.quantum())
    }

    fn line_through(&self, value: i64, slope: i64, frame: Frame) -> [i64; 2] {
        [slope, self.quanta(value).wrapping_sub(slope.wrapping_mul(frame as i64))]
    }
}

/// What a client shows at `frame` for the words it was sent.
pub(crate) fn show(layout: &ComponentLayout, sent: &[i64], frame: Frame, out: &mut [i64]) {
    let (words, pairs) = sent.split_at(layout.value_width);
    out.copy_from_slice(words);
    for (line, pair) in layout.lines.iter().zip(pairs.as_chunks().0) {
        out[line.lane] = line.at(words[line.lane], *pair, frame);
    }
}

/// Brings `sent` within tolerance of `value`, changing as little as it can.
///
/// `previous` is the value a frame ago. Without one, `sent` is made exact.
pub(crate) fn follow(
    layout: &ComponentLayout,
    value: &[i64],
    previous: Option<&[i64]>,
    frame: Frame,
    sent: &mut [i64],
) {
    let (words, pairs) = sent.split_at_mut(layout.value_width);
    let mut lines = layout.lines.iter().zip(pairs.as_chunks_mut().0).peekable();
    for (lane, (word, &value)) in words.iter_mut().zip(value).enumerate() {
        let Some((line, pair)) = lines.next_if(|(line, _)| line.lane == lane) else {
            *word = value;
            continue;
        };
        let strays = |word, pair| {
            let error = fold(value.wrapping_sub(line.at(word, pair, frame)), line.modulus);
            error.unsigned_abs() > line.tolerance_steps as u64
        };
        match previous {
            Some(_) if !strays(*word, *pair) => continue,
            Some(previous) => {
                let slope = line.quanta(fold(value.wrapping_sub(previous[lane]), line.modulus));
                (*word, *pair) = (0, line.line_through(value, slope, frame));
                if !strays(*word, *pair) {
                    continue;
                }
            }
            None => {}
        }
        *pair = line.line_through(value, 0, frame);
        *word = value.wrapping_sub(line.at(0, *pair, frame));
        if line.modulus != 0 {
            *word = word.rem_euclid(line.modulus);
        }
    }
}
