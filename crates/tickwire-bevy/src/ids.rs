//! The two names of a replicated entity, and references between entities.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use rustc_hash::FxHashMap;
use tickwire::schema::Adapter;

use crate::markers::Simulated;

/// An entity's name on the network, which the methods of `Server` and `Client` take.
///
/// On a client it is inserted last, so an observer of `On<Add, NetId>` finds the entity whole.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[component(immutable)]
pub struct NetId(pub(crate) tickwire::Entity);

impl NetId {
    /// The id. That of a predicted spawn changes when the server confirms it.
    pub fn get(self) -> tickwire::Entity {
        self.0
    }
}

/// Messages can still name this many of the entities that went last.
const MAX_DEPARTED: usize = 1 << 14;

#[derive(Debug, Default)]
struct Pairs {
    local: FxHashMap<tickwire::Entity, Entity>,
    net: EntityHashMap<tickwire::Entity>,
    /// Oldest first.
    departed: VecDeque<(tickwire::Entity, Entity)>,
    revision: u64,
}

/// Finds this app's entity for a network id, and the reverse.
#[derive(Resource, Debug, Default)]
pub struct NetIds(Arc<RwLock<Pairs>>);

/// What [`MapEntity`] needs, since an adapter is given nothing but the value.
struct Scope {
    ids: NetIds,
    is_message: bool,
    /// Of the entities that references were read as.
    references: DefaultHasher,
    /// The entities that references were written from, when someone has asked.
    targets: Option<Vec<Entity>>,
}

thread_local! {
    static SCOPE: RefCell<Option<Scope>> = const { RefCell::new(None) };
}

impl NetIds {
    fn read(&self) -> RwLockReadGuard<'_, Pairs> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self) -> RwLockWriteGuard<'_, Pairs> {
        let mut pairs = self.0.write().unwrap_or_else(PoisonError::into_inner);
        pairs.revision += 1;
        pairs
    }

    /// This app's entity of that id.
    pub fn entity(&self, id: tickwire::Entity) -> Option<Entity> {
        self.read().local.get(&id).copied()
    }

    /// The id of a replicated entity.
    pub fn id(&self, entity: Entity) -> Option<tickwire::Entity> {
        self.read().net.get(&entity).copied()
    }

    /// As [`entity`](Self::entity), also for one that has gone.
    pub(crate) fn last_entity(&self, id: tickwire::Entity) -> Option<Entity> {
        self.entity(id).or_else(|| Some(self.read().departed.iter().rfind(|it| it.0 == id)?.1))
    }

    /// As [`id`](Self::id), also for one that has gone.
    pub(crate) fn last_id(&self, entity: Entity) -> Option<tickwire::Entity> {
        self.id(entity).or_else(|| Some(self.read().departed.iter().rfind(|it| it.1 == entity)?.0))
    }

    /// The ids of one server mean nothing on the next.
    pub(crate) fn forget_departed(&self) {
        self.write().departed = VecDeque::new();
    }

    /// Makes [`MapEntity`] work in calls that a game makes on the server or client itself.
    pub fn mapping<R>(&self, work: impl FnOnce() -> R) -> R {
        self.in_scope(false, work)
    }

    /// The same for messages, whose references also name entities that have gone.
    pub(crate) fn mapping_messages<R>(&self, work: impl FnOnce() -> R) -> R {
        self.in_scope(true, work)
    }

    fn in_scope<R>(&self, is_message: bool, work: impl FnOnce() -> R) -> R {
        let ids = Self(self.0.clone());
        let scope = Scope { ids, is_message, references: DefaultHasher::new(), targets: None };
        let outer = SCOPE.replace(Some(scope));
        let result = work();
        SCOPE.set(outer);
        result
    }

    /// Within [`mapping`](Self::mapping): a digest of the references read since the last call.
    pub(crate) fn take_references() -> u64 {
        SCOPE.with_borrow_mut(|scope| {
            scope.as_mut().map_or(0, |it| std::mem::take(&mut it.references).finish())
        })
    }

    /// Within [`mapping`](Self::mapping): the entities that are named in what `write` writes.
    pub(crate) fn targets_of(write: impl FnOnce()) -> Vec<Entity> {
        let swap = |targets| {
            SCOPE.with_borrow_mut(|scope| std::mem::replace(&mut scope.as_mut()?.targets, targets))
        };
        swap(Some(Vec::new()));
        write();
        swap(None).unwrap_or_default()
    }

    /// Changes whenever a reference may have come to mean something else.
    pub(crate) fn revision(&self) -> u64 {
        self.read().revision
    }

    pub(crate) fn bind(&self, id: tickwire::Entity, entity: Entity) {
        let mut pairs = self.write();
        pairs.local.insert(id, entity);
        pairs.net.insert(entity, id);
    }

    /// Binds an entity that this app has spawned, and simulates.
    pub(crate) fn enrol(&self, id: tickwire::Entity, entity: Entity, commands: &mut Commands) {
        self.bind(id, entity);
        commands.entity(entity).try_insert((NetId(id), Simulated));
    }

    pub(crate) fn unbind(&self, entity: Entity) -> Option<tickwire::Entity> {
        let id = self.id(entity)?;
        let Pairs { local, net, departed, .. } = &mut *self.write();
        if departed.len() == MAX_DEPARTED {
            departed.pop_front();
        }
        departed.push_back((id, entity));
        net.remove(&entity);
        local.remove(&id);
        if local.capacity() > 8 * local.len().max(64) {
            local.shrink_to_fit();
            net.shrink_to_fit();
        }
        Some(id)
    }

    pub(crate) fn entities(&self) -> Vec<Entity> {
        self.read().net.keys().copied().collect()
    }
}

/// Sends a field that holds a Bevy `Entity`, so that it names the same entity on the other end.
///
/// While that end lacks the entity, the field reads as `None` or `Entity::PLACEHOLDER`. A
/// component is written again when the entity comes or goes. A message names what it did when it
/// was sent, even if that has been despawned since.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use tickwire_bevy::prelude::*;
/// #[derive(Component, Replicate)]
/// struct Squad {
///     #[replicate(with = Option<MapEntity>)]
///     leader: Option<Entity>,
///     #[replicate(with = Vec<MapEntity>, max_len = 8)]
///     members: Vec<Entity>,
/// }
/// ```
#[derive(Debug)]
pub struct MapEntity;

impl Adapter<Entity> for MapEntity {
    type Wire = tickwire::Entity;

    fn to_wire(entity: &Entity) -> tickwire::Entity {
        let id = SCOPE.with_borrow_mut(|scope| {
            let Scope { ids, is_message, targets, .. } = scope.as_mut()?;
            targets.iter_mut().for_each(|targets| targets.push(*entity));
            if *is_message { ids.last_id(*entity) } else { ids.id(*entity) }
        });
        id.unwrap_or(tickwire::Entity::ABSENT)
    }

    fn from_wire(id: tickwire::Entity) -> Entity {
        let entity = SCOPE.with_borrow_mut(|scope| {
            let Scope { ids, is_message, references, .. } = scope.as_mut()?;
            let entity = if *is_message { ids.last_entity(id) } else { ids.entity(id) };
            entity.inspect(|entity| entity.hash(references))
        });
        entity.unwrap_or(Entity::PLACEHOLDER)
    }
}
