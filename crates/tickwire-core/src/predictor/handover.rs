//! Moves an entity between the drawn timeline and the predicted one without a jump.
//!
//! The two are a round trip or more apart. An entity that changes over gets a clock of its own
//! between them, which runs fast to catch up with the prediction, or slow to let drawing catch up.

use std::collections::VecDeque;

use super::known::{Known, NOW};
use super::smoothing::Smoothing;
use super::state::PredictedState;
use crate::schema::ComponentId;
use crate::{Entity, Tick};

/// How many ticks an entity that has begun to be predicted gains with each one that passes.
const CATCH_UP: f64 = 1.5;

/// One that is no longer predicted loses at least this many.
const MIN_FALL_BACK: f64 = 0.5;

#[derive(Debug)]
struct Handover {
    entity: Entity,
    /// How far its clock is ahead of the drawn tick, and how that changes with each tick.
    lead_ticks: f64,
    pace: f64,
    /// What had been predicted for it when that stopped. Empty while it is predicted.
    path: VecDeque<PredictedState>,
}

#[derive(Debug, Default)]
pub(super) struct Handovers {
    /// In order of entity.
    all: Vec<Handover>,
    /// The predicted components of each, on the ticks before and after its own clock.
    pub(super) shown: [PredictedState; 2],
    words: [Vec<i64>; 2],
}

impl Handovers {
    fn position(&self, entity: Entity) -> Result<usize, usize> {
        self.all.binary_search_by_key(&entity, |handover| handover.entity)
    }

    fn lead_ticks(&self, entity: Entity) -> Option<f64> {
        self.position(entity).ok().map(|at| self.all[at].lead_ticks)
    }

    /// The fractional tick at which an entity is drawn, if it is being handed over.
    pub(super) fn tick(&self, known: Known<'_>, entity: Entity) -> Option<f64> {
        Some(known.clock.drawn_tick() + self.lead_ticks(entity)?)
    }

    pub(super) fn entities(&self) -> impl Iterator<Item = Entity> {
        self.all.iter().map(|handover| handover.entity)
    }

    fn put(&mut self, handover: Handover) {
        match self.position(handover.entity) {
            Ok(at) => self.all[at] = handover,
            Err(at) => self.all.insert(at, handover),
        }
    }

    /// An entity begins to be predicted. One that has yet to be drawn has nowhere to come from.
    pub(super) fn start(&mut self, known: Known<'_>, entity: Entity) {
        let lead_ticks = self.lead_ticks(entity).or(known.is_drawn(entity).then_some(0.0));
        if let Some(lead_ticks) = lead_ticks {
            self.put(Handover { entity, lead_ticks, pace: CATCH_UP, path: VecDeque::new() });
        }
    }

    /// An entity that was predicted in `states`, and shown at `shown_tick`, no longer is.
    ///
    /// Nothing is known of it after that tick, so it falls back at the pace which takes it no
    /// more than `max_extrapolation_ticks` further until drawing has caught up.
    pub(super) fn stop(
        &mut self,
        known: Known<'_>,
        entity: Entity,
        (states, shown_tick): (&VecDeque<PredictedState>, f64),
        max_extrapolation_ticks: f64,
    ) {
        let lead_ticks = self.lead_ticks(entity).unwrap_or(shown_tick - known.clock.drawn_tick());
        let pace = -(lead_ticks / (lead_ticks + max_extrapolation_ticks)).max(MIN_FALL_BACK);
        let path = states.iter().map(|state| state.extract(entity)).collect();
        self.put(Handover { entity, lead_ticks, pace, path });
    }

    /// Puts a child that begins to be predicted on its parent's clock.
    pub(super) fn join(&mut self, child: Entity, parent: Entity) {
        self.cancel(child);
        if let Some(at) = self.position(parent).ok().filter(|&at| self.all[at].path.is_empty()) {
            let Handover { lead_ticks, pace, .. } = self.all[at];
            self.put(Handover { entity: child, lead_ticks, pace, path: VecDeque::new() });
        }
    }

    pub(super) fn cancel(&mut self, entity: Entity) {
        self.all.retain(|handover| handover.entity != entity);
    }

