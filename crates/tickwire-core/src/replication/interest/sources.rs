//! Entities that are seen by whoever sees their source, as a bullet is with its shooter.

use super::{Interest, Visibility};
use crate::replication::indexes::Index;
use crate::replication::world::EntityStore;

impl Interest {
    /// For an entity that has just been spawned.
    pub(crate) fn set_source(&mut self, world: &mut EntityStore, index: Index, source: Index) {
        self.tie(world, index, Some(source));
        self.restrict(world, index);
    }

    /// Whether that is a tie which a game could have made.
    pub(crate) fn may_follow(&self, world: &EntityStore, index: Index, source: Index) -> bool {
        let line = Vec::from_iter(self.ties.line(source).take(1024));
        world.parent(index).is_none() && line.len() < 1024 && !line.contains(&index)
    }

    pub(crate) fn source(&self, world: &EntityStore, index: Index) -> Option<Index> {
        self.ties.line(index).nth(1).filter(|_| world.parent(index).is_none())
    }

    /// Has an entity take over its source's visibility and leader, so that it needs it no more.
    pub(crate) fn succeed_source(&mut self, world: &mut EntityStore, index: Index) {
        let Some(source) = self.source(world, index) else { return };
        let (own, theirs) = (*self.traits(index), *self.traits(source));
        let visibility = match (own.visibility, theirs.visibility) {
            (Visibility::EVERYONE, only) | (only, Visibility::EVERYONE) => only,
            (first, second) if first == second => first,
            // No visibility says "both", and either alone would show it to more players.
            _ => Visibility::OWNER,
        };
        if let Some(point) = own.position.or(theirs.position) {
            self.set_position(index, point);
        }
        self.file(index, visibility);
        let leader = self.ties.line(source).nth(1);
        self.tie(world, index, leader);
        self.restrict(world, index);
    }

    /// Makes way for `child` to follow `parent`, which may have been spawned from it.
    pub(super) fn free_from(&mut self, world: &mut EntityStore, parent: Index, child: Index) {
        let root = world.ancestors(parent).last().unwrap_or(parent);
        while self.ties.line(root).any(|leader| leader == child) {
            self.succeed_source(world, root);
        }
    }
}
