//! The entities of one frame for which who sees them may have changed other than by movement.
//!
//! Every viewer is asked about them on every frame, so they are sorted into kinds once.

use super::{Interest, Point, Reach, Sight, Visibility};
use crate::PlayerId;
use crate::replication::shrink::shrink;
use crate::replication::world::World;

const FILTER_BITS: u32 = 1 << 14;

/// Testing a distance takes about this share of the time that asking an entity's rule does.
const NEARBY_PER_OTHER: usize = 16;

#[derive(Debug)]
pub(crate) struct Reshaped {
    /// In order.
    indexes: Vec<u32>,
    /// A bit for each of them, shared with other indexes.
    filter: Box<[u64; FILTER_BITS as usize / 64]>,
    /// The living ones that are seen by nearness alone.
    nearby: Vec<(u32, Point)>,
    /// The living ones that may be listed for another reason.
    others: Vec<u32>,
}

fn place(index: u32) -> (usize, u64) {
    ((index % FILTER_BITS / 64) as usize, 1 << (index % 64))
}

impl Reshaped {
    pub(crate) fn new() -> Self {
        let (indexes, nearby, others) = Default::default();
        Self { indexes, filter: Box::new([0; _]), nearby, others }
    }

    /// Takes over the world's list.
    pub(crate) fn take(&mut self, world: &mut World, interest: &Interest) {
        self.indexes.drain(..).for_each(|index| self.filter[place(index).0] = 0);
        self.nearby.clear();
        self.others.clear();
        self.indexes.append(&mut world.reshaped);
        self.indexes.sort_unstable();
        self.indexes.dedup();
        for &index in &self.indexes {
            let (word, bit) = place(index);
            self.filter[word] |= bit;
            let (traits, is_owned) =
                (interest.traits(index), world.marks[index as usize].is_owned());
            match traits.position {
                _ if world.entity(index).is_none() => {}
                _ if traits.visibility == Visibility::EVERYONE && !is_owned => {}
                Some(point) if traits.visibility == Visibility::NEARBY && !is_owned => {
                    self.nearby.push((index, point));
                }
                _ => self.others.push(index),
            }
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.indexes.is_empty()
    }

    /// Those that are seen by nearness, and have no position.
    pub(crate) fn unplaced(&self, interest: &Interest) -> impl Iterator<Item = u32> {
        self.others.iter().copied().filter(|&index| {
            let traits = interest.traits(index);
            traits.visibility.reach == Reach::Nearby && traits.position.is_none()
        })
    }

    /// About how many entities' rules could be asked in the time of [`arrivals`](Self::arrivals).
    pub(crate) fn cost(&self) -> usize {
        self.others.len() + self.nearby.len() / NEARBY_PER_OTHER
    }

    #[inline]
    pub(crate) fn contains(&self, index: u32) -> bool {
        let (word, bit) = place(index);
        self.filter[word] & bit != 0 && self.indexes.binary_search(&index).is_ok()
    }

    /// The indexes that would be listed for a player who did not list them before. One may come
    /// twice.
    pub(crate) fn arrivals(
        &self,
        (world, interest): (&World, &Interest),
        who @ (_, sight): (PlayerId, &Sight),
    ) -> impl Iterator<Item = u32> {
        let is_near = move |point| {
            sight.view.is_some_and(|view| view.holds(view.center.distance_squared(point), false))
        };
        let near = self.nearby.iter().filter(move |it| is_near(it.1)).map(|it| it.0);
        let revealed = sight.revealed.iter().map(|it| it.index()).filter(|&it| self.contains(it));
        let asked = self.others.iter().copied().chain(revealed);
        near.chain(asked.filter(move |&index| interest.lists(world, who, index, false)))
    }

    pub(crate) fn shrink(&mut self) {
        shrink(&mut self.indexes, 0);
        shrink(&mut self.nearby, 0);
        shrink(&mut self.others, 0);
    }
}
