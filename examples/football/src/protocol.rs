//! What the server and its clients send each other.

use std::f32::consts::TAU;

use tickwire::prediction::Input;
use tickwire::{Replicate, Schema};

use crate::Vector;

/// Ticks a second.
pub const TICK_RATE: u32 = 60;

/// Two against two.
pub const SEATS: u8 = 4;

/// The game's components and its input.
pub fn schema() -> Schema {
    Schema::builder()
        .component::<Body>()
        .component::<Ball>()
        .component::<Car>()
        .component::<Boost>()
        .component::<Pad>()
        .component::<Score>()
        .message::<Controls>()
        .build()
        .expect("these types make a valid schema")
}

/// Where something is and how it moves, in metres and seconds from the centre spot.
#[derive(Replicate, Clone, Copy, Debug, Default, PartialEq)]
pub struct Body {
    /// Along the pitch, and across it.
    #[replicate(step = 0.002, snap = 8.0)]
    pub position: [f32; 2],
    /// Which way it faces.
    #[replicate(wrap = TAU, bits = 13)]
    pub radians: f32,
    /// Its velocity.
    #[replicate(step = 0.01)]
    pub velocity: [f32; 2],
    /// Radians a second.
    #[replicate(step = 0.01)]
    pub spin: f32,
}

impl Body {
    /// At rest.
    pub fn at(position: Vector, radians: f32) -> Self {
        Self { position: position.into(), radians, ..Self::default() }
    }

    /// Its position, to calculate with.
    pub fn place(&self) -> Vector {
        self.position.into()
    }

    /// The unit vector that it faces along.
    pub fn forward(&self) -> Vector {
        Vector::from_angle(self.radians)
    }
}

/// Marks the ball.
#[derive(Replicate, Clone, Copy, Debug, PartialEq)]
pub struct Ball;

/// What everyone can see of a car.
#[derive(Replicate, Clone, Copy, Debug, Default, PartialEq)]
pub struct Car {
    /// Below [`SEATS`].
    pub seat: u8,
    /// How far the front wheels are turned, from -1 to 1.
    #[replicate(step = 0.01)]
    pub wheels: f32,
    /// It trails a flame.
    pub is_boosting: bool,
    /// It has been seen to cough on an empty tank.
    pub is_dry: bool,
}

impl Car {
    /// Team 0 defends the goal on the left, and team 1 that on the right.
    pub fn team(&self) -> u8 {
        self.seat % 2
    }
}

/// How many ticks of boost a car has left. The other team is not sent it.
#[derive(Replicate, Clone, Copy, Debug, PartialEq)]
#[replicate(access = Team)]
pub struct Boost(pub u8);

/// A pad that fills the tank of a car that crosses it.
#[derive(Replicate, Clone, Copy, Debug, Default, PartialEq)]
pub struct Pad {
    /// The tick from which it does so again.
    pub ready_on: u64,
}

/// The state of the match, as a singleton.
#[derive(Replicate, Clone, Copy, Debug, Default, PartialEq)]
pub struct Score {
    /// By team.
    pub goals: [u8; 2],
    /// The team that scored last.
    pub scorer: Option<u8>,
    /// The tick of the next kick-off, or of the last. It is announced early enough to be predicted.
    pub kick_off: u64,
}

/// A player's input.
#[derive(Replicate, Clone, Copy, Debug, Default, PartialEq)]
pub struct Controls {
    /// Forward or back, up to [`FULL`](Self::FULL).
    pub throttle: i8,
    /// Right or left, as far.
    pub steer: i8,
    /// Held.
    pub boost: bool,
}

impl Controls {
    /// A stick that is pushed all the way.
    pub const FULL: i8 = 16;
}

impl Input for Controls {}
