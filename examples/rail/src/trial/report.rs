//! A trial's figures.

use std::fmt;
use std::time::Duration;

use serde::Serialize;

use super::{Fault, Mode, Reading, Run, Trial};
use crate::TICK_RATE_HZ;
use crate::feed::Timetable;

/// What a trial measured, from the end of the join on.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// How the client was kept right.
    pub mode: Mode,
    /// The timetable's day; `None` for the built-in one.
    pub date: Option<String>,
    /// The ticks that the figures cover.
    pub ticks: u64,
    /// Objects in the world at the start.
    pub objects: u64,
    /// How many of them were passengers.
    pub passengers: usize,
    /// How many were trains under way.
    pub trains: usize,
    /// Trips in service that day.
    pub trips: usize,
    /// The size of the copy that the client joined with.
    pub join_bytes: u64,
    /// Link payload to the client, packet headers and resends included.
    pub bytes_down: u64,
    /// The same to the server.
    pub bytes_up: u64,
    /// `bytes_down` as a rate.
    pub kbit_per_second_down: f64,
    /// Faults planted.
    pub faults: usize,
    /// Those that were still there at the end.
    pub faults_left: usize,
    /// The longest that a fault, or anything it caused, was in the client's world.
    pub repair_ticks_max: u64,
    /// The mean of the same. `None` without faults.
    pub repair_ticks_mean: Option<f64>,
    /// Faults whose object and tick a desync report gave as the cause.
    pub causes_named: usize,
    /// Rounds of repair.
    pub repairs: u64,
    /// The objects that they carried.
    pub objects_repaired: u64,
    /// Copies of the whole world after the first.
    pub fresh_copies: u64,
    /// Classes that fell back to a rota.
    pub fallbacks: u64,
    /// Objects that the server hashed, per tick.
    pub objects_hashed_per_tick: f64,
    /// The processor time that this took, in microseconds.
    pub hash_us_per_tick: Option<f64>,
    /// That of the simulation's own step.
    pub step_us_per_tick: Option<f64>,
    /// Whether every field of every object was the same on both ends.
    pub equal_at_end: bool,
    /// If not, the first that was not.
    pub difference: Option<String>,
}

impl Report {
    pub(super) fn new(
        trial: &Trial,
        timetable: &Timetable,
        run: &Run,
        (start, end): (&Reading, &Reading),
        difference: Option<String>,
    ) -> Self {
        let (before, after) = (&start.stats, &end.stats);
        let ticks = after.tick.0 - before.tick.0;
        let per_tick_us = |before: Option<Duration>, after: Option<Duration>| {
            Some((after? - before?).as_secs_f64() * 1e6 / ticks as f64)
        };
        let age = |fault: &Fault| {
            fault.age_ticks(run.server.world().tick(), run.client.status().stats.tick)
        };
        let lasted =
            run.faults.iter().map(|fault| fault.lasted_ticks.unwrap_or_else(|| age(fault)));
        let bytes_down = end.bytes_down - start.bytes_down;
        Self {
            mode: trial.mode,
            date: timetable.date.map(|date| date.to_string()),
            ticks,
            objects: before.objects,
            passengers: start.passengers,
            trains: start.trains,
            trips: timetable.trips(),
            join_bytes: before.copy_bytes,
            bytes_down,
            bytes_up: end.bytes_up - start.bytes_up,
            kbit_per_second_down: bytes_down as f64 * 8.0 / 1000.0 * f64::from(TICK_RATE_HZ)
                / ticks as f64,
            faults: run.faults.len(),
            faults_left: run.faults.iter().filter(|fault| fault.lasted_ticks.is_none()).count(),
            repair_ticks_max: lasted.clone().max().unwrap_or(0),
            repair_ticks_mean: (!run.faults.is_empty())
                .then(|| lasted.sum::<u64>() as f64 / run.faults.len() as f64),
            causes_named: run.faults.iter().filter(|fault| fault.is_named).count(),
            repairs: after.repairs,
            objects_repaired: after.objects_repaired,
            fresh_copies: after.fresh_copies + after.join_copies.saturating_sub(1),
            fallbacks: run.fallbacks,
            objects_hashed_per_tick: (after.objects_hashed - before.objects_hashed) as f64
                / ticks as f64,
            hash_us_per_tick: per_tick_us(before.hash_time, after.hash_time),
            step_us_per_tick: per_tick_us(before.step_time, after.step_time),
            equal_at_end: difference.is_none(),
            difference,
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { objects, passengers, trains, trips, ticks, bytes_down, bytes_up, .. } = self;
        let day = self.date.as_deref().unwrap_or("the built-in network");
        writeln!(
            f,
            "world    {objects} objects: {passengers} passengers, {trains} trains; {trips} trips on {day}"
        )?;
        writeln!(f, "join     {} bytes", self.join_bytes)?;
        let rate = self.kbit_per_second_down;
        writeln!(
            f,
            "link     {bytes_down} bytes down ({rate:.2} kbit/s) and {bytes_up} up in {ticks} ticks"
        )?;
        let Self {
            faults,
            faults_left,
            causes_named,
            repair_ticks_max,
            repairs,
            fresh_copies,
            fallbacks,
            ..
        } = self;
        writeln!(
            f,
            "faults   {faults} planted, {causes_named} named, {faults_left} left; the longest lasted {repair_ticks_max} ticks"
        )?;
        let carried = self.objects_repaired;
        writeln!(
            f,
            "repairs  {repairs}, of {carried} objects; {fresh_copies} fresh copies, {fallbacks} fallbacks to a rota"
        )?;
        if let (Some(hash_us), Some(step_us)) = (self.hash_us_per_tick, self.step_us_per_tick) {
            let hashed = self.objects_hashed_per_tick;
            writeln!(
                f,
                "a tick   {hash_us:.1} µs hashing {hashed:.0} objects, {step_us:.1} µs simulating"
            )?;
        }
        match &self.difference {
            None => write!(f, "end      every field is equal"),
            Some(difference) => write!(f, "end      not equal: {difference}"),
        }
    }
}
