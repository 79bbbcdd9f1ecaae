//! Rolls back components and resources that are not replicated.

use std::collections::VecDeque;

use bevy_app::App;
use bevy_ecs::change_detection::Tick as ChangeTick;
use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_ecs::query::{QueryFilter, SpawnDetails};
use bevy_ecs::resource::IsResource;
use tickwire::Tick;

use crate::ends::run_on_client;
use crate::rule::Writable;
use crate::stage::{Part, Stage};

/// When a value was written. They sort in the order in which they happen.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Moment {
    tick: Tick,
    /// After that tick, by a system that a replay does not run.
    is_outside: bool,
}

/// One entity's values. `None` is the component's absence.
struct Log<C> {
    /// As of the last tick that a rollback can go to.
    settled: Option<C>,
    changes: VecDeque<(Moment, Option<C>)>,
    is_present: bool,
}

impl<C: Component<Mutability: Writable<C>> + Clone> Log<C> {
    fn put(&mut self, moment: Moment, value: Option<&C>) {
        self.is_present = value.is_some();
        match self.changes.binary_search_by_key(&moment, |change| change.0) {
            Ok(at) => self.changes[at].1 = value.cloned(),
            Err(at) => self.changes.insert(at, (moment, value.cloned())),
        }
    }

    /// Gives the entity the value that it had when the tick after `tick` began.
    fn write(&mut self, world: &mut World, entity: Entity, tick: Tick) {
        let change = self.changes.iter().rfind(|change| change.0.tick <= tick);
        let value = change.map_or(&self.settled, |change| &change.1);
        self.is_present = value.is_some();
        match (world.get_entity_mut(entity), value) {
            (Ok(entity), Some(value)) => C::Mutability::write(entity, value.clone()),
            (Ok(mut entity), None) => _ = entity.remove::<C>(),
            (Err(_), _) => {}
        }
    }
}

type Watched<C> = (Entity, Ref<'static, C>, SpawnDetails, Has<IsResource>);

struct History<C: Component, F: QueryFilter + 'static> {
    holders: QueryState<Watched<C>, (F, Allow<Disabled>)>,
    eligible: QueryState<Has<C>, (F, Allow<Disabled>)>,
    logs: EntityHashMap<Log<C>>,
    /// Changes up to this one are known.
    seen: ChangeTick,
}

/// A [`History`] without its type.
trait AnyHistory: Send + Sync {
    /// Notes what has changed since the last call.
    fn note(&mut self, world: &mut World, moment: Moment);
    fn roll_back(&mut self, world: &mut World, tick: Tick);
    /// In a replay, writes again what was written outside the fixed schedule after `tick`.
    fn redo_outside(&mut self, world: &mut World, tick: Tick);
    fn settle(&mut self, reconciled: Tick);
    fn clear(&mut self);
}

impl<C, F> AnyHistory for History<C, F>
where
    C: Component<Mutability: Writable<C>> + Clone,
    F: QueryFilter + 'static,
{
    fn note(&mut self, world: &mut World, moment: Moment) {
        let (seen, now) = (self.seen, world.increment_change_tick());
        self.logs.retain(|&entity, log| {
            let has = self.eligible.get(world, entity);
            if log.is_present && matches!(has, Ok(false)) {
                log.put(moment, None);
            }
            has.is_ok()
        });
        for (entity, value, spawn, is_resource) in self.holders.iter(world) {
            // A replay would not bring back what a frame added, nor add to what a tick spawned.
            let is_given =
                moment.is_outside || (spawn.spawn_tick().is_newer_than(seen, now) && !is_resource);
            let is_new = !self.logs.contains_key(&entity);
            let log = self.logs.entry(entity).or_insert_with(|| Log {
                settled: is_given.then(|| C::clone(&value)),
                changes: VecDeque::new(),
                is_present: is_given,
            });
            if !log.is_present || (!is_new && value.last_changed().is_newer_than(seen, now)) {
                log.put(moment, Some(&value));
            }
        }
        self.seen = now;
    }

    fn roll_back(&mut self, world: &mut World, tick: Tick) {
        for (&entity, log) in &mut self.logs {
            if log.changes.back().is_some_and(|last| last.0.tick > tick) {
                log.changes.retain(|(moment, _)| moment.tick <= tick || moment.is_outside);
                log.write(world, entity, tick);
            }
        }
        self.seen = world.increment_change_tick();
    }

    fn redo_outside(&mut self, world: &mut World, tick: Tick) {
        for (&entity, log) in &mut self.logs {
            if log.changes.iter().any(|change| change.0 == Moment { tick, is_outside: true }) {
                log.write(world, entity, tick);
            }
        }
        self.seen = world.increment_change_tick();
    }

    fn settle(&mut self, reconciled: Tick) {
        self.logs.retain(|_, log| {
            while let Some((_, value)) = log.changes.pop_front_if(|it| it.0.tick <= reconciled) {
                log.settled = value;
            }
            log.settled.is_some() || !log.changes.is_empty()
        });
    }

    fn clear(&mut self) {
        self.logs = EntityHashMap::new();
    }
}

#[derive(Resource, Default)]
pub(super) struct Histories {
    all: Vec<Box<dyn AnyHistory>>,
    /// The tick that the components are as of.
    last: Option<Tick>,
}

impl Histories {
    fn each(world: &mut World, mut visit: impl FnMut(&mut dyn AnyHistory, &mut World)) {
        let mut all = std::mem::take(&mut world.resource_mut::<Self>().all);
        all.iter_mut().for_each(|history| visit(&mut **history, world));
        world.resource_mut::<Self>().all = all;
    }

    /// Before a frame's ticks. If the first of them has run before, this is a rollback.
    pub(super) fn begin_frame(world: &mut World, first: Tick) {
        let last = world.resource_mut::<Self>().last.replace(first - 1).unwrap_or(first - 1);
        Self::each(world, |it, world| it.note(world, Moment { tick: last, is_outside: true }));
        if first <= last {
            run_on_client(world, Stage::ClientRollback);
        }
    }

    pub(super) fn end_tick(world: &mut World, tick: Tick, reconciled: Tick) {
        world.resource_mut::<Self>().last = Some(tick);
        Self::each(world, |history, world| {
            history.note(world, Moment { tick, is_outside: false });
            history.redo_outside(world, tick);
            history.settle(reconciled);
        });
    }

    pub(super) fn clear(&mut self) {
        self.last = None;
        self.all.iter_mut().for_each(|history| history.clear());
    }
}

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<Histories>();
    app.add_systems(Stage::ClientRollback, roll_back.in_set(Part::Components));
}

fn roll_back(world: &mut World) {
    if let Some(tick) = world.resource::<Histories>().last {
        Histories::each(world, |history, world| history.roll_back(world, tick));
    }
}

/// Rolls `C` back on the entities that match `F`.
pub(crate) fn add_rollback<C, F>(app: &mut App)
where
    C: Component<Mutability: Writable<C>> + Clone,
    F: QueryFilter + 'static,
{
    let world = app.world_mut();
    let (holders, eligible) = (world.query_filtered(), world.query_filtered());
    let history = History::<C, F> {
        holders,
        eligible,
        logs: EntityHashMap::new(),
        seen: world.change_tick(),
    };
    let histories = world.get_resource_mut::<Histories>();
    histories.expect("add `TickwirePlugin` before what it rolls back").all.push(Box::new(history));
}
