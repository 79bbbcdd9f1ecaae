//! Lists what one viewer's snapshot is to hold: runs of shared records, and its exceptions.
//!
//! The work is per block of indexes where the viewer sees all that changed, per record where it
//! sees a part, and more only for an exception. The bytes never depend on what else a stream
//! holds, which is other viewers' business.

use std::ops::Range;

use super::encoded::Encoded;
use super::entries::Entry;
use super::exception::{Action, Case, Exception, Finding};
use super::needs::{Need, Needs};
use super::pack::Item;
use super::scene::Scene;
use super::streams::{StreamBlock, StreamId, StreamKey, Streams};
use super::terms::Terms;
use super::viewer::{Connection, Viewer};
use crate::PlayerId;
use crate::replication::clearance::Clearance;
use crate::replication::indexes::{self, Block, Index, IndexSet};
use crate::replication::interest::Sight;
use crate::replication::shrink::shrink;

/// Both lists are in order of index.
#[derive(Debug, Default)]
pub(super) struct SnapshotPlan {
    /// An exception's item has no record until it is known what becomes of it.
    pub(super) items: Vec<Item>,
    pub(super) exceptions: Vec<Exception>,
    /// The indexes that are exceptions for this viewer alone.
    own: IndexSet,
    /// A copy of the viewer's allied blocks, since a walk changes its connection.
    allied: Vec<Block>,
}

/// What a plan is drawn up from.
#[derive(Clone, Copy)]
pub(super) struct Sources<'a> {
    pub(super) scene: &'a Scene<'a>,
    pub(super) streams: &'a Streams,
    pub(super) needs: &'a Needs,
    pub(super) records: &'a [Encoded],
    pub(super) terms: Terms,
    pub(super) scrutiny: Scrutiny,
}

/// What else is made an exception, once the packets have shown that runs will not do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scrutiny {
    None,
    /// A group would be split between packets, or one of its members has to wait.
    Groups,
    /// Not everything fits the budget, so every record is ranked.
    All,
}

impl SnapshotPlan {
    pub(super) fn draw_up(&mut self, from: Sources<'_>, needs: Range<usize>, viewer: &mut Viewer) {
        self.items.clear();
        self.exceptions.clear();
        self.allied.clear();
        self.allied.extend(viewer.connection.copy.allied.blocks());
        for need in &from.needs.all[needs] {
            self.find_own(from, need, viewer);
            let (key, blocks, public) = from.streams.get(need.stream);
            let mut walk = Walk {
                items: &mut self.items,
                exceptions: &mut self.exceptions,
                from,
                key,
                player: viewer.player,
                sight: &viewer.sight,
                connection: &mut viewer.connection,
                next_entry: 0,
                run_end: u32::MAX,
                // Earlier indexes have another baseline, so nothing is known of them at this one.
                is_in_step: need.indexes.start == Index::FIRST,
            };
            let public = indexes::overlapping(public, &need.indexes);
            let own = indexes::overlapping(self.own.blocks(), &need.indexes);
            let allied = indexes::overlapping(&self.allied, &need.indexes);
            for (at, [public, seen, own, allied]) in
                indexes::side_by_side([public, from.needs.seen(need), own, allied])
            {
                let within = Block::within(at, &need.indexes).bits;
                let (block, seen, own) =
                    (&blocks[at as usize], (public | seen) & within, own & within);
                match need.team_stream.filter(|_| allied != 0) {
                    None => walk.take_part(Block { at, bits: u64::MAX }, block, seen, own),
                    Some(team) => walk.take_with_allies(
                        Block { at, bits: allied & within },
                        (block, team),
                        seen,
                        own,
                    ),
                }
            }
        }
    }

    pub(super) fn has_news(&self) -> bool {
        self.items.len() > self.exceptions.len()
            || self.exceptions.iter().any(|it| it.action != Action::Confirm)
    }

