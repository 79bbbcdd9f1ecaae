//! Lists the entities that one viewer is owed a record of.

use super::baseline::{self, Stride};
use super::encodings::removal;
use super::entries::{Entries, Entry};
use super::viewer::Connection;
use super::worker::Scene;
use crate::replication::codec::encode::Recipe;
use crate::replication::codec::header::Absence;
use crate::replication::codec::residual::Baseline;
use crate::replication::codec::step::Kind;
use crate::replication::frames::{Frame, FrameSet};
use crate::replication::world::Marks;
use crate::{PlayerId, prefetch};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fate {
    Send,
    Hold,
    /// Too large for a packet, so it goes reliably and is held meanwhile.
    Ship,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Due {
    pub(super) index: u32,
    /// The position of its entry, if it has one.
    pub(super) entry: Option<u32>,
    pub(super) group: u32,
    pub(super) is_owned: bool,
    pub(super) fate: Fate,
    pub(super) removal: Option<Kind>,
    pub(super) recipe: Recipe,
    /// The baseline of the indexes around it.
    pub(super) common: Baseline,
    pub(super) known: Frame,
    /// Nothing between the due before and this one may have moved at their common baseline.
    pub(super) passes_no_mover: bool,
    /// The position of its record, once that is encoded.
    pub(super) record: Option<u32>,
}

/// What a viewer's own lists say of an index.
pub(super) enum Standing<'a> {
    Unlisted,
    Steady,
    /// With its position.
    Entry(usize, &'a mut Entry),
}

/// Judges the indexes of one span, which share their acks.
pub(super) struct Judge<'a> {
    scene: &'a Scene<'a>,
    player: PlayerId,
    first_frame: Frame,
    steady_since: Frame,
    absence: Absence,
    covered: FrameSet,
    common: Baseline,
}

impl<'a> Judge<'a> {
    pub(super) fn new(
        scene: &'a Scene<'a>,
        (player, first_frame, steady_since): (PlayerId, Frame, Frame),
        covered: FrameSet,
        absence: Absence,
    ) -> Self {
        let common = baseline::choose(covered, scene.frame, scene.stride);
        Self { scene, player, first_frame, steady_since, absence, covered, common }
    }

    /// Whether an entity has changed since the frame before the common baseline, of which there
    /// must be one. Most have not, and this says so without touching the world's tables.
    #[inline(always)]
    fn has_stirred(&self, index: u32) -> bool {
        self.scene.world.lately.changed_within(index, (self.scene.frame - self.common.frame) as u8)
    }

    #[inline(always)]
    fn is_quiet(&self, entry: &Entry) -> bool {
        entry.is_listed
            && entry.since < self.common.frame
            && entry.delay.held.newest() == 0
            && !self.has_stirred(entry.index)
    }

    /// Whether the common baseline is later than all that the viewer's lists have forgotten.
    fn is_after_steady(&self) -> bool {
        self.common.frame > self.steady_since
    }

    /// Fills `stirred` with the steady indexes that need a closer look.
    fn sift(&self, steady: &[u32], stirred: &mut Vec<u32>) {
        steady.clone_into(stirred);
        if self.is_after_steady() {
            // Which have changed is as good as random, so this does not branch on it.
            let mut len = 0;
            for &index in steady {
                stirred[len] = index;
                len += usize::from(self.has_stirred(index));
            }
            stirred.truncate(len);
        }
    }

    #[inline(always)]
    fn marks(&self, index: u32, standing: &Standing<'_>) -> Marks {
        match standing {
            Standing::Steady => self.scene.world.glance(index),
            _ => self.scene.world.marks[index as usize],
        }
    }

    /// Whether the client's states might show an entity moving at the common baseline.
    #[inline(always)]
    fn may_be_mover(&self, index: u32, standing: &Standing<'_>) -> bool {
        let (marks, frame) = (self.marks(index, standing), self.common.frame);
        let is_owner = || self.scene.world.is_owned_by(index, &marks, self.player);
        let changed = || marks.changed[usize::from(is_owner())];
        match standing {
            Standing::Unlisted => marks.listed >= frame,
            Standing::Steady => changed() >= frame,
            Standing::Entry(_, entry) => {
                let changed = if entry.is_listed { changed() } else { marks.listed };
                changed.max(entry.since).max(entry.delay.held.newest() + 1) >= frame
            }
        }
    }

