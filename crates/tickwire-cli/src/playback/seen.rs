//! Writes what a client saw: each tick that it applied, once and in order.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::io::{self, BufWriter, Write};
use std::ops::RangeInclusive;

use anyhow::{Context, Result};
use tickwire::{Client, Entity, Tick};

use super::clock::Clock;
use super::columns::{Columns, Row};
use super::seen_file::SeenFile;

/// A tick is held until a packet for it could no longer be applied.
const HELD_SNAPSHOTS: usize = 64;

type Rows = BTreeMap<i128, Row>;

pub struct Seen {
    file: BufWriter<SeenFile>,
    /// `None` until the client has the server's schema.
    columns: Option<Columns>,
    /// With its entity, and the newest tick that it is known to hold for.
    clock: Option<(Clock, Entity, Tick)>,
    held: BTreeMap<Tick, Rows>,
    released: Option<Tick>,
    /// The server repeats the last tick until it has arrived, maybe a part at a time.
    last_rows: Rows,
    /// Rows of other ticks are left out.
    pub ticks: RangeInclusive<i128>,
    pub row_count: u64,
}

impl Seen {
    pub fn new(file: SeenFile) -> Self {
        Self {
            file: BufWriter::with_capacity(1 << 16, file),
            columns: None,
            clock: None,
            held: BTreeMap::new(),
            released: None,
            last_rows: Rows::new(),
            ticks: i128::MIN..=i128::MAX,
            row_count: 0,
        }
    }

    /// Takes in the ticks that the client has applied since the last call.
    pub fn observe(&mut self, client: &Client, ticks: &[Tick]) -> Result<()> {
        self.take_in(client, ticks).with_context(|| self.cannot_write())
    }

    /// Writes what is still held, and gives the number of rows.
    pub fn finish(mut self) -> Result<u64> {
        self.write_rest().with_context(|| self.cannot_write())?;
        Ok(self.row_count)
    }

    fn cannot_write(&self) -> String {
        format!("cannot write {}", self.file.get_ref().path().display())
    }

    fn take_in(&mut self, client: &Client, ticks: &[Tick]) -> io::Result<()> {
        if let (None, Some(schema)) = (&self.columns, client.schema()) {
            self.file.get_mut().start()?;
            writeln!(self.file, "{}", self.columns.insert(Columns::new(schema)).header)?;
        }
        let Some(columns) = self.columns.as_ref().filter(|_| !ticks.is_empty()) else {
            return Ok(());
        };
        for &tick in ticks.iter().filter(|&&tick| Some(tick) > self.released) {
            let rows = self.held.entry(tick).or_default();
            for entity in client.entities_at(tick) {
                let Some(id) = columns.id(client, entity, tick) else { continue };
                if let Entry::Vacant(place) = rows.entry(id) {
                    place.insert(columns.row(client, entity, tick, id));
                }
            }
        }
        self.follow_clock(client)?;
        self.release_while(|held, _| held > HELD_SNAPSHOTS)
    }

    fn follow_clock(&mut self, client: &Client) -> io::Result<()> {
        if let Some(reading) = Clock::read(client, self.clock.map(|(_, entity, _)| entity)) {
            if self.clock.is_some_and(|(old, ..)| old.from != reading.0.from) {
                self.release_while(|_, tick| tick < reading.0.from)?;
            }
            self.clock = Some(reading);
        }
        Ok(())
    }

    /// `is_due` is given the number of ticks held and the oldest.
    fn release_while(&mut self, is_due: impl Fn(usize, Tick) -> bool) -> io::Result<()> {
        while self.held.keys().next().is_some_and(|&tick| is_due(self.held.len(), tick)) {
            if let Some((tick, rows)) = self.held.pop_first() {
                self.released = Some(tick);
                self.release(tick, rows)?;
            }
        }
        Ok(())
    }

    fn release(&mut self, tick: Tick, rows: Rows) -> io::Result<()> {
        if !self.columns.as_ref().is_some_and(Columns::is_recording) {
            return self.write(tick.0, &rows);
        }
        // Rows whose tick number is not known for sure are left out, as if they had been lost.
        let Some((clock, ..)) = self.clock.filter(|(.., confirmed)| tick <= *confirmed) else {
            return Ok(());
        };
        match clock.recorded_tick(tick) {
            Some(recorded) if recorded == clock.last => self.last_rows.extend(rows),
            Some(recorded) => self.write(recorded, &rows)?,
            None => {}
        }
        Ok(())
    }

    fn write(&mut self, tick: impl Into<i128>, rows: &Rows) -> io::Result<()> {
        let Some(tick) = Some(tick.into()).filter(|it| self.ticks.contains(it)) else {
            return Ok(());
        };
        let tick = tick.to_string();
        self.row_count += rows.len() as u64;
        rows.values()
            .map(Row::around_tick)
            .try_for_each(|(before, after)| writeln!(self.file, "{before}{tick}{after}"))
    }

    fn write_rest(&mut self) -> io::Result<()> {
        // A clock that has reached the last tick cannot change any more.
        if let Some((clock, _, confirmed)) = &mut self.clock
            && clock.recorded_tick(*confirmed) == Some(clock.last)
        {
            *confirmed = Tick(u64::MAX);
        }
        self.release_while(|_, _| true)?;
        if let Some((clock, ..)) = self.clock {
            let rows = std::mem::take(&mut self.last_rows);
            self.write(clock.last, &rows)?;
        }
        SeenFile::finish(&mut self.file)
    }
}