    fn find_own(&mut self, from: Sources<'_>, need: &Need, viewer: &Viewer) {
        let (Scene { world, interest, .. }, connection) = (from.scene, &viewer.connection);
        let (key, _, public) = from.streams.get(need.stream);
        let is_over_budget = from.scrutiny == Scrutiny::All;
        self.own.clear();
        let entries = connection.copy.entries_in(&need.indexes).iter();
        entries.filter(|it| it.is_exception(key.baseline)).for_each(|it| self.own.insert(it.index));
        for &Block { at, bits } in interest.owned_blocks(viewer.player) {
            let private = if is_over_budget { u64::MAX } else { world.private.bits(at) };
            self.own.add(Block { at, bits: bits & private });
        }
        for &entity in viewer.sight.revealed_components.keys() {
            let index = Index::of(entity);
            if world.contains(entity)
                && world.private.contains(index)
                && connection.copy.shows(world, index)
            {
                self.own.insert(index);
            }
        }
        if is_over_budget {
            connection.awaited.named().for_each(|index| self.own.insert(index));
        }
        if from.terms.relied_on.is_some() {
            connection.owned.indexes().for_each(|index| self.own.insert(index));
        }
        if let Some(view) = viewer.sight.view.filter(|view| view.slows_the_distant()) {
            let seen =
                indexes::overlapping(public, &need.indexes).iter().chain(from.needs.seen(need));
            let distant = seen.flat_map(|block| block.indexes());
            distant
                .filter(|&index| interest.interval_snapshots(world, &view, index) > 1)
                .for_each(|index| self.own.insert(index));
        }
    }

    pub(super) fn shrink(&mut self, most: usize) {
        self.items.clear();
        self.exceptions.clear();
        shrink(&mut self.items, most);
        shrink(&mut self.exceptions, most);
        self.own.shrink();
        shrink(&mut self.allied, 0);
    }
}

/// A pass over one need, in order of index.
struct Walk<'a> {
    items: &'a mut Vec<Item>,
    exceptions: &'a mut Vec<Exception>,
    from: Sources<'a>,
    key: &'a StreamKey,
    player: PlayerId,
    sight: &'a Sight,
    connection: &'a mut Connection,
    next_entry: usize,
    /// The position after the last item, if that is a run.
    run_end: u32,
    /// The client takes nothing since the last item to be moving.
    is_in_step: bool,
}

