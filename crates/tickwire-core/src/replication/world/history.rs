//! The rows that recent frames replaced.

use crate::replication::blobs::Blobs;
use crate::replication::frames::{Frame, HISTORY_FRAMES};

/// What one frame overwrote. Keeping the old rows, not the new, lets a frame expire whole.
#[derive(Debug, Default)]
pub(super) struct UndoLog {
    /// Each row follows its length.
    pub(super) words: Vec<i64>,
    /// By entity index. Meaningful only for entities that changed in this frame.
    pub(super) positions: Vec<u32>,
    /// Blobs that only these rows and older ones still name.
    replaced_blobs: Vec<i64>,
}

#[derive(Debug)]
pub(super) struct History {
    logs: Box<[UndoLog; HISTORY_FRAMES as usize]>,
    /// The longest log when they were last compared.
    busiest_words: usize,
}

impl History {
    pub(super) fn new() -> Self {
        Self { logs: Box::new(std::array::from_fn(|_| UndoLog::default())), busiest_words: 0 }
    }

    #[inline(always)]
    pub(super) fn log(&self, frame: Frame) -> &UndoLog {
        &self.logs[(frame % HISTORY_FRAMES) as usize]
    }

    #[inline]
    fn log_mut(&mut self, frame: Frame) -> &mut UndoLog {
        &mut self.logs[(frame % HISTORY_FRAMES) as usize]
    }

    #[inline]
    pub(super) fn save(&mut self, frame: Frame, index: u32, row: &[i64]) {
        let log = self.log_mut(frame);
        if log.positions.len() <= index as usize {
            log.positions.resize(index as usize + 1, 0);
        }
        log.positions[index as usize] = log.words.len() as u32;
        log.words.push(row.len() as i64);
        log.words.extend_from_slice(row);
    }

    pub(super) fn retire_blob(&mut self, frame: Frame, blob: i64) {
        self.log_mut(frame).replaced_blobs.push(blob);
    }

    /// The row that `frame` replaced. It must have changed the entity.
    #[inline(always)]
    pub(super) fn before(&self, frame: Frame, index: u32) -> &[i64] {
        let log = self.log(frame);
        let at = log.positions[index as usize] as usize;
        &log.words[at + 1..][..log.words[at] as usize]
    }

    /// Makes room for `frame` by forgetting the oldest one.
    pub(super) fn open(&mut self, frame: Frame, blobs: &mut Blobs, entity_count: usize) {
        if frame.is_multiple_of(HISTORY_FRAMES) {
            self.busiest_words = self.logs.iter().map(|log| log.words.len()).max().unwrap_or(0);
        }
        let busiest_words = self.busiest_words.max(self.log_mut(frame).words.len());
        let log = self.log_mut(frame);
        log.replaced_blobs.drain(..).for_each(|blob| blobs.release(blob));
        log.words.clear();
        if log.words.capacity() > 2 * busiest_words + 1024 {
            log.words.shrink_to(busiest_words);
            log.replaced_blobs.shrink_to_fit();
        }
        if log.positions.capacity() > 2 * entity_count + 1024 {
            log.positions = Vec::new();
        }
    }
}
