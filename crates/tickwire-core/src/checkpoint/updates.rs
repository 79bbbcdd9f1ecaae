//! Checkpoints as bytes, each of which says only how it differs from the one before.

use std::sync::Arc;

use super::{Checkpoint, CheckpointError};
use crate::Tick;
use crate::footage::{Header, Series};
use crate::server::Notes;
use crate::session::{read_blob, write_blob};
use crate::wire::{BitReader, BitWriter};

const MAX_NOTES: usize = 1 << 23;
const MAX_NOTE_BYTES: usize = 512 << 20;

#[derive(Debug, Default)]
pub(crate) struct UpdateWriter {
    series: Option<Series>,
    notes: Notes,
}

impl UpdateWriter {
    pub(crate) fn write(&mut self, checkpoint: &Checkpoint) -> Result<Vec<u8>, CheckpointError> {
        let mut out = BitWriter::default();
        self.series.take_if(|series| series.is_long());
        out.write_bit(self.series.is_none());
        if self.series.is_none() {
            write_blob(&checkpoint.header.to_payload()?, &mut out);
            self.notes.clear();
        }
        out.write_unsigned(checkpoint.tick.0);
        let series = self.series.get_or_insert_with(|| Series::new(&checkpoint.header.schema));
        write_blob(&series.write(&checkpoint.world)?, &mut out);
        let changed =
            checkpoint.notes.iter().filter(|&(key, bytes)| self.notes.get(key) != Some(bytes));
        let gone = self.notes.keys().filter(|key| !checkpoint.notes.contains_key(key));
        for (&(subject, number), bytes) in
            changed.map(|it| (it.0, Some(it.1))).chain(gone.map(|it| (it, None)))
        {
            out.write_bit(true);
            out.write(subject.into(), 8);
            out.write_unsigned(number);
            out.write_bit(bytes.is_some());
            bytes.inspect(|bytes| write_blob(bytes, &mut out));
        }
        out.write_bit(false);
        self.notes.clone_from(&checkpoint.notes);
        Ok(out.as_bytes().to_vec())
    }
}

#[derive(Debug)]
pub(crate) struct UpdateReader {
    header: Header,
    series: Series,
    tick: Tick,
    pub(crate) notes: Notes,
}

impl UpdateReader {
    /// `None` if the update is damaged, or needs an earlier one that there is not.
    pub(crate) fn read(earlier: Option<Self>, update: &[u8]) -> Option<Self> {
        let reader = &mut BitReader::new(update);
        let mut this = if reader.read_bit().ok()? {
            let header = Header::read(&read_blob(reader, usize::MAX).ok()?).ok()?;
            Self { series: Series::new(&header.schema), header, tick: Tick(0), notes: Notes::new() }
        } else {
            earlier?
        };
        this.tick = Tick(reader.read_unsigned().ok()?);
        this.series.read(&read_blob(reader, usize::MAX).ok()?)?;
        while reader.read_bit().ok()? {
            let key = (reader.read(8).ok()? as u8, reader.read_unsigned().ok()?);
            match reader.read_bit().ok()? && this.notes.len() < MAX_NOTES {
                true => this.notes.insert(key, read_blob(reader, usize::MAX).ok()?.into()),
                false => this.notes.remove(&key),
            };
        }
        (this.notes.values().map(|it| it.len()).sum::<usize>() <= MAX_NOTE_BYTES).then_some(this)
    }

    pub(crate) fn checkpoint(&self) -> Checkpoint {
        let (header, world) = (self.header.clone(), Arc::new(self.series.world()));
        Checkpoint { header, tick: self.tick, world, notes: self.notes.clone() }
    }
}
