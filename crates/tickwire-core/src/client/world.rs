//! The client's copy of the world.

use super::Client;
use crate::replication::Change;
use crate::replication::receiving::Receiver;
use crate::replication::snapshots::SnapshotId;
use crate::replication::world::SINGLETONS;
use crate::schema::{ComponentId, Replicate, Value};
use crate::{Entity, PlayerId, Tick};

/// Stands for the newest state there is.
const NOW: SnapshotId = SnapshotId::MAX;

/// # The server's world
impl Client {
    fn world(&self) -> Option<&Receiver> {
        self.replication.as_deref()
    }

    fn world_at(&self, tick: Tick) -> Option<(&Receiver, SnapshotId)> {
        self.world().map(|world| (world, world.cadence.snapshot_at(tick)))
    }

    /// The next difference between the world and what the game last heard of it.
    ///
    /// Each entity's changes come together, and only its latest state is told: an entity that came
    /// and went between two polls is not mentioned.
    pub fn poll_change(&mut self) -> Option<Change> {
        self.replication.as_mut()?.poll_change()
    }

    /// The next tick of which a snapshot packet has been applied since the last poll, oldest first.
    /// A tick comes again if another of its packets arrives later. The last 64 are remembered.
    pub fn poll_snapshot(&mut self) -> Option<Tick> {
        let world = self.replication.as_mut()?;
        world.poll_snapshot().map(|snapshot| world.cadence.tick_of(snapshot))
    }

    /// The tick of the newest snapshot.
    pub fn newest_tick(&self) -> Option<Tick> {
        let world = self.world()?;
        Some(world.cadence.tick_of(world.newest()?))
    }

    /// The id that `T` has in the server's schema. `None` unless both ends have it.
    pub fn component_id<T: Replicate>(&self) -> Option<ComponentId> {
        Some(self.session.seat()?.projection.as_ref()?.component::<T>()?.0)
    }

    /// Whether the entity is here.
    pub fn contains(&self, entity: Entity) -> bool {
        entity != SINGLETONS && self.world().is_some_and(|world| world.exists(entity, NOW))
    }

    /// Every entity that is here, in no particular order.
    pub fn entities(&self) -> impl Iterator<Item = Entity> {
        self.world().into_iter().flat_map(|world| world.entities(NOW))
    }

    /// The components that an entity has.
    pub fn components(&self, entity: Entity) -> impl Iterator<Item = ComponentId> {
        self.world()
            .into_iter()
            .flat_map(move |world| world.components(entity, NOW).map(|it| world.layout.id(it)))
    }

    /// A component's newest value. A reference to an entity that is not here reads as absent.
    #[inline]
    pub fn get<T: Replicate>(&self, entity: Entity) -> Option<T> {
        self.get_in(entity, NOW)
    }

    /// A component as last known at `tick`, even if the entity has gone since. The client keeps
    /// 64 snapshots.
    pub fn get_at<T: Replicate>(&self, entity: Entity, tick: Tick) -> Option<T> {
        self.get_in(entity, self.world_at(tick)?.1)
    }

    #[inline]
    fn get_in<T: Replicate>(&self, entity: Entity, snapshot: SnapshotId) -> Option<T> {
        let (world, (component, projection)) =
            (self.world()?, self.session.seat()?.projection.as_ref()?.component::<T>()?);
        world.with_words(entity, component.index() as u16, snapshot, |words| {
            projection.read(words, &|target| world.exists(target, snapshot))
        })
    }

    /// Every entity that has a `T`, with it, in no particular order.
    pub fn iter<T: Replicate>(&self) -> impl Iterator<Item = (Entity, T)> {
        self.entities().filter_map(|entity| Some((entity, self.get(entity)?)))
    }

    /// State that belongs to the whole match.
    pub fn singleton<T: Replicate>(&self) -> Option<T> {
        self.get(SINGLETONS)
    }

    /// As [`get`](Self::get), with a value per field of the server's schema, for tools.
    pub fn values(&self, entity: Entity, component: ComponentId) -> Option<Vec<Value>> {
        self.values_in(entity, component, NOW)
    }

    /// As [`get_at`](Self::get_at), with a value per field of the server's schema, for tools.
    pub fn values_at(
        &self,
        entity: Entity,
        component: ComponentId,
        tick: Tick,
    ) -> Option<Vec<Value>> {
        self.values_in(entity, component, self.world_at(tick)?.1)
    }

    /// As [`singleton`](Self::singleton), with a value per field of the server's schema, for tools.
    pub fn singleton_values(&self, component: ComponentId) -> Option<Vec<Value>> {
        self.values(SINGLETONS, component)
    }

    fn values_in(
        &self,
        entity: Entity,
        component: ComponentId,
        snapshot: SnapshotId,
    ) -> Option<Vec<Value>> {
        let (world, component) = (self.world()?, component.index() as u16);
        world.with_words(entity, component, snapshot, |words| {
            world
                .layout
                .info(component)
                .values_among(words, &|target| world.exists(target, snapshot))
        })
    }

    /// Whose the entity is.
    pub fn owner(&self, entity: Entity) -> Option<PlayerId> {
        self.world()?.owner(entity)
    }

    /// The entity that this one is a child of, which is always here too.
    pub fn parent(&self, entity: Entity) -> Option<Entity> {
        self.world()?.parent(entity, NOW)
    }

    /// Those of an entity's children that are here, in order of index.
    pub fn children(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        self.world().into_iter().flat_map(move |world| world.children(entity))
    }

    /// The parent that goes with what is [drawn](Self::drawn) of an entity, for a game that places
    /// a child relative to it.
    pub fn drawn_parent(&self, entity: Entity) -> Option<Entity> {
        self.overlay()?.drawn_parent(entity)
    }

    /// This player's entities, in order of index.
    pub fn owned(&self) -> impl Iterator<Item = Entity> {
        self.world()
            .zip(self.player())
            .into_iter()
            .flat_map(|(world, player)| world.owned_by(player))
    }

    /// The newest tick for which the entity's state is known to be the server's.
    ///
    /// It moves on while nothing changes, and stays behind while packets are lost or the entity
    /// is held back.
    pub fn confirmed_tick(&self, entity: Entity) -> Option<Tick> {
        self.confirmed_up_to(entity, Tick(u64::MAX))
    }

    /// Whether the entity existed at `tick`, and [`get_at`](Self::get_at) gives its state then.
    pub fn is_confirmed_at(&self, entity: Entity, tick: Tick) -> bool {
        self.confirmed_up_to(entity, tick) == Some(tick)
    }

    /// The entities that are confirmed at `tick`, with those that have gone since.
    pub fn entities_at(&self, tick: Tick) -> impl Iterator<Item = Entity> {
        self.known_entities_at(tick).filter(move |&entity| self.is_confirmed_at(entity, tick))
    }

    /// The entities that existed as last known at `tick`, confirmed for it or not.
    pub(crate) fn known_entities_at(&self, tick: Tick) -> impl Iterator<Item = Entity> {
        self.world_at(tick).into_iter().flat_map(|(world, snapshot)| world.entities(snapshot))
    }

    /// The last confirmed tick at or before `tick`. `None` if the entity did not exist then.
    pub(crate) fn confirmed_up_to(&self, entity: Entity, tick: Tick) -> Option<Tick> {
        let (world, snapshot) = self.world_at(tick)?;
        Some(world.cadence.tick_of(world.confirmed(entity, snapshot)?))
    }
}
