//! What the railway's world is made of. Everything is an integer, so every platform agrees.

use serde::{Deserialize, Serialize};
use tickwire::Replicate;
use tickwire::mirror::{ObjectId, World};

/// The length of an accounting period.
pub const PERIOD_S: i64 = 900;

/// How many periods are kept.
pub const PERIODS: usize = 12;

/// The global that ties steps to the time of day.
#[derive(Clone, Debug, Default, Replicate)]
pub struct Epoch {
    /// The day of the timetable, for display.
    pub date: String,
    /// The game's time before the first step, counted from that day's midnight.
    pub start_s: i64,
}

/// The game's time: a step is a second.
pub fn now_s(world: &World) -> i64 {
    world.global::<Epoch>().map_or(0, |epoch| epoch.start_s) + world.steps() as i64
}

/// The global purse that fares go into and that trains and building are paid from.
#[derive(Clone, Debug, Default, Replicate)]
pub struct Treasury {
    /// What is in it.
    pub funds_cents: i64,
}

/// One period of one line, station or train.
#[derive(Clone, Copy, Debug, Default, PartialEq, Replicate, Serialize)]
pub struct Figures {
    /// The period's start, divided by its length.
    pub period: i64,
    /// Passengers who got on.
    pub boardings: u32,
    /// Passengers who got off.
    pub alightings: u32,
    /// What they paid.
    pub fares_cents: u32,
    /// What running trains cost.
    pub costs_cents: u32,
}

/// The newest periods in which something happened, oldest first.
#[derive(Clone, Debug, Default, Replicate)]
pub struct Accounts {
    /// At most [`PERIODS`].
    pub periods: Vec<Figures>,
}

impl Accounts {
    pub(super) fn add(&mut self, figures: Figures) {
        match self.periods.last_mut().filter(|last| last.period == figures.period) {
            Some(last) => {
                last.boardings += figures.boardings;
                last.alightings += figures.alightings;
                last.fares_cents = last.fares_cents.saturating_add(figures.fares_cents);
                last.costs_cents = last.costs_cents.saturating_add(figures.costs_cents);
            }
            None => {
                self.periods.retain(|old| old.period > figures.period - PERIODS as i64);
                self.periods.push(figures);
            }
        }
    }
}

/// A place on the map.
#[derive(Clone, Copy, Debug, Default, PartialEq, Replicate, Serialize, Deserialize)]
pub struct Point {
    /// Metres east of the middle.
    pub x_m: i32,
    /// Metres north of it.
    pub y_m: i32,
}

impl Point {
    /// The straight distance, rounded down.
    pub fn distance_m(self, other: Self) -> u64 {
        let (x, y) =
            (u128::from(self.x_m.abs_diff(other.x_m)), u128::from(self.y_m.abs_diff(other.y_m)));
        (x * x + y * y).isqrt() as u64
    }
}

/// Where a station or a junction is.
pub fn position(world: &World, node: ObjectId) -> Option<Point> {
    let station = world.get::<Station>(node).map(|station| station.at);
    station.or_else(|| world.get::<Junction>(node).map(|junction| junction.at))
}

/// A line.
#[derive(Clone, Debug, Default, Replicate)]
pub struct Line {
    /// Its name, which is also the tag that its trains start with.
    pub name: String,
    /// As `0xRRGGBB`.
    pub colour: u32,
    /// The sum of its trains' accounts.
    pub accounts: Accounts,
}

/// A station. It leads the group of the passengers who wait there.
#[derive(Clone, Debug, Default, Replicate)]
pub struct Station {
    /// Its name.
    pub name: String,
    /// Where it is.
    pub at: Point,
    /// How many passengers appear for each train that is to leave.
    pub demand: u32,
    /// What happened here.
    pub accounts: Accounts,
}

/// A place where tracks meet.
#[derive(Clone, Debug, Default, Replicate)]
pub struct Junction {
    /// Where it is.
    pub at: Point,
}

