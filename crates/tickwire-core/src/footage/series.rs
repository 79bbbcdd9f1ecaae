//! Whole worlds, each coded against the one before. A checkpoint is the first of a series.

use super::codec::{Codec, MAX_WORK};
use super::{Fate, Moment, ReplayError, State};
use crate::Tick;
use crate::replication::indexes::Index;
use crate::schema::Schema;

/// One end of a series.
#[derive(Debug)]
pub(crate) struct Series {
    codec: Codec,
    count: u64,
    /// A writer's: the last world's indexes, in order.
    indexes: Vec<Index>,
    /// A reader's.
    state: State,
    scratch: Moment,
}

impl Series {
    pub(crate) fn new(schema: &Schema) -> Self {
        let (count, indexes, state, scratch) = Default::default();
        Self { codec: Codec::new(schema), count, indexes, state, scratch }
    }

    /// Whether a new one should be begun, since a reader bounds its work.
    pub(crate) fn is_long(&self) -> bool {
        self.codec.work() > MAX_WORK / 4
    }

    /// `world` has one pass, of whole records.
    pub(crate) fn write(&mut self, world: &Moment) -> Result<Vec<u8>, ReplayError> {
        let (mut moment, mut bytes) = (Moment::default(), Vec::new());
        let mut earlier = std::mem::take(&mut self.indexes).into_iter().peekable();
        for record in world.all_records().map(Some).chain([None]) {
            let end = record.map_or(Index::END, |it| it.index);
            while let Some(gone) = earlier.next_if(|&index| index < end) {
                moment.end_record(gone, Fate::Gone { is_hidden: false });
            }
            let Some(record) = record else { break };
            earlier.next_if_eq(&record.index);
            record.values().for_each(|(component, words)| moment.push_value(component, words));
            moment.end_record(record.index, record.fate);
            self.indexes.push(record.index);
        }
        moment.end_pass(None);
        (moment.tick, self.count) = (Tick(self.count), self.count + 1);
        self.codec.write(&moment, &mut self.scratch).map_err(|_| ReplayError::TooLarge)?;
        self.codec.finish_block(&mut bytes);
        Ok(bytes)
    }

    /// `None` if the bytes are damaged, and then nothing more can be read.
    pub(crate) fn read(&mut self, bytes: &[u8]) -> Option<()> {
        self.codec.open_block(bytes);
        self.codec.read(&mut self.scratch).ok()?.then(|| self.state.apply(&self.scratch))?;
        // The block's end is coded too, and the next block depends on it.
        (!self.codec.read(&mut self.scratch).ok()?).then_some(())
    }

    pub(crate) fn world(&self) -> Moment {
        self.state.to_whole()
    }
}
