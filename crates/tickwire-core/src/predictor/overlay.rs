//! A client's world as its step and its renderer see it: predictions over the server's state.

use super::known::{Known, NOW};
use super::state::{PredictedEntity, PredictedState, Spawn};
use super::ticks::Predictor;
use super::{Input, PredictionError};
use crate::replication::snapshots::SnapshotId;
use crate::schema::Replicate;
use crate::{Entity, PlayerId};

/// Reads.
#[derive(Clone, Copy)]
pub(crate) struct Overlay<'a> {
    pub(crate) predictor: &'a Predictor,
    pub(crate) known: Known<'a>,
}

impl<'a> Overlay<'a> {
    fn last(self) -> Option<&'a PredictedState> {
        self.predictor.states.back()
    }

    fn member(self, entity: Entity) -> Option<PredictedEntity> {
        self.last()?.member(entity)
    }

    pub(crate) fn predicted_entities(self) -> impl Iterator<Item = Entity> {
        let members = self.last().map_or(&[][..], PredictedState::members);
        members.iter().filter(|member| member.is_alive).map(|member| member.entity)
    }

    /// What is predicted, and everything else as of a snapshot.
    fn entities_in(self, snapshot: SnapshotId) -> impl Iterator<Item = Entity> {
        let others = self.known.world.entities(snapshot);
        self.predicted_entities().chain(others.filter(move |&entity| self.is_remote(entity)))
    }

    /// Something of the player's that has gone was last shown predicted, ahead of the drawn tick,
    /// and must not come back from the past.
    fn is_remote(self, entity: Entity) -> bool {
        self.member(entity).is_none() && !self.predictor.has_departed(entity)
    }

    /// Whether the entity is here, and only the server can change it.
    pub(crate) fn is_unpredicted(self, entity: Entity) -> bool {
        self.member(entity).is_none() && self.known.world.exists(entity, NOW)
    }

    pub(crate) fn entities(self) -> impl Iterator<Item = Entity> {
        self.entities_in(NOW)
    }

    pub(crate) fn entities_at(self, tick: f64) -> impl Iterator<Item = Entity> {
        let snapshot = self.known.snapshot_at(tick);
        // One that was predicted until lately is ahead of that tick, and may be younger.
        let is_left_out =
            move |&it: &Entity| self.is_remote(it) && !self.known.world.exists(it, snapshot);
        self.entities_in(snapshot).chain(self.predictor.handovers.entities().filter(is_left_out))
    }

    pub(crate) fn contains(self, entity: Entity) -> bool {
        self.member(entity).map_or_else(|| self.known.world.exists(entity, NOW), |m| m.is_alive)
    }

    pub(crate) fn owner(self, entity: Entity) -> Option<PlayerId> {
        match self.member(entity) {
            Some(PredictedEntity { spawned: Some(_), .. }) => Some(self.known.player),
            _ => self.known.world.owner(entity),
        }
    }

    pub(crate) fn get<T: Replicate>(self, entity: Entity) -> Option<T> {
        let (component, projection) = self.known.projection.component::<T>()?;
        if self.member(entity).is_some_and(|member| !member.is_alive) {
            return None;
        }
        match self.last().and_then(|state| state.get(entity, component)) {
            Some(words) => Some(projection.read(words?, &|entity| self.contains(entity))),
            None => self.known.latest(entity),
        }
    }

    pub(crate) fn input<I: Input>(self, player: PlayerId) -> Option<I> {
        let (log, tick) = (&self.predictor.sender.log, self.last()?.tick);
        let (_, projection) = self.known.projection.message::<I>()?;
        if player != self.known.player {
            return self.predictor.relayed.input(projection, player, tick);
        }
        let mut input: I = projection.read(&log.get(tick)?.words, &|_| true);
        for late in log.presses().rev().filter(|it| self.predictor.late.is_due(it.tick, tick)) {
            input.merge(&projection.read(&late.words, &|_| true));
        }
        Some(input)
    }

    /// The tick that was being drawn when the input of the tick being stepped was made.
    pub(crate) fn view_tick(self) -> f64 {
        let entry = self.last().and_then(|state| self.predictor.sender.log.get(state.tick));
        let logged = entry.map(|entry| entry.tick.0 as f64 - entry.view_lag.ticks());
        logged.unwrap_or(self.known.clock.drawn_tick())
    }

    /// A player whose inputs are not relayed is taken to see what this client does.
    pub(crate) fn seen<T: Replicate>(self, player: PlayerId, entity: Entity) -> Option<T> {
        let relayed = self.last().and_then(|it| self.predictor.relayed.view_tick(player, it.tick));
        let (player, view_tick) =
            relayed.map_or_else(|| (self.known.player, self.view_tick()), |tick| (player, tick));
        match self.owner(entity) == Some(player) {
            true => self.get(entity),
            false => self.interpolated(entity, view_tick),
        }
    }

    fn interpolated<T: Replicate>(self, entity: Entity, tick: f64) -> Option<T> {
        self.known.interpolated(entity, tick, self.predictor.max_extrapolation_ticks(self.known))
    }

    pub(crate) fn is_extrapolated(self, entity: Entity) -> bool {
        self.is_remote(entity) && self.known.is_extrapolated(entity, self.known.clock.drawn_tick())
    }

    pub(crate) fn drawn<T: Replicate>(self, entity: Entity) -> Option<T> {
        let Predictor { handovers, shown, families, .. } = self.predictor;
        let interpolated = || self.interpolated(entity, self.known.clock.drawn_tick());
        let own_tick = handovers.tick(self.known, entity);
        if (self.is_remote(entity) || families.rides(entity)) && own_tick.is_none() {
            return interpolated();
        }
        let is_there = match self.member(entity) {
            Some(member) => member.is_alive,
            None => own_tick
                .is_some_and(|it| self.known.world.exists(entity, self.known.snapshot_at(it))),
        };
        let (component, projection) = self.known.projection.component::<T>()?;
        if !is_there || self.known.is_of_old_level(entity) {
            return None;
        }
        let ([before, last], fraction) = match own_tick {
            Some(tick) => (&handovers.shown, tick.fract()),
            None => (shown, self.predictor.sender.present(self.known) - shown[1].tick.0 as f64),
        };
        let Some(to) = last.get(entity, component) else {
            return interpolated().or_else(|| self.get(entity));
        };
        let heard = self.known.confirmed_tick(entity).map_or(f64::MAX, |tick| tick.0 as f64);
        if let Some(tick) = own_tick.filter(|&tick| tick <= heard) {
            return self.interpolated(entity, tick);
        }
        let (to, exists) = (to?, |entity| self.contains(entity));
        // What cannot be blended comes from the last tick, so that an input shows at once.
        let back = 0.999 * (1.0 - fraction.clamp(0.0, 1.0));
        let blended = before
            .get(entity, component)
            .flatten()
            .and_then(|from| self.known.blend((component, projection), to, from, back, &exists));
        Some(blended.unwrap_or_else(|| projection.read(to, &exists)))
    }
}

