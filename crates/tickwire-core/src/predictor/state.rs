//! What the client predicts for one tick: an overlay on the state that the server has sent.

use std::ops::Range;

use crate::schema::ComponentId;
use crate::{Entity, Tick};

/// Provisional entities take indexes from here on, which a server never gives out.
const FIRST_PROVISIONAL_INDEX: u32 = 1 << 31;

/// The same in every replay of a tick, so that a replayed spawn is the entity already on screen.
pub(super) fn provisional(tick: Tick, ordinal: u16) -> Entity {
    Entity::new(FIRST_PROVISIONAL_INDEX | u32::from(ordinal), tick.0 as u32)
}

pub(super) fn is_provisional(entity: Entity) -> bool {
    entity.index() >= FIRST_PROVISIONAL_INDEX
}

/// A predicted entity. It stays after a predicted despawn, to hide the server's copy.
#[derive(Clone, Copy, Debug)]
pub(super) struct PredictedEntity {
    pub(super) entity: Entity,
    pub(super) is_alive: bool,
    /// When the client's own step spawned it, until the server's copy has come.
    pub(super) spawned: Option<Spawn>,
}

/// What a client and its server both know a spawn by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Spawn {
    pub(super) tick: Tick,
    /// How many entities the step had already spawned for the player in that tick.
    pub(super) ordinal: u16,
}

/// A component that the step has written. One it never wrote is not predicted, so the server can
/// change it without causing a rollback.
#[derive(Clone, Debug)]
struct PredictedComponent {
    key: (Entity, ComponentId),
    /// `None` when the step removed it.
    words: Option<Range<usize>>,
}

#[derive(Debug, Default)]
pub(super) struct PredictedState {
    pub(super) tick: Tick,
    /// Sorted by entity.
    members: Vec<PredictedEntity>,
    /// Sorted by key.
    cells: Vec<PredictedComponent>,
    words: Vec<i64>,
}

impl PredictedState {
    pub(super) fn clear(&mut self) {
        self.members.clear();
        self.cells.clear();
        self.words.clear();
    }

    /// Copies `other`, leaving behind the words that no cell uses any more.
    pub(super) fn copy_from(&mut self, other: &Self) {
        self.clear();
        self.tick = other.tick;
        self.members.extend_from_slice(&other.members);
        for cell in &other.cells {
            let words = cell.words.clone().map(|range| self.append(&other.words[range]));
            self.cells.push(PredictedComponent { key: cell.key, words });
        }
        // Room for a burst is given back once it has passed.
        self.members.shrink_to(64.max(self.members.len() * 4));
        self.cells.shrink_to(256.max(self.cells.len() * 4));
        self.words.shrink_to(1024.max(self.words.len() * 4));
    }

    /// What it has of one entity.
    pub(super) fn extract(&self, entity: Entity) -> Self {
        let mut part = Self { tick: self.tick, ..Self::default() };
        self.components(entity).for_each(|(component, words)| part.set(entity, component, words));
        part
    }

    fn append(&mut self, words: &[i64]) -> Range<usize> {
        self.words.extend_from_slice(words);
        self.words.len() - words.len()..self.words.len()
    }

    pub(super) fn members(&self) -> &[PredictedEntity] {
        &self.members
    }

    /// The entities that the step has spawned, and that the server has not named.
    pub(super) fn unmatched(&self) -> impl Iterator<Item = (Spawn, Entity)> {
        let provisional = self.members.iter().filter(|member| is_provisional(member.entity));
        provisional.filter_map(|member| Some((member.spawned?, member.entity)))
    }

    fn find_member(&self, entity: Entity) -> Result<usize, usize> {
        self.members.binary_search_by_key(&entity, |member| member.entity)
    }

    pub(super) fn member(&self, entity: Entity) -> Option<PredictedEntity> {
        self.find_member(entity).ok().map(|at| self.members[at])
    }

    pub(super) fn is_alive(&self, entity: Entity) -> bool {
        self.member(entity).is_some_and(|member| member.is_alive)
    }

    pub(super) fn put_member(&mut self, member: PredictedEntity) {
        match self.find_member(member.entity) {
            Ok(at) => self.members[at] = member,
            Err(at) => self.members.insert(at, member),
        }
    }

    pub(super) fn forget(&mut self, entity: Entity) {
        if let Ok(at) = self.find_member(entity) {
            self.members.remove(at);
            self.cells.drain(self.cells_of(entity));
        }
    }

    pub(super) fn rename(&mut self, from: Entity, to: Entity) {
        let Some(member) = self.member(from) else { return };
        self.forget(to);
        let cells = self.cells_of(from);
        self.cells[cells].iter_mut().for_each(|cell| cell.key.0 = to);
        self.cells.sort_unstable_by_key(|cell| cell.key);
        self.forget(from);
        self.put_member(PredictedEntity { entity: to, ..member });
    }

    fn cells_of(&self, entity: Entity) -> Range<usize> {
        let start = self.cells.partition_point(|cell| cell.key.0 < entity);
        start..start + self.cells[start..].partition_point(|cell| cell.key.0 == entity)
    }

    fn words_of(&self, cell: &PredictedComponent) -> Option<&[i64]> {
        cell.words.clone().map(|range| &self.words[range])
    }

    /// The outer `None` means not predicted, and the inner one predicted to be absent.
    pub(super) fn get(&self, entity: Entity, component: ComponentId) -> Option<Option<&[i64]>> {
        let at = self.cells.binary_search_by_key(&(entity, component), |cell| cell.key).ok()?;
        Some(self.words_of(&self.cells[at]))
    }

    pub(super) fn components(
        &self,
        entity: Entity,
    ) -> impl Iterator<Item = (ComponentId, Option<&[i64]>)> {
        self.cells[self.cells_of(entity)].iter().map(|cell| (cell.key.1, self.words_of(cell)))
    }

    pub(super) fn set(&mut self, entity: Entity, component: ComponentId, words: Option<&[i64]>) {
        let key = (entity, component);
        let at = self.cells.binary_search_by_key(&key, |cell| cell.key).unwrap_or_else(|at| {
            self.cells.insert(at, PredictedComponent { key, words: None });
            at
        });
        match (self.cells[at].words.clone(), words) {
            (Some(old), Some(new)) if old.len() == new.len() => {
                self.words[old].copy_from_slice(new);
            }
            (_, new) => self.cells[at].words = new.map(|new| self.append(new)),
        }
    }
}
