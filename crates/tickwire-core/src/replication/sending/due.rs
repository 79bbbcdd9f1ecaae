//! Lists the entities that one viewer is owed a record of.

use super::baseline;
use super::encodings::removal;
use super::entries::Entry;
use super::viewer::Connection;
use super::worker::Scene;
use crate::PlayerId;
use crate::replication::archetype::owner_of;
use crate::replication::codec::encode::Recipe;
use crate::replication::codec::residual::Baseline;
use crate::replication::codec::step::Kind;
use crate::replication::frames::{Frame, FrameSet};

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

/// Judges the indexes of one span, which share their acks.
pub(super) struct Judge<'a> {
    scene: &'a Scene<'a>,
    player: PlayerId,
    first_frame: Frame,
    is_chained: bool,
    covered: FrameSet,
    common: Baseline,
}

impl<'a> Judge<'a> {
    pub(super) fn new(
        scene: &'a Scene<'a>,
        (player, first_frame): (PlayerId, Frame),
        covered: FrameSet,
        is_chained: bool,
    ) -> Self {
        let common = baseline::choose(covered, scene.frame, scene.is_thinned);
        Self { scene, player, first_frame, is_chained, covered, common }
    }

    /// Whether a listed entity has plainly been still since before the common baseline. Most
    /// have, and this says so without touching the world's tables.
    #[inline(always)]
    fn is_quiet(&self, entry: &Entry) -> bool {
        entry.is_listed
            && entry.since < self.common.frame
            && entry.delay.held.newest() == 0
            && !self.scene.world.lately.may_contain(entry.index)
    }

    /// Whether the client's states might show an entity moving at the common baseline.
    #[inline(always)]
    fn may_be_mover(&self, index: u32, entry: Option<&Entry>) -> bool {
        let (marks, frame) = (&self.scene.world.marks[index as usize], self.common.frame);
        match entry {
            None => marks.listed >= frame,
            Some(entry) => {
                let is_owner = marks.is_owned
                    && owner_of(self.scene.world.row_now(index)) == Some(self.player);
                let changed = if entry.is_listed {
                    marks.changed[usize::from(is_owner)]
                } else {
                    marks.listed
                };
                changed.max(entry.since).max(entry.delay.held.newest() + 1) >= frame
            }
        }
    }

    /// `None` when the viewer is up to date, unless `is_forced`.
    #[inline(always)]
    pub(super) fn judge(
        &self,
        index: u32,
        entry: Option<(usize, &mut Entry)>,
        is_forced: bool,
    ) -> Option<Due> {
        let Scene { world, frame, .. } = *self.scene;
        let marks = &world.marks[index as usize];
        let (position, mut entry) = entry.unzip();
        let known = entry.as_mut().map_or(self.covered, |entry| entry.delay.known(self.covered));
        let (is_listed, since, last_held) = entry
            .as_ref()
            .map_or((false, 0, 0), |it| (it.is_listed, it.since, it.delay.held.newest()));

        let is_shown = marks.is_public || is_listed;
        let is_owned = marks.is_owned && owner_of(world.row_now(index)) == Some(self.player);

        let since = if marks.is_public { 0 } else { since };
        let changed = match is_shown {
            true => marks.changed[usize::from(is_owned)].max(since),
            false if marks.listed > self.first_frame => marks.listed.max(since),
            false => since,
        };
        // A group's member is sent until it is acknowledged, so that it is there beside any other.
        let is_covered_by_chain = self.is_chained && last_held + 1 < frame && marks.group == 0;
        let is_in_transit = entry.as_ref().is_some_and(|entry| entry.is_in_transit);
        if (changed <= known.newest() || is_covered_by_chain && changed < frame)
            && !is_forced
            && !is_in_transit
        {
            if let Some(entry) = entry {
                entry.delay.release(frame);
            }
            return None;
        }

        let mut baseline = match known == self.covered {
            true => self.common,
            false => baseline::choose(known, frame, false),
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

/// Fills `dues` in order of index, and says whether any entry has served its purpose.
pub(super) fn gather(
    scene: &Scene<'_>,
    player: PlayerId,
    connection: &mut Connection,
    is_chained: bool,
    dues: &mut Vec<Due>,
) -> bool {
    let (world, mut has_spent) = (scene.world, false);
    // Reading the marks in a short loop first lets the waits for memory overlap.
    let lately = connection
        .entries
        .all
        .iter()
        .map(|it| if world.lately.may_contain(it.index) { it.index } else { 0 });
    std::hint::black_box(
        lately
            .map(|index| &world.marks[index as usize])
            .fold(0, |sum, it| sum ^ it.changed[0] ^ u64::from(it.is_owned)),
    );
    let mut furthest_behind = FrameSet::default();
    if connection.acknowledged() > 0 {
        furthest_behind.insert(connection.acknowledged());
    }
    let candidates = scene.stream_key(connection, furthest_behind, false).candidates(world);
    let mut public = candidates.filter(|&index| world.marks[index as usize].listed > 0).peekable();
    let mut entries = connection.entries.all.iter_mut().enumerate().peekable();
    for (indexes, covered) in connection.coverage.spans() {
        let judge = Judge::new(scene, (player, connection.first_frame), covered, is_chained);
        // The span before had other acks, so nothing is known of its entities at this baseline.
        let mut passes_no_mover = indexes.start == 0;
        let mut take = |index, mut entry: Option<(usize, &mut Entry)>| match judge.judge(
            index,
            entry.as_mut().map(|(at, entry)| (*at, &mut **entry)),
            false,
        ) {
            Some(due) => dues.push(Due {
                passes_no_mover: std::mem::replace(&mut passes_no_mover, true),
                ..due
            }),
            None => {
                let entry = entry.map(|(_, entry)| &*entry);
                passes_no_mover &= !judge.may_be_mover(index, entry);
                has_spent |= entry.is_some_and(|it| it.is_spent(scene.frame, covered.newest()));
            }
        };
        loop {
            let entry = entries.next_if(|(_, entry)| entry.index < indexes.end);
            let end = entry.as_ref().map_or(indexes.end, |(_, entry)| entry.index);
            while let Some(index) = public.next_if(|&index| index < end) {
                take(index, None);
            }
            if entry.is_none() {
                break;
            }
            public.next_if_eq(&end);
            if entry.as_ref().is_some_and(|(_, entry)| !judge.is_quiet(entry)) {
                take(end, entry);
            }
        }
    }
    has_spent
}
