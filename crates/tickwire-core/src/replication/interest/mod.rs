//! Who sees which of the entities that not everyone sees.

mod grid;
mod reshaped;
mod visibility;

use std::collections::BTreeSet;

use super::archetype::owner_of;
use super::world::World;
use crate::{Entity, PlayerId};
use grid::{Grid, Member};
pub(crate) use reshaped::Reshaped;
use visibility::Reach;
pub use visibility::{Point, View, Visibility};

pub(crate) type Filter = Box<dyn Fn(PlayerId, Entity) -> bool + Send + Sync>;

/// How many positions are gathered before the grid takes them.
const MOVES_AT_ONCE: usize = 64;

/// Room for a search to work in.
#[derive(Debug, Default)]
pub(crate) struct Near(Vec<(Member, f32)>);

impl Near {
    pub(crate) fn shrink(&mut self) {
        super::shrink::shrink(&mut self.0, 0);
    }
}

/// What the game has said of one entity.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Traits {
    visibility: Visibility,
    pub(crate) position: Option<Point>,
    pub(crate) weight: f32,
}

const PLAIN: Traits = Traits { visibility: Visibility::EVERYONE, position: None, weight: 1.0 };

/// What the game has said of one player.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sight {
    pub(crate) view: Option<View>,
    pub(crate) rooms: BTreeSet<u32>,
    pub(crate) team: Option<u32>,
    pub(crate) revealed: BTreeSet<Entity>,
}

/// A set of entities that some players see without a search.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Circle {
    Room(Option<u32>),
    Team(u32),
    Owner(PlayerId),
}

pub(crate) struct Interest {
    /// By entity index, as far as any entity has traits.
    traits: Vec<Traits>,
    grid: Grid,
    /// Positions that the grid has yet to take.
    moves: Vec<(Member, Point)>,
    circles: BTreeSet<(Circle, u32)>,
    pub(crate) filter: Option<Filter>,
}

impl Interest {
    pub(crate) fn new() -> Self {
        Self {
            traits: Vec::new(),
            moves: Vec::with_capacity(MOVES_AT_ONCE),
            grid: Grid::new(32.0),
            circles: BTreeSet::new(),
            filter: None,
        }
    }

    #[inline]
    pub(crate) fn traits(&self, index: u32) -> &Traits {
        self.traits.get(index as usize).unwrap_or(&PLAIN)
    }

    #[inline]
    fn traits_mut(&mut self, index: u32) -> &mut Traits {
        if self.traits.len() <= index as usize {
            self.traits.resize(index as usize + 1, PLAIN);
        }
        &mut self.traits[index as usize]
    }

    /// Whether that changed anything.
    pub(crate) fn set_visibility(&mut self, index: u32, visibility: Visibility) -> bool {
        let old = self.traits(index).visibility;
        if old == visibility {
            return false;
        }
        circles(old).for_each(|circle| _ = self.circles.remove(&(circle, index)));
        self.circles.extend(circles(visibility).map(|circle| (circle, index)));
        self.traits_mut(index).visibility = visibility;
        self.file_moves();
        match self.traits(index).position {
            Some(point) if visibility.reach == Reach::Nearby => {
                self.grid.put(member(index, visibility), point)
            }
            _ => self.grid.remove(index),
        }
        true
    }

    #[inline]
    pub(crate) fn set_position(&mut self, index: u32, point: Point) {
        let traits = self.traits_mut(index);
        traits.position = Some(point);
        if traits.visibility.reach == Reach::Nearby {
            let member = member(index, traits.visibility);
            self.moves.push((member, point));
            if self.moves.len() == MOVES_AT_ONCE {
                self.file_moves();
            }
        }
    }

    fn file_moves(&mut self) {
        self.grid.put_all(&self.moves);
        self.moves.clear();
    }

    pub(crate) fn set_weight(&mut self, index: u32, weight: f32) {
        self.traits_mut(index).weight = weight;
    }

