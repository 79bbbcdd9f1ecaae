//! Fades corrections out of what is drawn. The simulation never sees any of it.

use std::time::Duration;

use super::state::PredictedState;
use crate::Entity;
use crate::schema::{ComponentId, Schema};

/// Below this share, what is left of a correction is dropped.
const FADED: f64 = 0.002;

/// What is drawn is the prediction plus `weight × (shown − corrected)`.
#[derive(Debug, Default)]
pub(super) struct Smoothing {
    shown: PredictedState,
    corrected: PredictedState,
    weight: f64,
    words: Vec<i64>,
}

impl Smoothing {
    pub(super) fn is_active(&self) -> bool {
        self.weight > 0.0
    }

    pub(super) fn stop(&mut self) {
        self.weight = 0.0;
    }

    pub(super) fn fade(&mut self, elapsed: Duration, half_life: Duration) {
        self.weight *= 0.5f64.powf(elapsed.as_secs_f64() / half_life.as_secs_f64());
        if self.weight < FADED || half_life.is_zero() {
            self.stop();
        }
    }

    pub(super) fn rename(&mut self, from: Entity, to: Entity) {
        self.shown.rename(from, to);
        self.corrected.rename(from, to);
    }

    /// Starts from what was being drawn for a tick, `shown`, toward its replayed state.
    pub(super) fn start(&mut self, shown: &PredictedState, corrected: &PredictedState) {
        self.shown.copy_from(shown);
        self.corrected.copy_from(corrected);
        self.weight = 1.0;
    }

    /// Makes `out` the state as it should be drawn.
    pub(super) fn apply(
        &mut self,
        schema: &Schema,
        state: &PredictedState,
        out: &mut PredictedState,
    ) {
        out.copy_from(state);
        if !self.is_active() {
            return;
        }
        let mut shifted = std::mem::take(&mut self.words);
        for entity in state.members().iter().map(|member| member.entity) {
            for (component, words) in state.components(entity) {
                if words.is_some_and(|it| {
                    self.shift(schema, (entity, component), it, 1.0, &mut shifted)
                }) {
                    out.set(entity, component, Some(&shifted));
                }
            }
        }
        self.words = shifted;
    }

    /// Makes `out` a component's words with `share` of what is left of its correction, unless
    /// there is none.
    pub(super) fn shift(
        &self,
        schema: &Schema,
        (entity, component): (Entity, ComponentId),
        words: &[i64],
        share: f64,
        out: &mut Vec<i64>,
    ) -> bool {
        let layout = &schema.components()[component.index()];
        let [shown, corrected] =
            [&self.shown, &self.corrected].map(|state| state.get(entity, component).flatten());
        let Some((shown, corrected)) = shown.zip(corrected) else { return false };
        let is_fading = self.is_active() && shown != corrected && !layout.jumps(shown, corrected);
        if is_fading {
            out.clear();
            layout.fade(words, shown, corrected, self.weight * share, out);
        }
        is_fading
    }
}
