//! What each viewer has beyond what everyone has, for a recording.

use std::collections::BTreeMap;

use super::Sender;
use crate::PlayerId;
use crate::replication::clearance::Clearance;
use crate::replication::indexes::{Index, IndexSet};

impl Sender {
    /// Each viewer's restricted entities, and those whose team components it is sent.
    pub(crate) fn seen_and_allied(&self) -> impl Iterator<Item = (PlayerId, [&IndexSet; 2])> {
        self.viewers
            .iter()
            .map(|it| (it.player, [&it.connection.copy.visible, &it.connection.copy.allied]))
    }

    /// By viewer and component, the entities of which that has been revealed.
    pub(crate) fn revealed_components(&self) -> BTreeMap<(PlayerId, u16), IndexSet> {
        let mut found = BTreeMap::<_, IndexSet>::new();
        for viewer in &self.viewers {
            let revealed = viewer.sight.revealed_components.iter();
            for (&entity, &reasons) in revealed.filter(|it| self.world.contains(*it.0)) {
                for (component, layout) in (0..).zip(&self.world.layout.components) {
                    if reasons.meets(layout.opened_by & Clearance::REVEALED) {
                        found
                            .entry((viewer.player, component))
                            .or_default()
                            .insert(Index::of(entity));
                    }
                }
            }
        }
        found
    }
}
