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
use super::streams::{StreamBlock, StreamKey, Streams};
use super::terms::Terms;
use super::viewer::{Connection, Viewer};
use crate::PlayerId;
use crate::replication::indexes::{self, Block, Index, IndexSet};
use crate::replication::shrink::shrink;

/// Both lists are in order of index.
#[derive(Debug, Default)]
pub(super) struct SnapshotPlan {
    /// An exception's item has no record until it is known what becomes of it.
    pub(super) items: Vec<Item>,
    pub(super) exceptions: Vec<Exception>,
    /// The indexes that are exceptions for this viewer alone.
    own: IndexSet,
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
        for need in &from.needs.all[needs] {
            self.find_own(from, need, viewer);
            let (key, blocks, public) = from.streams.get(need.stream);
            let mut walk = Walk {
                items: &mut self.items,
                exceptions: &mut self.exceptions,
                from,
                key,
                player: viewer.player,
                connection: &mut viewer.connection,
                next_entry: 0,
                run_end: u32::MAX,
                // Earlier indexes have another baseline, so nothing is known of them at this one.
                is_in_step: need.indexes.start == Index::FIRST,
            };
            let public = indexes::overlapping(public, &need.indexes);
            let own = indexes::overlapping(self.own.blocks(), &need.indexes);
            for (at, [public, seen, own]) in
                indexes::side_by_side([public, from.needs.seen(need), own])
            {
                let within = Block::within(at, &need.indexes).bits;
                walk.take_block(at, &blocks[at as usize], (public | seen) & within, own & within);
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
    }
}

/// A pass over one need, in order of index.
struct Walk<'a> {
    items: &'a mut Vec<Item>,
    exceptions: &'a mut Vec<Exception>,
    from: Sources<'a>,
    key: &'a StreamKey,
    player: PlayerId,
    connection: &'a mut Connection,
    next_entry: usize,
    /// The position after the last item, if that is a run.
    run_end: u32,
    /// The client takes nothing since the last item to be moving.
    is_in_step: bool,
}

impl Walk<'_> {
    /// `seen` has the changed indexes that the viewer sees.
    #[inline(always)]
    fn take_block(&mut self, at: u32, block: &StreamBlock, seen: u64, own: u64) {
        let for_all = match self.from.scrutiny {
            Scrutiny::None => block.exceptions,
            Scrutiny::Groups => block.exceptions | self.from.scene.world.groups.members.bits(at),
            Scrutiny::All => u64::MAX,
        };
        let exceptions = own | seen & for_all;
        if exceptions == 0 && seen == block.changed && block.due != 0 {
            debug_assert_eq!(block.needed, block.due, "a viewer asked for less than it sees");
            self.is_in_step &= seen.trailing_zeros() == block.due.trailing_zeros();
            self.take_run(block.first, block.due.count_ones());
            self.is_in_step = seen.leading_zeros() == block.due.leading_zeros();
            return;
        }
        for index in (Block { at, bits: seen | exceptions }).indexes() {
            match Block::of(index).bits {
                bit if exceptions & bit != 0 => self.take_exception(index, block),
                bit if block.due & bit != 0 => self.take_run(block.position(bit), 1),
                _ => self.is_in_step = false,
            }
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
    fn take_exception(&mut self, index: Index, block: &StreamBlock) {
        let Connection { copy, coverage, awaited, owned, first_snapshot, .. } =
            &mut *self.connection;
        let Sources { scene, terms, scrutiny, .. } = self.from;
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
            leads,
            is_large: block.exceptions & bit != 0,
        };
        let mut exception = match case.examine(is_awaited) {
            Finding::Owed(exception) => exception,
            Finding::UpToDate { may_be_mover } => return self.is_in_step &= !may_be_mover,
        };
        if block.needed & bit != 0
            && exception.removal.is_none()
            && exception.recipe == self.key.recipe()
        {
            exception.record = Some(block.position(bit));
        }
        exception.item = self.items.len() as u32;
        self.exceptions.push(exception);
        self.push(0..0);
        (self.run_end, self.is_in_step) = (u32::MAX, true);
    }
}
