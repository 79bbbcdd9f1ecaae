//! The world that a run of moments adds up to.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::moment::{Fate, Identity, MirrorPart, Moment, Pass, Record, Right};
use crate::replication::indexes::Index;
use crate::{PlayerId, Tick};

#[derive(Clone, Debug, Default)]
pub(crate) struct Body {
    pub(crate) identity: Identity,
    /// In order of component.
    pub(crate) values: Vec<(u16, Vec<i64>)>,
}

impl Body {
    pub(crate) fn value(&self, component: u16) -> Option<&[i64]> {
        let at = self.values.binary_search_by_key(&component, |value| value.0).ok()?;
        Some(&self.values[at].1)
    }

    fn replace(&mut self, identity: Identity, record: Record<'_>) {
        self.identity = identity;
        self.values.resize_with(record.values().len(), Default::default);
        for (old, (component, words)) in self.values.iter_mut().zip(record.values()) {
            old.0 = component;
            store(words, &mut old.1);
        }
    }

    fn change(&mut self, record: Record<'_>) {
        for (component, words) in record.values() {
            if let Ok(at) = self.values.binary_search_by_key(&component, |value| value.0) {
                store(words, &mut self.values[at].1);
            }
        }
    }
}

/// Copies a value, and gives back the memory of a much larger one.
pub(super) fn store(words: &[i64], place: &mut Vec<i64>) {
    words.clone_into(place);
    place.shrink_to(2 * words.len() + 8);
}

#[derive(Clone, Debug, Default)]
pub(crate) struct State {
    /// `None` before the first moment.
    pub(crate) tick: Option<Tick>,
    pub(crate) bodies: FxHashMap<Index, Body>,
    pub(crate) grants: BTreeMap<(PlayerId, Right), FxHashSet<Index>>,
    pub(crate) level: (u64, String),
    pub(crate) viewer: Option<PlayerId>,
    /// The last copy of a mirrored world, and the edits since.
    pub(crate) mirror: Vec<MirrorPart>,
    pub(crate) mirror_tick: Option<Tick>,
}

impl State {
    pub(crate) fn apply(&mut self, moment: &Moment) {
        self.begin(moment);
        moment.passes.iter().for_each(|pass| self.apply_pass(moment, pass));
    }

    /// Takes all of a moment but its passes.
    pub(crate) fn begin(&mut self, moment: &Moment) {
        if moment.is_whole {
            *self = Self::default();
        }
        (self.tick, self.viewer) = (Some(moment.tick), moment.viewer);
        self.mirror_tick = moment.mirror_tick.or(self.mirror_tick);
        moment.level.iter().for_each(|level| self.level.clone_from(level));
        moment.mirror.iter().for_each(|part| part.add_to(&mut self.mirror));
        for (holder, toggled) in moment.grants() {
            let indexes = self.grants.entry(holder).or_default();
            for index in toggled {
                if !indexes.remove(index) {
                    indexes.insert(*index);
                }
            }
            if indexes.is_empty() {
                self.grants.remove(&holder);
            }
        }
    }

    pub(crate) fn apply_pass(&mut self, moment: &Moment, pass: &Pass) {
        for record in moment.records(pass) {
            match record.fate {
                Fate::Whole(it) => self.bodies.entry(record.index).or_default().replace(it, record),
                Fate::Changed => _ = self.bodies.get_mut(&record.index).map(|it| it.change(record)),
                Fate::Gone { .. } => _ = self.bodies.remove(&record.index),
            }
        }
    }

    pub(crate) fn has(&self, player: PlayerId, right: Right, index: Index) -> bool {
        self.grants.get(&(player, right)).is_some_and(|indexes| indexes.contains(&index))
    }

    pub(crate) fn is_seen_by(&self, player: PlayerId, index: Index, body: &Body) -> bool {
        !body.identity.is_restricted || self.has(player, Right::Sees, index)
    }

    /// The moment that gives this state from nothing.
    pub(super) fn to_whole(&self) -> Moment {
        let mut whole = Moment::default();
        (whole.tick, whole.is_whole) = (self.tick.unwrap_or_default(), true);
        (whole.level, whole.viewer) = (Some(self.level.clone()), self.viewer);
        (whole.mirror, whole.mirror_tick) = (self.mirror.clone(), self.mirror_tick);
        for index in sorted(self.bodies.keys()) {
            let body = &self.bodies[&index];
            body.values.iter().for_each(|(component, words)| whole.push_value(*component, words));
            whole.end_record(index, Fate::Whole(body.identity));
        }
        whole.end_pass(None);
        self.grants.iter().for_each(|(&holder, indexes)| whole.push_grant(holder, sorted(indexes)));
        whole
    }
}

fn sorted<'a>(indexes: impl IntoIterator<Item = &'a Index>) -> Vec<Index> {
    let mut indexes: Vec<_> = indexes.into_iter().copied().collect();
    indexes.sort_unstable();
    indexes
}
