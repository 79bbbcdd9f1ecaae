//! Who sees which of the entities that not everyone sees.

mod grid;
mod places;
mod reshaped;
mod search;
mod sources;
mod teams;
mod ties;
mod visibility;

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::clearance::Clearance;
use super::indexes::{Bitmap, Block, Index, IndexSet};
use super::shrink::shrink;
use super::world::EntityStore;
use crate::{Entity, PlayerId};
use grid::Grid;
pub(crate) use places::Locator;
pub(crate) use reshaped::Reshaped;
pub(crate) use search::Search;
use ties::Ties;
use visibility::Reach;
pub use visibility::{Point, View, Visibility};

pub(crate) type Filter = Box<dyn Fn(PlayerId, Entity) -> bool + Send + Sync>;

/// What the game has said of one entity.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Traits {
    pub(crate) visibility: Visibility,
    pub(crate) position: Option<Point>,
    pub(crate) weight: f32,
}

const PLAIN: Traits = Traits { visibility: Visibility::EVERYONE, position: None, weight: 1.0 };

/// What the game has said of one player.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sight {
    /// As the game gave it. One that is around an entity has no center.
    pub(crate) wanted: Option<View>,
    pub(crate) view: Option<View>,
    pub(crate) rooms: BTreeSet<u32>,
    pub(crate) team: Option<u32>,
    pub(crate) revealed: BTreeSet<Entity>,
    /// None is empty.
    pub(crate) revealed_components: BTreeMap<Entity, Clearance>,
}

/// A set of entities that some players find without a search.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Circle {
    Room(Option<u32>),
    /// What a team sees.
    Team(u32),
    /// What belongs to a team, which may not see it.
    Allies(u32),
    Owner(PlayerId),
}

pub(crate) struct Interest {
    /// By entity index, as far as any entity has traits.
    traits: Vec<Traits>,
    grid: Grid,
    /// None is empty.
    circles: FxHashMap<Circle, IndexSet>,
    /// The entities that a player may find in the grid or a circle, and still not see.
    conditional: Bitmap,
    pub(crate) filter: Option<Filter>,
    pub(crate) locator: Option<Locator>,
    ties: Ties,
    /// The team of each entity that has one, and those for which that is not just their owner's.
    teams: FxHashMap<Index, u32>,
    has_own_team: Bitmap,
    /// Room for a walk over entities.
    pending: Vec<Index>,
}

impl Interest {
    pub(crate) fn new() -> Self {
        Self {
            traits: Vec::new(),
            grid: Grid::new(32.0),
            circles: FxHashMap::default(),
            conditional: Bitmap::default(),
            filter: None,
            locator: None,
            ties: Ties::default(),
            teams: FxHashMap::default(),
            has_own_team: Bitmap::default(),
            pending: Vec::new(),
        }
    }

    #[inline]
    pub(crate) fn traits(&self, index: Index) -> &Traits {
        self.traits.get(index.slot()).unwrap_or(&PLAIN)
    }

    #[inline]
    fn traits_mut(&mut self, index: Index) -> &mut Traits {
        if self.traits.len() <= index.slot() {
            self.traits.resize(index.slot() + 1, PLAIN);
        }
        &mut self.traits[index.slot()]
    }

    pub(crate) fn set_visibility(
        &mut self,
        world: &mut EntityStore,
        index: Index,
        visibility: Visibility,
    ) {
        let has_source = self.source(world, index).is_some();
        if has_source {
            self.tie(world, index, None);
        }
        if self.file(index, visibility) || has_source {
            self.restrict(world, index);
        }
    }

    /// Puts an entity where a search for its visibility finds it. Whether that changed anything.
    fn file(&mut self, index: Index, visibility: Visibility) -> bool {
        let old = self.traits(index).visibility;
        if old == visibility {
            return false;
        }
        circles(old).for_each(|circle| self.leave(circle, index));
        circles(visibility)
            .for_each(|circle| self.circles.entry(circle).or_default().insert(index));
        self.traits_mut(index).visibility = visibility;
        let is_nearby = visibility.reach == Reach::Nearby;
        self.conditional
            .set(index, visibility.is_filtered || is_nearby && visibility.room.is_some());
        match self.traits(index).position {
            Some(point) if is_nearby => self.grid.put(index, point),
            _ => self.grid.remove(index),
        }
        true
    }

    fn leave(&mut self, circle: Circle, index: Index) {
        if self
            .circles
            .get_mut(&circle)
            .is_some_and(|it| it.remove(index) && it.blocks().is_empty())
        {
            self.circles.remove(&circle);
        }
    }

    pub(crate) fn set_weight(&mut self, index: Index, weight: f32) {
        self.traits_mut(index).weight = weight;
    }

    pub(crate) fn set_owner(
        &mut self,
        world: &mut EntityStore,
        entity: Entity,
        owner: Option<PlayerId>,
    ) {
        let (index, old) = (Index::of(entity), world.owner(Index::of(entity)));
        self.change_owner(index, old, owner);
        world.set_owner(entity, owner);
        self.classify_family(world, index);
    }

