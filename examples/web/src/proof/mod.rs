//! A world made to be compared. The native `proof-server` and a page both print what they hold on
//! each tick, and the browser test checks that the lines are the same.

mod orbits;
mod page;

use std::collections::BTreeMap;
use std::f32::consts::TAU;

use tickwire::mirror::World;
use tickwire::schema::SchemaError;
use tickwire::{Entity, Replicate, Schema, Tick};

pub use self::orbits::Orbits;

/// One of each kind of field whose coding could differ on a 32-bit target.
#[derive(Replicate, Clone, Debug, Default)]
pub struct Sample {
    /// Quantized.
    #[replicate(step = 0.01)]
    pub place: [f32; 3],
    /// Wrapped.
    #[replicate(wrap = TAU, bits = 12)]
    pub yaw: f32,
    /// The smallest three.
    #[replicate(quaternion, bits = 10)]
    pub rotation: [f32; 4],
    /// Bit for bit.
    pub exact: f64,
    /// Wider than a pointer there.
    pub wide: u64,
    /// A map of text.
    #[replicate(max_len = 64)]
    pub notes: BTreeMap<u8, String>,
}

/// Larger than a packet.
#[derive(Replicate, Clone, Debug, Default)]
pub struct Cargo(#[replicate(max_len = 4000)] pub Vec<u32>);

/// The same on both ends.
pub fn schema() -> Result<Schema, SchemaError> {
    Schema::builder().component::<Sample>().component::<Cargo>().build()
}

/// An entity at a tick. Floats print with the digits that tell them apart.
pub fn state_line(
    tick: Tick,
    entity: Entity,
    sample: Option<Sample>,
    cargo: Option<Cargo>,
) -> String {
    let checksum = |Cargo(items): Cargo| {
        (
            items.len(),
            items.iter().fold(0u64, |sum, &item| sum.wrapping_mul(31).wrapping_add(item.into())),
        )
    };
    format!("state {} {entity:?} {sample:?} {:?}", tick.0, cargo.map(checksum))
}

/// The mirrored world at its tick.
pub fn digest_line(world: &World) -> String {
    format!("digest {} {:016x} {}", world.tick().0, world.digest(), world.object_count())
}
