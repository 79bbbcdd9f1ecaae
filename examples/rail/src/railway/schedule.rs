//! The timetable, indexed by time of day.

use std::collections::BTreeMap;

use tickwire::mirror::{ObjectId, World};

use super::Pattern;

/// The timetable repeats after this long.
pub const DAY_S: i64 = 86_400;

/// Passengers come for trains that leave within this time.
pub(super) const WINDOW_S: u32 = 900;

/// A train that is to leave a station, and takes passengers there.
#[derive(Clone, Copy, Debug)]
pub(super) struct Departure {
    time_of_day_s: u32,
    pub(super) stop: u32,
    pub(super) pattern: ObjectId,
}

impl Departure {
    /// When it leaves, if it is one of those that follow `now_s`.
    pub(super) fn time_s(&self, now_s: i64) -> i64 {
        now_s - now_s.rem_euclid(DAY_S) + i64::from(self.time_of_day_s)
    }
}

#[derive(Debug, Default)]
pub(super) struct Schedule {
    starts: BTreeMap<u32, Vec<ObjectId>>,
    /// By station and time. Those just after midnight come again past 24:00.
    departures: BTreeMap<ObjectId, Vec<Departure>>,
}

fn time_of_day_s(time_s: i64) -> u32 {
    time_s.rem_euclid(DAY_S) as u32
}

impl Schedule {
    pub(super) fn new(world: &World) -> Self {
        let mut schedule = Self::default();
        for (id, pattern) in world.iter::<Pattern>() {
            for &start_s in &pattern.starts_s {
                schedule.starts.entry(time_of_day_s(start_s.into())).or_default().push(id);
                for (stop, pair) in
                    (0..).zip(pattern.stops.windows(2)).filter(|(_, pair)| !pair[0].no_pickup)
                {
                    let first_s = time_of_day_s(i64::from(start_s) + i64::from(pair[0].depart_s));
                    let times_s = (first_s..DAY_S as u32 + WINDOW_S).step_by(DAY_S as usize);
                    let at_station = schedule.departures.entry(pair[0].station).or_default();
                    at_station.extend(times_s.map(|time_of_day_s| Departure {
                        time_of_day_s,
                        stop,
                        pattern: id,
                    }));
                }
            }
        }
        for departures in schedule.departures.values_mut() {
            departures.sort_by_key(|departure| departure.time_of_day_s);
        }
        schedule
    }

    /// The patterns that have a trip starting at `now_s`.
    pub(super) fn starting(&self, now_s: i64) -> impl Iterator<Item = ObjectId> {
        self.starts.get(&time_of_day_s(now_s)).into_iter().flatten().copied()
    }

    /// The departures from a station in the window after `now_s`.
    pub(super) fn soon(&self, station: ObjectId, now_s: i64) -> &[Departure] {
        let all = self.departures.get(&station).map_or(&[][..], Vec::as_slice);
        let from_s = time_of_day_s(now_s);
        let later = &all[all.partition_point(|departure| departure.time_of_day_s < from_s)..];
        &later[..later.partition_point(|departure| departure.time_of_day_s < from_s + WINDOW_S)]
    }
}
