//! Moments as bytes, in version 1 of the replay format.
//!
//! Stored replays depend on every decision here, down to the order and the odds. To do better,
//! add a version beside it.
//!
//! Each function is given the moment that a writer wants, or an empty one, and builds the moment
//! that was said.

mod coder;
mod entities;
mod events;
mod lane;
mod value;

use std::collections::HashMap;

use rustc_hash::FxHashMap;

use self::coder::{Coder, Number};
use self::entities::Entities;
use self::value::{Track, ValueOdds};
use super::moment::Moment;
use crate::replication::indexes::Index;
use crate::schema::{Layout, Schema};
use crate::{Entity, PlayerId, Tick};

/// The most memory that the world may take here, and the most that a moment may.
pub(super) const MAX_WORDS: usize = 1 << 26;
/// The most words that a segment may have gone through.
pub(super) const MAX_WORK: usize = 1 << 28;
/// Clients hold fractional ticks in an `f64`.
const MAX_TICK: u64 = 1 << 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fault {
    Damaged,
    TooLarge,
}

/// The kinds of number, each with odds of its own.
#[derive(Clone, Copy, Debug)]
enum Topic {
    HasMoment,
    Tick,
    HasLevel,
    Level,
    Viewer,
    Held,
    MirrorTick,
    MirrorParts,
    MirrorPart,
    Bytes,
    Passes,
    Step,
    Input,
    Inputs,
    Player,
    Spawns,
    Awoken,
    Gap,
    Fate,
    Generation,
    Owner,
    Parent,
    Restricted,
    IsSameShape,
    Components,
    Component,
    Index,
    Grants,
    Right,
    Toggled,
    Messages,
    Message,
    MessageAge,
    Channel,
    IsOnEntity,
    Addressees,
    Players,
}

/// What a value is. Each has odds of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Subject {
    Component(u16),
    /// On an entity that did not have it.
    Inserted(u16),
    Message(u16),
    Timing,
}

/// The coder with all that it has learned.
#[derive(Debug)]
struct Pen {
    coder: Coder,
    schema: Schema,
    numbers: Box<[Number; Topic::Players as usize + 1]>,
    values: FxHashMap<Subject, ValueOdds>,
    size_words: usize,
    /// The words and decisions that the segment has gone through.
    work: usize,
}

impl Pen {
    fn number(&mut self, topic: Topic, wanted: u64) -> u64 {
        self.coder.number(&mut self.numbers[topic as usize], wanted)
    }

    fn count(&mut self, topic: Topic, wanted: usize) -> u64 {
        self.number(topic, wanted as u64)
    }

    fn flag(&mut self, topic: Topic, wanted: bool) -> bool {
        self.number(topic, wanted.into()) != 0
    }

    fn option(&mut self, topic: Topic, wanted: Option<u64>) -> Option<u64> {
        self.number(topic, wanted.map_or(0, |it| it.saturating_add(1))).checked_sub(1)
    }

    fn player(&mut self, topic: Topic, wanted: Option<PlayerId>) -> Option<PlayerId> {
        self.option(topic, wanted.map(|it| it.0)).map(PlayerId)
    }

    /// A number by its difference from another, either way.
    fn near(&mut self, topic: Topic, base: u64, wanted: u64) -> u64 {
        let odds = &mut self.numbers[topic as usize];
        base.wrapping_add_signed(self.coder.signed(odds, wanted.wrapping_sub(base) as i64))
    }

    fn below(&mut self, topic: Topic, end: usize, wanted: usize) -> Result<usize, Fault> {
        let number = self.count(topic, wanted);
        if number < end as u64 { Ok(number as usize) } else { Err(Fault::Damaged) }
    }

    fn entity(&mut self, wanted: Option<Entity>) -> Result<Entity, Fault> {
        let wanted = wanted.unwrap_or(Entity::new(0, 0));
        let index = self.below(Topic::Index, Index::END.slot(), Index::of(wanted).slot())?;
        Ok(Entity::new(
            index as u32,
            self.number(Topic::Generation, wanted.generation().into()) as u32,
        ))
    }

    fn bytes<'a>(&'a mut self, wanted: &'a [u8]) -> &'a [u8] {
        self.coder.bytes(&mut self.numbers[Topic::Bytes as usize], wanted)
    }

    /// Appends indexes that are in order to `out`.
    fn indexes(
        &mut self,
        topic: Topic,
        wanted: &[Index],
        out: &mut Vec<Index>,
    ) -> Result<(), Fault> {
        let mut next = Index::FIRST;
        for at in 0..self.count(topic, wanted.len()) as usize {
            let gap = wanted.get(at).map_or(0, |&index| index - next) as usize;
            let index = next + self.below(Topic::Gap, (Index::END - next) as usize, gap)? as u32;
            out.push(index);
            next = index + 1;
            self.spend(16)?;
        }
        Ok(())
    }

    /// `subject` must be in the schema.
    fn odds(&mut self, subject: Subject) -> (&mut ValueOdds, &mut Coder) {
        let moduli = |layout: &Layout| {
            ValueOdds::new(layout.lanes().map(|lanes| lanes.iter().map(|lane| lane.modulus)))
        };
        let odds = self.values.entry(subject).or_insert_with(|| match subject {
            Subject::Component(it) | Subject::Inserted(it) => {
                moduli(&self.schema.components()[usize::from(it)])
            }
            Subject::Message(it) => moduli(&self.schema.messages()[usize::from(it)]),
            Subject::Timing => ValueOdds::new(Some([0; 3].into_iter())),
        });
        (odds, &mut self.coder)
    }

