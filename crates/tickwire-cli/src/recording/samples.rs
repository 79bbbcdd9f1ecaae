//! Follows some entities for a few ticks at a time, all through a recording, in bounded memory.

use super::reader::{Cell, Frame};

const MAX_COLUMNS: usize = 256;
const MAX_RUNS: usize = 2048;
const ENTITIES_AT_ONCE: usize = 64;
const TICKS: usize = 3;

/// A column's values for one entity in ticks that follow one another.
pub type Run = [f64; TICKS];

#[derive(Default)]
pub(super) struct Sampler {
    /// Each has a run for each column.
    kept: Vec<Vec<Run>>,
    followed: Vec<(i128, Vec<Run>)>,
    frames: usize,
    /// How often `kept` has been thinned to half.
    halvings: u32,
}

impl Sampler {
    pub(super) fn add(&mut self, frame: &Frame) {
        let (turn, tick) = (self.frames / TICKS, self.frames % TICKS);
        self.frames += 1;
        if !turn.is_multiple_of(1 << self.halvings) {
            return;
        }
        if tick == 0 {
            let stride = frame.ids.len().div_ceil(ENTITIES_AT_ONCE).max(1);
            let ids = frame.ids.iter().skip((turn >> self.halvings) % stride).step_by(stride);
            self.followed = ids.map(|&id| (id, Vec::new())).collect();
        }
        self.followed.retain_mut(|(id, runs)| {
            let Some((_, cells)) = frame.rows().find(|row| row.0 == *id) else { return false };
            runs.resize(cells.len().min(MAX_COLUMNS), Run::default());
            for (run, cell) in runs.iter_mut().zip(cells) {
                run[tick] = if let Cell::Number(number) = cell { number.to_f64() } else { 0.0 };
            }
            true
        });
        if tick + 1 == TICKS {
            let followed = self.followed.drain(..).map(|(_, runs)| runs);
            self.kept.extend(followed.filter(|runs| runs.iter().any(|run| run[1] != run[2])));
        }
        if self.kept.len() > MAX_RUNS {
            self.kept = self.kept.drain(..).step_by(2).collect();
            self.halvings += 1;
        }
    }

    /// The same runs for every column, or none for one past the limit.
    pub(super) fn runs_of(&self, column: usize) -> Vec<Run> {
        self.kept.iter().filter_map(|runs| runs.get(column).copied()).collect()
    }
}
