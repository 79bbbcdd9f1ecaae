//! The pass that checks a recording and learns what must be known before it is played.

use anyhow::{Result, bail};

use super::infer::Contents;
use super::reader::{Cell, Frame, Reader};
use super::samples::{Run, Sampler};
use crate::progress::Progress;

/// A longer run of ticks without rows is played as this many, so that no gap hangs the command.
const MAX_EMPTY_TICKS: u64 = 300;

/// How many ticks it takes to play from one tick with rows to the next.
pub fn ticks_between(earlier: i64, later: i64) -> u64 {
    later.abs_diff(earlier).min(MAX_EMPTY_TICKS + 1)
}

/// What one column that will be sent holds.
pub struct Column {
    pub name: String,
    /// Its place in the header.
    pub index: usize,
    /// Of its numbers.
    pub min: f64,
    pub max: f64,
    pub(super) contents: Contents,
    pub(super) runs: Vec<Run>,
}

#[derive(Default)]
pub struct Survey {
    /// In the order of the schema's fields.
    pub columns: Vec<Column>,
    pub tick_column: usize,
    pub entity_column: usize,
    /// Which columns are not sent, and why.
    left_out: Vec<String>,
    /// How many ticks will be played, empty ones included.
    pub ticks: u64,
    pub empty_ticks: u64,
    pub shortened_gaps: u64,
    pub first_tick: i64,
    /// The last that has rows.
    pub last_tick: i64,
    pub min_id: i128,
    pub max_id: i128,
}

impl Survey {
    pub(super) fn take(reader: &mut Reader, max_ticks: Option<u64>) -> Result<Self> {
        let mut survey = Self::of_header(reader);
        let mut progress = Progress::new("checking", None);
        let (mut frame, mut sampler) = (Frame::default(), Sampler::default());
        let max_ticks = max_ticks.unwrap_or(u64::MAX);
        while let Some(tick) = reader.peek_tick()? {
            if survey.ticks == 0 {
                survey.first_tick = tick;
            } else {
                survey.add_gap(tick, max_ticks);
            }
            if survey.ticks == max_ticks {
                break;
            }
            reader.read(&mut frame)?;
            survey.add(&frame);
            sampler.add(&frame);
            progress.show(survey.ticks);
        }
        reader.finish()?;
        (0..).zip(&mut survey.columns).for_each(|(at, column)| column.runs = sampler.runs_of(at));
        if survey.ticks == 0 {
            bail!("{} has a header on line {} but no rows", reader.name, reader.header.line);
        }
        if survey.min_id < 0 && survey.max_id > i64::MAX.into() {
            bail!("{} has both negative entity ids and ids of 2^63 or more", reader.name);
        }
        Ok(survey)
    }

    fn of_header(reader: &Reader) -> Self {
        let header = &reader.header;
        let column = |&index: &usize| Column {
            name: header.names[index].clone(),
            index,
            min: f64::INFINITY,
            max: f64::NEG_INFINITY,
            contents: Contents::default(),
            runs: Vec::new(),
        };
        let left_out = header.values().filter(|(index, _)| !reader.columns.contains(index));
        let left_out: Vec<_> = left_out.map(|(_, name)| name.as_str()).collect();
        let unlisted = format!("not in the schema, so not sent: `{}`", left_out.join("`, `"));
        Self {
            columns: reader.columns.iter().map(column).collect(),
            tick_column: header.tick,
            entity_column: header.entity,
            left_out: Vec::from_iter((!left_out.is_empty()).then_some(unlisted)),
            min_id: i128::MAX,
            max_id: i128::MIN,
            ..Self::default()
        }
    }

    fn add_gap(&mut self, next_tick: i64, max_ticks: u64) {
        let played = ticks_between(self.last_tick, next_tick);
        let empty = (played - 1).min(max_ticks - self.ticks);
        self.shortened_gaps += u64::from(empty > 0 && played < next_tick.abs_diff(self.last_tick));
        self.empty_ticks += empty;
        self.ticks += empty;
    }

    fn add(&mut self, frame: &Frame) {
        self.ticks += 1;
        self.last_tick = frame.tick;
        for (id, cells) in frame.rows() {
            (self.min_id, self.max_id) = (self.min_id.min(id), self.max_id.max(id));
            for (column, cell) in self.columns.iter_mut().zip(cells) {
                column.contents.add(cell);
                if let Cell::Number(number) = cell {
                    let value = number.to_f64();
                    (column.min, column.max) = (column.min.min(value), column.max.max(value));
                }
            }
        }
    }

    /// Leaves out the columns for which no kind can be inferred.
    pub(super) fn leave_out_unclear(&mut self) {
        self.columns.retain(|Column { name, contents, .. }| {
            let note = contents.objection().map(|why| format!("not sent: column `{name}` {why}"));
            self.left_out.extend(note.clone());
            note.is_none()
        });
    }

    /// What is read otherwise than a user might assume.
    pub fn column_notes(&self) -> Vec<String> {
        self.left_out.clone()
    }

    /// What is read or played otherwise than a user might assume.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = self.column_notes();
        if self.empty_ticks > 0 {
            let (empty, ticks) = (self.empty_ticks, self.ticks);
            notes.push(format!("{empty} of {ticks} ticks have no rows, so their world is empty"));
        }
        if self.shortened_gaps > 0 {
            let gaps = self.shortened_gaps;
            notes.push(format!("long gaps shortened to {MAX_EMPTY_TICKS} ticks: {gaps}"));
        }
        notes
    }
}
