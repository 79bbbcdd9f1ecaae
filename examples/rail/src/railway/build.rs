//! Makes a world from a timetable. Only the server does this, so it may use floats.

use std::collections::BTreeMap;

use tickwire::mirror::{MirrorError, ObjectId, World};

use super::schedule::DAY_S;
use super::trains::{self, DWELL_S};
use super::{
    Epoch, Junction, Line, Pattern, Point, Railway, Signal, Station, Stop, Track, Treasury,
};
use crate::feed::{Place, Timetable};

/// The railway runs for this long before play starts, so that its trains are full by then.
const WARM_UP_S: i64 = 2700;
const PASSENGERS_PER_DEPARTURE: u32 = 30;
const START_FUNDS_CENTS: i64 = 1_000_000_000;
const BLOCK_S: u32 = 25;
const MAX_BLOCKS_PER_LINK: u32 = 16;
const METRES_PER_DEGREE: f64 = 111_200.0;
const MAX_NAME_BYTES: usize = 255;
const PALETTE: [u32; 6] = [0x3e82f7, 0xe5484d, 0x30a46c, 0xf5a524, 0x8e4ec6, 0x12a594];

impl Railway {
    /// The railway at `start_s` after midnight, with its trains and passengers under way.
    pub fn create(
        &mut self,
        timetable: &Timetable,
        start_s: u32,
        seed: u64,
    ) -> Result<World, MirrorError> {
        *self = Self::default();
        let mut world = World::new::<Self>(seed)?;
        let now_s = i64::from(start_s) - WARM_UP_S;
        let date = timetable.date.map(|date| date.to_string()).unwrap_or_default();
        world.set_global(Epoch { date, start_s: now_s });
        world.set_global(Treasury { funds_cents: START_FUNDS_CENTS });
        let stations = add_stations(&mut world, &timetable.stations);
        add_tracks(&mut world, timetable, &stations);
        add_trips(&mut world, timetable, &stations, now_s);
        for _ in 0..WARM_UP_S {
            world.run_tick(self, &[]);
        }
        Ok(world)
    }
}

fn short(name: &str) -> String {
    name[..name.floor_char_boundary(MAX_NAME_BYTES)].into()
}

fn add_stations(world: &mut World, places: &[Place]) -> Vec<(ObjectId, Point)> {
    let middle = |degrees: fn(&Place) -> f64| {
        let mut all: Vec<f64> = places.iter().map(degrees).collect();
        all.sort_by(f64::total_cmp);
        all.get(all.len() / 2).copied().unwrap_or_default()
    };
    let (latitude, longitude) = (middle(|place| place.latitude), middle(|place| place.longitude));
    let add = |place: &Place| {
        let east = (place.longitude - longitude + 180.0).rem_euclid(360.0) - 180.0;
        let x_m = (east * METRES_PER_DEGREE * latitude.to_radians().cos()) as i32;
        let at = Point { x_m, y_m: ((place.latitude - latitude) * METRES_PER_DEGREE) as i32 };
        let (name, demand) = (short(&place.name), PASSENGERS_PER_DEPARTURE);
        (world.spawn(Station { name, at, demand, ..Station::default() }), at)
    };
    places.iter().map(add).collect()
}

/// Joins the stations that trains run between with a straight chain of blocks, a little quicker
/// than the usual train so that a late one can catch up.
fn add_tracks(world: &mut World, timetable: &Timetable, stations: &[(ObjectId, Point)]) {
    let mut links = BTreeMap::<_, Vec<u32>>::new();
    for pair in timetable.runs.keys().flat_map(|(_, calls)| calls.windows(2)) {
        let moving_s = pair[1].arrive_s.min(pair[1].depart_s.saturating_sub(DWELL_S));
        links
            .entry((pair[0].station, pair[1].station))
            .or_default()
            .push(moving_s.saturating_sub(pair[0].depart_s));
    }
    for ((a, b), mut times_s) in links {
        times_s.sort_unstable();
        let link_s = times_s[times_s.len() / 2] / 10 * 9;
        let blocks = (link_s / BLOCK_S).clamp(2, MAX_BLOCKS_PER_LINK);
        let ((mut from, start), (last, end)) = (stations[a], stations[b]);
        for block in 1..=blocks {
            let along = |a: i32, b: i32| {
                a + (i64::from(b - a) * i64::from(block) / i64::from(blocks)) as i32
            };
            let at = Point { x_m: along(start.x_m, end.x_m), y_m: along(start.y_m, end.y_m) };
            let to = if block == blocks { last } else { world.spawn(Junction { at }) };
            let run_s = (link_s / blocks).max(1);
            world.spawn(Track { from, to, run_s, signal: Signal::Block, train: None });
            from = to;
        }
    }
}

fn add_trips(world: &mut World, timetable: &Timetable, stations: &[(ObjectId, Point)], now_s: i64) {
    let lines = timetable.lines.iter().zip(PALETTE.iter().cycle()).map(|(line, &colour)| {
        world.spawn(Line {
            name: short(&line.name),
            colour: line.colour.unwrap_or(colour),
            ..Line::default()
        })
    });
    let lines: Vec<ObjectId> = lines.collect();
    for ((line, calls), starts_s) in &timetable.runs {
        let stops = calls.iter().map(|call| Stop {
            station: stations[call.station].0,
            depart_s: call.depart_s,
            no_pickup: call.no_pickup,
            no_drop_off: call.no_drop_off,
        });
        let pattern =
            Pattern { line: lines[*line], stops: stops.collect(), starts_s: starts_s.clone() };
        let pattern = world.spawn(pattern);
        for &start_s in starts_s {
            let latest_start_s = now_s - (now_s - i64::from(start_s)).rem_euclid(DAY_S);
            trains::place(world, pattern, latest_start_s, now_s);
        }
    }
}
