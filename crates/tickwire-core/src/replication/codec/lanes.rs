//! Reads the lanes of a difference, into a row that starts as a copy of its baseline.

use super::guided::{Coder, EVEN_PACE, Guess, Past, SLOWEST_PACE};
use super::masks::{moving_lanes, set_bits};
use super::model::{Context, Model};
use super::residual::{Horizon, INTERCEPT_SCALE, Motion, Prediction, SLOPE_SCALE, read_number};
use super::sink::Cost;
use crate::replication::archetype::Part;
use crate::replication::guides::{Guide, Slot};
use crate::replication::layout::{Bundle, RowLayout, WireLane, fold};
use crate::replication::snapshots::SnapshotId;
use crate::wire::{BitReader, WireError};

/// Told what the bits just read were for, given the reader's position.
pub(crate) trait Observer {
    fn charge(&mut self, _cost: Cost, _position_bits: usize) {}
}

impl Observer for () {}

pub(super) struct LaneReader<'a, 'b, O> {
    pub(super) layout: &'a RowLayout,
    pub(super) model: &'a Model,
    pub(super) reader: &'a mut BitReader<'b>,
    pub(super) observer: &'a mut O,
    pub(super) row: &'a mut [i64],
    /// By word of the row.
    pub(super) is_guided: &'a [bool],
    pub(super) snapshot: SnapshotId,
    pub(super) horizon: Horizon,
}

/// `base` and `older` are one part's words in all of these.
impl<O: Observer> LaneReader<'_, '_, O> {
    #[inline(always)]
    pub(super) fn charge(&mut self, cost: Cost) {
        self.observer.charge(cost, self.reader.position_bits());
    }

    #[inline(always)]
    pub(super) fn read_mask(&mut self, context: Context, width: usize) -> Result<usize, WireError> {
        match self.model.table(context).code.read_symbol(self.reader)? {
            mask if mask >> width == 0 => Ok(mask),
            _ => Err(WireError::Invalid("a change to something that is not there")),
        }
    }

    /// Reads a part in which no lane woke.
    #[inline(always)]
    pub(super) fn read_moving(
        &mut self,
        part: &Part,
        base: &[i64],
        older: &[i64],
    ) -> Result<(), WireError> {
        let mut is_counted = part.has_lines();
        if is_counted {
            self.charge(Cost::Difference(part.component));
        }
        let habits = &self.model.habits()[part.first_lane()..];
        for (at, ((&base, &older), habits)) in base.iter().zip(older).zip(habits).enumerate() {
            if base != older || habits.is_restless {
                if !std::mem::replace(&mut is_counted, true) {
                    self.charge(Cost::Difference(part.component));
                }
                self.read_lane(part.first_lane() + at, part.words().start + at, base, older)?;
            }
        }
        if part.has_lines() { self.read_lines(part, base) } else { Ok(()) }
    }

    pub(super) fn read_woken(
        &mut self,
        part: &Part,
        base: &[i64],
        older: &[i64],
    ) -> Result<(), WireError> {
        self.charge(Cost::Difference(part.component));
        let layout = self.layout;
        for bundle in layout.components[usize::from(part.component)].value_bundles.clone() {
            let Bundle { offset, ref lanes, .. } = layout.bundles[bundle];
            let [base, older] = [base, older].map(|row| &row[offset..][..lanes.len()]);
            let mut sent = moving_lanes(base, older, &self.model.habits()[lanes.clone()]);
            if sent + 1 != 1 << lanes.len() {
                sent |= self.read_mask(Context::lane_mask(layout, bundle, sent), lanes.len())?;
                self.charge(Cost::Mask(bundle as u32));
            }
            for at in set_bits(sent) {
                let in_row = part.words().start + offset + at;
                self.read_lane(lanes.start + at, in_row, base[at], older[at])?;
            }
        }
        self.read_lines(part, base)
    }

    #[inline(always)]
    fn read_lane(
        &mut self,
        lane: usize,
        in_row: usize,
        base: i64,
        older: i64,
    ) -> Result<(), WireError> {
        if self.is_guided.get(in_row) == Some(&true) {
            // Its residual comes at the record's end, for each word that is not the baseline's.
            self.row[in_row] = !base;
            return Ok(());
        }
        let recent = fold(base.wrapping_sub(older), self.layout.lanes[lane].modulus);
        self.read_word(lane, in_row, base, Motion::new(recent, self.horizon.scale))
    }

    #[inline(always)]
    fn read_word(
        &mut self,
        lane: usize,
        in_row: usize,
        base: i64,
        prediction: impl Prediction,
    ) -> Result<(), WireError> {
        let WireLane { modulus, field, .. } = self.layout.lanes[lane];
        let word = base.wrapping_add(self.read_change(lane, prediction)?);
        self.charge(Cost::Field(field));
        let is_outside = modulus > 0 && !(0..modulus).contains(&word);
        self.row[in_row] = if is_outside { word.rem_euclid(modulus) } else { word };
        Ok(())
    }

    #[inline(always)]
    fn read_change(&mut self, lane: usize, prediction: impl Prediction) -> Result<i64, WireError> {
        let table = self.model.table(Context::residual(lane, prediction.class(), self.horizon));
        let residual = read_number(&table.code, self.model.favourites(lane), self.reader)?;
        Ok(prediction.change(residual, table.weight))
    }

    fn read_lines(&mut self, part: &Part, base: &[i64]) -> Result<(), WireError> {
        let layout = self.layout;
        for bundle in layout.components[usize::from(part.component)].line_bundles.clone() {
            let Bundle { offset, ref lanes, .. } = layout.bundles[bundle];
            let (start, base) = (part.words().start + offset, &base[offset..][..lanes.len()]);
            let changed = self.read_mask(Context::lane_mask(layout, bundle, 0), base.len() / 2)?;
            self.charge(Cost::Mask(bundle as u32));
            for at in set_bits(changed).map(|line| 2 * line) {
                let lane = lanes.start + at;
                let turn = self.read_change(lane, Motion::new(base[at], SLOPE_SCALE))?;
                let distance = self.read_change(lane + 1, Motion::new(turn, INTERCEPT_SCALE))?;
                self.row[start + at] = base[at].wrapping_add(turn);
                self.row[start + at + 1] = base[at + 1]
                    .wrapping_add(distance)
                    .wrapping_sub(turn.wrapping_mul(self.snapshot.0 as i64));
                self.charge(Cost::Field(layout.lanes[lane].field));
            }
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn read_guided(
        &mut self,
        guides: &[Guide],
        past: Past<'_>,
    ) -> Result<(), WireError> {
        let mut pace = EVEN_PACE;
        if past.pacer(guides).is_some_and(|it| self.model.habits()[it.lanes[0].lane].is_uneven) {
            let symbol = self.model.table(Context::PACE).code.read_symbol(self.reader)?;
            pace = SLOWEST_PACE + symbol as i64;
            self.charge(Cost::Header);
        }
        past.code(guides, pace, &mut (self, past.base))
    }
}

/// With the baseline's row.
impl<O: Observer> Coder for (&mut LaneReader<'_, '_, O>, &[i64]) {
    #[inline(always)]
    fn row(&self) -> &[i64] {
        self.0.row
    }

    #[inline(always)]
    fn code(&mut self, &Slot { lane, word, .. }: &Slot, guess: Guess) -> Result<(), WireError> {
        let (lanes, base) = self;
        match lanes.row[word] == base[word] {
            true => Ok(()),
            false => lanes.read_word(lane, word, base[word], guess),
        }
    }
}
