//! Copies what the game did into a moment. This is all that recording costs the game's thread.

use std::collections::BTreeMap;

use crate::footage::{
    Addressees, Draft, Fate, Identity, Moment, Posting, Right, StepTaken, Timing,
};
use crate::replication::archetype::{archetype_of, differ, generation_of, owner_of, parent_of};
use crate::replication::indexes::{self, Bitmap, Block, Index, IndexSet};
use crate::replication::sending::Sender;
use crate::replication::world::EntityStore;
use crate::schema::MessageId;
use crate::session::Recipients;
use crate::{Entity, PlayerId, Server};

#[derive(Default)]
pub(super) struct Capture {
    pub(super) draft: Draft,
    /// The indexes that have a record in this moment already.
    recorded: Bitmap,
    /// Whether this moment has had a pass.
    has_begun: bool,
    is_stepping: bool,
    /// As of the last moment.
    grants: BTreeMap<(PlayerId, Right), IndexSet>,
    level_number: u64,
}

impl Capture {
    /// Takes the writes since the last pass.
    fn end_pass(&mut self, world: &mut EntityStore, step: Option<StepTaken>) {
        let (moment, mut touched) =
            (&mut self.draft.moment, world.touched.take().unwrap_or_default());
        if moment.is_whole && !std::mem::replace(&mut self.has_begun, true) {
            (0..world.index_end().0).for_each(|index| touched.set(Index(index), true));
        }
        for index in touched.blocks().flat_map(Block::indexes) {
            copy_row(world, index, moment.is_whole || self.recorded.contains(index), moment);
        }
        moment.end_pass(step);
        self.recorded.add_all(&touched);
        touched.clear();
        world.touched = Some(touched);
    }

    fn note_grants(&mut self, sender: &Sender) {
        let (moment, nothing) = (&mut self.draft.moment, IndexSet::default());
        if moment.is_whole {
            self.grants.clear();
        }
        let mut revealed = sender.revealed_components();
        // Rights that have lapsed altogether are found here, and all others below.
        self.grants.retain(|&(player, right), old| {
            let has_any = match (sender.viewer(player), right) {
                (None, _) => false,
                (Some(_), Right::Revealed(it)) => revealed.contains_key(&(player, it)),
                (Some(_), _) => true,
            };
            if !has_any {
                moment.push_grant((player, right), indexes::differences(old, &nothing));
            }
            has_any
        });
        let mut note = |holder, new: &IndexSet| {
            let old = self.grants.entry(holder).or_default();
            if old != new {
                moment.push_grant(holder, indexes::differences(old, new));
                old.copy_from(new);
            }
        };
        for (player, [seen, allied]) in sender.seen_and_allied() {
            note((player, Right::Sees), seen);
            note((player, Right::Allied), allied);
        }
        while let Some(((player, component), indexes)) = revealed.pop_first() {
            note((player, Right::Revealed(component)), &indexes);
        }
    }
}

/// Without `is_whole`, the row may be given by how it differs from the last snapshot's.
#[inline]
fn copy_row(world: &EntityStore, index: Index, is_whole: bool, moment: &mut Moment) {
    let (row, open) = (world.row_now(index), world.open_snapshot());
    if row.is_empty() {
        return moment.end_record(index, Fate::Gone { is_hidden: false });
    }
    let old = (!is_whole && world.born(index) < open).then(|| world.row_in(index, open - 1));
    let old = old.filter(|old| archetype_of(old) == archetype_of(row));
    for part in &world.archetypes.of(row).parts {
        let words = &row[part.value()];
        if old.is_none_or(|old| differ(&old[part.value()], words)) {
            let words = if part.is_sized { world.blobs.get(words[0]) } else { words };
            moment.push_value(part.component, words);
        }
    }
    let identity = || Identity {
        generation: generation_of(row),
        owner: owner_of(row),
        parent: parent_of(row),
        is_restricted: world.restricted.contains(index),
    };
    moment.end_record(index, if old.is_some() { Fate::Changed } else { Fate::Whole(identity()) });
}

impl Server {
    /// Every entity as it is now.
    pub(crate) fn copy_world(&self) -> Moment {
        let (world, mut moment) = (&self.replication.world, Moment::default());
        let indexes = (0..world.index_end().0).map(Index).filter(|&it| world.entity(it).is_some());
        indexes.for_each(|index| copy_row(world, index, true, &mut moment));
        moment.end_pass(None);
        moment
    }

    pub(super) fn end_capture(&mut self) {
        let Some(capture) = &mut self.footage.capture else { return };
        capture.end_pass(&mut self.replication.world, None);
        capture.note_grants(&self.replication);
        capture.recorded.clear();
        capture.has_begun = false;
        let (moment, number) = (&mut capture.draft.moment, self.sessions.level_number());
        if std::mem::replace(&mut capture.level_number, number) != number || moment.is_whole {
            moment.level = Some((number, self.sessions.level().into()));
        }
    }

    /// Runs a tick's step, and keeps its inputs and its writes apart from all else.
    pub(crate) fn capture_step<R>(
        &mut self,
        input: MessageId,
        step: impl FnOnce(&mut Self) -> R,
    ) -> R {
        let Some(mut capture) = self.footage.capture.take() else { return step(self) };
        capture.end_pass(&mut self.replication.world, None);
        for (player, age_ticks, words) in self.inputs.all_played() {
            let timing = Timing { age_ticks, lag_ticks: self.view_lag_ticks(player) };
            capture.draft.moment.push_input(player, timing, words);
        }
        capture.is_stepping = true;
        self.footage.capture = Some(capture);
        let (output, taken) = (step(self), StepTaken { tick: self.tick(), input: input.0 });
        if let Some(capture) = &mut self.footage.capture {
            capture.is_stepping = false;
            capture.end_pass(&mut self.replication.world, Some(taken));
        }
        output
    }

    pub(in crate::server) fn capture_spawn(&mut self, entity: Entity) {
        if let Some(capture) = self.footage.capture.as_mut().filter(|it| it.is_stepping) {
            capture.draft.moment.push_spawn(entity);
        }
    }

    /// Takes the message whose words are in the mailroom. `to` says who [`Addressees::Players`] are.
    pub(in crate::server) fn capture_message(&mut self, posting: Posting, to: Option<Recipients>) {
        let Some(mut capture) = self.footage.capture.take() else { return };
        let is_listed = |&player: &PlayerId| to.is_some_and(|to| self.is_among(to, player));
        let players = (posting.to == Addressees::Players).then(|| self.players().filter(is_listed));
        capture.draft.moment.push_message(
            posting,
            players.into_iter().flatten(),
            self.messages.words(),
        );
        self.footage.capture = Some(capture);
    }
}
