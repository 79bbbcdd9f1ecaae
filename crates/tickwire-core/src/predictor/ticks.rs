//! A client's predicted ticks, from the last that the server confirmed to the present.

use std::collections::{BTreeMap, VecDeque};

use super::effects::Effects;
use super::families::Families;
use super::handover::Handovers;
use super::known::{Known, NOW};
use super::late::LatePresses;
use super::relayed::RelayedInputs;
use super::sender::InputSender;
use super::smoothing::Smoothing;
use super::state::{self, PredictedState};
use super::{Input, Near, PredictionError, PredictionOptions, Rollbacks, Thresholds};
use crate::link::LinkStats;
use crate::{Entity, Tick, Time};

const MAX_UNREAD_SPAWNS: usize = 1024;
const MAX_SPARE_STATES: usize = 64;

/// If the clock jumps back by more than this, the server refused the inputs in between.
const MAX_WAIT_TICKS: f64 = 64.0;

/// What became of an entity that the client's step spawned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SpawnOutcome {
    /// The server spawned it too, and from now on it goes by the server's id.
    Matched {
        /// The id that [`Step::spawn`](crate::prediction::Step::spawn) gave.
        provisional: Entity,
        /// The server's id.
        entity: Entity,
    },
    /// It was mispredicted, and is gone.
    Withdrawn(Entity),
}

#[derive(Debug, Default)]
pub(crate) struct Predictor {
    pub(crate) settings: PredictionOptions,
    /// The server is in this process, and there is nothing to be ahead of.
    pub(crate) is_host: bool,
    pub(crate) rollbacks: Rollbacks,
    /// Where the game has overruled "predict what is owned".
    pub(crate) choices: BTreeMap<Entity, bool>,
    pub(crate) near: Near,
    pub(crate) thresholds: Thresholds,
    pub(crate) outcomes: VecDeque<SpawnOutcome>,
    pub(super) sender: InputSender,
    pub(super) relayed: RelayedInputs,
    /// Consecutive ticks. The first has been reconciled, and the last is being stepped or shown.
    pub(super) states: VecDeque<PredictedState>,
    spare_states: Vec<PredictedState>,
    /// The tick that was reconciled before the first predicted one.
    pub(super) compared: Tick,
    /// During a replay, the tick that it must reach.
    pub(super) replay_until: Option<Tick>,
    /// The last two ticks with smoothing applied, which drawing blends.
    pub(super) shown: [PredictedState; 2],
    pub(super) smoothing: Smoothing,
    pub(super) handovers: Handovers,
    pub(super) families: Families,
    pub(super) late: LatePresses,
    pub(super) effects: Effects,
    /// Predicted entities that the server no longer has, with the tick on which that was learnt.
    pub(super) departed: Vec<(Entity, Tick)>,
    /// How many entities the step has spawned in the last predicted tick.
    pub(super) spawned: u16,
    pub(crate) visited: Vec<Entity>,
    pub(super) words: Vec<i64>,
    connection: Option<u64>,
    /// It falls only when the world starts again.
    newest_snapshot: Option<Tick>,
    updated_at: Time,
}

impl Predictor {
    /// Catches up with the connection and the time, before a frame's other work.
    pub(crate) fn update(
        &mut self,
        known: Known<'_>,
        connection: u64,
        link: &LinkStats,
        now: Time,
    ) {
        let elapsed = now - std::mem::replace(&mut self.updated_at, now);
        let newest_before = std::mem::replace(&mut self.newest_snapshot, known.newest_tick());
        let log = &self.sender.log;
        let is_new = self.connection.replace(connection) != Some(connection)
            || known.newest_tick() < newest_before
            || log.newest() > Some(Tick((self.sender.input_tick(known) + MAX_WAIT_TICKS) as u64));
        self.handovers.pass(elapsed.div_duration_f64(known.clock.tick_interval()));
        if is_new {
            self.sender.restart();
            self.near.resolve(known.schema);
            self.thresholds.resolve(known.schema);
            self.handovers = Handovers::default();
            self.forget_predictions();
        } else if !self.is_predicting() {
            for at in 0..self.states.back().map_or(0, |last| last.members().len()) {
                self.hand_back(known, self.states[self.states.len() - 1].members()[at].entity);
            }
            self.forget_predictions();
        }
        self.sender.log.redundancy = self.settings.redundancy;
        self.sender.steer(known, link, self.settings.input_delay, elapsed);
        self.smoothing.fade(elapsed, self.settings.smoothing);
    }

    /// Predicts nothing until the next update, which starts afresh.
    pub(crate) fn stop(&mut self) {
        (self.connection, self.handovers) = Default::default();
        self.forget_predictions();
    }

    pub(super) fn is_predicting(&self) -> bool {
        self.settings.is_enabled && !self.is_host
    }

    pub(crate) fn take_feedback(&mut self, known: Known<'_>, bytes: &[u8]) {
        self.sender.take_feedback(known, bytes);
    }

    pub(crate) fn take_relayed<I: Input>(&mut self, known: Known<'_>, bytes: &[u8]) {
        if self.is_predicting() {
            self.relayed.take::<I>(known, self.states.back(), bytes);
        }
    }