    /// `None` when the viewer is up to date, unless `is_forced`.
    #[inline(always)]
    pub(super) fn judge(
        &self,
        index: u32,
        standing: &mut Standing<'_>,
        is_forced: bool,
    ) -> Option<Due> {
        let Scene { world, frame, .. } = *self.scene;
        let marks = self.marks(index, standing);
        let (is_listed, since, last_held) = match standing {
            Standing::Unlisted => (false, 0, 0),
            Standing::Steady => (true, self.steady_since, 0),
            Standing::Entry(_, it) => (it.is_listed, it.since, it.delay.held.newest()),
        };
        let (position, mut entry) = match standing {
            Standing::Entry(at, entry) => (Some(*at), Some(entry)),
            _ => (None, None),
        };
        let known = entry.as_mut().map_or(self.covered, |entry| entry.delay.known(self.covered));

        let is_shown = marks.is_public || is_listed;
        let is_owned = world.is_owned_by(index, &marks, self.player);

        let since = if marks.is_public { 0 } else { since };
        let changed = match is_shown {
            true => marks.changed[usize::from(is_owned)].max(since),
            false if marks.listed > self.first_frame => marks.listed.max(since),
            false => since,
        };
        // A group's member is sent until it is acknowledged, so that it is there beside any other.
        let is_sent = changed < frame && last_held + 1 < frame && marks.group == 0;
        let is_covered_by_chain = match self.absence {
            Absence::Chained => is_sent,
            Absence::ChainedLines if is_shown && !is_owned => {
                is_sent
                    && since.max(marks.changed[0] - u64::from(marks.line_frames)) <= known.newest()
            }
            _ => false,
        };
        let is_in_transit = entry.as_ref().is_some_and(|entry| entry.is_in_transit);
        if (changed <= known.newest() || is_covered_by_chain) && !is_forced && !is_in_transit {
            if let Some(entry) = entry {
                entry.delay.release(frame);
            }
            return None;
        }

        let mut baseline = match known == self.covered {
            true => self.common,
            false => baseline::choose(known, frame, Stride::Every),
        };
        if baseline.frame < since {
            baseline = Baseline::default();
        } else if baseline.older() < since {
            baseline.gap = 0;
        }
        let is_hidden = || match &entry {
            Some(entry) if entry.since >= marks.listed => entry.is_hidden,
            _ => world.was_hidden(index),
        };
        Some(Due {
            index,
            entry: position.map(|at| at as u32),
            group: marks.group,
            is_owned,
            fate: if is_in_transit { Fate::Hold } else { Fate::Send },
            removal: (!is_shown).then(|| removal(is_hidden())),
            recipe: Recipe { baseline, for_owner: is_owned },
            common: self.common,
            known: known.newest(),
            passes_no_mover: false,
            record: None,
        })
    }
}

/// Fills `dues` in order of index.
pub(super) fn gather(
    scene: &Scene<'_>,
    (player, connection): (PlayerId, &mut Connection),
    absence: Absence,
    stirred: &mut Vec<u32>,
    dues: &mut Vec<Due>,
) {
    let world = scene.world;
    let mut furthest_behind = FrameSet::default();
    if connection.acknowledged() > 0 {
        furthest_behind.insert(connection.acknowledged());
    }
    let candidates =
        scene.stream_key(connection, furthest_behind, Absence::Unchanged).candidates(world);
    let mut public = candidates.filter(|&index| world.marks[index as usize].listed > 0);
    let mut next_public = public.next().unwrap_or(u32::MAX);
    let Entries { all: entries, steady, steady_since } = &mut connection.entries;
    let (who, mut steady) = ((player, connection.first_frame, *steady_since), &steady[..]);
    let mut at = 0;
    for (indexes, covered) in connection.coverage.spans() {
        let judge = Judge::new(scene, who, covered, absence);
        let in_span;
        (in_span, steady) = steady.split_at(steady.partition_point(|&index| index < indexes.end));
        judge.sift(in_span, stirred);
        for entry in entries[at..].iter().take_while(|entry| entry.index < indexes.end) {
            prefetch::start_of(&world.marks[entry.index as usize]);
        }
        // The span before had other acks, so nothing is known of its entities at this baseline.
        let mut passes_no_mover = indexes.start == 0;
        let mut take = |index, mut standing: Standing<'_>| {
            let Some(due) = judge.judge(index, &mut standing, false) else {
                passes_no_mover &= !judge.may_be_mover(index, &standing);
                return;
            };
            let passes_no_mover = std::mem::replace(&mut passes_no_mover, true);
            dues.push(Due { passes_no_mover: passes_no_mover && judge.is_after_steady(), ..due });
        };
        let mut stirred = &stirred[..];
        loop {
            let next_entry = entries.get(at).map_or(u32::MAX, |entry| entry.index);
            let next_other = next_entry.min(next_public).min(indexes.end);
            while let Some((&index, rest)) = stirred.split_first().filter(|it| *it.0 < next_other) {
                take(index, Standing::Steady);
                stirred = rest;
            }
            if next_other == indexes.end {
                break;
            }
            if next_other == next_public {
                next_public = public.next().unwrap_or(u32::MAX);
            }
            if next_other == next_entry {
                if !judge.is_quiet(&entries[at]) {
                    take(next_entry, Standing::Entry(at, &mut entries[at]));
                }
                at += 1;
            } else if stirred.first() != Some(&next_other) {
                take(next_other, Standing::Unlisted);
            }
        }
    }
}
