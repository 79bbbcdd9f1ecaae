//! Compares the prediction for the server's newest tick with the server's state, and corrects it.

use super::input::{MAX_CARRY_TICKS, RecentTicks};
use super::known::{Known, NOW};
use super::state::{self, PredictedEntity, PredictedState, Spawn};
use super::ticks::Predictor;
use super::{Mismatch, Rollback, RollbackCause, SpawnOutcome, Thresholds};
use crate::{Entity, PlayerId, Tick};

/// How long a predicted spawn waits for word of it, and then for the server's copy.
const SPAWN_PATIENCE_TICKS: u64 = 32;

/// The first thing found to be wrong.
type Finding = Option<(Entity, RollbackCause, Option<Mismatch>)>;

impl Predictor {
    /// Gives the rollback, if one is needed. The replay is then due.
    pub(crate) fn reconcile(&mut self, known: Known<'_>) -> Option<&Rollback> {
        // An empty world gets no snapshots, so the word that inputs were played stands in for one.
        let heard = self.sender.heard.filter(|_| known.world.entities(NOW).next().is_none());
        let tick = known.newest_tick().max(heard)?;
        if Some(tick) < self.reconciled_tick() || self.awaits_word_of_spawn(tick) {
            return None;
        }
        // Without the server's word on a late press, it would be lost or played twice.
        let is_patient = self.reconciled_tick().is_some_and(|last| tick < last + MAX_CARRY_TICKS);
        let none = RecentTicks { newest: tick, bits: 0 };
        self.late.update(self.sender.owed_presses(tick).or((!is_patient).then_some(none))?);
        if self.reconciled_tick() < Some(tick) {
            self.compared = self.reconciled_tick().unwrap_or(tick);
        }
        self.sender.reconcile_to(tick);
        self.relayed.settle(tick);
        self.choices.retain(|&entity, _| known.world.exists(entity, NOW));
        self.departed.retain(|&(entity, tick)| {
            known.clock.drawn_tick() < tick.0 as f64 && !known.world.exists(entity, NOW)
        });
        if !self.is_predicting() {
            return None;
        }
        // A new correction starts from what would be drawn now, with the old one already faded.
        if self.smoothing.is_active() && !self.is_replaying() {
            self.show(known);
        }
        let fell_behind = self.start_states_at(tick);
        self.match_spawns(tick);
        self.near.update(known);
        let finding = self.correct_first_state(known);
        let suspect = finding.as_ref().and_then(|it| known.world.owner(it.0));
        let input_guessed = self.relayed.take_misjudged(suspect);
        let (entity, cause, mismatch) =
            finding.or_else(|| self.blame_guess(known, input_guessed?))?;
        let input_missed = self.sender.was_missed(self.compared, tick);
        let cause = match cause {
            RollbackCause::Mispredicted if fell_behind => RollbackCause::FellBehind,
            RollbackCause::Mispredicted if input_missed => RollbackCause::InputMissed,
            RollbackCause::Mispredicted if input_guessed.is_some() => RollbackCause::InputGuessed,
            cause => cause,
        };
        let replayed_ticks = self.states.len() as u64 - 1;
        self.start_replay();
        self.rollbacks.add(Rollback {
            tick,
            entity,
            cause,
            mismatch,
            input_missed,
            input_guessed,
            replayed_ticks,
        });
        self.rollbacks.recent().next_back()
    }

    /// An input comes before its tick's snapshot, and the replay does not wait for that.
    fn blame_guess(&self, known: Known<'_>, player: PlayerId) -> Finding {
        let last = self.states.back().filter(|_| self.states.len() > 1)?;
        let entities = last.members().iter().map(|member| member.entity);
        let entity = entities.min_by_key(|&it| known.world.owner(it) != Some(player))?;
        Some((entity, RollbackCause::InputGuessed, None))
    }

    /// Without the server's word, its copy of a spawn could not be told from a new entity.
    fn awaits_word_of_spawn(&self, tick: Tick) -> bool {
        let unmatched = self.states.back().into_iter().flat_map(PredictedState::unmatched);
        unmatched.map(|(spawn, _)| spawn.tick).any(|spawned| {
            (spawned..spawned + SPAWN_PATIENCE_TICKS).contains(&tick)
                && self.sender.heard < Some(spawned)
        })
    }

    /// Makes `tick` the first state. `true` if it had not been predicted.
    fn start_states_at(&mut self, tick: Tick) -> bool {
        while self.states.len() > 1 && self.states[0].tick < tick {
            let state = self.states.pop_front();
            self.recycle(state);
        }
        if self.states.is_empty() {
            self.states.push_back(PredictedState::default());
        }
        // The replay may meet a late press's effects again.
        self.effects.settle(if self.late.is_empty() { tick } else { self.compared });
        std::mem::replace(&mut self.states[0].tick, tick) != tick
    }

    fn match_spawns(&mut self, tick: Tick) {
        let mut spawns = std::mem::take(&mut self.sender.spawns);
        spawns.sort_unstable_by_key(|spawn| (spawn.tick, spawn.ordinal));
        let due = spawns.partition_point(|spawn| spawn.tick <= tick);
        for spawn in &spawns[..due] {
            let made = Spawn { tick: spawn.tick, ordinal: spawn.ordinal };
            self.match_spawn(spawn.entity, |predicted| predicted == made);
        }
        for spawn in &spawns[..due] {
            // A press that the server played late spawns on another tick than was predicted.
            if self.sender.was_missed(spawn.tick - 1, spawn.tick) {
                self.match_spawn(spawn.entity, |predicted| predicted.tick < spawn.tick);
            }
        }
        for spawn in spawns.drain(..due).filter(|spawn| !spawn.is_alive) {
            self.stop_waiting_for(spawn.entity);
        }
        self.sender.spawns = spawns;
    }

