//! Trips, their stop times and their frequencies.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result, bail, ensure};
use gtfs_structures::{PickupDropOffType, RawFrequency, RawStopTime, RawTrip, Stop};

use super::source::Source;
use super::{Call, Lines, Place, Stops, Timetable};

const DAY_S: u32 = 86_400;
const MAX_CALLS_PER_TRIP: usize = 4096;

/// Over the day's trips, with each departure of a frequency counted.
const MAX_CALLS: usize = 20_000_000;

pub(super) struct Trip {
    pub(super) service: String,
    route: String,
    stops: Vec<StopTime>,
    /// From `frequencies.txt`, where the stop times only give the running times.
    starts_s: Option<Vec<u32>>,
}

#[derive(Clone, Copy, PartialEq)]
struct StopTime {
    sequence: u32,
    station: usize,
    /// Arrival and departure.
    times_s: Option<(u32, u32)>,
    no_pickup: bool,
    no_drop_off: bool,
}

impl StopTime {
    fn call(self, arrive_s: u32, depart_s: u32) -> Call {
        let Self { station, no_pickup, no_drop_off, .. } = self;
        Call { station, arrive_s, depart_s, no_pickup, no_drop_off }
    }
}

/// Every trip by id; `None` for one that is not rail or does not run on the day.
pub(super) type Trips = BTreeMap<String, Option<Trip>>;

pub(super) fn read(source: &mut Source, lines: &Lines) -> Result<Trips> {
    let mut trips = Trips::new();
    source.require("trips.txt", &["route_id", "service_id", "trip_id"], &[], |row| {
        let RawTrip { id, service_id: service, route_id: route, .. } = row.parse()?;
        let line =
            lines.get(&route).with_context(|| format!("route {route:?} is not in routes.txt"))?;
        let trip =
            line.is_some().then(|| Trip { service, route, stops: Vec::new(), starts_s: None });
        let key = |trip: &Option<Trip>| {
            trip.as_ref().map(|trip| (trip.service.clone(), trip.route.clone()))
        };
        ensure!(
            trips.get(&id).is_none_or(|known| key(known) == key(&trip)),
            "trip {id:?} is listed twice"
        );
        trips.insert(id, trip);
        Ok(())
    })?;
    ensure!(trips.values().any(Option::is_some), "trips.txt: no trip is on a rail route");
    Ok(trips)
}

pub(super) fn schedule(
    source: &mut Source,
    mut trips: Trips,
    stops: &Stops,
    lines: &Lines,
) -> Result<Timetable> {
    let stations = read_stop_times(source, &mut trips, stops)?;
    read_frequencies(source, &mut trips)?;
    let mut timetable = Timetable::default();
    // Numbered by first use in the order of trip ids, so that the order of rows changes nothing.
    let (mut line_numbers, mut station_numbers) = (HashMap::new(), HashMap::new());
    for (id, trip) in trips.into_iter().filter_map(|(id, trip)| Some((id, trip?))) {
        let calls = calls(trip.stops).with_context(|| format!("stop_times.txt: trip {id:?}"))?;
        let (Some(line), [first, _, ..]) = (&lines[&trip.route], &calls[..]) else {
            timetable.idle_trips += 1;
            continue;
        };
        let start_s = first.depart_s;
        let line = *line_numbers
            .entry(trip.route)
            .or_insert_with(|| push(&mut timetable.lines, line.clone()));
        let calls = calls.into_iter().map(|call| Call {
            station: *station_numbers
                .entry(call.station)
                .or_insert_with(|| push(&mut timetable.stations, stations[call.station].clone())),
            arrive_s: call.arrive_s.saturating_sub(start_s),
            depart_s: call.depart_s - start_s,
            ..call
        });
        let starts_s = timetable.runs.entry((line, calls.collect())).or_default();
        starts_s.extend(trip.starts_s.unwrap_or_else(|| vec![start_s]));
    }
    timetable.runs.values_mut().for_each(|starts_s| starts_s.sort_unstable());
    Ok(timetable)
}

fn push<T>(list: &mut Vec<T>, item: T) -> usize {
    list.push(item);
    list.len() - 1
}

/// Returns the stations that the stop times refer to.
fn read_stop_times(source: &mut Source, trips: &mut Trips, stops: &Stops) -> Result<Vec<Place>> {
    let (mut stations, mut numbers, mut count) = (Vec::new(), HashMap::new(), 0);
    let columns = ["trip_id", "arrival_time", "departure_time", "stop_id", "stop_sequence"];
    source.require("stop_times.txt", &columns, &["pickup_type", "drop_off_type"], |row| {
        let id = row.cell("trip_id");
        let trip = trips.get_mut(id).with_context(|| format!("trip {id:?} is not in trips.txt"))?;
        let Some(trip) = trip else { return Ok(()) };
        let RawStopTime {
            arrival_time,
            departure_time,
            stop_id,
            stop_sequence,
            pickup_type,
            drop_off_type,
            ..
        } = row.parse()?;
        let stop =
            stops.get(&stop_id).with_context(|| format!("stop {stop_id:?} is not in stops.txt"))?;
        let parent =
            stop.parent_station.as_ref().and_then(|parent| stops.get(parent)).unwrap_or(stop);
        if !numbers.contains_key(&parent.id) {
            numbers.insert(&parent.id, push(&mut stations, place(parent, stop)?));
        }
        count += 1;
        ensure!(count <= MAX_CALLS, "the day has over {MAX_CALLS} rail stop times");
        ensure!(
            trip.stops.len() < MAX_CALLS_PER_TRIP,
            "trip {id:?} has over {MAX_CALLS_PER_TRIP} stops"
        );
        let times_s = arrival_time.or(departure_time).zip(departure_time.or(arrival_time));
        trip.stops.push(StopTime {
            sequence: stop_sequence,
            station: numbers[&parent.id],
            times_s,
            no_pickup: is_barred("pickup_type", pickup_type)?,
            no_drop_off: is_barred("drop_off_type", drop_off_type)?,
        });
        Ok(())
    })?;
    Ok(stations)
}

