//! What a game says about who sees what.

use crate::{Entity, Replicate};

/// Who is sent an entity. Its owner always is, and so is anyone it was
/// [revealed](crate::Server::reveal) to.
///
/// ```
/// # use tickwire_core::replication::Visibility;
/// // Seen by anyone close by in room 3, and by team 1 wherever they are.
/// let scout = Visibility::NEARBY.in_room(3).or_team(1);
/// ```
#[derive(Replicate, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Visibility {
    pub(super) reach: Reach,
    pub(super) room: Option<u32>,
    pub(super) team: Option<u32>,
    pub(super) is_filtered: bool,
}

#[derive(Replicate, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Reach {
    #[default]
    Everywhere,
    Nearby,
    Nowhere,
}

impl Visibility {
    /// Every player. This is the default.
    pub const EVERYONE: Self = Self::reaching(Reach::Everywhere);

    /// Players whose [`View`] holds the entity's [position](crate::Server::set_position).
    pub const NEARBY: Self = Self::reaching(Reach::Nearby);

    /// Nobody but the owner.
    pub const OWNER: Self = Self::reaching(Reach::Nowhere);

    const fn reaching(reach: Reach) -> Self {
        Self { reach, room: None, team: None, is_filtered: false }
    }

    pub(crate) fn is_nearby(self) -> bool {
        self.reach == Reach::Nearby
    }

    /// The players in a room.
    pub const fn room(room: u32) -> Self {
        Self::EVERYONE.in_room(room)
    }

    /// The players of a team.
    pub const fn team(team: u32) -> Self {
        Self::OWNER.or_team(team)
    }

    /// Narrows this to the players in a room.
    #[must_use]
    pub const fn in_room(self, room: u32) -> Self {
        Self { room: Some(room), ..self }
    }

    /// Widens this to a team, wherever its players are.
    #[must_use]
    pub const fn or_team(self, team: u32) -> Self {
        Self { team: Some(team), ..self }
    }

    /// Narrows this to the players that the game's
    /// [own rule](crate::Server::set_visibility_filter) lets through.
    #[must_use]
    pub const fn filtered(self) -> Self {
        Self { is_filtered: true, ..self }
    }
}

/// A place in the game's own units, from `[x, y]` or `[x, y, z]`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Point(pub(super) [f32; 3]);

impl Point {
    /// The coordinates. The third is zero for a point in a plane.
    pub const fn to_array(self) -> [f32; 3] {
        self.0
    }

    #[inline]
    pub(super) fn distance_squared(self, other: Self) -> f32 {
        let [x, y, z] = [0, 1, 2].map(|axis| self.0[axis] - other.0[axis]);
        x * x + y * y + z * z
    }
}

impl From<[f32; 2]> for Point {
    fn from([x, y]: [f32; 2]) -> Self {
        Self([x, y, 0.0])
    }
}

impl From<[f32; 3]> for Point {
    fn from(coordinates: [f32; 3]) -> Self {
        Self(coordinates)
    }
}

/// The most snapshots between two updates of a distant entity.
const MAX_INTERVAL_SNAPSHOTS: f32 = 8.0;

/// Where a player is looking from, and how far they see.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    pub(super) center: Point,
    radius: f32,
    margin: f32,
    full_rate_radius: f32,
    pub(super) eye: Option<Entity>,
}

impl View {
    /// A circle or sphere. A radius that is negative or NaN counts as zero.
    pub fn new(center: impl Into<Point>, radius: f32) -> Self {
        let radius = radius.max(0.0);
        Self {
            center: center.into(),
            radius,
            margin: radius / 10.0,
            full_rate_radius: f32::INFINITY,
            eye: None,
        }
    }

    /// A view that goes with an entity: each snapshot centers it on the entity's
    /// [position](crate::Server::position), or its nearest ancestor's if it has none.
    ///
    /// It holds nothing until there is one, and stays where it was if the entity is despawned.
    pub fn around(entity: Entity, radius: f32) -> Self {
        Self { eye: Some(entity), ..Self::new(Point::default(), radius) }
    }

    pub(crate) fn to_parts(self) -> ([f32; 3], [f32; 3], Option<Entity>) {
        (self.center.0, [self.radius, self.margin, self.full_rate_radius], self.eye)
    }

    pub(crate) fn from_parts(
        center: [f32; 3],
        [radius, margin, full_rate]: [f32; 3],
        eye: Option<Entity>,
    ) -> Self {
        Self { eye, ..Self::new(center, radius).margin(margin).full_rate_within(full_rate) }
    }

    pub(super) fn at(self, center: Point) -> Self {
        Self { center, ..self }
    }

    /// How far beyond the radius an entity must go to be hidden again, so that one on the edge
    /// does not flicker. The default is a tenth of the radius.
    #[must_use]
    pub fn margin(self, margin: f32) -> Self {
        Self { margin: margin.max(0.0), ..self }
    }

    /// Updates distant entities less often: up to twice this distance in every second snapshot,
    /// up to three times in every third, and at worst in every eighth.
    #[must_use]
    pub fn full_rate_within(self, radius: f32) -> Self {
        Self { full_rate_radius: radius.max(0.0), ..self }
    }

    /// Whether a change of view is too large to wait for the viewer's turn.
    pub(crate) fn jumps(from: Option<Self>, to: Option<Self>) -> bool {
        let Some((from, to)) = from.zip(to) else { return from.is_some() != to.is_some() };
        from.radius != to.radius || from.center.distance_squared(to.center) > to.margin * to.margin
    }

    pub(crate) fn radius(&self) -> f32 {
        self.radius
    }

    pub(super) fn outer_radius(&self) -> f32 {
        self.radius + self.margin
    }

    #[inline]
    pub(super) fn holds(&self, distance_squared: f32, was_visible: bool) -> bool {
        let radius = if was_visible { self.outer_radius() } else { self.radius };
        distance_squared <= radius * radius
    }

    /// From 1 at the center, through a half at a quarter of the radius, and never zero.
    pub(crate) fn closeness(&self, point: Point) -> f32 {
        let distance = self.center.distance_squared(point).sqrt();
        (1.0 / (1.0 + 4.0 * distance / self.radius)).max(1.0 / 64.0)
    }

    pub(crate) fn slows_the_distant(&self) -> bool {
        self.full_rate_radius.is_finite()
    }

    pub(crate) fn interval_snapshots(&self, point: Point) -> u64 {
        let multiple = self.center.distance_squared(point).sqrt() / self.full_rate_radius;
        1 + multiple.clamp(0.0, MAX_INTERVAL_SNAPSHOTS - 1.0) as u64
    }
}
