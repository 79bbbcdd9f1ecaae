//! Trains follow their timetable from block to block.
//!
//! A train is written to only when it enters a track or calls at a station. Its place in between
//! follows from the clock, so a moving train costs no hashing.

use tickwire::mirror::{ObjectId, World};

use super::paths::Paths;
use super::{
    Figures, Line, PERIOD_S, PERIODS, Passenger, Pattern, Signal, Station, Status, Stop, Track,
    Train, Treasury, passengers,
};

pub(super) const DWELL_S: u32 = 20;
/// A train that has been held for this long is stuck.
pub const STUCK_AFTER_S: i64 = 600;

/// A train that has not moved for this long is taken off the map, which ends any deadlock.
const WITHDRAW_AFTER_S: i64 = 3600;
const COST_CENTS_PER_S: u32 = 10;

/// Puts a trip's train at the first stop that it has yet to leave, if there is one.
pub(super) fn place(
    world: &mut World,
    pattern_id: ObjectId,
    start_s: i64,
    now_s: i64,
) -> Option<ObjectId> {
    let pattern = world.get::<Pattern>(pattern_id)?;
    let (_, departures) = pattern.stops.split_last()?;
    let (stop, call) =
        (0..).zip(departures).find(|(_, stop)| start_s + i64::from(stop.depart_s) >= now_s)?;
    let train = Train {
        pattern: pattern_id,
        line: pattern.line,
        start_s,
        stop,
        node: call.station,
        since_s: now_s,
        ready_s: start_s + i64::from(call.depart_s),
        tags: vec![world.get::<Line>(pattern.line)?.name.clone()],
        ..Train::default()
    };
    Some(world.spawn_by(pattern_id, train))
}

pub(super) fn advance(world: &mut World, paths: &mut Paths, now_s: i64) {
    let due = world.iter::<Train>().filter(|(_, train)| train.ready_s <= now_s);
    for (id, status) in due.map(|(id, train)| (id, train.status)).collect::<Vec<_>>() {
        let mut driver = Driver { world, id, now_s };
        match status {
            Status::Finished => drop(driver.world.despawn(id)),
            Status::Dwelling => drop(driver.depart().and_then(|()| driver.proceed(paths))),
            _ => drop(driver.proceed(paths)),
        }
    }
}

/// One train's turn. A method gives `None` when something it needs is gone, which only a fault
/// can bring about, and the train then sits the step out.
struct Driver<'a> {
    world: &'a mut World,
    id: ObjectId,
    now_s: i64,
}

