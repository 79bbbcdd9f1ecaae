//! One day's rail timetable, from a GTFS feed or built in.

mod built_in;
mod calendar;
mod source;
mod table;
mod trips;

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use gtfs_structures::{Route, RouteType, Stop};
use jiff::civil::Date;

use source::Source;

/// The trains that run on one day.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Timetable {
    /// The day, unless the timetable is the built-in one.
    pub date: Option<Date>,
    /// The stations that those trains call at.
    pub stations: Vec<Place>,
    /// The lines that they belong to.
    pub lines: Vec<Service>,
    /// The times at which trains start, by line and by the calls that they make.
    pub runs: BTreeMap<(usize, Vec<Call>), Vec<u32>>,
    /// Flaws in the feed that leave trips or passengers out. Published feeds have them, so they are no error.
    pub warnings: Vec<String>,
    /// Trips in service that have no train, as they call at fewer than two stations.
    idle_trips: usize,
}

/// A station.
#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    /// As the feed spells it.
    pub name: String,
    /// Degrees north.
    pub latitude: f64,
    /// Degrees east.
    pub longitude: f64,
}

/// A line.
#[derive(Clone, Debug, PartialEq)]
pub struct Service {
    /// As the feed spells it.
    pub name: String,
    /// As `0xRRGGBB`.
    pub colour: Option<u32>,
}

/// A stop on a trip, timed from the trip's first departure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Call {
    /// An index into the stations.
    pub station: usize,
    /// When the train arrives.
    pub arrive_s: u32,
    /// When it leaves.
    pub depart_s: u32,
    /// Nobody may get on.
    pub no_pickup: bool,
    /// Nobody may get off.
    pub no_drop_off: bool,
}

impl Timetable {
    /// Reads a feed from a zip file or a folder. Without a date, it takes the busiest of the
    /// first fourteen days on which a train runs.
    pub fn read(path: &Path, date: Option<Date>) -> Result<Self> {
        Self::read_source(path, date).with_context(|| path.display().to_string())
    }

    /// How many trips are in service, counting each departure that `frequencies.txt` gives.
    pub fn trips(&self) -> usize {
        self.runs.values().map(Vec::len).sum::<usize>() + self.idle_trips
    }

    fn read_source(path: &Path, date: Option<Date>) -> Result<Self> {
        let mut source = Source::open(path)?;
        let lines = read_lines(&mut source)?;
        let mut trips = trips::read(&mut source, &lines)?;
        let calendar = calendar::Calendars::read(&mut source)?;
        let mut services = BTreeMap::new();
        trips.values().flatten().for_each(|trip| *services.entry(&*trip.service).or_default() += 1);
        let date = calendar.choose(date, &services)?;
        let unknown_services = calendar.warn_of_unknown(&services);
        for trip in trips.values_mut() {
            trip.take_if(|trip| !calendar.runs(&trip.service, date));
        }
        let stops = read_stops(&mut source)?;
        let mut timetable = trips::schedule(&mut source, trips, &stops, &lines)?;
        timetable.date = Some(date);
        timetable.warnings.extend(unknown_services);
        if timetable.idle_trips > 0 {
            let count = timetable.idle_trips;
            timetable.warnings.push(format!("stop_times.txt: {count} of the day's trips call at fewer than two stations, and get no train"));
        }
        ensure!(
            !timetable.runs.is_empty(),
            "stop_times.txt: no trip on {date} calls at two stations"
        );
        if !timetable.runs.keys().any(|(_, calls)| offers_a_ride(calls)) {
            let warning = "stop_times.txt: `pickup_type` and `drop_off_type` let nobody ride";
            timetable.warnings.push(warning.into());
        }
        Ok(timetable)
    }
}

fn offers_a_ride(calls: &[Call]) -> bool {
    calls.iter().skip_while(|call| call.no_pickup).skip(1).any(|call| !call.no_drop_off)
}

/// Every route by id; `None` for one that is not rail.
type Lines = BTreeMap<String, Option<Service>>;

fn read_lines(source: &mut Source) -> Result<Lines> {
    let mut lines = Lines::new();
    let optional = ["route_short_name", "route_long_name", "route_color"];
    source.require("routes.txt", &["route_id", "route_type"], &optional, |row| {
        let route: Route = row.parse_without("route_color")?;
        let is_rail = is_rail(route.route_type);
        let names = [route.short_name, route.long_name];
        let name = names.into_iter().flatten().next().unwrap_or_else(|| route.id.clone());
        // Colours are often mistyped, and a wrong one is no reason to refuse a railway.
        let colour =
            Some(row.cell("route_color").trim_start_matches('#')).filter(|hex| hex.len() == 6);
        let colour = colour.and_then(|hex| u32::from_str_radix(hex, 16).ok());
        lines.insert(route.id, is_rail.then_some(Service { name, colour }));
        Ok(())
    })?;
    if lines.values().all(Option::is_none) {
        bail!(
            "routes.txt: none of its {} routes is a tram, metro or railway (`route_type`)",
            lines.len()
        );
    }
    Ok(lines)
}

/// Trams, metros, railways, cable trams, funiculars and monorails, by basic or extended type.
fn is_rail(kind: RouteType) -> bool {
    let code = match kind {
        RouteType::Tramway | RouteType::Subway | RouteType::Rail => return true,
        RouteType::CableCar | RouteType::Funicular => return true,
        RouteType::Extended(extended) => extended as i16,
        RouteType::Other(code) => code,
        _ => return false,
    };
    matches!(code, 12 | 100..=199 | 300..=699 | 900..=999 | 1400..=1499)
}

type Stops = HashMap<String, Stop>;

fn read_stops(source: &mut Source) -> Result<Stops> {
    let mut stops = Stops::new();
    let required = ["stop_id", "stop_lat", "stop_lon"];
    source.require("stops.txt", &required, &["stop_name", "parent_station"], |row| {
        let stop: Stop = row.parse()?;
        for (column, value, limit) in
            [("stop_lat", stop.latitude, 90.0), ("stop_lon", stop.longitude, 180.0)]
        {
            let is_sound = value.is_none_or(|degrees| degrees.abs() <= limit);
            ensure!(
                is_sound,
                "column `{column}` holds {:?}, not within ±{limit}°",
                row.cell(column)
            );
        }
        stops.insert(stop.id.clone(), stop);
        Ok(())
    })?;
    Ok(stops)
}
