//! What the demo's server and clients agree on.

use std::f32::consts::TAU;

use tickwire::prediction::Input;
use tickwire::schema::SchemaError;
use tickwire::{Replicate, Schema};

/// In metres.
#[derive(Replicate, Clone, Copy)]
#[replicate(step = 0.01)]
pub struct Position {
    pub x: f32,
    pub y: f32,
}

#[derive(Replicate)]
pub struct Heading {
    #[replicate(wrap = TAU, bits = 10)]
    pub radians: f32,
}

#[derive(Replicate)]
pub struct Energy {
    #[replicate(range = 0..=100)]
    pub percent: u8,
}

#[derive(Replicate, Clone, Copy)]
pub enum Species {
    Grass,
    Shrub,
    Tree,
    Hare,
    Deer,
    Ranger,
}

#[derive(Replicate)]
pub struct Name {
    #[replicate(max_len = 32)]
    pub text: String,
}

/// A singleton.
#[derive(Replicate)]
pub struct Census {
    pub day: u32,
    pub births: u64,
}

/// From the server to everyone.
#[derive(Replicate)]
pub struct Announcement {
    #[replicate(max_len = 64)]
    pub text: String,
}

/// From the server to one player. It may be lost.
#[derive(Replicate)]
pub struct Birdsong {
    pub at: Position,
    pub pitch: u8,
}

/// A player's call, which a [`Bearing`] answers.
#[derive(Replicate)]
pub struct Whistle;

#[derive(Replicate)]
pub struct Bearing {
    pub at: Position,
}

/// A player's input: which way their ranger veers, in hundredths of a radian a second.
#[derive(Replicate, Clone, Default)]
pub struct Steer(pub i8);

impl Input for Steer {}

pub fn schema() -> Result<Schema, SchemaError> {
    Schema::builder()
        .component::<Position>()
        .component::<Heading>()
        .component::<Energy>()
        .component::<Species>()
        .component::<Name>()
        .component::<Census>()
        .message::<Announcement>()
        .message::<Birdsong>()
        .message::<Whistle>()
        .message::<Bearing>()
        .message::<Steer>()
        .build()
}
