//! Keeps a child on its parent's timeline.
//!
//! The children of what is predicted are predicted too. A *rider* is the other way round: the step
//! still runs it for its owner, but it is drawn with a parent that is not predicted.

use super::known::{Known, NOW};
use super::overlay::Overlay;
use super::state::PredictedEntity;
use super::ticks::Predictor;
use super::{Mismatch, RollbackCause};
use crate::replication::world::MAX_DEPTH;
use crate::schema::Value;
use crate::{Entity, Tick};

/// A change of parent that the step made.
#[derive(Clone, Copy, Debug)]
struct Reparenting {
    tick: Tick,
    child: Entity,
    parent: Option<Entity>,
}

#[derive(Debug, Default)]
pub(super) struct Families {
    /// Those that the server has yet to confirm, oldest first.
    reparentings: Vec<Reparenting>,
    /// In order.
    riders: Vec<Entity>,
    pending: Vec<Entity>,
    /// The parent of each predicted entity when its drawn values were worked out, in order.
    shown: Vec<(Entity, Option<Entity>)>,
}

impl Families {
    pub(super) fn rides(&self, entity: Entity) -> bool {
        self.riders.binary_search(&entity).is_ok()
    }

    pub(super) fn rename(&mut self, from: Entity, to: Entity) {
        for Reparenting { child, parent, .. } in &mut self.reparentings {
            [child].into_iter().chain(parent).filter(|it| **it == from).for_each(|it| *it = to);
        }
    }

    /// Takes back what the step did after `tick`.
    pub(super) fn rewind(&mut self, tick: Tick) {
        self.reparentings.retain(|it| it.tick <= tick);
    }
}

impl Overlay<'_> {
    pub(crate) fn parent(self, child: Entity) -> Option<Entity> {
        let predicted = self.predictor.families.reparentings.iter().rfind(|it| it.child == child);
        let parent = predicted.map_or_else(|| self.known.world.parent(child, NOW), |it| it.parent);
        parent.filter(|_| self.contains(child))
    }

    /// The server's word and the step's can disagree, and then make a cycle.
    fn ancestors(self, entity: Entity) -> impl Iterator<Item = Entity> {
        std::iter::successors(self.parent(entity), move |&it| self.parent(it)).take(MAX_DEPTH)
    }

    pub(crate) fn children(self, parent: Entity) -> impl Iterator<Item = Entity> {
        let (world, all) = (self.known.world, &self.predictor.families.reparentings);
        let is_last = move |at: usize| !all[at + 1..].iter().any(|it| it.child == all[at].child);
        let adopted =
            (0..all.len()).filter(move |&at| all[at].parent == Some(parent) && is_last(at));
        let adopted = adopted.map(|at| all[at].child);
        let adopted = adopted.filter(move |&child| world.parent(child, NOW) != Some(parent));
        world.children(parent).chain(adopted).filter(move |&it| self.parent(it) == Some(parent))
    }

    /// Whether the server would allow it, as far as the parent's ancestors tell.
    pub(crate) fn may_adopt(self, parent: Entity, child: Entity) -> bool {
        let line = || [parent].into_iter().chain(self.ancestors(parent));
        self.contains(parent) && line().count() <= MAX_DEPTH && line().all(|it| it != child)
    }

    pub(crate) fn drawn_parent(self, entity: Entity) -> Option<Entity> {
        let Predictor { handovers, families, .. } = self.predictor;
        let is_predicted = self.predictor.is_predicted(entity) && !families.rides(entity);
        let drawn_tick = (!is_predicted).then(|| self.known.clock.drawn_tick());
        match handovers.tick(self.known, entity).or(drawn_tick) {
            Some(tick) => self.known.world.parent(entity, self.known.snapshot_at(tick)),
            None => (families.shown.binary_search_by_key(&entity, |it| it.0))
                .map_or_else(|_| self.parent(entity), |at| families.shown[at].1),
        }
    }
}

impl Predictor {
    fn is_predicted(&self, entity: Entity) -> bool {
        self.states.back().is_some_and(|state| state.is_alive(entity))
    }

