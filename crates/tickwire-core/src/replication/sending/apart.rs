//! Sends the components that have opted out of their entities' snapshots.
//!
//! Each change is a reliable, ordered message, and so a difference from the value sent before.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::entries::RemoteCopy;
use super::large::{LargeRecords, Payload};
use super::scene::Scene;
use crate::replication::clearance::Clearance;
use crate::replication::codec::sink::{Cost, write_value};
use crate::replication::indexes::{Block, Index, IndexSet};
use crate::replication::interest::Sight;
use crate::replication::snapshots::{HISTORY_SNAPSHOTS, SnapshotId};
use crate::wire::BitWriter;
use crate::{Entity, PlayerId};

struct Sent {
    entity: Entity,
    words: Arc<[i64]>,
    /// When the viewer lost sight of the entity. It is drawn for a little longer, and may return.
    unseen_since: Option<SnapshotId>,
}

#[derive(Default)]
pub(super) struct ApartSender {
    /// By entity index and component.
    sent: BTreeMap<(Index, u16), Sent>,
    /// The indexes whose values may differ from those.
    unsettled: IndexSet,
    has_started: bool,
    /// A value that the viewer may see has yet to be queued.
    pub(super) is_behind: bool,
}

impl ApartSender {
    /// `toggled` have come into the viewer's sight or left it, or its clearance for them has changed.
    pub(super) fn update(
        &mut self,
        scene: &Scene<'_>,
        (who, copy): ((PlayerId, &Sight), &RemoteCopy),
        toggled: &[Index],
        large: &mut LargeRecords,
    ) {
        let (world, apart) = (scene.world, &scene.world.apart);
        if !std::mem::replace(&mut self.has_started, true) {
            apart.holders.blocks().for_each(|block| self.unsettled.add(block));
        }
        apart.changed.blocks().iter().for_each(|&block| self.unsettled.add(block));
        let toggled = toggled.iter().filter(|&&index| apart.holders.contains(index));
        toggled.for_each(|&index| self.unsettled.insert(index));

        self.is_behind = false;
        let unsettled = std::mem::take(&mut self.unsettled);
        for index in unsettled.blocks().iter().copied().flat_map(Block::indexes) {
            // One message at a time for an entity, so that a slow link skips values.
            let must_wait = large.is_full() || large.has_value_of(index);
            self.is_behind |= must_wait;
            let entity = world.entity(index).filter(|_| copy.shows(world, index));
            let seen = entity.map(|entity| (entity, copy.clearance(world, who, index)));
            if must_wait || !self.settle(scene, index, seen, large) {
                self.unsettled.insert(index);
            }
        }
    }

    /// Sends what differs at an index, where the viewer has `seen` an entity or none. `false` if
    /// something is left for later.
    fn settle(
        &mut self,
        scene: &Scene<'_>,
        index: Index,
        seen: Option<(Entity, Clearance)>,
        large: &mut LargeRecords,
    ) -> bool {
        let (world, keys) = (scene.world, index.component_keys());
        let wanted = |component: u16| {
            let (entity, clearance) = seen?;
            let is_shown = world.layout.components[usize::from(component)].is_sent_with(clearance);
            Some((entity, world.apart.values.get(&(index, component)).filter(|_| is_shown)?))
        };
        let mut is_settled = true;
        let dropped = self.sent.extract_if(keys.clone(), |&(_, component), sent| {
            let since = sent.unseen_since.unwrap_or(scene.snapshot);
            sent.unseen_since = seen.is_none().then_some(since);
            let lingers = seen.is_none() && scene.snapshot < since + HISTORY_SNAPSHOTS;
            is_settled &= !lingers;
            !lingers && wanted(component).is_none_or(|(entity, _)| entity != sent.entity)
        });
        for ((_, component), sent) in dropped {
            large.add(index, write(scene, sent.entity, component, None));
        }
        for (&key @ (_, component), _) in world.apart.values.range(keys) {
            let Some((entity, words)) = wanted(component) else { continue };
            let sent = Sent { entity, words: Arc::clone(words), unseen_since: None };
            let old = self.sent.insert(key, sent).map(|old| old.words);
            if old.as_ref().is_none_or(|old| !Arc::ptr_eq(old, words)) {
                large.add(index, write(scene, entity, component, Some((old.as_deref(), words))));
            }
        }
        is_settled
    }
}

/// `change` has the value before, if the viewer has one, and the new one. `None` is a removal.
fn write(
    scene: &Scene<'_>,
    entity: Entity,
    component: u16,
    change: Option<(Option<&[i64]>, &[i64])>,
) -> Payload {
    let (layout, mut out, mut costs) = (&scene.world.layout, BitWriter::default(), Vec::new());
    for number in [entity.index(), entity.generation(), component.into()] {
        out.write_unsigned(number.into());
    }
    out.write_bit(change.is_some());
    if let Some((old, words)) = change {
        let kind = if old.is_some() { Cost::Difference } else { Cost::Whole };
        let mut charges = vec![(kind(component).into(), 1)];
        write_value(
            layout,
            component,
            (old, words),
            &mut out,
            scene.has_ledger.then_some(&mut charges),
        );
        costs.push((entity, charges));
    }
    Payload { bytes: out.as_bytes().to_vec(), costs }
}
