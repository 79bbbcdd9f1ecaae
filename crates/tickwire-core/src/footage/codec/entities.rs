//! Which entities a pass changes, and how.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::coder::Odds;
use super::value::Track;
use super::{Fault, Pen, Subject, Topic, check_size};
use crate::footage::moment::{Fate, Identity, Moment, Pass, Record};
use crate::replication::indexes::Index;

const PLACE_WORDS: usize = 16;

/// One index. It outlasts its entity, whose generation the next is coded against.
#[derive(Debug, Default)]
struct Place {
    identity: Identity,
    is_alive: bool,
    /// In order of component.
    tracks: Vec<(u16, Track)>,
}

impl Place {
    /// Whether a record keeps the identity and the set of components.
    fn is_kept_by(&self, record: Record<'_>) -> bool {
        let components = self.tracks.iter().map(|track| track.0);
        self.is_alive
            && match record.fate {
                Fate::Changed => true,
                Fate::Whole(identity) => {
                    identity == self.identity && components.eq(record.values().map(|it| it.0))
                }
                Fate::Gone { .. } => false,
            }
    }

    fn differs_from(&self, record: Record<'_>) -> bool {
        if !self.is_kept_by(record) {
            return self.is_alive || matches!(record.fate, Fate::Whole(_));
        }
        self.tracks.iter().any(|(it, track)| record.value(*it).is_some_and(|it| it != track.words))
    }

    fn size_words(&self) -> usize {
        self.tracks.iter().map(|track| track.1.size_words()).sum()
    }
}

/// An index that changed lately, and so is asked about in every pass.
#[derive(Clone, Copy, Debug)]
struct Active {
    index: Index,
    /// A bit for each recent pass outside the step, and in it, the latest lowest.
    changes: [u8; 2],
}

#[derive(Debug, Default)]
pub(super) struct Entities {
    places: FxHashMap<Index, Place>,
    /// In order of index.
    active: Vec<Active>,
    changes: [[Odds; 16]; 2],
    /// The components of the last entity that was given whole.
    shape: Vec<u16>,
    /// The indexes that a writer's pass changes, and those of them that are not active.
    wanted: [Vec<Index>; 2],
    changed: Vec<Index>,
}

impl Entities {
    pub(super) fn code(
        &mut self,
        pen: &mut Pen,
        (wanted, pass): (&Moment, &Pass),
        is_step: bool,
        out: &mut Moment,
    ) -> Result<(), Fault> {
        // A record that changes nothing must leave no trace: it may be of something private.
        let differs = |record: &Record<'_>| match self.places.get(&record.index) {
            Some(place) => place.differs_from(*record),
            None => matches!(record.fate, Fate::Whole(_)),
        };
        self.wanted[0].clear();
        self.wanted[0].extend(wanted.records(pass).filter(differs).map(|record| record.index));
        self.code_indexes(pen, usize::from(is_step))?;