    pub(super) fn pass(&mut self, elapsed_ticks: f64) {
        self.all.iter_mut().for_each(|it| it.lead_ticks += it.pace * elapsed_ticks);
    }

    /// Ends those that have arrived, and works out the frame for the rest. Predicted entities are
    /// in `states`, and are shown at `shown_tick`.
    pub(super) fn show(
        &mut self,
        known: Known<'_>,
        (states, shown_tick): (&VecDeque<PredictedState>, f64),
        smoothing: &Smoothing,
    ) {
        let drawn_tick = known.clock.drawn_tick();
        self.all.retain(|it| match it.path.is_empty() {
            true => {
                let is_predicted = states.back().is_some_and(|last| last.is_alive(it.entity));
                is_predicted && drawn_tick + it.lead_ticks < shown_tick
            }
            false => it.lead_ticks > 0.0,
        });
        self.shown.iter_mut().for_each(PredictedState::clear);
        for Handover { entity, lead_ticks, path, .. } in &self.all {
            let states = if path.is_empty() { states } else { path };
            let (path, tick) = (Path { known, entity: *entity, states }, drawn_tick + lead_ticks);
            // A correction is faded out of the present, and had not yet built up in the past.
            let first = states[0].tick.0 as f64;
            let share = ((tick - first) / (shown_tick - first).max(1.0)).clamp(0.0, 1.0);
            for (component, _) in states[states.len() - 1].components(*entity) {
                for (shown, after) in self.shown.iter_mut().zip(0..) {
                    let [words, scratch] = &mut self.words;
                    let is_there = path.best_guess(component, Tick(tick as u64 + after), words);
                    let key = (*entity, component);
                    let is_smoothed =
                        is_there && smoothing.shift(known.schema, key, words, share, scratch);
                    let words = if is_smoothed { scratch } else { words };
                    shown.set(*entity, component, is_there.then_some(&words[..]));
                }
            }
        }
    }
}

/// One entity's predicted ticks. There is at least one.
struct Path<'a> {
    known: Known<'a>,
    entity: Entity,
    states: &'a VecDeque<PredictedState>,
}

impl Path<'_> {
    /// The words in the state at this position. Before the step first wrote them, the server's.
    fn words(&self, component: ComponentId, at: usize) -> Option<Vec<i64>> {
        match self.states[at].get(self.entity, component) {
            Some(words) => words.map(<[i64]>::to_vec),
            None => self.newest(component),
        }
    }

    fn newest(&self, component: ComponentId) -> Option<Vec<i64>> {
        self.known.world.with_words(self.entity, component.0, NOW, <[i64]>::to_vec)
    }

    /// The prediction for a tick. Past the last one it keeps its course.
    fn predicted(&self, component: ComponentId, tick: Tick) -> Option<Vec<i64>> {
        let (at, last) = ((tick - self.states[0].tick.0).0 as usize, self.states.len() - 1);
        let words = self.words(component, at.min(last))?;
        let layout = &self.known.schema.components()[component.index()];
        let before = (at > last).then(|| self.words(component, last.saturating_sub(1))).flatten();
        let Some(before) = before.filter(|it| !layout.jumps(it, &words)) else {
            return Some(words);
        };
        let mut ahead = Vec::new();
        layout.shift(&words, &words, &before, (at - last) as f64, &mut ahead);
        Some(ahead)
    }

    /// The prediction, moved by as much as the server's newest state shows it to be off.
    fn best_guess(&self, component: ComponentId, tick: Tick, out: &mut Vec<i64>) -> bool {
        let Some(words) = self.predicted(component, tick) else { return false };
        let newest_tick = self.known.confirmed_tick(self.entity);
        let expected = newest_tick.filter(|&it| it >= self.states[0].tick);
        let expected = expected.and_then(|it| self.predicted(component, it));
        out.clear();
        match self.newest(component).zip(expected) {
            Some((actual, expected)) => {
                let layout = &self.known.schema.components()[component.index()];
                layout.shift(&words, &actual, &expected, 1.0, out);
            }
            None => *out = words,
        }
        true
    }
}
