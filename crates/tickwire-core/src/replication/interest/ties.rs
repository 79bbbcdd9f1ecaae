//! Entities that are seen only with another one.
//!
//! A *follower* is tied to one *leader*: a child to its parent, or a spawn to its source. One whose
//! leader everyone sees costs a viewer nothing.

use rustc_hash::FxHashMap;

use super::{Interest, Search, Visibility};
use crate::replication::WorldError;
use crate::replication::indexes::{Bitmap, Block, Index, IndexSet};
use crate::replication::world::{EntityStore, MAX_DEPTH};
use crate::{Entity, PlayerId};

/// Emptied sets of followers are kept up to this many, so that steady churn allocates nothing.
const MAX_SPARE_SETS: usize = 256;

#[derive(Debug, Default)]
pub(super) struct Ties {
    leaders: FxHashMap<Index, Index>,
    /// By leader. None is empty.
    followers: FxHashMap<Index, IndexSet>,
    spare_sets: Vec<IndexSet>,
    /// The keys of `followers`.
    leading: Bitmap,
    /// The followers whose leader is restricted.
    dependent: Bitmap,
    /// Those of them that have a visibility of their own as well.
    ruled: Bitmap,
    /// Those that are children, with an owner who is not their parent's.
    guests: Bitmap,
}

impl Ties {
    /// The leader, if a player may fail to see it.
    #[inline]
    pub(super) fn restricted_leader(&self, index: Index) -> Option<Index> {
        self.dependent.contains(index).then(|| self.leaders[&index])
    }

    /// The entity itself, and then each leader in turn.
    pub(super) fn line(&self, index: Index) -> impl Iterator<Item = Index> {
        std::iter::successors(Some(index), |index| self.leaders.get(index).copied())
    }

    pub(super) fn is_tied(&self, index: Index) -> bool {
        self.dependent.contains(index) || self.leading.contains(index)
    }

    fn follower_blocks(&self, leader: Index) -> &[Block] {
        if self.leading.contains(leader) { self.followers[&leader].blocks() } else { &[] }
    }

    pub(super) fn followers(&self, leader: Index) -> impl Iterator<Item = Index> {
        self.follower_blocks(leader).iter().flat_map(|block| block.indexes())
    }

    fn set_leader(&mut self, follower: Index, leader: Option<Index>) {
        if let Some(old) = self.leaders.remove(&follower)
            && let Some(set) = self.followers.get_mut(&old)
            && set.remove(follower)
            && set.blocks().is_empty()
        {
            self.leading.set(old, false);
            let emptied = self.followers.remove(&old);
            self.spare_sets.extend(emptied.filter(|_| self.spare_sets.len() < MAX_SPARE_SETS));
        }
        if let Some(leader) = leader {
            self.leaders.insert(follower, leader);
            self.leading.set(leader, true);
            let spare = || self.spare_sets.pop().unwrap_or_default();
            self.followers.entry(leader).or_insert_with(spare).insert(follower);
        }
    }

    pub(super) fn shrink(&mut self, index_end: Index) {
        self.leaders.shrink_to(2 * self.leaders.len());
        self.followers.shrink_to(2 * self.followers.len());
        let sets = [&mut self.leading, &mut self.dependent, &mut self.ruled, &mut self.guests];
        sets.into_iter().for_each(|set| set.shrink(index_end));
    }
}

impl Interest {
    pub(crate) fn first_follower(&self, leader: Index) -> Option<Index> {
        self.ties.followers(leader).next()
    }

    pub(crate) fn children(
        &self,
        world: &EntityStore,
        parent: Index,
    ) -> impl Iterator<Item = Index> {
        self.ties.followers(parent).filter(|&follower| world.parent(follower).is_some())
    }

    /// How many generations there are below an entity.
    fn height(&self, world: &EntityStore, index: Index) -> usize {
        self.children(world, index).map(|child| 1 + self.height(world, child)).max().unwrap_or(0)
    }

    /// Both entities must exist.
    pub(crate) fn set_parent(
        &mut self,
        world: &mut EntityStore,
        child: Entity,
        parent: Option<Entity>,
    ) -> Result<(), WorldError> {
        let (index, leader) = (Index::of(child), parent.map(Index::of));
        if world.parent(index) == parent {
            return Ok(());
        }
        if let Some(leader) = leader {
            if leader == index || world.ancestors(leader).any(|it| it == index) {
                return Err(WorldError::Cycle(child));
            } else if world.ancestors(leader).count() + self.height(world, index) >= MAX_DEPTH {
                return Err(WorldError::TooDeep(child));
            }
            self.free_from(world, leader, index);
        }
        self.tie(world, index, leader);
        world.set_parent(index, parent);
        self.restrict(world, index);
        Ok(())
    }