    /// A value that has no earlier one of its own.
    fn new_value(&mut self, subject: Subject, wanted: Option<&[i64]>) -> Result<Track, Fault> {
        let (odds, coder) = self.odds(subject);
        let old_size = odds.last.size_words();
        let track = Track::starting_at(odds.code_new(coder, wanted));
        self.size_words = (self.size_words + track.size_words()).saturating_sub(old_size);
        self.spend(track.size_words()).map(|()| track)
    }

    /// Whether `track` changed.
    #[inline]
    fn change(
        &mut self,
        (subject, track): (Subject, &mut Track),
        wanted: Option<&[i64]>,
        follows_change: bool,
    ) -> Result<bool, Fault> {
        let ((odds, coder), old_size) = (self.odds(subject), track.size_words());
        let is_changed = odds.code_change(coder, track, wanted, follows_change);
        self.size_words = (self.size_words + track.size_words()).saturating_sub(old_size);
        self.spend(if is_changed { track.size_words() } else { 1 }).map(|()| is_changed)
    }

    /// Every loop whose length was read calls this, so that none outlasts its bytes.
    #[inline]
    fn spend(&mut self, work: usize) -> Result<(), Fault> {
        self.work += work;
        match self.coder.is_spent {
            true => Err(Fault::Damaged),
            false if self.work > MAX_WORK || self.size_words > MAX_WORDS => Err(Fault::TooLarge),
            false => Ok(()),
        }
    }
}

/// The state of one segment, on the side that writes it or on the side that reads it.
#[derive(Debug)]
pub(super) struct Codec {
    pen: Pen,
    entities: Entities,
    /// Each player's last timing and input, and the message that those inputs are.
    inputs: (HashMap<PlayerId, [Track; 2]>, u16),
    tick: Option<Tick>,
    mirror_tick: u64,
    indexes: Vec<Index>,
}

impl Codec {
    pub(super) fn new(schema: &Schema) -> Self {
        let numbers = Box::new(std::array::from_fn(|_| Number::default()));
        let (coder, schema, values) = (Coder::writer(), schema.clone(), FxHashMap::default());
        let pen = Pen { coder, schema, numbers, values, size_words: 0, work: 0 };
        let (entities, inputs, indexes) = Default::default();
        Self { pen, entities, inputs, tick: None, mirror_tick: 0, indexes }
    }

    pub(super) fn work(&self) -> usize {
        self.pen.work
    }

    pub(super) fn block_bytes(&self) -> usize {
        self.pen.coder.len_bytes()
    }

    /// The first moment must be whole, and each later one must have a later tick.
    pub(super) fn write(&mut self, moment: &Moment, scratch: &mut Moment) -> Result<(), Fault> {
        self.pen.flag(Topic::HasMoment, true);
        self.code_moment(moment, scratch)
    }

    /// Appends the moments written since the last call to `payload`.
    pub(super) fn finish_block(&mut self, payload: &mut Vec<u8>) {
        self.pen.flag(Topic::HasMoment, false);
        self.pen.coder.finish(payload);
    }

    pub(super) fn open_block(&mut self, payload: &[u8]) {
        self.pen.coder = Coder::reader(payload);
    }

    /// `false` at the end of the block.
    pub(super) fn read(&mut self, out: &mut Moment) -> Result<bool, Fault> {
        if !self.pen.flag(Topic::HasMoment, false) {
            return Ok(false);
        }
        self.code_moment(&Moment::default(), out).map(|()| true)
    }

    fn code_moment(&mut self, wanted: &Moment, out: &mut Moment) -> Result<(), Fault> {
        out.clear();
        let pen = &mut self.pen;
        let earliest = self.tick.map_or(0, |last| last.0 + 1);
        out.tick = Tick(earliest) + pen.number(Topic::Tick, wanted.tick.0.saturating_sub(earliest));
        out.is_whole = self.tick.replace(out.tick).is_none();
        if out.tick.0 > MAX_TICK {
            return Err(Fault::Damaged);
        }
        out.viewer = pen.player(Topic::Viewer, wanted.viewer);
        pen.indexes(Topic::Held, &wanted.held, &mut out.held)?;
        self.code_level(wanted, out)?;
        self.code_mirror(wanted, out)?;
        // No pass must read as one that changes nothing does.
        for at in 0..=self.pen.count(Topic::Passes, wanted.passes.len().saturating_sub(1)) as usize
        {
            let pass = wanted.passes.get(at).cloned().unwrap_or_default();
            let step = self.code_step((wanted, &pass), out)?;
            self.entities.code(&mut self.pen, (wanted, &pass), step.is_some(), out)?;
            out.end_pass(step);
            self.pen.spend(16)?;
        }
        self.code_grants(wanted, out)?;
        self.code_messages(wanted, out)?;
        self.pen.spend(64)
    }
}

fn check_size(moment: &Moment) -> Result<(), Fault> {
    if moment.size_words() > MAX_WORDS { Err(Fault::TooLarge) } else { Ok(()) }
}
