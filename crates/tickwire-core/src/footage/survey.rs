//! A replay's marks and its damage.

use std::io;
use std::ops::RangeInclusive;

use super::block::BlockKind;
use super::{Mark, MarkKind, Replay, ReplayError};
use crate::{PlayerId, Tick};

/// Of marks, and of gaps.
const MAX_LISTED: usize = 1 << 16;

/// What one pass through a whole replay finds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Survey {
    /// Its bookmarks, joins, leaves and levels, in order. Only the first 65,536 are listed.
    pub marks: Vec<Mark>,
    /// The ticks that it lacks, because they are damaged or were never written.
    pub gaps: Vec<RangeInclusive<Tick>>,
    /// How many of its bytes cannot be used.
    pub damaged_bytes: u64,
    /// Whether it was never finished, as when its game was killed.
    pub is_cut_short: bool,
}

impl Survey {
    /// Everyone who joined, in order of id.
    pub fn players(&self) -> Vec<PlayerId> {
        let joined = self.marks.iter().filter_map(|mark| match mark.kind {
            MarkKind::Joined(player) => Some(player),
            _ => None,
        });
        let mut players: Vec<_> = joined.collect();
        players.sort_unstable();
        players.dedup();
        players
    }
}

impl Replay {
    /// Checks every byte, and lists the marks. It unpacks nothing, so it runs at a disk's speed.
    pub fn survey(&mut self) -> Result<Survey, ReplayError> {
        self.take_survey().map_err(ReplayError::Read)
    }

    fn take_survey(&mut self) -> io::Result<Survey> {
        let (source, interval) = (&mut self.source, u64::from(self.header.ticks_per_snapshot));
        let mut survey = Survey { is_cut_short: true, ..Survey::default() };
        let (mut start, mut hash, mut reached) = (0, 0, None);
        let mut sound_bytes = source.len.min(super::header::MAGIC.len() as u64 + 2);
        while let Some(block) = source.find(start..source.len)? {
            let (head, mut payload) = (block.head, source.payload(block)?);
            start = block.end();
            if !head.vouches_for(payload, hash) {
                continue;
            }
            sound_bytes += head.block_bytes() as u64;
            match head.kind {
                BlockKind::Key | BlockKind::End => {
                    let last = if head.kind == BlockKind::Key { head.tick - 1 } else { head.tick };
                    let gap = reached.filter(|&it| it + interval <= last).map(|it| it + 1..=last);
                    survey.gaps.extend(gap.filter(|_| survey.gaps.len() < MAX_LISTED));
                    survey.is_cut_short = head.kind != BlockKind::End;
                    (hash, reached) = (head.hash, Some(head.tick));
                }
                BlockKind::Changes => (hash, reached) = (head.hash, Some(head.tick)),
                BlockKind::Marks => {
                    let marks = std::iter::from_fn(|| Mark::read(&mut payload));
                    survey.marks.extend(marks.take(MAX_LISTED - survey.marks.len()));
                }
                BlockKind::Header => {}
            }
        }
        survey.damaged_bytes = source.len.saturating_sub(sound_bytes);
        Ok(survey)
    }
}