    fn change_owner(&mut self, index: Index, old: Option<PlayerId>, new: Option<PlayerId>) {
        if let Some(old) = old {
            self.leave(Circle::Owner(old), index);
        }
        if let Some(new) = new {
            self.circles.entry(Circle::Owner(new)).or_default().insert(index);
        }
    }

    /// Comes before the despawn of an entity that has no followers.
    pub(crate) fn forget(&mut self, world: &mut EntityStore, index: Index) {
        self.change_owner(index, world.owner(index), None);
        self.file(index, Visibility::EVERYONE);
        self.untie(world, index);
        self.set_team(index, None, None);
        if let Some(traits) = self.traits.get_mut(index.slot()) {
            *traits = PLAIN;
        }
    }

    fn members(&self, circle: Circle) -> &[Block] {
        self.circles.get(&circle).map_or(&[], IndexSet::blocks)
    }

    pub(crate) fn owned_blocks(&self, player: PlayerId) -> &[Block] {
        self.members(Circle::Owner(player))
    }

    pub(crate) fn owned_by(&self, player: PlayerId) -> impl Iterator<Item = Index> {
        self.owned_blocks(player).iter().flat_map(|block| block.indexes())
    }

    /// Whether the index holds a restricted entity that the player sees, who saw `before`.
    pub(crate) fn shows(
        &self,
        world: &EntityStore,
        who @ (player, _): (PlayerId, &Sight),
        mut index: Index,
        before: &IndexSet,
    ) -> bool {
        while world.restricted.contains(index) {
            if world.owner(index) == Some(player) || self.is_host(world, player, index) {
                return true;
            } else if !self.admits(world, who, index, before.contains(index)) {
                return false;
            }
            let Some(leader) = self.ties.restricted_leader(index) else { return true };
            index = leader;
        }
        false
    }

    /// Whether the player would see the entity at this index if it had no ties.
    fn admits(
        &self,
        world: &EntityStore,
        (player, sight): (PlayerId, &Sight),
        index: Index,
        was_visible: bool,
    ) -> bool {
        let &Traits { visibility, position, .. } = self.traits(index);
        let Some(entity) = world.entity(index) else { return false };
        if world.owner(index) == Some(player) || sight.revealed.contains(&entity) {
            return true;
        }
        let is_reached = match (visibility.reach, sight.view, position) {
            (Reach::Everywhere, ..) => true,
            (Reach::Nearby, Some(view), Some(point)) => {
                view.holds(view.center.distance_squared(point), was_visible)
            }
            _ => false,
        };
        let is_seen = visibility.team.is_some() && visibility.team == sight.team
            || is_reached && visibility.room.is_none_or(|room| sight.rooms.contains(&room));
        is_seen
            && (!visibility.is_filtered
                || self.filter.as_ref().is_some_and(|it| it(player, entity)))
    }

    /// Fills `found` with every index that [`shows`](Self::shows) is true of.
    pub(crate) fn collect(
        &self,
        world: &EntityStore,
        who @ (player, sight): (PlayerId, &Sight),
        before: &IndexSet,
        search: &mut Search,
        found: &mut IndexSet,
    ) {
        search.start(world.index_end());
        sight.view.inspect(|view| self.grid.search(view, search));
        let rooms = sight.rooms.iter().map(|&room| Circle::Room(Some(room)));
        let others = [Circle::Room(None), Circle::Owner(player)]
            .into_iter()
            .chain(sight.team.map(Circle::Team));
        rooms.chain(others).for_each(|circle| search.add_all(self.members(circle)));
        let revealed = sight.revealed.iter().filter(|&&entity| world.contains(entity));
        revealed.for_each(|&entity| search.add_all(&[Block::of(Index::of(entity))]));
        found.clear();
        search.finish(before, |Block { at, mut bits }, seen_before| {
            for index in (Block { at, bits: bits & self.conditional.bits(at) }).indexes() {
                let bit = Block::of(index).bits;
                bits &=
                    if self.admits(world, who, index, seen_before & bit != 0) { !0 } else { !bit };
            }
            found.add(Block { at, bits: bits & !world.public.bits(at) });
        });
        self.follow_ties((world, player), search, found);
    }

    /// Sizes the grid for views of about `radius`, and lets go of indexes
    /// that no longer exist. It comes before any [`collect`](Self::collect) of a snapshot.
    pub(crate) fn fit(&mut self, radius: f32, index_end: Index) {
        self.grid.fit(radius, index_end);
        if self.traits.len() > index_end.slot() {
            self.traits.truncate(index_end.slot());
            self.traits.shrink_to_fit();
        }
    }

    pub(crate) fn shrink(&mut self, index_end: Index) {
        self.ties.shrink(index_end);
        self.teams.shrink_to(2 * self.teams.len());
        shrink(&mut self.pending, 0);
    }
}

fn circles(visibility: Visibility) -> impl Iterator<Item = Circle> {
    let is_in_a_room = visibility.reach == Reach::Everywhere && visibility != Visibility::EVERYONE;
    is_in_a_room
        .then_some(Circle::Room(visibility.room))
        .into_iter()
        .chain(visibility.team.map(Circle::Team))
}