    /// A snapshot that comes before the next frame must not part a child's place from its parent.
    pub(super) fn show_parents(&mut self, known: Known<'_>) {
        let mut shown = std::mem::take(&mut self.families.shown);
        let world = Overlay { predictor: self, known };
        shown.clear();
        shown.extend(world.predicted_entities().map(|entity| (entity, world.parent(entity))));
        shown.sort_unstable();
        self.families.shown = shown;
    }

    pub(crate) fn set_parent(&mut self, child: Entity, parent: Option<Entity>) {
        if let Some(tick) = self.tick().filter(|_| self.is_predicted(child)) {
            self.families.reparentings.push(Reparenting { tick, child, parent });
        }
    }

    pub(super) fn has_wanted_parent(&self, known: Known<'_>, entity: Entity) -> bool {
        known.world.parent(entity, NOW).is_some_and(|parent| self.is_wanted(known, parent))
    }

    /// The game's own choice to predict a child keeps it on the predicted timeline.
    pub(super) fn should_ride(&self, known: Known<'_>, entity: Entity) -> bool {
        let parent =
            known.world.parent(entity, NOW).filter(|_| !self.choices.contains_key(&entity));
        parent.is_some_and(|it| !self.is_wanted(known, it) || self.should_ride(known, it))
    }

    /// Compares the step's changes of parent, up to the first state, with the server's.
    pub(super) fn confirm_parents(
        &mut self,
        known: Known<'_>,
    ) -> Option<(Entity, RollbackCause, Option<Mismatch>)> {
        let (state, all) = (&self.states[0], &mut self.families.reparentings);
        let due = all.partition_point(|it| it.tick <= state.tick);
        let is_heard = |child| known.is_current(child);
        let wrong = all[..due].iter().enumerate().find(|&(at, it)| {
            is_heard(it.child)
                && known.world.parent(it.child, NOW) != it.parent
                && !all[at + 1..due].iter().any(|later| later.child == it.child)
        });
        let finding = wrong.map(|(_, it)| {
            let [predicted, actual] = [it.parent, known.world.parent(it.child, NOW)]
                .map(|parent| parent.map_or(Value::Absent, Value::Entity));
            let mismatch = Mismatch { field: "parent".into(), predicted, actual };
            (it.child, RollbackCause::Mispredicted, Some(mismatch))
        });
        all.retain(|it| {
            it.tick > state.tick || state.member(it.child).is_some() && !is_heard(it.child)
        });
        finding
    }

    /// Starts to predict the children of what is predicted, and hands riders over.
    ///
    /// A child that joins a predicted parent needs no replay: the step takes it from the server's
    /// newest state.
    pub(super) fn follow_parents(&mut self, known: Known<'_>) {
        let mut pending = std::mem::take(&mut self.families.pending);
        pending.extend(self.states[0].members().iter().map(|member| member.entity));
        let mut next = 0;
        while let Some(&entity) = pending.get(next) {
            for child in known.world.children(entity) {
                if self.states[0].member(child).is_none() && self.is_wanted(known, child) {
                    for state in &mut self.states {
                        let is_alive = state.is_alive(entity);
                        state.put_member(PredictedEntity {
                            entity: child,
                            is_alive,
                            spawned: None,
                        });
                    }
                    self.handovers.join(child, entity);
                    pending.push(child);
                }
            }
            match (self.families.riders.binary_search(&entity), self.should_ride(known, entity)) {
                (Err(at), true) => {
                    match self.shown[1].is_alive(entity) {
                        true => self.hand_back(known, entity),
                        false => self.handovers.cancel(entity),
                    }
                    self.families.riders.insert(at, entity);
                }
                (Ok(at), false) => {
                    self.families.riders.remove(at);
                    self.handovers.start(known, entity);
                }
                _ => {}
            }
            next += 1;
        }
        self.families.riders.retain(|&rider| self.states[0].member(rider).is_some());
        pending.clear();
        self.families.pending = pending;
    }
}
