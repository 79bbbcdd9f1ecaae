//! The floor and its obstacles. Both ends know them, so they are never sent.

use crate::geometry::{Block, Ray, Vec2, vec2};

/// Everything happens inside this.
pub const FLOOR: Block = block(0.0, 0.0, 40.0, 24.0);

/// What stops fighters, shots and rockets.
pub const OBSTACLES: [Block; 9] = [
    block(18.5, 10.5, 3.0, 3.0),
    block(7.0, 4.5, 5.0, 1.2),
    block(28.0, 4.5, 5.0, 1.2),
    block(7.0, 18.3, 5.0, 1.2),
    block(28.0, 18.3, 5.0, 1.2),
    block(9.0, 10.0, 1.2, 4.0),
    block(29.8, 10.0, 1.2, 4.0),
    block(19.4, 2.5, 1.2, 3.0),
    block(19.4, 18.5, 1.2, 3.0),
];

const SPAWN_POINTS: [Vec2; 8] = [
    vec2(3.0, 3.0),
    vec2(37.0, 21.0),
    vec2(37.0, 3.0),
    vec2(3.0, 21.0),
    vec2(15.0, 2.0),
    vec2(25.0, 22.0),
    vec2(3.0, 12.0),
    vec2(37.0, 12.0),
];

const fn block(x: f32, y: f32, width: f32, height: f32) -> Block {
    Block { min: vec2(x, y), max: vec2(x + width, y + height) }
}

/// One of the places where fighters appear; any number picks one.
pub fn spawn_point(number: u64) -> Vec2 {
    SPAWN_POINTS[(number % SPAWN_POINTS.len() as u64) as usize]
}

/// How far a ray gets before an obstacle or the outer wall.
pub fn clear_distance(ray: Ray) -> f32 {
    let spans = OBSTACLES.iter().map(|&obstacle| ray.spans(obstacle));
    let entries = spans.filter(|&(begin, end)| begin <= end && end > 0.0).map(|span| span.0);
    entries.fold(ray.spans(FLOOR).1, f32::min).max(0.0)
}

/// The nearest place to `centre` where a circle is clear of every wall.
pub fn push_clear(centre: Vec2, radius: f32) -> Vec2 {
    let margin = vec2(radius, radius);
    let inside = Block { min: FLOOR.min + margin, max: FLOOR.max - margin }.nearest(centre);
    OBSTACLES.iter().fold(inside, |centre, obstacle| {
        let away = centre - obstacle.nearest(centre);
        let distance = away.length();
        let is_touching = distance > 0.0 && distance < radius;
        if is_touching { centre + away * (radius / distance - 1.0) } else { centre }
    })
}