/// A stop that has to be asked for is one that passengers can use.
fn is_barred(column: &str, kind: PickupDropOffType) -> Result<bool> {
    if let PickupDropOffType::Unknown(code) = kind {
        bail!("column `{column}` holds {code}, and must be from 0 to 3");
    }
    Ok(kind == PickupDropOffType::NotAvailable)
}

fn place(station: &Stop, platform: &Stop) -> Result<Place> {
    let position =
        [station, platform].into_iter().find_map(|stop| stop.latitude.zip(stop.longitude));
    let Some((latitude, longitude)) = position else {
        bail!("stop {:?} has no `stop_lat` or `stop_lon` in stops.txt", platform.id)
    };
    let name = station.name.as_ref().or(platform.name.as_ref()).unwrap_or(&station.id).clone();
    Ok(Place { name, latitude, longitude })
}

fn read_frequencies(source: &mut Source, trips: &mut Trips) -> Result<()> {
    let mut count = 0;
    let columns = ["trip_id", "start_time", "end_time", "headway_secs"];
    source.read("frequencies.txt", &columns, &[], |row| {
        let id = row.cell("trip_id");
        let trip = trips.get_mut(id).with_context(|| format!("trip {id:?} is not in trips.txt"))?;
        let Some(trip) = trip else { return Ok(()) };
        let RawFrequency { start_time, end_time, headway_secs, .. } = row.parse()?;
        ensure!(headway_secs > 0, "column `headway_secs` holds 0, and must be positive");
        let end_time = if end_time < start_time { end_time + DAY_S } else { end_time };
        let starts_s = (start_time..end_time).step_by(headway_secs as usize);
        count += starts_s.len().saturating_mul(trip.stops.len().max(1));
        ensure!(count <= MAX_CALLS, "the day has over {MAX_CALLS} rail stop times");
        trip.starts_s.get_or_insert_default().extend(starts_s);
        Ok(())
    })?;
    for starts_s in trips.values_mut().flatten().filter_map(|trip| trip.starts_s.as_mut()) {
        starts_s.sort_unstable();
        starts_s.dedup();
    }
    Ok(())
}

/// Puts a trip's stops in order, fills in the times left out, and joins calls at one station.
fn calls(mut stops: Vec<StopTime>) -> Result<Vec<Call>> {
    stops.sort_by_key(|stop| stop.sequence);
    stops.dedup();
    if let Some(pair) = stops.windows(2).find(|pair| pair[0].sequence == pair[1].sequence) {
        bail!("it has two stops with `stop_sequence` {}", pair[0].sequence);
    }
    let is_timed = |stop: Option<&StopTime>| stop.is_none_or(|stop| stop.times_s.is_some());
    ensure!(
        is_timed(stops.first()) && is_timed(stops.last()),
        "its first and last stops need times"
    );
    let mut calls: Vec<Call> = Vec::new();
    let mut clock_s = 0;
    for (index, stop) in stops.iter().enumerate() {
        let Some((arrival_s, departure_s)) = stop.times_s else { continue };
        let arrive_s = later(clock_s, arrival_s, stop.sequence)?;
        let untimed = &stops[calls.len()..index];
        for (step, between) in (1..).zip(untimed) {
            let at_s = clock_s + (arrive_s - clock_s) / (untimed.len() as u32 + 1) * step;
            calls.push(between.call(at_s, at_s));
        }
        clock_s = later(arrive_s, departure_s, stop.sequence)?;
        calls.push(stop.call(arrive_s, clock_s));
    }
    calls.dedup_by(|next, kept| {
        if next.station == kept.station {
            kept.depart_s = next.depart_s;
            kept.no_pickup &= next.no_pickup;
            kept.no_drop_off &= next.no_drop_off;
        }
        next.station == kept.station
    });
    Ok(calls)
}

/// Some feeds start again from 00:00 at midnight, and rounding can set a time back a little.
fn later(clock_s: u32, time_s: u32, sequence: u32) -> Result<u32> {
    match clock_s.saturating_sub(time_s) {
        0..=120 => Ok(clock_s.max(time_s)),
        43_200..=DAY_S => Ok(time_s + DAY_S),
        back_s => bail!("time goes back by {back_s} s at `stop_sequence` {sequence}"),
    }
}