    /// The packet to send, if a tick has come due.
    pub(crate) fn record<I: Input>(
        &mut self,
        known: Known<'_>,
        input: &I,
    ) -> Result<Option<&[u8]>, PredictionError> {
        let is_due = match self.is_host {
            true => self.sender.write_for_next_tick(known, input).map(|()| true),
            false => self.sender.record(known, input),
        };
        Ok(is_due?.then(|| self.sender.packet.as_bytes()))
    }

    fn forget_predictions(&mut self) {
        self.states.clear();
        self.withdraw_vanished();
        self.shown.iter_mut().for_each(PredictedState::clear);
        self.smoothing.stop();
        self.departed.clear();
        (self.late, self.effects, self.families, self.relayed) = Default::default();
        self.replay_until = None;
    }

    /// The fractional tick at which predicted entities are drawn: between the last two.
    pub(crate) fn shown_tick(&self, known: Known<'_>) -> f64 {
        let present = self.sender.present(known);
        self.tick().map_or(present, |last| present.clamp(last.0 as f64, last.0 as f64 + 1.0)) - 1.0
    }

    pub(super) fn max_extrapolation_ticks(&self, known: Known<'_>) -> f64 {
        self.settings.max_extrapolation.div_duration_f64(known.clock.tick_interval())
    }

    /// Lets drawing take over an entity that is about to be no longer predicted. That comes before
    /// the frame's ticks, so the present may be a tick past the last.
    pub(super) fn hand_back(&mut self, known: Known<'_>, entity: Entity) {
        let is_ahead = known.world.exists(entity, NOW) && !self.families.rides(entity);
        let Some(last) = self.tick().filter(|_| is_ahead) else { return };
        let shown_tick = self.sender.present(known).min(last.0 as f64 + 2.0) - 1.0;
        let limit_ticks = self.max_extrapolation_ticks(known);
        self.handovers.stop(known, entity, (&self.states, shown_tick), limit_ticks);
    }

    pub(super) fn has_departed(&self, entity: Entity) -> bool {
        self.departed.iter().any(|departed| departed.0 == entity)
    }

    pub(crate) fn tick(&self) -> Option<Tick> {
        Some(self.states.back()?.tick)
    }

    pub(crate) fn reconciled_tick(&self) -> Option<Tick> {
        self.sender.reconciled
    }

    /// Opens the next tick that is due, as a copy of the one before.
    pub(crate) fn advance(&mut self, known: Known<'_>) -> Option<Tick> {
        let tick = self.open_tick();
        if tick.is_none() {
            self.show(known);
            self.show_parents(known);
            let predicted = (&self.states, self.shown_tick(known));
            self.handovers.show(known, predicted, &self.smoothing);
        }
        tick
    }

    fn open_tick(&mut self) -> Option<Tick> {
        let (first, last) = (self.states.front()?.tick, self.tick()?);
        let due = self.sender.due().unwrap_or(last).min(first + self.settings.max_replay_ticks);
        if self.replay_until.is_some_and(|until| last >= until.min(due)) {
            self.end_replay();
        }
        if last >= due {
            return None;
        }
        let mut state = self.spare_states.pop().unwrap_or_default();
        state.copy_from(self.states.back()?);
        state.tick = last + 1;
        self.states.push_back(state);
        self.spawned = 0;
        self.tick()
    }

    /// Drops every state but the first, which has been corrected.
    pub(super) fn start_replay(&mut self) {
        self.replay_until = self.replay_until.max(self.tick());
        while self.states.len() > 1 {
            let state = self.states.pop_back();
            self.recycle(state);
        }
        self.families.rewind(self.tick().unwrap_or_default());
        self.effects.start_replay();
    }

    fn end_replay(&mut self) {
        self.replay_until = None;
        self.effects.end_replay();
        self.withdraw_vanished();
        match self.states.back() {
            Some(last) if last.tick == self.shown[1].tick && !self.settings.smoothing.is_zero() => {
                self.smoothing.start(&self.shown[1], last);
            }
            _ => self.smoothing.stop(),
        }
    }

    /// Reports the provisional entities that were being shown and no longer exist.
    fn withdraw_vanished(&mut self) {
        for at in 0..self.shown[1].members().len() {
            let state::PredictedEntity { entity, is_alive, .. } = self.shown[1].members()[at];
            let remains = self.states.back().is_some_and(|last| last.member(entity).is_some());
            if is_alive && state::is_provisional(entity) && !remains {
                self.report(SpawnOutcome::Withdrawn(entity));
            }
        }
    }

    pub(super) fn report(&mut self, outcome: SpawnOutcome) {
        if self.outcomes.len() == MAX_UNREAD_SPAWNS {
            self.outcomes.pop_front();
        }
        self.outcomes.push_back(outcome);
    }

    pub(super) fn recycle(&mut self, state: Option<PredictedState>) {
        if self.spare_states.len() < MAX_SPARE_STATES {
            self.spare_states.extend(state);
        }
    }

    pub(super) fn show(&mut self, known: Known<'_>) {
        let count = self.states.len();
        for (shown, at) in
            self.shown.iter_mut().zip([count.saturating_sub(2), count.saturating_sub(1)])
        {
            let Some(state) = self.states.get(at) else { return };
            self.smoothing.apply(known.schema, state, shown);
        }
    }
}
