//! The server's entities, components and singletons.

use std::any::type_name;

use super::Server;
use crate::replication::WorldError;
use crate::replication::archetype::{owner_of, parent_of};
use crate::replication::indexes::{Block, Index};
use crate::replication::sending::Sender;
use crate::replication::snapshots::SnapshotId;
use crate::replication::world::SINGLETONS;
use crate::schema::{ComponentId, Replicate, Value};
use crate::{Entity, PlayerId, Tick};

/// # Entities and components
impl Server {
    /// Makes an entity with no components, which everyone sees.
    ///
    /// # Panics
    ///
    /// With 4,194,303 entities alive. [`try_spawn`](Self::try_spawn) gives an error instead.
    pub fn spawn(&mut self) -> Entity {
        self.try_spawn().unwrap_or_else(|error| panic!("{error}"))
    }

    /// As [`spawn`](Self::spawn), with an error at the limit.
    pub fn try_spawn(&mut self) -> Result<Entity, WorldError> {
        self.replication.world.spawn().ok_or(WorldError::Full)
    }

    /// Makes an entity that is seen by whoever sees `source`, such as a hidden player's bullet.
    ///
    /// That lasts until it is given a visibility or a parent. It is not a child: when the source is
    /// despawned it lives on, and takes over the source's visibility.
    pub fn spawn_from(&mut self, source: Entity) -> Result<Entity, WorldError> {
        self.check_entity(source)?;
        let entity = self.try_spawn()?;
        self.set_source(entity, source);
        Ok(entity)
    }

    /// Both must exist, and `entity` must be new.
    pub(crate) fn set_source(&mut self, entity: Entity, source: Entity) {
        let Sender { world, interest, .. } = &mut self.replication;
        interest.set_source(world, Index::of(entity), Index::of(source));
    }

    /// Removes an entity with its descendants. `false`, and no harm, if it was already gone.
    pub fn despawn(&mut self, entity: Entity) -> bool {
        if !self.contains(entity) {
            return false;
        }
        while let Some(follower) = self.replication.interest.first_follower(Index::of(entity)) {
            let Sender { world, interest, .. } = &mut self.replication;
            match world.entity(follower).filter(|_| world.parent(follower).is_some()) {
                Some(child) => _ = self.despawn(child),
                None => interest.succeed_source(world, follower),
            }
        }
        let sender = &mut self.replication;
        sender.interest.forget(&mut sender.world, Index::of(entity));
        sender.despawned.extend(self.ledger.is_some().then_some(entity));
        sender.world.despawn(entity)
    }

    /// Whether the entity exists.
    pub fn contains(&self, entity: Entity) -> bool {
        entity != SINGLETONS && self.replication.world.contains(entity)
    }

    pub(super) fn check_entity(&self, entity: Entity) -> Result<(), WorldError> {
        if self.contains(entity) { Ok(()) } else { Err(WorldError::NoSuchEntity(entity)) }
    }

    #[inline]
    pub(super) fn known_component<T: Replicate>(&self) -> Result<ComponentId, WorldError> {
        let unknown = || WorldError::UnknownComponent(type_name::<T>().into());
        self.schema.component_id::<T>().ok_or_else(unknown)
    }

    /// How many entities exist.
    pub fn entity_count(&self) -> usize {
        self.replication.world.len()
    }

    /// Every entity, in order of index.
    pub fn entities(&self) -> impl Iterator<Item = Entity> {
        self.entities_at(self.tick())
    }

    /// The entities of the last snapshot at or before `tick`. None if that is over 64 snapshots
    /// ago.
    pub(crate) fn entities_at(&self, tick: Tick) -> impl Iterator<Item = Entity> {
        self.replication.world.entities_in(self.snapshot_at(tick))
    }

    fn snapshot_at(&self, tick: Tick) -> SnapshotId {
        match tick < self.tick() {
            true => self.replication.cadence.snapshot_at(tick),
            false => self.replication.world.open_snapshot(),
        }
    }

