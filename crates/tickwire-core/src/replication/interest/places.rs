//! Where entities are, and where players look from.

use super::{Interest, Point, Reach, Sight, View};
use crate::replication::indexes::Index;
use crate::replication::world::EntityStore;

type Locate = Box<dyn Fn(&[i64]) -> Point + Send + Sync>;

/// The component that positions follow.
pub(crate) struct Locator {
    pub(crate) component: u16,
    pub(crate) locate: Locate,
}

impl Interest {
    #[inline]
    pub(crate) fn set_position(&mut self, index: Index, point: Point) {
        let traits = self.traits_mut(index);
        let has_moved = traits.position.replace(point) != Some(point);
        if has_moved && traits.visibility.reach == Reach::Nearby {
            self.grid.put(index, point);
        }
    }

    /// Notes the words that a living entity's component is set to.
    #[inline]
    pub(crate) fn note_set(&mut self, index: Index, component: u16, words: &[i64]) {
        if let Some(locator) = self.locator.as_ref().filter(|it| it.component == component) {
            self.set_position(index, (locator.locate)(words));
        }
    }

    pub(crate) fn note_removed(&mut self, index: Index, component: u16) {
        if self.locator.as_ref().is_some_and(|it| it.component == component) {
            self.traits_mut(index).position = None;
            self.grid.remove(index);
        }
    }

    /// An entity's position, or else that of its nearest ancestor that has one.
    #[inline]
    pub(crate) fn place(&self, world: &EntityStore, index: Index) -> Option<Point> {
        let position = |index| self.traits(index).position;
        position(index).or_else(|| world.ancestors(index).find_map(position))
    }

    /// How many snapshots may pass between two updates of an entity, for its distance.
    pub(crate) fn interval_snapshots(&self, world: &EntityStore, view: &View, index: Index) -> u64 {
        self.place(world, index).map_or(1, |point| view.interval_snapshots(point))
    }

    /// Moves a view that is around an entity to where that is. Whether it jumped.
    pub(crate) fn follow_eye(&self, world: &EntityStore, sight: &mut Sight) -> bool {
        let moved = sight.wanted.and_then(|view| {
            let eye = view.eye.filter(|&eye| world.contains(eye))?;
            Some(view.at(self.place(world, Index::of(eye))?))
        });
        moved.is_some() && View::jumps(std::mem::replace(&mut sight.view, moved), moved)
    }

    /// Gives a player another view. Whether it jumped.
    pub(crate) fn set_view(
        &self,
        world: &EntityStore,
        sight: &mut Sight,
        view: Option<View>,
    ) -> bool {
        let old = std::mem::replace(&mut sight.view, view.filter(|it| it.eye.is_none()));
        sight.wanted = view;
        self.follow_eye(world, sight);
        View::jumps(old, sight.view)
    }
}
