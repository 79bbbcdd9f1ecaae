//! Makes a server's entities what a replay says that they were.

use crate::footage::{Body, ReplayError, State};
use crate::replication::Visibility;
use crate::replication::indexes::Index;
use crate::replication::world::SINGLETONS;
use crate::schema::{ComponentId, Layout, LayoutProjection, MessageId, Schema};
use crate::wire::{BitReader, BitWriter};
use crate::{PlayerId, Server};

/// A recorded type as the server has it.
#[derive(Debug)]
pub(crate) struct Counterpart<Id> {
    pub(crate) id: Id,
    pub(super) layout: Layout,
    inward: LayoutProjection,
    pub(super) outward: LayoutProjection,
}

impl<Id> Counterpart<Id> {
    fn new(id: Id, recorded: &Layout, layout: &Layout) -> Result<Self, ReplayError> {
        let project = |from, to| LayoutProjection::new(from, to).map_err(ReplayError::Conflict);
        let (inward, outward) = (project(recorded, layout)?, project(layout, recorded)?);
        Ok(Self { id, layout: layout.clone(), inward, outward })
    }

    /// A server trusts its words to be in range, so these go through a codec that checks that.
    pub(super) fn words(&self, recorded: &[i64]) -> Result<Vec<i64>, ReplayError> {
        let (mut words, mut bits) = (Vec::new(), BitWriter::default());
        self.inward.to_local_words(recorded, &mut words);
        self.layout.encode(None, &words, &mut bits, &mut |_, _| ());
        words.clear();
        let read = self.layout.decode(
            None,
            &mut BitReader::new(bits.as_bytes()),
            &mut words,
            &mut |_, _| (),
        );
        read.map(|()| words).map_err(|_| ReplayError::Impossible(self.layout.name().into()))
    }
}

/// By the recorded id. `None` for a type that the server lacks.
#[derive(Debug)]
pub(crate) struct Puppet {
    pub(crate) components: Vec<Option<Counterpart<ComponentId>>>,
    pub(super) messages: Vec<Option<Counterpart<MessageId>>>,
}

impl Puppet {
    pub(crate) fn new(recorded: &Schema, local: &Schema) -> Result<Self, ReplayError> {
        let components = recorded.components().iter().map(|info| {
            let id = local.component_named(info.name());
            id.map(|id| Counterpart::new(id, info, &local.components()[id.index()])).transpose()
        });
        let messages = recorded.messages().iter().map(|info| {
            let id = local.message_named(info.name());
            id.map(|id| Counterpart::new(id, info, &local.messages()[id.index()])).transpose()
        });
        let (components, messages) =
            (components.collect::<Result<_, _>>()?, messages.collect::<Result<_, _>>()?);
        Ok(Self { components, messages })
    }

    /// Makes the entities at `indexes` as they are in `state`. `cast` gives each player's new id.
    pub(crate) fn pose(
        &self,
        server: &mut Server,
        (state, indexes): (&State, &[Index]),
        cast: impl Fn(PlayerId) -> PlayerId,
    ) -> Result<(), ReplayError> {
        let wanted = |index: Index| {
            let body = state.bodies.get(&index)?;
            Some((
                if index == Index::FIRST {
                    SINGLETONS
                } else {
                    index.entity(body.identity.generation)
                },
                body,
            ))
        };
        // Children are parted first, or they would go with a parent that they have left.
        for &index in indexes {
            let parent = wanted(index).and_then(|(_, body)| body.identity.parent);
            if let Some(entity) = server.entity_at(index).filter(|&it| server.parent(it) != parent)
            {
                _ = server.set_parent(entity, None);
            }
        }
        for &index in indexes {
            let stale =
                server.entity_at(index).filter(|&it| wanted(index).is_none_or(|new| new.0 != it));
            stale.map(|entity| server.despawn(entity));
        }
        for (entity, body) in indexes.iter().filter_map(|&index| wanted(index)) {
            server.spawn_as(entity);
            self.dress(server, entity, body)?;
            let visibility =
                if body.identity.is_restricted { Visibility::OWNER } else { Visibility::EVERYONE };
            // These refuse only the singletons, which have no owner, parent or visibility.
            _ = server.set_owner(entity, body.identity.owner.map(&cast));
            _ = server.set_visibility(entity, visibility);
        }
        for (entity, body) in indexes.iter().filter_map(|&index| wanted(index)) {
            if body.identity.parent != server.parent(entity) {
                _ = server.set_parent(entity, body.identity.parent);
            }
        }
        Ok(())
    }

    fn dress(
        &self,
        server: &mut Server,
        entity: crate::Entity,
        body: &Body,
    ) -> Result<(), ReplayError> {
        let mut lost = server.component_ids(entity);
        for (component, words) in &body.values {
            let Some(it) = &self.components[usize::from(*component)] else { continue };
            lost.retain(|&id| id != it.id);
            if !it.inward.is_identity() || server.words(entity, it.id) != Some(words) {
                server.set_words(entity, it.id, &it.words(words)?).map_err(ReplayError::World)?;
            }
        }
        // What only a newer build has is left to its step.
        lost.retain(|&id| self.components.iter().flatten().any(|it| it.id == id));
        lost.into_iter().for_each(|id| _ = server.remove_by_id(entity, id));
        Ok(())
    }
}
