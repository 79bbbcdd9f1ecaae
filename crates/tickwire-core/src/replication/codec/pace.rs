//! Finds how long the ticks since a record's baseline took, for a game whose ticks differ in length.

use super::guided::{Coder, EVEN_PACE, Guess, Past, SHIFT, SLOWEST_PACE};
use super::model::Context;
use super::residual::Prediction;
use super::sink::Sink;
use crate::replication::guides::{Guide, Slot};
use crate::replication::layout::WireLane;
use crate::wire::{WireError, bit_length};

/// A row that is about to be written, with the weights that `sink` will predict it by.
pub(super) struct Fit<'a, S> {
    pub(super) past: Past<'a>,
    pub(super) row: &'a [i64],
    pub(super) lanes: &'a [WireLane],
    pub(super) sink: &'a S,
}

impl<S: Sink> Fit<'_, S> {
    /// The pace that fits best, by least squares.
    pub(super) fn pace(&self, guide: &Guide) -> i64 {
        let (mut along, mut square) = (0_i64, 0_i64);
        for (slot, rate) in guide.lanes.iter().zip(&guide.rates) {
            let rows = [self.past.base, self.row];
            let [old, new] = rows.map(|row| self.past.travel(row, rate, EVEN_PACE));
            let guess = Guess::between(old, new);
            let (change, weight) = self.change_and_weight(slot, guess);
            let [change, expected] = [change << 2, guess.exact(weight) >> (SHIFT - 2)];
            along = along.saturating_add(change.saturating_mul(expected));
            square = square.saturating_add(expected.saturating_mul(expected));
        }
        let pace = along.saturating_mul(EVEN_PACE).saturating_add(square / 2).checked_div(square);
        pace.unwrap_or(EVEN_PACE).clamp(SLOWEST_PACE, SLOWEST_PACE + EVEN_PACE - 1)
    }

    /// About how many bits the guided lanes take at this pace.
    pub(super) fn bits(&self, guides: &[Guide], pace: i64) -> u32 {
        let mut estimate = Estimate { fit: self, bits: 0 };
        _ = self.past.code(guides, pace, &mut estimate);
        estimate.bits
    }

    fn change_and_weight(&self, slot: &Slot, guess: Guess) -> (i64, u8) {
        let change = self.row[slot.word].wrapping_sub(self.past.base[slot.word]);
        let context = Context::residual(slot.lane, guess.class(), self.past.horizon);
        (guess.nearest(change, self.lanes[slot.lane].modulus), self.sink.weight(context))
    }
}

struct Estimate<'a, S> {
    fit: &'a Fit<'a, S>,
    bits: u32,
}

impl<S: Sink> Coder for Estimate<'_, S> {
    fn row(&self) -> &[i64] {
        self.fit.row
    }

    fn code(&mut self, slot: &Slot, guess: Guess) -> Result<(), WireError> {
        let (change, weight) = self.fit.change_and_weight(slot, guess);
        self.bits += bit_length(guess.residual(change, weight).unsigned_abs());
        Ok(())
    }
}
