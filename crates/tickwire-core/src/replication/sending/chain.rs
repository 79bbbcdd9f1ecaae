//! Which of a viewer's recent snapshots a later one may rely on before they are acknowledged.

use crate::replication::snapshots::SnapshotId;

/// A snapshot relies on those this far before it.
const DISTANCES: [u32; 3] = [1, 2, 4];

/// In each mask, bit `n` stands for the snapshot `n` before the newest.
#[derive(Debug, Default)]
pub(super) struct Chain {
    newest: SnapshotId,
    /// It spoke for the whole world, and nothing is known to keep the client from having it.
    sound: u64,
    /// By distance, the snapshots that rely on the one that far before them.
    links: [u64; DISTANCES.len()],
}

impl Chain {
    /// Adds a snapshot with a [`reliance`](crate::replication::codec::header::Header::reliance).
    pub(super) fn push(&mut self, snapshot: SnapshotId, reliance: u8, is_chained: bool) {
        let passed = (snapshot - self.newest).min(64) as u32;
        let relies = [reliance == 1 || is_chained, reliance > 0, reliance == 2];
        for (links, relies) in self.links.iter_mut().zip(relies) {
            *links = links.unbounded_shl(passed) | u64::from(relies);
        }
        (self.newest, self.sound) = (snapshot, self.sound.unbounded_shl(passed) | 1);
    }

    fn bit(&self, snapshot: SnapshotId) -> u64 {
        self.newest
            .0
            .checked_sub(snapshot.0)
            .map_or(0, |age| 1u64.unbounded_shl(age.min(64) as u32))
    }

    pub(super) fn is_sound(&self, snapshot: SnapshotId) -> bool {
        self.sound & self.bit(snapshot) != 0
    }

    /// Gives up on a snapshot, and on every one that relies on it however indirectly.
    pub(super) fn cut(&mut self, snapshot: SnapshotId) {
        let age = self.newest.0.saturating_sub(snapshot.0);
        let mut broken = if age < 64 { self.bit(snapshot) } else { u64::MAX };
        for _ in 0..age.min(64) {
            for (links, distance) in self.links.into_iter().zip(DISTANCES) {
                broken |= broken >> distance & links;
            }
        }
        self.sound &= !broken;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loss_breaks_every_later_snapshot_one_back_and_every_second_two_back() {
        let sound_after_loss = |reliance| {
            let mut chain = Chain::default();
            (1..=20).for_each(|snapshot| chain.push(SnapshotId(snapshot), reliance, false));
            chain.cut(SnapshotId(15));
            Vec::from_iter((14..=21).filter(|&snapshot| chain.is_sound(SnapshotId(snapshot))))
        };
        assert_eq!(sound_after_loss(0), [14, 16, 17, 18, 19, 20]);
        assert_eq!(sound_after_loss(1), [14]);
        assert_eq!(sound_after_loss(2), [14, 16, 18, 20]);
    }
}
