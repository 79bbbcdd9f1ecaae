//! Times, places and trains in a player's words.

use std::collections::{BTreeMap, BTreeSet};

use jiff::SignedDuration;
use jiff::civil::Date;
use tickwire::mirror::{ObjectId, World};

use crate::railway::{DAY_S, Epoch, Line, Pattern, Point, Station, Stop, Train};

const COMPASS: [&str; 8] =
    ["north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west"];

/// The time of day, as in `08:05`.
pub(crate) fn clock(time_s: i64) -> String {
    let minutes = time_s.rem_euclid(DAY_S) / 60;
    format!("{:02}:{:02}", minutes / 60, minutes % 60)
}

/// The date, or as in `Day 2` on a timetable that has none.
pub(crate) fn day(world: &World, time_s: i64) -> String {
    let days = time_s.div_euclid(DAY_S);
    let first = world.global::<Epoch>().and_then(|epoch| epoch.date.parse::<Date>().ok());
    let date =
        first.and_then(|date| date.checked_add(SignedDuration::from_secs(days * DAY_S)).ok());
    date.map_or_else(|| format!("Day {}", days + 1), |date| date.to_string())
}

pub(crate) fn heading(from: Point, to: Point) -> &'static str {
    let east = f64::from(to.x_m) - f64::from(from.x_m);
    let turns = east.atan2(f64::from(to.y_m) - f64::from(from.y_m)) / std::f64::consts::TAU;
    COMPASS[(turns * 8.0).round().rem_euclid(8.0) as usize]
}

/// As in `at Market` or `430 m east of Old Mill`.
pub(crate) fn place(world: &World, at: Point) -> String {
    let nearest = world.iter::<Station>().min_by_key(|(_, station)| station.at.distance_m(at));
    let Some((_, station)) = nearest else { return "on the map".into() };
    match (station.at.distance_m(at) + 5) / 10 * 10 {
        0 => format!("at {}", station.name),
        metres => format!("{metres} m {} of {}", heading(station.at, at), station.name),
    }
}

pub(crate) fn stop_name<'a>(world: &'a World, stop: Option<&Stop>) -> &'a str {
    stop.and_then(|stop| world.get::<Station>(stop.station)).map_or("", |station| &station.name)
}

/// A train's line and the time at which its trip starts, as in `Red 08:05`.
pub fn train_name(world: &World, train: &Train) -> String {
    let line = world.get::<Line>(train.line).map_or("", |line| &line.name);
    format!("{line} {}", clock(train.start_s))
}

/// As in `Red 08:05 to Westfield`.
pub(crate) fn trip_name(world: &World, train: &Train) -> String {
    format!("{} to {}", train_name(world, train), stop_name(world, train.stops(world).last()))
}

/// Names that differ. A shared one gets what `qualify` says, and its id if that is not enough.
fn distinct(
    names: impl Iterator<Item = (ObjectId, String)>,
    qualify: impl Fn(ObjectId) -> String,
) -> BTreeMap<ObjectId, String> {
    let mut names: BTreeMap<_, _> = names.collect();
    let suffixes: [&dyn Fn(ObjectId) -> String; 2] =
        [&|id| format!(" ({})", qualify(id)), &|id| format!(" {id}")];
    for suffix in suffixes {
        let mut counts = BTreeMap::<String, usize>::new();
        names.values().for_each(|name| *counts.entry(name.clone()).or_default() += 1);
        for (&id, name) in names.iter_mut().filter(|(_, name)| counts[&**name] > 1) {
            *name += &suffix(id);
        }
    }
    names
}

/// A name of its own for each line and station, as in `86 St (1, 2)`. Play never changes them.
pub fn labels(world: &World) -> BTreeMap<ObjectId, String> {
    let patterns = || world.iter::<Pattern>().map(|(_, pattern)| pattern);
    let lines = world.iter::<Line>().map(|(id, line)| (id, line.name.clone()));
    let mut labels = distinct(lines, |line| {
        let longest = patterns().filter(|one| one.line == line).max_by_key(|one| one.stops.len());
        let stops = longest.map_or(&[][..], |pattern| &pattern.stops);
        format!("{} – {}", stop_name(world, stops.first()), stop_name(world, stops.last()))
    });
    let mut served = BTreeMap::<ObjectId, BTreeSet<&str>>::new();
    for pattern in patterns() {
        let line = world.get::<Line>(pattern.line).map(|line| &*line.name);
        pattern.stops.iter().for_each(|stop| served.entry(stop.station).or_default().extend(line));
    }
    let stations = world.iter::<Station>().map(|(id, station)| (id, station.name.clone()));
    labels.extend(distinct(stations, |station| {
        Vec::from_iter(served.get(&station).into_iter().flatten().copied()).join(", ")
    }));
    labels
}

/// A name of its own for each train.
pub(crate) fn train_labels(world: &World) -> BTreeMap<ObjectId, String> {
    distinct(world.iter::<Train>().map(|(id, train)| (id, trip_name(world, train))), |id| {
        let origin = world.get::<Train>(id).and_then(|train| train.stops(world).first());
        format!("from {}", stop_name(world, origin))
    })
}