    /// Inserts or changes a component.
    ///
    /// The value is quantized here, and setting what is already there costs no bandwidth, so a
    /// game may write every component on every tick.
    #[inline]
    pub fn set<T: Replicate>(&mut self, entity: Entity, value: &T) -> Result<(), WorldError> {
        let component = self.known_component::<T>()?;
        let sender = &mut self.replication;
        sender.words.clear();
        let clamped =
            self.schema.components()[component.index()].write(value, &mut sender.words)?;
        sender.set_written(entity, component, clamped)
    }

    /// As [`set`](Self::set), with a value per field, for a schema that was built at run time.
    pub fn set_values(
        &mut self,
        entity: Entity,
        component: ComponentId,
        values: &[Value],
    ) -> Result<(), WorldError> {
        let Some(info) = self.schema.components().get(component.index()) else {
            return Err(WorldError::UnknownComponent(format!("number {}", component.index())));
        };
        let sender = &mut self.replication;
        sender.words.clear();
        let clamped = info.write_values(values, &mut sender.words)?;
        sender.set_written(entity, component, clamped)
    }

    /// Removes a component, and says whether it was there.
    pub fn remove<T: Replicate>(&mut self, entity: Entity) -> bool {
        self.schema
            .component_id::<T>()
            .is_some_and(|component| self.remove_by_id(entity, component))
    }

    /// As [`remove`](Self::remove), for a schema that was built at run time.
    pub fn remove_by_id(&mut self, entity: Entity, component: ComponentId) -> bool {
        let was_there = self.replication.world.remove(entity, component.0);
        if was_there {
            self.replication.interest.note_removed(Index::of(entity), component.0);
        }
        was_there
    }

    /// A component as clients will have it, that is, quantized.
    #[inline]
    pub fn get<T: Replicate>(&self, entity: Entity) -> Option<T> {
        let words = self.words(entity, self.schema.component_id::<T>()?)?;
        Some(self.schema.read_words(words, &|target| self.contains(target)))
    }

    /// A component as it was in the last snapshot at or before `tick`, even if the entity has
    /// since been despawned. The server keeps 63 snapshots.
    pub fn get_at<T: Replicate>(&self, entity: Entity, tick: Tick) -> Option<T> {
        let words = self.words_at(entity, self.schema.component_id::<T>()?, tick)?;
        let exists =
            |target| self.replication.world.past_row(target, self.snapshot_at(tick)).is_some();
        Some(self.schema.read_words(words, &exists))
    }

    /// As [`get`](Self::get), with a value per field.
    pub fn values(&self, entity: Entity, component: ComponentId) -> Option<Vec<Value>> {
        let words = self.words(entity, component)?;
        Some(
            self.schema.components()[component.index()]
                .values_among(words, &|target| self.contains(target)),
        )
    }

    /// Every entity that has a `T`, with it, in order of index.
    pub fn iter<T: Replicate>(&self) -> impl Iterator<Item = (Entity, T)> {
        self.entities().filter_map(|entity| Some((entity, self.get(entity)?)))
    }

    #[inline]
    pub(crate) fn words(&self, entity: Entity, component: ComponentId) -> Option<&[i64]> {
        let world = &self.replication.world;
        world.value(world.row(entity)?, component.index() as u16)
    }

    pub(crate) fn words_at(
        &self,
        entity: Entity,
        component: ComponentId,
        tick: Tick,
    ) -> Option<&[i64]> {
        let world = &self.replication.world;
        world.value(world.past_row(entity, self.snapshot_at(tick))?, component.index() as u16)
    }

    /// Sets state that belongs to the whole match, such as the score. Any component can be one.
    pub fn set_singleton<T: Replicate>(&mut self, value: &T) -> Result<(), WorldError> {
        self.replication.world.spawn_singletons();
        self.set(SINGLETONS, value)
    }

    /// A singleton, quantized.
    pub fn singleton<T: Replicate>(&self) -> Option<T> {
        self.get(SINGLETONS)
    }

