//! Tells the game what differs from what it was last told.
//!
//! Changes are worked out when they are asked for, so a game that never asks queues nothing that
//! grows, and one that asks late hears of each component once.

use super::Receiver;
use super::news::News;
use super::replica::Handle;
use crate::Entity;
use crate::replication::archetype::{EMPTY, archetype_of, generation_of};
use crate::replication::indexes::Index;
use crate::replication::world::SINGLETONS;
use crate::schema::ComponentId;

/// Something that happened to a client's copy of the world.
///
/// A component is named by its id in the server's schema. [`Client::component_id`] gives a type's.
///
/// [`Client::component_id`]: crate::Client::component_id
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Change {
    /// An entity appeared, after its parent. A `Changed` for each of its components follows.
    Spawned(Entity),
    /// A component was inserted, has a new value, or names an entity that has come or gone.
    Changed(Entity, ComponentId),
    /// A component was removed.
    Removed(Entity, ComponentId),
    /// An entity has another owner, or none.
    OwnerChanged(Entity),
    /// An entity no longer exists.
    Despawned(Entity),
    /// An entity still exists, but this player no longer sees it.
    Hidden(Entity),
    /// A singleton was set or has a new value.
    SingletonChanged(ComponentId),
    /// A singleton was removed.
    SingletonRemoved(ComponentId),
    /// An entity has another parent, or none.
    ParentChanged(Entity),
}

impl Receiver {
    /// A component that names an entity which has come or gone reads differently.
    pub(super) fn note_turnover(&mut self) {
        let targets = self.turnover.drain(..);
        let Some(references) = &self.references else { return };
        for (index, component) in targets.flat_map(|target| references.holders(target)) {
            let Some(at) = self.replicas.position(index.into()) else { continue };
            let row = self.replicas.row(&self.replicas.all[at]);
            let parts = self.archetypes.parts_of(row);
            let part = parts.iter().position(|it| it.component == component);
            if part.is_none() && !self.apart.mark_changed(index, component) {
                continue;
            }
            let news = &mut self.replicas.all[at].news;
            news.changed |= part.map_or(0, |part| 1 << part.min(63));
            news.queue(&mut self.unread, index);
        }
    }

    pub(crate) fn poll_change(&mut self) -> Option<Change> {
        while self.changes.is_empty() {
            let handle = self.unread.pop_front()?;
            self.describe_ancestors(handle);
            self.describe(handle);
            if let Some(at) = self.replicas.position(handle) {
                self.replicas.all[at].news.is_queued = false;
            }
        }
        self.changes.pop_front()
    }

    pub(super) fn describe(&mut self, handle: Handle) {
        let Some(at) = self.replicas.position(handle) else { return };
        let (index, row) = (handle.index, self.replicas.row(&self.replicas.all[at]));
        let is_withheld = self.replicas.all[at].depth.is_none();
        let now = (!row.is_empty() && !is_withheld)
            .then(|| (generation_of(row), archetype_of(row), row[1]));
        let goes_unseen = is_withheld && self.is_ancestor_hidden(row);
        let replica = &mut self.replicas.all[at];
        let told = News { told: now, is_queued: replica.news.is_queued, ..News::default() };
        let news = std::mem::replace(&mut replica.news, told);
        let is_entity = index != Index::of(SINGLETONS);
        let kept = news.told.filter(|told| now.is_some_and(|now| now.0 == told.0));
        if let (Some((generation, ..)), None, true) = (news.told, kept, is_entity) {
            let gone =
                if replica.is_hidden || goes_unseen { Change::Hidden } else { Change::Despawned };
            self.changes.push_back(gone(index.entity(generation)));
        }
        let Some((generation, shape, owner)) = now else {
            return self.apart.take_news(index, (None, false), |_, _| {});
        };
        let entity = index.entity(generation);
        match kept {
            None if is_entity => self.changes.push_back(Change::Spawned(entity)),
            Some(told) if told.2 != owner => self.changes.push_back(Change::OwnerChanged(entity)),
            _ => {}
        }
        if kept.is_some() && news.is_reparented {
            self.changes.push_back(Change::ParentChanged(entity));
        }
        let mut tell = |component: u16, is_there: bool| {
            let id = self.layout.id(component);
            self.changes.push_back(match (is_entity, is_there) {
                (true, true) => Change::Changed(entity, id),
                (true, false) => Change::Removed(entity, id),
                (false, true) => Change::SingletonChanged(id),
                (false, false) => Change::SingletonRemoved(id),
            });
        };
        let (old, new) =
            (self.archetypes.get(kept.map_or(EMPTY, |told| told.1)), self.archetypes.get(shape));
        let is_reshaped = !std::ptr::eq(old, new);
        let removed = old.parts.iter().filter(|it| is_reshaped && new.part(it.component).is_none());
        removed.for_each(|part| tell(part.component, false));
        let changed =
            new.parts.iter().enumerate().filter(|it| news.changed >> it.0.min(63) & 1 == 1);
        changed.for_each(|(_, part)| tell(part.component, true));
        if self.apart.is_in_use() {
            self.apart.take_news(index, (Some(generation), kept.is_some()), tell);
        }
    }
}