    pub(crate) fn change_owner(
        &mut self,
        index: u32,
        old: Option<PlayerId>,
        new: Option<PlayerId>,
    ) {
        if let Some(old) = old {
            self.circles.remove(&(Circle::Owner(old), index));
        }
        self.circles.extend(new.map(|new| (Circle::Owner(new), index)));
    }

    pub(crate) fn forget(&mut self, index: u32, owner: Option<PlayerId>) {
        self.change_owner(index, owner, None);
        self.set_visibility(index, Visibility::EVERYONE);
        if let Some(traits) = self.traits.get_mut(index as usize) {
            *traits = PLAIN;
        }
    }

    fn members(&self, circle: Circle) -> impl Iterator<Item = u32> {
        self.circles.range((circle, 0)..=(circle, u32::MAX)).map(|&(_, index)| index)
    }

    pub(crate) fn owned_by(&self, player: PlayerId) -> impl Iterator<Item = u32> {
        self.members(Circle::Owner(player))
    }

    /// Whether the player needs an entry of their own for this index: it holds an entity that they
    /// see and not everyone does, or one with parts that they alone see.
    pub(crate) fn lists(
        &self,
        world: &World,
        (player, sight): (PlayerId, &Sight),
        index: u32,
        was_visible: bool,
    ) -> bool {
        let Some(entity) = world.entity(index) else { return false };
        let (row, &Traits { visibility, position, .. }) =
            (world.row_now(index), self.traits(index));
        if visibility == Visibility::EVERYONE {
            return owner_of(row) == Some(player)
                && world.archetypes.of(row).has_owner_only_parts();
        }
        if owner_of(row) == Some(player) || sight.revealed.contains(&entity) {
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

    /// Collects, in order, every index that [`lists`](Self::lists) is true of.
    pub(crate) fn collect(
        &self,
        world: &World,
        (player, sight): (PlayerId, &Sight),
        was_visible: impl Fn(u32) -> bool,
        near: &mut Near,
        found: &mut Vec<u32>,
    ) {
        found.clear();
        let lists = |&index: &u32| self.lists(world, (player, sight), index, was_visible(index));
        if let Some(view) = sight.view {
            self.grid.search(view.center, view.outer_radius(), &mut near.0);
            let listed = near.0.iter().filter(|&&(member, distance_squared)| {
                match member.is_only_nearby() {
                    true => view.holds(distance_squared, false) || was_visible(member.index()),
                    false => lists(&member.index()),
                }
            });
            found.extend(listed.map(|(member, _)| member.index()));
        }
        if !self.circles.is_empty() {
            let rooms = sight.rooms.iter().map(|&room| Circle::Room(Some(room)));
            let circles = rooms
                .chain([Circle::Room(None), Circle::Owner(player)])
                .chain(sight.team.map(Circle::Team));
            found.extend(circles.flat_map(|circle| self.members(circle)).filter(lists));
        }
        found.extend(sight.revealed.iter().map(|entity| entity.index()).filter(lists));
        found.sort_unstable();
        found.dedup();
    }

    /// A number that is close for views that are.
    pub(crate) fn place(&self, view: &View) -> u64 {
        self.grid.place_on_curve(view.center)
    }

    /// Brings the grid up to date and sizes it for views of about `radius`, and lets go of indexes
    /// that no longer exist. It comes before any [`collect`](Self::collect) of a frame.
    pub(crate) fn fit(&mut self, radius: f32, index_end: u32) {
        self.file_moves();
        self.grid.fit(radius, index_end);
        if self.traits.len() > index_end as usize {
            self.traits.truncate(index_end as usize);
            self.traits.shrink_to_fit();
        }
    }
}

#[inline]
fn member(index: u32, visibility: Visibility) -> Member {
    Member::new(index, visibility == Visibility::NEARBY)
}

fn circles(visibility: Visibility) -> impl Iterator<Item = Circle> {
    let is_in_a_room = visibility.reach == Reach::Everywhere && visibility != Visibility::EVERYONE;
    is_in_a_room
        .then_some(Circle::Room(visibility.room))
        .into_iter()
        .chain(visibility.team.map(Circle::Team))
}
