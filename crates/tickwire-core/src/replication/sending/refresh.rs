//! Brings up to date which of the restricted entities a viewer sees.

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
    /// The indexes that come into the viewer's sight or leave it, in order.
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
                for (at, [old, new]) in
                    indexes::side_by_side([visible.blocks(), self.found.blocks()])
                {
                    self.toggled.extend(Block { at, bits: old ^ new }.indexes());
                }
            }
        } else if !reshaped.is_empty() {
            let left =
                reshaped.among(visible).filter(|&it| !interest.shows(world, who, it, visible));
            let came = reshaped.arrivals((world, interest), who, visible);
            self.toggled.extend(left.chain(came));
            self.toggled.sort_unstable();
            self.toggled.dedup();
        }
        let Connection { copy, apart, large, .. } = &mut viewer.connection;
        copy.toggle(world, &self.toggled);
        apart.update(scene, (viewer.player, &copy.visible), &self.toggled, large);
    }

    pub(super) fn shrink(&mut self, index_end: Index) {
        self.search.shrink(index_end);
        self.found.shrink();
        shrink(&mut self.toggled, 0);
    }
}