impl Walk<'_> {
    /// Takes a stretch of a block's indexes. `seen` has the changed ones that the viewer sees.
    #[inline(always)]
    fn take_part(&mut self, Block { at, bits }: Block, block: &StreamBlock, seen: u64, own: u64) {
        let (seen, due) = (seen & bits, block.due & bits);
        let exceptions = own & bits | seen & self.exceptions_for_all(at, block);
        if exceptions == 0 && seen == block.changed & bits && due != 0 {
            debug_assert_eq!(block.needed & bits, due, "a viewer asked for less than it sees");
            let earlier = block.needed & !bits & (bits - 1);
            self.is_in_step &= seen.trailing_zeros() == due.trailing_zeros();
            self.take_run(block.first + earlier.count_ones(), due.count_ones());
            self.is_in_step = seen.leading_zeros() == due.leading_zeros();
            return;
        }
        for index in (Block { at, bits: seen | exceptions }).indexes() {
            self.take_index(index, (self.key, block), exceptions);
        }
    }

    /// Takes a block's `allied` indexes from a team's stream, and the stretches between as ever.
    fn take_with_allies(
        &mut self,
        Block { at, bits: allied }: Block,
        (block, team_stream): (&StreamBlock, StreamId),
        seen: u64,
        own: u64,
    ) {
        let (team_key, team_blocks, _) = self.from.streams.get(team_stream);
        let team = &team_blocks[at as usize];
        let exceptions = own | self.exceptions_for_all(at, team);
        let mut rest = u64::MAX;
        for index in (Block { at, bits: allied & (team.changed | own) }).indexes() {
            let bit = Block::of(index).bits;
            self.take_part(Block { at, bits: rest & (bit - 1) }, block, seen, own);
            // The last record of one stream may lie just before the first of the other.
            self.run_end = u32::MAX;
            self.take_index(index, (team_key, team), exceptions);
            (self.run_end, rest) = (u32::MAX, !(bit | (bit - 1)));
        }
        self.take_part(Block { at, bits: rest }, block, seen, own);
    }

    #[inline(always)]
    fn exceptions_for_all(&self, at: u32, block: &StreamBlock) -> u64 {
        match self.from.scrutiny {
            Scrutiny::None => block.exceptions,
            Scrutiny::Groups => block.exceptions | self.from.scene.world.groups.members.bits(at),
            Scrutiny::All => u64::MAX,
        }
    }

    #[inline(always)]
    fn take_index(
        &mut self,
        index: Index,
        (key, block): (&StreamKey, &StreamBlock),
        exceptions: u64,
    ) {
        match Block::of(index).bits {
            bit if exceptions & bit != 0 => self.take_exception(index, key, block),
            bit if block.due & bit != 0 => self.take_run(block.position(bit), 1),
            _ => self.is_in_step = false,
        }
    }

    #[inline(always)]
    fn take_run(&mut self, first: u32, len: u32) {
        // The stream's own step to the record serves if it is the one that this viewer would get.
        let has_our_step =
            |record: &Encoded| record.is_next_mover() == (record.is_mover() && self.is_in_step);
        match self.items.last_mut() {
            Some(run)
                if first == self.run_end && has_our_step(&self.from.records[first as usize]) =>
            {
                run.records.end += len;
            }
            _ => self.push(first..first + len),
        }
        (self.run_end, self.is_in_step) = (first + len, true);
    }

    #[inline(always)]
    fn push(&mut self, records: Range<u32>) {
        let (common, passes_no_mover) = (self.key.baseline, self.is_in_step);
        self.items.push(Item { records, common, group: None, passes_no_mover, leads: false });
    }

    #[inline(never)]
    fn take_exception(&mut self, index: Index, key: &StreamKey, block: &StreamBlock) {
        let Connection { copy, coverage, awaited, owned, first_snapshot, .. } =
            &mut *self.connection;
        let Sources { scene, terms, scrutiny, .. } = self.from;
        let clearance = match scene.world.private.contains(index) {
            true => copy.clearance(scene.world, (self.player, self.sight), index),
            false => Clearance::NONE,
        };
        self.next_entry +=
            copy.entries[self.next_entry..].iter().take_while(|it| it.index < index).count();
        let mut blank;
        let entry = match copy.entries.get_mut(self.next_entry).filter(|it| it.index == index) {
            Some(entry) => entry,
            None => {
                let is_visible =
                    !scene.world.public.contains(index) && copy.visible.contains(index);
                blank = Entry::new(index, is_visible);
                &mut blank
            }
        };
        let (player, covered, common) = (self.player, coverage.known(index), self.key.baseline);
        let (bit, leads) =
            (Block::of(index).bits, terms.relied_on.is_some() && owned.contains(index));
        let is_awaited = scrutiny == Scrutiny::All && awaited.is_named(index)
            || (leads || scrutiny == Scrutiny::All) && scene.world.owner(index) == Some(player);
        let case = Case {
            scene,
            player,
            first_snapshot: *first_snapshot,
            terms,
            covered,
            common,
            entry,
            clearance,
            leads,
            is_large: block.exceptions & bit != 0,
        };
        let mut exception = match case.examine(is_awaited) {
            Finding::Owed(exception) => exception,
            Finding::UpToDate { may_be_mover } => return self.is_in_step &= !may_be_mover,
        };
        if block.needed & bit != 0
            && exception.removal.is_none()
            && exception.recipe == key.recipe()
        {
            exception.record = Some(block.position(bit));
        }
        exception.item = self.items.len() as u32;
        self.exceptions.push(exception);
        self.push(0..0);
        (self.run_end, self.is_in_step) = (u32::MAX, true);
    }
}
