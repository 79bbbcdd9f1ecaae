//! The worlds that are replicated, in the game's own floats and apart from any library.

#[cfg(feature = "asteroids")]
pub mod asteroids;
pub mod circling;
pub mod recording;
pub mod skirmish;
pub mod soak;

use anyhow::{Result, ensure};

pub fn distance(a: [f32; 3], b: [f32; 3]) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f32>().sqrt()
}

/// Checks that a position arrived within half a step, and the rounding of an `f32`.
pub fn check_position(seen: [f32; 3], real: [f32; 3], step: f32) -> Result<()> {
    let is_near = |(seen, real): (&f32, f32)| (seen - real).abs() <= step / 2.0 + real.abs() * 2e-7;
    ensure!(seen.iter().zip(real).all(is_near), "the position is {seen:?}, not {real:?}");
    Ok(())
}
