//! Passengers appear, board, change trains and pay.
//!
//! Each is in the group of the station or train that holds them, so moving one notes the
//! interaction by itself. Luck comes from `random_for`, so that one station's stays its own.

use tickwire::mirror::{ObjectId, Random, World};

use super::schedule::{Departure, Schedule, WINDOW_S};
use super::{Figures, Passenger, Pattern, Station, Stop};

const FARE_CENTS: u32 = 275;
const TRAIN_CAPACITY: usize = 1200;
const CHANGE_PERCENT: u32 = 45;
const PATIENCE_S: i64 = 3600;
const PATIENCE_CHECK_S: u32 = 60;
const ARRIVAL_EVERY_S: u32 = 5;

/// Bounds a step's work, whatever a station's demand has become.
const MAX_ARRIVALS_PER_STEP: u64 = 100;

/// Stations take turns, so that no one step does all their work.
fn has_turn(station: ObjectId, now_s: i64, every_s: u32) -> bool {
    (station.to_bits() as i64).wrapping_add(now_s) % i64::from(every_s) == 0
}

pub(super) fn appear(world: &mut World, schedule: &Schedule, now_s: i64) {
    let mut arrivals = Vec::new();
    for (id, station) in
        world.iter::<Station>().filter(|(id, _)| has_turn(*id, now_s, ARRIVAL_EVERY_S))
    {
        let departures = schedule.soon(id, now_s);
        let mut random = world.random_for(id);
        let per_window =
            departures.len() as u64 * u64::from(station.demand) * u64::from(ARRIVAL_EVERY_S);
        let count = (per_window + u64::from(random.below(WINDOW_S))) / u64::from(WINDOW_S);
        for _ in 0..count.min(MAX_ARRIVALS_PER_STEP) {
            arrivals.extend(
                plan(world, schedule, id, now_s, &mut random).map(|passenger| (id, passenger)),
            );
        }
    }
    for (station, passenger) in arrivals {
        world.spawn_in(station, passenger);
    }
}

/// A journey that the timetable offers: one ride, or two on different lines.
fn plan(
    world: &World,
    schedule: &Schedule,
    origin: ObjectId,
    now_s: i64,
    random: &mut Random,
) -> Option<Passenger> {
    let first = ride(world, schedule.soon(origin, now_s), now_s, random)
        .filter(|ride| ride.to != origin)?;
    let second = random
        .chance(CHANGE_PERCENT, 100)
        .then(|| ride(world, schedule.soon(first.to, first.end_s), first.end_s, random))
        .flatten()
        .filter(|second| second.line != first.line && second.to != origin);
    let destination = second.map_or(first.to, |second| second.to);
    Some(Passenger { via: first.to, destination, since_s: now_s, has_paid: false })
}

struct Ride {
    line: ObjectId,
    to: ObjectId,
    end_s: i64,
}

fn ride(world: &World, departures: &[Departure], now_s: i64, random: &mut Random) -> Option<Ride> {
    let departure = random.pick(departures)?;
    let pattern = world.get::<Pattern>(departure.pattern)?;
    let (from, later) = pattern.stops.get(departure.stop as usize..)?.split_first()?;
    let exits: Vec<&Stop> = later.iter().filter(|stop| !stop.no_drop_off).collect();
    let to = random.pick(&exits)?;
    let end_s = departure.time_s(now_s) + i64::from(to.depart_s) - i64::from(from.depart_s);
    Some(Ride { line: pattern.line, to: to.station, end_s })
}

pub(super) fn give_up(world: &mut World, now_s: i64) {
    let is_due = |id: &ObjectId| has_turn(*id, now_s, PATIENCE_CHECK_S);
    let stations = world.iter::<Station>().map(|(id, _)| id).filter(is_due);
    let waiting = stations.flat_map(|station| world.members::<Passenger>(station));
    let tired: Vec<_> =
        waiting.filter(|(_, one)| now_s - one.since_s > PATIENCE_S).map(|(id, _)| id).collect();
    for id in tired {
        world.despawn(id);
    }
}

/// Lets off those who get off here, or everybody at the end of the trip.
pub(super) fn alight(
    world: &mut World,
    train: ObjectId,
    station: ObjectId,
    is_last: bool,
    now_s: i64,
) -> Figures {
    let riders =
        world.members::<Passenger>(train).filter(|(_, rider)| is_last || rider.via == station);
    let leaving: Vec<_> = riders.map(|(id, rider)| (id, rider.destination)).collect();
    for &(id, destination) in &leaving {
        if destination == station {
            world.despawn(id);
        } else if let Some(passenger) = world.get_mut::<Passenger>(id) {
            (passenger.via, passenger.since_s) = (destination, now_s);
            world.set_group(id, station);
        }
    }
    Figures { alightings: leaving.len() as u32, ..Figures::default() }
}

/// Takes on those whom one of the stops `ahead` will do for, while there is room.
pub(super) fn board(
    world: &mut World,
    train: ObjectId,
    station: ObjectId,
    ahead: &[Stop],
) -> Figures {
    let room = TRAIN_CAPACITY.saturating_sub(world.members::<Passenger>(train).count());
    let is_served = |passenger: &Passenger| {
        ahead.iter().any(|stop| stop.station == passenger.via && !stop.no_drop_off)
    };
    let waiting = world.members::<Passenger>(station).filter(|(_, one)| is_served(one));
    let boarding: Vec<_> = waiting.map(|(id, _)| id).take(room).collect();
    let mut figures = Figures { boardings: boarding.len() as u32, ..Figures::default() };
    for id in boarding {
        let owes = world
            .get_mut::<Passenger>(id)
            .is_some_and(|one| !std::mem::replace(&mut one.has_paid, true));
        figures.fares_cents += if owes { FARE_CENTS } else { 0 };
        world.set_group(id, train);
    }
    figures
}