impl Driver<'_> {
    fn train(&self) -> Option<&Train> {
        self.world.get(self.id)
    }

    fn pattern(&self) -> Option<&Pattern> {
        self.world.get(self.train()?.pattern)
    }

    fn set(&mut self, status: Status, ready_s: i64) -> Option<&mut Train> {
        let train = self.world.get_mut::<Train>(self.id)?;
        (train.status, train.since_s, train.ready_s, train.held_at) =
            (status, self.now_s, ready_s, None);
        Some(train)
    }

    fn depart(&mut self) -> Option<()> {
        let Train { stop, node: station, .. } = *self.train()?;
        let (here, ahead) = self.pattern()?.stops.get(stop as usize..)?.split_first()?;
        let ahead = if here.no_pickup { Vec::new() } else { ahead.to_vec() };
        let figures = passengers::board(self.world, self.id, station, &ahead);
        self.set(Status::Running, self.now_s)?.stop += 1;
        self.book(figures, Some(station))
    }

    fn arrive(&mut self, Stop { depart_s, no_drop_off, .. }: Stop) -> Option<()> {
        let Train { stop, node: station, start_s, .. } = *self.train()?;
        let is_last = stop as usize + 1 >= self.pattern()?.stops.len();
        let figures = match no_drop_off && !is_last {
            true => Figures::default(),
            false => passengers::alight(self.world, self.id, station, is_last, self.now_s),
        };
        self.book(figures, Some(station))?;
        if is_last {
            return self.finish();
        }
        let ready_s = (start_s + i64::from(depart_s)).max(self.now_s + i64::from(DWELL_S));
        self.set(Status::Dwelling, ready_s).map(drop)
    }

    fn proceed(&mut self, paths: &mut Paths) -> Option<()> {
        let train = self.train()?;
        let stop = *self.pattern()?.stops.get(train.stop as usize)?;
        if train.node == stop.station {
            return self.arrive(stop);
        }
        let Some(path) = paths.find(self.world, train.node, stop.station, &train.tags) else {
            return self.hold(Status::NoPath, None);
        };
        match self.is_clear(path) {
            true => self.enter(*path.first()?),
            false => self.hold(Status::Waiting, path.first().copied()),
        }
    }

    /// At a signal the way to the next one must be free; elsewhere, the next track.
    fn is_clear(&mut self, path: &[ObjectId]) -> bool {
        for (index, &id) in path.iter().enumerate() {
            self.world.note_influence(id, self.id);
            let Some(track) = self.world.get::<Track>(id) else { return false };
            let has_signal = track.signal != Signal::None;
            if index > 0 && has_signal {
                break;
            }
            if track.train.is_some_and(|other| other != self.id) {
                return false;
            }
            if index == 0 && !has_signal {
                break;
            }
        }
        true
    }

    fn enter(&mut self, id: ObjectId) -> Option<()> {
        self.leave_track()?;
        self.world.note_influence(self.id, id);
        let track = self.world.get_mut::<Track>(id)?;
        track.train = Some(self.id);
        let Track { to, run_s, .. } = *track;
        let train = self.set(Status::Running, self.now_s + i64::from(run_s))?;
        (train.track, train.node) = (Some(id), to);
        self.book(
            Figures { costs_cents: run_s.saturating_mul(COST_CENTS_PER_S), ..Figures::default() },
            None,
        )
    }

    fn leave_track(&mut self) -> Option<()> {
        if let Some(id) = self.world.get_mut::<Train>(self.id)?.track.take() {
            self.world.note_influence(self.id, id);
            self.world.get_mut::<Track>(id)?.train = None;
        }
        Some(())
    }

    fn hold(&mut self, status: Status, held_at: Option<ObjectId>) -> Option<()> {
        // A fault in a held train might have let it in on a client.
        held_at.inspect(|&track| self.world.note_influence(self.id, track));
        let train = self.train()?;
        let since_s = if train.status == Status::Running { self.now_s } else { train.since_s };
        let held_s = self.now_s - since_s;
        if held_s >= WITHDRAW_AFTER_S {
            return self.finish();
        }
        let status = if status == Status::Waiting && held_s >= STUCK_AFTER_S {
            Status::Stuck
        } else {
            status
        };
        if (train.status, train.held_at) != (status, held_at) {
            let train = self.set(status, self.now_s)?;
            (train.since_s, train.held_at) = (since_s, held_at);
        }
        Some(())
    }

    fn finish(&mut self) -> Option<()> {
        let stranded: Vec<_> = self.world.members::<Passenger>(self.id).map(|(id, _)| id).collect();
        for id in stranded {
            self.world.despawn(id);
        }
        self.set(Status::Finished, self.now_s + PERIOD_S * PERIODS as i64)?;
        self.leave_track()
    }

    /// Lines and the treasury act on no train, so a fault in one reaches none.
    fn book(&mut self, figures: Figures, station: Option<ObjectId>) -> Option<()> {
        let figures = Figures { period: self.now_s.div_euclid(PERIOD_S), ..figures };
        let (line, treasury) = (self.train()?.line, self.world.global_id::<Treasury>());
        if let Some(station) = station {
            self.world.note_interaction(self.id, station);
            self.world.get_mut::<Station>(station)?.accounts.add(figures);
        }
        self.world.note_influence(self.id, line);
        self.world.note_influence(self.id, treasury);
        self.world.get_mut::<Train>(self.id)?.accounts.add(figures);
        self.world.get_mut::<Line>(line)?.accounts.add(figures);
        let profit_cents = i64::from(figures.fares_cents) - i64::from(figures.costs_cents);
        self.world.get_mut::<Treasury>(treasury)?.funds_cents += profit_cents;
        Some(())
    }
}
