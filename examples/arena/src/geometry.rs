//! Points, boxes and rays, in metres, with y pointing down the screen.

use std::ops::{Add, Mul, Sub};

/// A point or a direction.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Vec2 {
    /// To the right.
    pub x: f32,
    /// Down.
    pub y: f32,
}

/// Shorthand for a [`Vec2`].
pub const fn vec2(x: f32, y: f32) -> Vec2 {
    Vec2 { x, y }
}

impl Vec2 {
    /// The unit vector at `radians` from the x axis.
    pub fn from_angle(radians: f32) -> Self {
        vec2(radians.cos(), radians.sin())
    }

    /// The inverse of [`from_angle`](Self::from_angle).
    pub fn angle(self) -> f32 {
        self.y.atan2(self.x)
    }

    /// The dot product.
    pub fn dot(self, other: Self) -> f32 {
        self.x * other.x + self.y * other.y
    }

    /// The distance from the origin.
    pub fn length(self) -> f32 {
        self.dot(self).sqrt()
    }

    /// The same direction, and no longer than `limit`.
    pub fn at_most(self, limit: f32) -> Self {
        let length = self.length();
        if length > limit { self * (limit / length) } else { self }
    }
}

impl Add for Vec2 {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        vec2(self.x + other.x, self.y + other.y)
    }
}

impl Sub for Vec2 {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        vec2(self.x - other.x, self.y - other.y)
    }
}

impl Mul<f32> for Vec2 {
    type Output = Self;

    fn mul(self, factor: f32) -> Self {
        vec2(self.x * factor, self.y * factor)
    }
}

/// A box along the axes.
#[derive(Clone, Copy, Debug)]
pub struct Block {
    /// The top left corner.
    pub min: Vec2,
    /// The bottom right corner.
    pub max: Vec2,
}

impl Block {
    /// The point of the box that is nearest to `point`.
    pub fn nearest(self, point: Vec2) -> Vec2 {
        vec2(point.x.clamp(self.min.x, self.max.x), point.y.clamp(self.min.y, self.max.y))
    }
}

/// A half line.
#[derive(Clone, Copy, Debug)]
pub struct Ray {
    /// Where it starts.
    pub origin: Vec2,
    /// A unit vector.
    pub direction: Vec2,
}

impl Ray {
    /// The point `distance` along the ray.
    pub fn at(self, distance: f32) -> Vec2 {
        self.origin + self.direction * distance
    }

    /// How far along the ray a circle begins.
    pub fn meets_circle(self, centre: Vec2, radius: f32) -> Option<f32> {
        let offset = centre - self.origin;
        let along = offset.dot(self.direction);
        let depth_squared = radius * radius - (offset.dot(offset) - along * along);
        (along > 0.0 && depth_squared >= 0.0).then(|| (along - depth_squared.sqrt()).max(0.0))
    }

    /// How far along the ray's line a box begins and ends. It is missed unless `begin <= end`.
    pub fn spans(self, block: Block) -> (f32, f32) {
        let slab = |min: f32, max: f32, origin: f32, direction: f32| {
            let (a, b) = ((min - origin) / direction, (max - origin) / direction);
            (a.min(b), a.max(b))
        };
        let x = slab(block.min.x, block.max.x, self.origin.x, self.direction.x);
        let y = slab(block.min.y, block.max.y, self.origin.y, self.direction.y);
        (x.0.max(y.0), x.1.min(y.1))
    }
}