    /// Gives the server's id to the first provisional entity that `fits`, unless one has it.
    fn match_spawn(&mut self, entity: Entity, fits: impl Fn(Spawn) -> bool) {
        let first = self.states[0].unmatched().filter(|it| fits(it.0)).min();
        let is_free = !state::is_provisional(entity)
            && self.states[0].member(entity).is_none_or(|member| member.spawned.is_none());
        if let Some((_, provisional)) = first.filter(|_| is_free) {
            let states = self.states.iter_mut().chain(&mut self.shown);
            states.for_each(|state| state.rename(provisional, entity));
            self.smoothing.rename(provisional, entity);
            self.families.rename(provisional, entity);
            self.report(SpawnOutcome::Matched { provisional, entity });
        }
    }

    fn stop_waiting_for(&mut self, entity: Entity) {
        for state in &mut self.states {
            if let Some(member) = state.member(entity) {
                state.put_member(PredictedEntity { spawned: None, ..member });
            }
        }
    }

    pub(super) fn is_wanted(&self, known: Known<'_>, entity: Entity) -> bool {
        let is_owned = || known.world.owner(entity) == Some(known.player);
        let choice = self.choices.get(&entity).copied();
        choice.unwrap_or_else(|| {
            is_owned() || self.near.contains(entity) || self.has_wanted_parent(known, entity)
        })
    }

    fn correct_first_state(&mut self, known: Known<'_>) -> Finding {
        let mut first = self.confirm_parents(known);
        let mut entities = std::mem::take(&mut self.visited);
        entities.extend(self.states[0].members().iter().map(|member| member.entity));
        for &entity in &entities {
            let finding = self.correct_member(known, entity);
            first = first.or(finding);
        }
        entities.clear();
        entities.extend(known.world.owned_by(known.player).chain(self.choices.keys().copied()));
        entities.extend(self.near.entities().iter().filter(|&&it| known.world.exists(it, NOW)));
        for &entity in &entities {
            if self.states[0].member(entity).is_none() && self.is_wanted(known, entity) {
                self.states[0].put_member(PredictedEntity {
                    entity,
                    is_alive: true,
                    spawned: None,
                });
                self.handovers.start(known, entity);
                first = first.or(Some((entity, RollbackCause::Appeared, None)));
            }
        }
        entities.clear();
        self.visited = entities;
        self.follow_parents(known);
        first
    }

    fn correct_member(&mut self, known: Known<'_>, entity: Entity) -> Finding {
        let (tick, member) = (self.states[0].tick, self.states[0].member(entity)?);
        // It may have been handed to a parent that is still on its way.
        if known.world.is_withheld(entity) {
            return None;
        }
        if !known.world.exists(entity, NOW) {
            let cause = match member.spawned {
                Some(spawn) if state::is_provisional(entity) => {
                    self.late.postpone(spawn, entity);
                    RollbackCause::SpawnWithdrawn
                }
                Some(spawn) if tick < spawn.tick + SPAWN_PATIENCE_TICKS => return None,
                _ => RollbackCause::Despawned,
            };
            self.states.iter_mut().for_each(|state| state.forget(entity));
            self.departed.push((entity, tick));
            return member.is_alive.then_some((entity, cause, None));
        }
        if !self.is_wanted(known, entity) {
            self.hand_back(known, entity);
            self.states.iter_mut().for_each(|state| state.forget(entity));
            return None;
        }
        if member.spawned.is_some() {
            self.stop_waiting_for(entity);
        }
        // A state from an earlier tick says nothing of this one, so the prediction stands.
        if !known.is_current(entity) {
            return None;
        }
        let mismatch = correct_components(&mut self.states[0], known, &self.thresholds, entity);
        self.states[0].put_member(PredictedEntity { entity, is_alive: true, spawned: None });
        match member.is_alive {
            // What is predicted of a rider is not drawn, and may follow a parent that is behind.
            true if self.should_ride(known, entity) => None,
            true => Some((entity, RollbackCause::Mispredicted, Some(mismatch?))),
            false => Some((entity, RollbackCause::Survived, None)),
        }
    }
}

/// Gives an entity's predicted components the server's values, and names the first that differed
/// by more than its threshold. The later ticks keep a smaller difference, so the next comparison
/// sees all that has added up.
fn correct_components(
    state: &mut PredictedState,
    known: Known<'_>,
    thresholds: &Thresholds,
    entity: Entity,
) -> Option<Mismatch> {
    let mut first = None;
    for at in 0.. {
        let Some((component, _)) = state.components(entity).nth(at) else { break };
        let mut correct = |actual: Option<&[i64]>| {
            let predicted = state.get(entity, component).flatten();
            if predicted != actual {
                let info = &known.schema.components()[component.index()];
                first =
                    first.take().or_else(|| Mismatch::find(info, thresholds, predicted, actual));
                state.set(entity, component, actual);
            }
        };
        if known.world.with_words(entity, component.0, NOW, |words| correct(Some(words))).is_none()
        {
            correct(None);
        }
    }
    first
}