/// Writes. Those to an entity that is not predicted are the server's business, and do nothing.
impl Predictor {
    pub(crate) fn set<T: Replicate>(
        &mut self,
        known: Known<'_>,
        entity: Entity,
        value: Option<&T>,
    ) -> Result<(), PredictionError> {
        let state = self.states.back_mut().filter(|state| state.is_alive(entity));
        let (Some(state), Some((component, projection))) =
            (state, known.projection.component::<T>())
        else {
            return Ok(());
        };
        // The server's value may never be sent, so there would be nothing to correct it with.
        let is_hidden = known.schema.components()[component.index()].is_private()
            && known.world.exists(entity, NOW)
            && known.world.owner(entity) != Some(known.player)
            && known.world.with_words(entity, component.0, NOW, |_| ()).is_none();
        self.words.clear();
        value.map(|value| projection.write(value, &mut self.words)).transpose()?;
        if !is_hidden {
            state.set(entity, component, value.map(|_| &self.words[..]));
        }
        Ok(())
    }

    pub(crate) fn spawn(&mut self) -> Option<Entity> {
        let state = self.states.back_mut()?;
        let spawn = Spawn { tick: state.tick, ordinal: self.spawned };
        let entity = self.late.id_for(spawn);
        self.spawned = self.spawned.checked_add(1)?;
        state.put_member(PredictedEntity { entity, is_alive: true, spawned: Some(spawn) });
        Some(entity)
    }

    pub(crate) fn despawn(&mut self, entity: Entity) {
        if let Some(state) = self.states.back_mut()
            && let Some(member) = state.member(entity)
        {
            state.put_member(PredictedEntity { is_alive: false, ..member });
        }
    }

    pub(crate) fn list_entities(&mut self) {
        let members = self.states.back().map_or(&[][..], PredictedState::members);
        self.visited.extend(members.iter().map(|member| member.entity));
    }

    pub(crate) fn is_replaying(&self) -> bool {
        self.replay_until.is_some()
    }

    pub(crate) fn fire(&mut self, key: u64) -> bool {
        self.tick().is_some_and(|tick| self.effects.fire(tick, key))
    }
}
