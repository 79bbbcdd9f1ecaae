//! What a server must allow for a replay to be run through it again.

use std::collections::{HashMap, VecDeque};

use super::Server;
use crate::footage::Timing;
use crate::replication::WorldError;
use crate::replication::indexes::{Block, Index};
use crate::schema::ComponentId;
use crate::{Entity, PlayerId};

/// What the next step is given, in place of what clients send and the server picks.
#[derive(Default)]
pub(crate) struct Script {
    pub(crate) inputs: HashMap<PlayerId, (Timing, Vec<i64>)>,
    pub(crate) spawns: VecDeque<Entity>,
}

impl Server {
    /// Makes exactly this entity, unless its index is taken.
    pub(crate) fn spawn_as(&mut self, entity: Entity) -> Option<Entity> {
        self.replication.world.spawn_as(entity)
    }

    /// Singletons too.
    pub(crate) fn entity_at(&self, index: Index) -> Option<Entity> {
        self.replication.world.entity(index)
    }

    /// The words must be ones that the component's type could have given.
    pub(crate) fn set_words(
        &mut self,
        entity: Entity,
        component: ComponentId,
        words: &[i64],
    ) -> Result<(), WorldError> {
        words.clone_into(&mut self.replication.words);
        self.replication.set_written(entity, component, 0)
    }

    pub(crate) fn component_ids(&self, entity: Entity) -> Vec<ComponentId> {
        let world = &self.replication.world;
        let parts = world.archetypes.parts_of(world.row(entity).unwrap_or_default());
        parts.iter().map(|part| world.layout.id(part.component)).collect()
    }

    /// The indexes that were written since the last call. Nothing may be recording.
    pub(crate) fn take_touched(&mut self) -> Vec<Index> {
        let touched = self.replication.world.touched.replace(Default::default());
        touched.iter().flat_map(|all| all.blocks().flat_map(Block::indexes)).collect()
    }
}