    /// Removes a singleton, and says whether it was there.
    pub fn remove_singleton<T: Replicate>(&mut self) -> bool {
        self.remove::<T>(SINGLETONS)
    }

    /// Gives an entity to a player, hands it over, or takes it back.
    ///
    /// The owner always sees the entity, with its private components, exactly and before
    /// anything else. It stays a player's after they leave, until the game says otherwise.
    pub fn set_owner(&mut self, entity: Entity, owner: Option<PlayerId>) -> Result<(), WorldError> {
        self.check_entity(entity)?;
        if self.owner(entity) != owner {
            let team = owner.and_then(|owner| self.team(owner));
            let Sender { world, interest, .. } = &mut self.replication;
            interest.set_owner(world, entity, owner);
            interest.note_owners_team(Index::of(entity), team);
        }
        Ok(())
    }

    /// Whose the entity is.
    pub fn owner(&self, entity: Entity) -> Option<PlayerId> {
        owner_of(self.replication.world.row(entity)?)
    }

    /// A player's entities, in order of index.
    pub fn owned_by(&self, player: PlayerId) -> impl Iterator<Item = Entity> {
        self.replication
            .interest
            .owned_by(player)
            .filter_map(|index| self.replication.world.entity(index))
    }

    /// Makes an entity the child of another, or of none.
    ///
    /// A client has a child only while it has the parent, and draws it on the parent's timeline. The
    /// child's own visibility can narrow that further, and its owner sees its ancestors too. It is
    /// despawned with its parent. Its components mean what the game says: nothing is moved.
    ///
    /// # Errors
    /// If the child would be its own ancestor, or any entity would have more than 32 of them.
    pub fn set_parent(&mut self, child: Entity, parent: Option<Entity>) -> Result<(), WorldError> {
        [child].into_iter().chain(parent).try_for_each(|entity| self.check_entity(entity))?;
        self.replication.interest.set_parent(&mut self.replication.world, child, parent)
    }

    /// The entity that this one is a child of.
    pub fn parent(&self, entity: Entity) -> Option<Entity> {
        parent_of(self.replication.world.row(entity)?)
    }

    /// An entity's children, in order of index.
    pub fn children(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        let Sender { world, interest, .. } = &self.replication;
        let parent = self.contains(entity).then_some(Index::of(entity));
        let children = parent.into_iter().flat_map(|parent| interest.children(world, parent));
        children.filter_map(|child| world.entity(child))
    }

    /// Says whether an entity belongs to the present level. If so, the next
    /// [`change_level`](Self::change_level) despawns it, with its descendants.
    pub fn set_level_scoped(&mut self, entity: Entity, is_scoped: bool) -> Result<(), WorldError> {
        self.check_entity(entity)?;
        self.replication.world.level_scoped.set(Index::of(entity), is_scoped);
        Ok(())
    }

    pub(super) fn despawn_level(&mut self) {
        let scoped = std::mem::take(&mut self.replication.world.level_scoped);
        for index in scoped.blocks().flat_map(Block::indexes) {
            self.replication.world.entity(index).map(|entity| self.despawn(entity));
        }
    }

    /// Makes these entities' changes reach each client together, so that an item never shows in
    /// two hands. Each leaves any group that it was in.
    ///
    /// Keep them grouped for a round trip after the last change that must not be split.
    pub fn group(&mut self, entities: &[Entity]) -> Result<(), WorldError> {
        entities.iter().try_for_each(|&entity| self.check_entity(entity))?;
        let world = &mut self.replication.world;
        world.groups.form(entities.iter().copied().map(Index::of));
        Ok(())
    }

    /// Takes an entity out of its group, if it is in one.
    pub fn ungroup(&mut self, entity: Entity) {
        if self.contains(entity) {
            let world = &mut self.replication.world;
            world.groups.leave(Index::of(entity));
        }
    }

    /// How many field values so far were NaN or out of range, and so were changed when written.
    pub fn clamped_values(&self) -> u64 {
        self.replication.clamped_values
    }
}