        let mut records = wanted.records(pass);
        for at in 0..self.changed.len() {
            let index = self.changed[at];
            self.code_record(pen, index, records.find(|record| record.index == index), out)?;
            check_size(out)?;
        }
        Ok(())
    }

    fn code_indexes(&mut self, pen: &mut Pen, kind: usize) -> Result<(), Fault> {
        let [wanted, asleep] = &mut self.wanted;
        let mut wanted = wanted.iter().copied().peekable();
        asleep.clear();
        self.changed.clear();
        for Active { index, changes } in &mut self.active {
            asleep.extend(std::iter::from_fn(|| wanted.next_if(|it| it < index)));
            let odds = &mut self.changes[kind][usize::from(changes[kind] & 15)];
            let is_changed = pen.coder.flag(odds, wanted.next_if_eq(index).is_some());
            changes[kind] = changes[kind] << 1 | u8::from(is_changed);
            self.changed.extend(is_changed.then_some(*index));
        }
        asleep.extend(wanted);
        pen.spend(self.active.len())?;
        self.active.retain(|active| active.changes != [0; 2]);

        let first_awoken = self.changed.len();
        pen.indexes(Topic::Awoken, asleep, &mut self.changed)?;
        if self.changed.len() > first_awoken {
            let changes = std::array::from_fn(|it| u8::from(it == kind));
            let awoken = self.changed[first_awoken..].iter();
            self.active.extend(awoken.map(|&index| Active { index, changes }));
            self.active.sort_by_key(|active| active.index);
            self.active.dedup_by_key(|active| active.index);
            self.changed.sort();
            self.changed.dedup();
        }
        Ok(())
    }

    fn code_record(
        &mut self,
        pen: &mut Pen,
        index: Index,
        wanted: Option<Record<'_>>,
        out: &mut Moment,
    ) -> Result<(), Fault> {
        let place = match self.places.entry(index) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                pen.size_words += PLACE_WORDS;
                entry.insert(Place::default())
            }
        };
        let fate = match wanted.filter(|&record| !place.is_kept_by(record)).map(|it| it.fate) {
            None | Some(Fate::Changed) => 0,
            Some(Fate::Whole(_)) => 1,
            Some(Fate::Gone { is_hidden }) => 2 + usize::from(is_hidden),
        };
        let fate = match if place.is_alive { pen.below(Topic::Fate, 4, fate)? } else { 1 } {
            0 => {
                let mut is_changed = false;
                for (component, track) in &mut place.tracks {
                    let words = wanted.and_then(|record| record.value(*component));
                    is_changed =
                        pen.change((Subject::Component(*component), track), words, is_changed)?;
                    if is_changed {
                        out.push_value(*component, &track.words);
                    }
                }
                Fate::Changed
            }
            1 => {
                code_shape(pen, &mut self.shape, wanted)?;
                code_whole(pen, place, &self.shape, wanted)?;
                place.tracks.iter().for_each(|(it, track)| out.push_value(*it, &track.words));
                Fate::Whole(place.identity)
            }
            fate => {
                pen.size_words = pen.size_words.saturating_sub(place.size_words());
                (place.is_alive, place.tracks) = (false, Vec::new());
                Fate::Gone { is_hidden: fate == 3 }
            }
        };
        out.end_record(index, fate);
        pen.spend(8)
    }
}

fn code_shape(
    pen: &mut Pen,
    shape: &mut Vec<u16>,
    wanted: Option<Record<'_>>,
) -> Result<(), Fault> {
    let components = || wanted.into_iter().flat_map(|record| record.values().map(|it| it.0));
    if pen.flag(Topic::IsSameShape, components().eq(shape.iter().copied())) {
        return Ok(());
    }
    shape.clear();
    let (mut wanted, mut next, end) = (components(), 0, pen.schema.components().len());
    for _ in 0..pen.count(Topic::Components, components().count()) {
        let gap = wanted.next().map_or(0, |component| usize::from(component) - next);
        next += pen.below(Topic::Component, end - next, gap)? + 1;
        shape.push((next - 1) as u16);
    }
    Ok(())
}

fn code_whole(
    pen: &mut Pen,
    place: &mut Place,
    shape: &[u16],
    wanted: Option<Record<'_>>,
) -> Result<(), Fault> {
    let (old, mut identity) = (place.identity, Identity::default());
    if let Some(Fate::Whole(wanted)) = wanted.map(|record| record.fate) {
        identity = wanted;
    }
    place.identity = Identity {
        generation: pen.near(Topic::Generation, old.generation.into(), identity.generation.into())
            as u32,
        owner: pen.player(Topic::Owner, identity.owner),
        parent: (pen.flag(Topic::Parent, identity.parent.is_some()))
            .then(|| pen.entity(identity.parent))
            .transpose()?,
        is_restricted: pen.flag(Topic::Restricted, identity.is_restricted),
    };
    let is_same_entity = place.identity.generation == old.generation;
    pen.size_words = pen.size_words.saturating_sub(place.size_words());
    let mut old_tracks = std::mem::take(&mut place.tracks).into_iter().peekable();
    for &component in shape {
        while old_tracks.next_if(|track| track.0 < component).is_some() {}
        let words = wanted.and_then(|record| record.value(component));
        let (mut track, is_kept) = match old_tracks.next_if(|it| it.0 == component) {
            Some((_, track)) if is_same_entity => (track, true),
            _ => (pen.new_value(Subject::Inserted(component), words)?, false),
        };
        pen.size_words += track.size_words();
        if is_kept {
            pen.spend(track.size_words())?;
            pen.change((Subject::Component(component), &mut track), words, false)?;
        }
        place.tracks.push((component, track));
    }
    place.is_alive = true;
    Ok(())
}
