//! Brings up to date which of the restricted entities a viewer sees, and whose private components.

use super::scene::Scene;
use super::viewer::{Connection, Viewer};
use crate::replication::indexes::{self, Block, Index, IndexSet};
use crate::replication::interest::Search;
use crate::replication::shrink::shrink;
use crate::replication::snapshots::SnapshotId;

/// A search costs about as much as asking this many entities' rules, besides what it finds.
const SEARCH_COST: usize = 16;

#[derive(Debug, Default)]
pub(super) struct Refresher {
    search: Search,
    found: IndexSet,
    /// The indexes that come into the viewer's sight or leave it, in order, and then those for
    /// which its clearance changes.
    toggled: Vec<Index>,
}

impl Refresher {
    pub(super) fn refresh(&mut self, scene: &Scene<'_>, viewer: &mut Viewer) {
        let Scene { world, interest, reshaped, .. } = *scene;
        if viewer.connection.first_snapshot == SnapshotId::NEVER && viewer.room.is_none() {
            viewer.is_stale = true;
            return;
        }
        let (who, visible) = ((viewer.player, &viewer.sight), &viewer.connection.copy.visible);
        // Only these can change what is seen without anyone saying so.
        let drifts = viewer.sight.view.is_some() || interest.filter.is_some();
        let needs_search = std::mem::take(&mut viewer.is_stale)
            || drifts && (scene.snapshot + viewer.player.0).is_multiple_of(scene.refresh_snapshots)
            || reshaped.cost() > SEARCH_COST + visible.blocks().len();
        self.toggled.clear();
        if needs_search {
            interest.collect(world, who, visible, &mut self.search, &mut self.found);
            if self.found != *visible {
                self.toggled.extend(indexes::differences(visible, &self.found));
            }
        } else if !reshaped.is_empty() {
            let left =
                reshaped.among(visible).filter(|&it| !interest.shows(world, who, it, visible));
            let came = reshaped.arrivals((world, interest), who, visible);
            self.toggled.extend(left.chain(came));
            self.toggled.sort_unstable();
            self.toggled.dedup();
        }
        viewer.connection.copy.toggle(world, &self.toggled);
        self.refresh_clearances(scene, viewer);
        let Connection { copy, apart, large, .. } = &mut viewer.connection;
        apart.update(scene, ((viewer.player, &viewer.sight), copy), &self.toggled, large);
    }

    /// An entity goes whole to a viewer whose clearance for it has changed, and to no other.
    fn refresh_clearances(&mut self, scene: &Scene<'_>, viewer: &mut Viewer) {
        let (Scene { world, interest, snapshot, .. }, copy) = (*scene, &mut viewer.connection.copy);
        self.found.clear();
        for &Block { at, bits } in interest.allies(viewer.sight.team) {
            let bits = bits & world.for_team.bits(at);
            if bits != 0 {
                let shown = world.public.bits(at) | copy.visible.bits(at);
                self.found.add(Block { at, bits: bits & shown });
            }
        }
        if self.found != copy.allied {
            indexes::differences(&copy.allied, &self.found)
                .for_each(|it| viewer.recleared.insert(it));
            copy.allied.clear();
            self.found.blocks().iter().for_each(|&block| copy.allied.add(block));
        }
        let first = self.toggled.len();
        let recleared = viewer.recleared.blocks().iter().flat_map(|block| block.indexes());
        // One that was born in this snapshot goes whole to everyone.
        self.toggled
            .extend(recleared.filter(|&it| copy.shows(world, it) && world.born(it) < snapshot));
        copy.update(self.toggled[first..].iter().map(|&it| (it, ())), |it, ()| {
            it.cleared = snapshot
        });
        viewer.recleared.clear();
    }

    pub(super) fn shrink(&mut self, index_end: Index) {
        self.search.shrink(index_end);
        self.found.shrink();
        shrink(&mut self.toggled, 0);
    }
}
