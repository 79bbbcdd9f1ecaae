//! The soak that the Vixen engine publishes a bandwidth for.

use std::f32::consts::TAU;
use std::ops::Range;

pub const CLIENTS: usize = 100;
pub const RATE_HZ: f64 = 30.0;
const ENTITIES: usize = 5000;
const BLOCK: usize = 1000;

pub struct Soak {
    pub positions: Vec<[f32; 3]>,
    /// The entities that the last tick moved.
    pub moved: Range<usize>,
}

impl Soak {
    pub fn new() -> Self {
        let place = |index| {
            let (sine, cosine) = (index as f32 / ENTITIES as f32 * TAU).sin_cos();
            [200.0 * cosine, 0.0, 200.0 * sine]
        };
        Self { positions: (0..ENTITIES).map(place).collect(), moved: 0..0 }
    }

    pub fn advance(&mut self) {
        let first = self.moved.end % ENTITIES;
        self.moved = first..first + BLOCK;
        for [x, _, z] in &mut self.positions[self.moved.clone()] {
            *x += 4.0 / 30.0;
            *z += 2.0 / 30.0;
        }
    }

    pub fn view(client: usize) -> Range<usize> {
        37 * client..37 * client + 250
    }
}
