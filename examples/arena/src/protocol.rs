//! Everything that crosses the network: components, the input and messages.

use std::f32::consts::TAU;

use tickwire::prediction::Input;
use tickwire::schema::Access;
use tickwire::{Entity, Replicate, Schema, Tick};

use crate::geometry::{Vec2, vec2};

/// Ticks per second.
pub const TICK_RATE: u32 = 60;

/// The longest name, in bytes.
pub const MAX_NAME_BYTES: usize = 16;

/// The longest line of chat, in bytes.
pub const MAX_CHAT_BYTES: usize = 120;

/// The arena's schema, the same on the server and on every client.
pub fn schema() -> Schema {
    Schema::builder()
        .component::<Position>()
        .component::<Aim>()
        .component::<Life>()
        .component::<Profile>()
        .component::<Rocket>()
        .component_with::<Gear>(Access::OwnerOnly)
        .message::<Controls>()
        .message::<Shot>()
        .message::<Blast>()
        .message::<Say>()
        .message::<Rename>()
        .message::<Notice>()
        .build()
        .expect("the arena's types make a valid schema")
}

/// Where a fighter or a rocket is. A respawn is further than `snap`, so it does not slide.
#[derive(Replicate, Clone, Copy, Debug, Default, PartialEq)]
pub struct Position {
    #[replicate(step = 0.002, snap = 4.0)]
    x: f32,
    #[replicate(step = 0.002, snap = 4.0)]
    y: f32,
}

impl From<Vec2> for Position {
    fn from(Vec2 { x, y }: Vec2) -> Self {
        Self { x, y }
    }
}

impl From<Position> for Vec2 {
    fn from(position: Position) -> Self {
        vec2(position.x, position.y)
    }
}

/// Where a fighter's gun points.
#[derive(Replicate, Clone, Copy, Debug, Default)]
pub struct Aim {
    /// From the x axis.
    #[replicate(wrap = TAU, bits = 9)]
    pub radians: f32,
}

/// What only a fighter's own player needs, to predict it.
#[derive(Replicate, Clone, Copy, Debug, Default)]
pub struct Gear {
    /// In metres per second.
    #[replicate(step = 0.01)]
    pub velocity_x: f32,
    /// In metres per second.
    #[replicate(step = 0.01)]
    pub velocity_y: f32,
    /// The tick from which the rifle can fire again.
    pub rifle_ready: u64,
    /// The same for a rocket.
    pub rocket_ready: u64,
    /// The same for a dash.
    pub dash_ready: u64,
}

/// A fighter's health, which the server alone changes.
#[derive(Replicate, Clone, Copy, Debug, Default)]
pub struct Life {
    /// Zero from the last hit until the respawn.
    pub health: u8,
    /// A beaten fighter makes a last stand until this tick. It is announced further ahead than a
    /// round trip, so the player predicts their own fall, and their last shots count.
    pub falls: u64,
    /// The tick on which a beaten fighter comes back.
    pub respawns: u64,
}

impl Life {
    /// Whether the fighter is out of the game at `tick`.
    pub fn is_down(&self, tick: Tick) -> bool {
        (self.falls..self.respawns).contains(&tick.0)
    }
}

/// A fighter's line on the scoreboard.
#[derive(Replicate, Clone, Debug, Default)]
pub struct Profile {
    /// What the player calls themselves.
    #[replicate(max_len = 16)]
    pub name: String,
    /// Fighters beaten.
    pub score: u32,
    /// Times beaten.
    pub falls: u32,
}

/// A projectile, owned by whoever fired it.
#[derive(Replicate, Clone, Copy, Debug, Default)]
pub struct Rocket {
    /// Its direction, from the x axis.
    #[replicate(wrap = TAU, bits = 12)]
    pub radians: f32,
}

/// What a player does in one tick.
#[derive(Replicate, Clone, Copy, Debug, Default)]
pub struct Controls {
    /// -1 for left and 1 for right.
    pub walk_x: i8,
    /// -1 for up and 1 for down.
    pub walk_y: i8,
    /// Where to point the gun, from the x axis.
    #[replicate(wrap = TAU, bits = 12)]
    pub aim_radians: f32,
    /// Held to fire the rifle.
    pub rifle: bool,
    /// Pressed to fire a rocket.
    pub rocket: bool,
    /// Pressed to dash.
    pub dash: bool,
    /// Asks the server to judge shots in its present, to show what rewinding is for.
    pub without_rewind: bool,
}

impl Input for Controls {
    fn repeat(&self) -> Self {
        Self { rocket: false, dash: false, ..*self }
    }

    fn merge(&mut self, unplayed: &Self) {
        self.rifle |= unplayed.rifle;
        self.rocket |= unplayed.rocket;
        self.dash |= unplayed.dash;
    }
}

/// A rifle shot.
#[derive(Replicate, Clone, Copy, Debug, Default)]
pub struct Shot {
    /// The fighter who fired.
    pub shooter: Option<Entity>,
    /// The fighter who was hit.
    pub target: Option<Entity>,
    /// Where the shot began.
    pub from: Position,
    /// Its direction, from the x axis.
    #[replicate(wrap = TAU, bits = 12)]
    pub radians: f32,
    /// How far it went, in metres.
    #[replicate(step = 0.05)]
    pub length: f32,
}

/// A rocket's explosion.
#[derive(Replicate, Clone, Copy, Debug, Default)]
pub struct Blast {
    /// Its centre.
    pub at: Position,
}

/// A line of chat, from a player.
#[derive(Replicate, Clone, Debug, Default)]
pub struct Say {
    /// What was typed.
    #[replicate(max_len = 120)]
    pub text: String,
}

/// A player's choice of name.
#[derive(Replicate, Clone, Debug, Default)]
pub struct Rename {
    /// The new name.
    #[replicate(max_len = 16)]
    pub name: String,
}

/// A line for every player's log: chat, or news of the match.
#[derive(Replicate, Clone, Debug, Default)]
pub struct Notice {
    /// The whole line.
    #[replicate(max_len = 160)]
    pub text: String,
}
