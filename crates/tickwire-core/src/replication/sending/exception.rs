//! What one viewer is owed for an entity that a shared stream cannot speak for.

use super::baseline::{self, Stride};
use super::entries::Entry;
use super::scene::Scene;
use super::stats::Unshared;
use super::terms::Terms;
use crate::PlayerId;
use crate::replication::archetype::owner_of;
use crate::replication::clearance::Clearance;
use crate::replication::codec::encode::Recipe;
use crate::replication::codec::header::Absence;
use crate::replication::codec::residual::Baseline;
use crate::replication::codec::step::RecordKind;
use crate::replication::indexes::Index;
use crate::replication::snapshots::{SnapshotId, SnapshotSet};
use crate::replication::world::Group;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Action {
    Send,
    Hold,
    /// It is too large for a packet, so it goes as a reliable message and is held meanwhile.
    SendReliably,
    /// The viewer is up to date and waits to hear so. It goes if the packets' silence will not say
    /// it.
    Confirm,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Exception {
    pub(super) index: Index,
    pub(super) action: Action,
    pub(super) cause: Unshared,
    pub(super) group: Option<Group>,
    pub(super) is_owned: bool,
    /// It goes at the head of the first packet, where it can be read whatever was lost before.
    pub(super) leads: bool,
    pub(super) removal: Option<RecordKind>,
    pub(super) recipe: Recipe,
    /// The newest snapshot whose state of the index the viewer has acknowledged.
    pub(super) known: SnapshotId,
    /// The viewer has had this entity, without a break, from `known` on.
    pub(super) has_entity: bool,
    /// It has had its present clearance for as long.
    has_private: bool,
    pub(super) waited_snapshots: u64,
    /// The positions of its item in the plan, and of its record once that is encoded.
    pub(super) item: u32,
    pub(super) record: Option<u32>,
}

/// All that is known of one viewer and one index.
pub(super) struct Case<'a> {
    pub(super) scene: &'a Scene<'a>,
    pub(super) player: PlayerId,
    pub(super) first_snapshot: SnapshotId,
    pub(super) terms: Terms,
    /// The snapshots that were acknowledged for the index, and its stream's baseline.
    pub(super) covered: SnapshotSet,
    pub(super) common: Baseline,
    pub(super) entry: &'a mut Entry,
    pub(super) clearance: Clearance,
    pub(super) leads: bool,
    /// Its stream takes it for too large to share.
    pub(super) is_large: bool,
}

pub(super) enum Finding {
    Owed(Exception),
    UpToDate {
        /// The client's states might show it moving at the common baseline.
        may_be_mover: bool,
    },
}

impl Case<'_> {
    /// With `is_awaited`, even an entity that is up to date gives an exception.
    pub(super) fn examine(self, is_awaited: bool) -> Finding {
        let (Scene { world, snapshot, .. }, entry) = (*self.scene, self.entry);
        let index = entry.index;
        let (last, row, group) =
            (world.changes.of(index), world.row_now(index), world.groups.of(index));
        let is_public = world.public.contains(index);
        let is_shown = is_public || entry.is_visible;
        let is_owned = is_shown && owner_of(row) == Some(self.player);
        let clearance = if is_shown { self.clearance } else { Clearance::NONE };
        let private = world.last_private_change(index, clearance);

        // Coming into sight or leaving it is a change, and no earlier state is a baseline. The same
        // goes for a change of clearance.
        let arrived = if is_public { SnapshotId::NEVER } else { entry.since };
        let since = arrived.max(entry.cleared);
        let changed = since.max(match is_shown {
            true => last.shown.max(private),
            false if last.withdrawn > self.first_snapshot => last.withdrawn,
            false => SnapshotId::NEVER,
        });
        let (known, last_held) = (entry.delay.known(self.covered), entry.delay.held.newest());
        // A group's member is sent until it is acknowledged, so that it is there beside any other.
        let was_sent = changed < snapshot && last_held + 1 < snapshot && group.is_none();
        let is_chained = match self.terms.absence {
            Absence::Chained => was_sent,
            Absence::ChainedLines if is_shown && !is_owned => {
                was_sent && since.max(last.beyond_lines()).max(private) <= known.newest()
            }
            _ => false,
        };
        // What was held back, or may have to go reliably, is not in step with the other snapshots.
        let relied_on = self.terms.relied_on.filter(|_| {
            !(self.leads
                || last_held > SnapshotId::NEVER
                || is_shown && world.has_large_value(index))
        });
        let newest = relied_on.map_or(known.newest(), |it| it.snapshot.max(known.newest()));
        let action = match changed <= newest || is_chained {
            _ if entry.is_in_transit => Action::Hold,
            false => Action::Send,
            true if is_awaited => Action::Confirm,
            true => {
                entry.delay.release(snapshot);
                let last_event = changed.max(entry.since).max(last_held + 1);
                return Finding::UpToDate {
                    may_be_mover: last_event >= self.common.first_motion(),
                };
            }
        };

        let mut baseline = match relied_on == self.terms.relied_on && known == self.covered {
            true => self.common,
            false => baseline::choose(known, snapshot, Stride::Every),
        };
        if baseline.snapshot < since {
            baseline = Baseline::default();
        } else if baseline.older() < since {
            baseline.gap = 0;
        }
        let is_hidden = match entry.since >= last.withdrawn {
            true => entry.is_hidden,
            false => world.was_hidden(index),
        };
        let has_entity = is_shown && known.newest() >= arrived.max(last.appeared);
        let cause = match () {
            () if !is_shown => Unshared::Leaving,
            () if entry.is_in_transit => Unshared::Large,
            () if clearance.meets(!Clearance::TEAM) => Unshared::Private,
            () if self.leads => Unshared::Owned,
            () if group.is_some() => Unshared::Grouped,
            () if last_held > SnapshotId::NEVER => Unshared::HeldBack,
            () if relied_on != self.terms.relied_on => Unshared::Large,
            () if baseline != self.common || !has_entity => Unshared::Arriving,
            () if self.is_large => Unshared::Large,
            () => Unshared::HeldBack,
        };
        let exception = Exception {
            index,
            action,
            cause,
            group: group.filter(|_| action != Action::Confirm),
            is_owned,
            leads: self.leads,
            removal: (!is_shown).then_some(if is_hidden {
                RecordKind::Hidden
            } else {
                RecordKind::Despawned
            }),
            recipe: Recipe { baseline, clearance, ..Recipe::default() },
            known: known.newest(),
            has_entity,
            has_private: has_entity && known.newest() >= since.max(world.born(index)),
            waited_snapshots: entry.delay.waited_snapshots(snapshot),
            item: 0,
            record: None,
        };
        Finding::Owed(exception.against(baseline, self.scene))
    }
}

impl Exception {
    /// Whether the packets leave its change out.
    pub(super) fn is_held(&self) -> bool {
        matches!(self.action, Action::Hold | Action::SendReliably)
    }

    /// Takes another baseline. Without a usable one, the large values that the viewer has are
    /// still not sent again.
    pub(super) fn against(mut self, baseline: Baseline, scene: &Scene<'_>) -> Self {
        let is_whole = baseline.snapshot < scene.world.born(self.index);
        let keeps = is_whole && self.has_entity && scene.world.has_large_value(self.index);
        self.recipe.baseline = baseline;
        self.recipe.kept_from = if keeps { self.known } else { SnapshotId::NEVER };
        self.recipe.keeps_private = keeps && self.has_private;
        self
    }
}
