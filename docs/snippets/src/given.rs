//! What a short listing takes for granted: imports, and the types of a game.

#![allow(dead_code)]

pub use std::collections::HashMap;
pub use std::fs::File;
pub use std::time::{Duration, Instant, SystemTime};

pub use tickwire::checkpoint::Checkpoint;
pub use tickwire::fleet::TicketChecker;
pub use tickwire::inspect::{Inspector, alerts::Rule};
pub use tickwire::migration::{Migration, MigrationEvent};
pub use tickwire::mirror::{MirrorOptions, MirrorServer};
pub use tickwire::prelude::*;
pub use tickwire::quic::{Identity, JoinAddress, QuicClient};
pub use tickwire::replay::{Recorder, Replay, Spectating};
pub use tickwire::replication::{BaselineMode, ReplicationOptions};
pub use tickwire::save::{Background, SaveFile};
pub use tickwire::tick::{OverloadPolicy, Priority, TelemetryOptions, TickLoop};
pub use tickwire::transport::InProcess;
pub use tickwire_web::WebClient;
pub use tickwire_websocket::{WebSocketClient, WebSocketServer};

pub const RED: u32 = 1;

pub fn any<T>() -> T {
    unreachable!("such a listing is only compiled")
}

#[derive(Replicate)]
pub struct Position {
    pub x: f32,
    pub y: f32,
}

pub use Position as Cursor;

#[derive(Replicate)]
pub struct Score {
    pub red: u32,
    pub blue: u32,
}

#[derive(Replicate)]
pub struct Inventory(Vec<u16>);

#[derive(Replicate, Clone, Default)]
pub struct Keys;

impl Input for Keys {}

pub fn step(_: &mut Step<Keys>) {}

pub struct Account {
    pub name: String,
}

pub struct Accounts;

impl Accounts {
    pub fn start_check(&mut self, _: tickwire::JoinId, _: Vec<u8>) {}

    pub fn finished_checks(&mut self) -> Vec<(tickwire::JoinId, Result<Account, String>)> {
        any()
    }
}

pub struct Game {
    pub has_begun: bool,
}

impl Game {
    pub fn step(&mut self, _: &mut Server) -> usize {
        any()
    }

    pub fn rank(&mut self, _: &mut Server) {}
}