/// What stands at the start of a track.
#[derive(Clone, Debug, Default, PartialEq, Replicate, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Signal {
    /// Nothing: the track belongs to the block before it.
    #[default]
    None,
    /// Holds a train until its way to the next signal is clear.
    Block,
    /// A block signal that also bars trains: all of them when both lists are empty.
    NoWay {
        /// Bars a train that has any of these tags.
        having: Vec<String>,
        /// Bars a train that lacks any of these.
        lacking: Vec<String>,
    },
}

impl Signal {
    /// Whether a train with these tags may never pass.
    pub fn bars(&self, tags: &[String]) -> bool {
        let Self::NoWay { having, lacking } = self else { return false };
        (having.is_empty() && lacking.is_empty())
            || having.iter().any(|tag| tags.contains(tag))
            || lacking.iter().any(|tag| !tags.contains(tag))
    }
}

/// A one-way track, for one train at a time.
#[derive(Clone, Debug, Default, Replicate)]
pub struct Track {
    /// The station or junction where it starts.
    pub from: ObjectId,
    /// Where it ends.
    pub to: ObjectId,
    /// How long a train takes over it.
    pub run_s: u32,
    /// What stands at its start.
    pub signal: Signal,
    /// The train on it.
    pub train: Option<ObjectId>,
}

impl Track {
    /// Where it starts and ends.
    pub fn ends(&self, world: &World) -> Option<[Point; 2]> {
        Some([position(world, self.from)?, position(world, self.to)?])
    }
}

/// A stop of a [`Pattern`].
#[derive(Clone, Copy, Debug, Default, Replicate)]
pub struct Stop {
    /// The station.
    pub station: ObjectId,
    /// When the train leaves it, counted from the trip's start.
    pub depart_s: u32,
    /// Nobody may get on.
    pub no_pickup: bool,
    /// Nobody may get off.
    pub no_drop_off: bool,
}

/// The trips of one line that make the same stops at the same intervals, every day.
#[derive(Clone, Debug, Default, Replicate)]
pub struct Pattern {
    /// The line.
    pub line: ObjectId,
    /// Two or more.
    pub stops: Vec<Stop>,
    /// The trips' starts, after midnight.
    #[replicate(max_len = 1_000_000)]
    pub starts_s: Vec<u32>,
}

/// What a train is doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Replicate, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// At a station, until it is time to leave.
    #[default]
    Dwelling,
    /// On its way along a track.
    Running,
    /// Held by a signal or by the train ahead.
    Waiting,
    /// Held for so long that something is wrong.
    Stuck,
    /// No track that it may use leads to its next stop.
    NoPath,
    /// Off the map, and kept a while for its accounts.
    Finished,
}

/// A train on one trip. It leads the group of its passengers.
#[derive(Clone, Debug, Default, Replicate)]
pub struct Train {
    /// Its timetable.
    pub pattern: ObjectId,
    /// Its line.
    pub line: ObjectId,
    /// When its trip was to start.
    pub start_s: i64,
    /// The stop that it dwells at or is heading for.
    pub stop: u32,
    /// The station or junction that it stands at or is running to.
    pub node: ObjectId,
    /// The track that it takes up.
    pub track: Option<ObjectId>,
    /// The track that it waits to enter.
    pub held_at: Option<ObjectId>,
    /// What it is doing.
    pub status: Status,
    /// Since when.
    pub since_s: i64,
    /// When it next acts.
    pub ready_s: i64,
    /// What no-way signals can tell it by, in order.
    pub tags: Vec<String>,
    /// What it earned and cost.
    pub accounts: Accounts,
}

impl Train {
    /// All the stops of its trip.
    pub fn stops<'a>(&self, world: &'a World) -> &'a [Stop] {
        world.get::<Pattern>(self.pattern).map_or(&[], |pattern| &pattern.stops)
    }
}

/// One traveller, in the group of a station or of a train.
#[derive(Clone, Debug, Default, Replicate)]
pub struct Passenger {
    /// Where they next get off.
    pub via: ObjectId,
    /// Where their journey ends.
    pub destination: ObjectId,
    /// When they came to the station that they last waited at.
    pub since_s: i64,
    /// They pay once, on their first train.
    pub has_paid: bool,
}
