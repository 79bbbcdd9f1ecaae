//! What became of each author's recent edits, so that one sent twice applies once.
//!
//! An author is known by a key and not by a player id, which a restart of the server changes.

use std::collections::{BTreeMap, VecDeque};

use super::EditRefusal;
use super::limits::MAX_PENDING_EDITS;
use super::protocol::{read_verdict, write_verdict};
use crate::Tick;
use crate::wire::{BitReader, BitWriter, WireError};

/// Past this many, the author who has been silent longest is forgotten.
const MAX_AUTHORS: usize = 4096;

/// Reasons take room, so fewer are kept than acceptances.
const MAX_REASONS: usize = 16;

#[derive(Debug, Default)]
struct Author {
    newest: u64,
    active_tick: Tick,
    verdicts: VecDeque<(u64, Result<Tick, EditRefusal>)>,
}

#[derive(Debug, Default)]
pub(super) struct Authors(BTreeMap<u64, Author>);

impl Authors {
    /// The verdict that edit `number` has had already, if it has had one.
    pub(super) fn verdict(&self, key: u64, number: u64) -> Option<Result<Tick, EditRefusal>> {
        let author = self.0.get(&key).filter(|author| number <= author.newest)?;
        let known = author.verdicts.iter().find(|verdict| verdict.0 == number);
        let forgotten =
            || Err(EditRefusal::new("it was refused earlier, for a reason no longer known"));
        Some(known.map_or_else(forgotten, |verdict| verdict.1.clone()))
    }

    pub(super) fn record(
        &mut self,
        key: u64,
        number: u64,
        verdict: Result<Tick, EditRefusal>,
        now: Tick,
    ) {
        if self.0.len() >= MAX_AUTHORS && !self.0.contains_key(&key) {
            let idlest = self.0.iter().min_by_key(|(_, author)| author.active_tick);
            idlest.map(|(&key, _)| key).and_then(|key| self.0.remove(&key));
        }
        let author = self.0.entry(key).or_default();
        (author.newest, author.active_tick) = (number, now);
        author.verdicts.push_back((number, verdict));
        let oldest_pending = number.saturating_sub(MAX_PENDING_EDITS as u64);
        let mut reasons = author.verdicts.iter().filter(|verdict| verdict.1.is_err()).count();
        author.verdicts.retain(|(number, verdict)| {
            let is_surplus = verdict.is_err() && reasons > MAX_REASONS;
            reasons -= usize::from(is_surplus);
            *number >= oldest_pending && !is_surplus
        });
    }

    pub(super) fn write(&self, writer: &mut BitWriter) {
        writer.write_unsigned(self.0.len() as u64);
        for (&key, author) in &self.0 {
            writer.write(key, 64);
            writer.write_unsigned(author.active_tick.0);
            writer.write_unsigned(author.verdicts.len() as u64);
            for (number, verdict) in &author.verdicts {
                writer.write_unsigned(*number);
                write_verdict(verdict, writer);
            }
        }
    }

    pub(super) fn read(reader: &mut BitReader<'_>) -> Result<Self, WireError> {
        let mut authors = Self::default();
        for _ in 0..reader.read_at_most(MAX_AUTHORS as u64, "too many authors")? {
            let (key, active_tick) = (reader.read(64)?, Tick(reader.read_unsigned()?));
            for _ in 0..reader.read_at_most(MAX_PENDING_EDITS as u64 + 1, "too many verdicts")? {
                authors.record(key, reader.read_unsigned()?, read_verdict(reader)?, active_tick);
            }
        }
        Ok(authors)
    }
}