    /// Changes an entity's leader. [`restrict`](Self::restrict) must follow.
    pub(super) fn tie(&mut self, world: &mut EntityStore, index: Index, leader: Option<Index>) {
        // Its owner may have seen the old one through it.
        world.reshaped.extend(self.ties.restricted_leader(index));
        self.ties.set_leader(index, leader);
    }

    /// Takes an entity that is going, and has no followers left, from its leader.
    pub(super) fn untie(&mut self, world: &mut EntityStore, index: Index) {
        self.tie(world, index, None);
        self.classify(world, index);
    }

    /// Works out again whether everyone sees an entity, and so each of its followers.
    pub(super) fn restrict(&mut self, world: &mut EntityStore, index: Index) {
        let mut pending = std::mem::take(&mut self.pending);
        pending.push(index);
        while let Some(index) = pending.pop() {
            let is_restricted = self.classify(world, index);
            if is_restricted != world.restricted.contains(index) {
                world.set_restricted(index, is_restricted);
                pending.extend(self.ties.followers(index));
            }
            world.reshaped.push(index);
        }
        self.pending = pending;
    }

    /// Notes that an entity has another owner.
    pub(super) fn classify_family(&mut self, world: &EntityStore, index: Index) {
        let mut pending = std::mem::take(&mut self.pending);
        pending.extend(self.ties.followers(index).chain([index]));
        pending.drain(..).for_each(|index| _ = self.classify(world, index));
        self.pending = pending;
    }

    /// Puts an entity in the sets that it belongs to, and says whether it is restricted.
    fn classify(&mut self, world: &EntityStore, index: Index) -> bool {
        let has_rule = self.traits(index).visibility != Visibility::EVERYONE;
        let leader = self.ties.line(index).nth(1).filter(|&it| world.restricted.contains(it));
        let is_guest = leader.zip(world.owner(index)).is_some_and(|(leader, owner)| {
            world.parent(index).is_some() && world.owner(leader) != Some(owner)
        });
        self.ties.dependent.set(index, leader.is_some());
        self.ties.ruled.set(index, leader.is_some() && has_rule);
        self.ties.guests.set(index, is_guest);
        has_rule || leader.is_some()
    }

    /// The restricted ancestors of what a player owns, which the player sees too.
    fn hosts(&self, world: &EntityStore, player: PlayerId) -> impl Iterator<Item = Index> {
        let guests = self.owned_blocks(player).iter().flat_map(|&Block { at, bits }| {
            Block { at, bits: bits & self.ties.guests.bits(at) }.indexes()
        });
        guests.flat_map(|it| world.ancestors(it).take_while(|&it| world.restricted.contains(it)))
    }

    pub(super) fn is_host(&self, world: &EntityStore, player: PlayerId, index: Index) -> bool {
        self.ties.leading.contains(index) && self.hosts(world, player).any(|it| it == index)
    }

    /// Turns what each entity's own visibility admits into what the player sees.
    pub(super) fn follow_ties(
        &self,
        (world, player): (&EntityStore, PlayerId),
        search: &mut Search,
        found: &mut IndexSet,
    ) {
        let Ties { leaders, leading, dependent, ruled, .. } = &self.ties;
        if leaders.is_empty() {
            return;
        }
        let mut seen_leaders = std::mem::take(&mut search.leaders);
        let mut show = |seen_leaders: &mut Vec<Index>, block @ Block { at, .. }| {
            seen_leaders
                .extend(Block { at, bits: search.add_new(block) & leading.bits(at) }.indexes());
        };
        for &Block { at, bits } in found.blocks() {
            show(&mut seen_leaders, Block { at, bits: bits & !dependent.bits(at) });
        }
        for &Block { at, bits } in self.owned_blocks(player) {
            show(&mut seen_leaders, Block { at, bits: bits & dependent.bits(at) });
        }
        self.hosts(world, player).for_each(|host| show(&mut seen_leaders, Block::of(host)));
        while let Some(leader) = seen_leaders.pop() {
            for &Block { at, mut bits } in self.ties.follower_blocks(leader) {
                for index in (Block { at, bits: bits & ruled.bits(at) }).indexes() {
                    bits &= if found.contains(index) { !0 } else { !Block::of(index).bits };
                }
                show(&mut seen_leaders, Block { at, bits });
            }
        }
        search.leaders = seen_leaders;
        found.clear();
        search.finish(&IndexSet::default(), |block, _| found.add(block));
    }
}
