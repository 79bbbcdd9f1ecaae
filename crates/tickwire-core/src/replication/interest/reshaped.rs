//! The entities of one snapshot for which who sees them may have changed other than by movement.
//!
//! Every viewer is asked about them on every snapshot, so they are sorted into kinds once.

use super::{Interest, Point, Reach, Sight, Visibility};
use crate::PlayerId;
use crate::replication::indexes::{Bitmap, Block, Index, IndexSet};
use crate::replication::shrink::shrink;
use crate::replication::world::EntityStore;

/// Testing a distance takes about this share of the time that asking an entity's rule does.
const NEARBY_PER_OTHER: usize = 16;

#[derive(Debug, Default)]
pub(crate) struct Reshaped {
    all: Bitmap,
    is_any: bool,
    /// The living ones that are seen by nearness alone.
    nearby: Vec<(Index, Point)>,
    /// The living ones that may be seen for another reason.
    others: Vec<Index>,
}

impl Reshaped {
    /// Takes over the world's list.
    pub(crate) fn take(&mut self, world: &mut EntityStore, interest: &Interest) {
        if std::mem::replace(&mut self.is_any, !world.reshaped.is_empty()) {
            self.all.clear();
        }
        self.nearby.clear();
        self.others.clear();
        for &index in &world.reshaped {
            let traits = interest.traits(index);
            match traits.position {
                _ if self.all.contains(index) || !world.restricted.contains(index) => {}
                _ if interest.ties.is_tied(index) => self.add_tied(interest, index),
                _ if traits.visibility == Visibility::EVERYONE => {}
                Some(point)
                    if traits.visibility == Visibility::NEARBY && world.owner(index).is_none() =>
                {
                    self.nearby.push((index, point));
                }
                _ => self.others.push(index),
            }
            self.all.set(index, true);
        }
        world.reshaped.clear();
    }

    /// Adds an entity with all that it is tied to. A viewer that was asked about only some of them
    /// might have a follower move into its sight ahead of the leader.
    fn add_tied(&mut self, interest: &Interest, index: Index) {
        let line = std::iter::successors(Some(index), |&it| interest.ties.restricted_leader(it));
        let mut next = self.others.len();
        self.others.extend(line.last());
        while let Some(&index) = self.others.get(next) {
            self.all.set(index, true);
            self.others.extend(interest.ties.followers(index));
            next += 1;
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        !self.is_any
    }

    /// Those that are seen by nearness, and have no position.
    pub(crate) fn unplaced(&self, interest: &Interest) -> impl Iterator<Item = Index> {
        self.others.iter().copied().filter(|&index| {
            let traits = interest.traits(index);
            traits.visibility.reach == Reach::Nearby && traits.position.is_none()
        })
    }

    /// About how many entities' rules could be asked in the time of [`arrivals`](Self::arrivals).
    pub(crate) fn cost(&self) -> usize {
        self.others.len() + self.nearby.len() / NEARBY_PER_OTHER
    }

    pub(crate) fn among(&self, indexes: &IndexSet) -> impl Iterator<Item = Index> {
        let blocks = indexes.blocks().iter();
        blocks
            .flat_map(|&Block { at, bits }| Block { at, bits: bits & self.all.bits(at) }.indexes())
    }

    /// Those that a player sees now, and not `before`. One may come twice.
    pub(crate) fn arrivals(
        &self,
        (world, interest): (&EntityStore, &Interest),
        who @ (_, sight): (PlayerId, &Sight),
        before: &IndexSet,
    ) -> impl Iterator<Item = Index> {
        let is_near = move |point| {
            sight.view.is_some_and(|view| view.holds(view.center.distance_squared(point), false))
        };
        let near = self.nearby.iter().filter(move |it| is_near(it.1)).map(|it| it.0);
        let revealed =
            sight.revealed.iter().map(|&it| Index::of(it)).filter(|&it| self.all.contains(it));
        let asked = self.others.iter().copied().chain(revealed);
        let shown = asked.filter(move |&index| interest.shows(world, who, index, before));
        near.chain(shown).filter(|&index| !before.contains(index))
    }

    pub(crate) fn shrink(&mut self, index_end: Index) {
        self.all.shrink(index_end);
        shrink(&mut self.nearby, 0);
        shrink(&mut self.others, 0);
    }
}
