//! What happened in one snapshot's ticks, in the schema's words.

use std::ops::Range;
use std::sync::Arc;

use super::Mark;
use crate::link::Channel;
use crate::replication::indexes::Index;
use crate::{Entity, PlayerId, Tick};

/// All of an entity but its components.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Identity {
    pub(crate) generation: u32,
    pub(crate) owner: Option<PlayerId>,
    pub(crate) parent: Option<Entity>,
    /// Only those with [`Right::Sees`] see it.
    pub(crate) is_restricted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fate<I = Identity> {
    /// The record has every component.
    Whole(I),
    /// The record has new values for some of the components.
    Changed,
    Gone {
        is_hidden: bool,
    },
}

/// A run in one of a moment's lists.
type Span = Range<u32>;

fn part<'a, T>(list: &'a [T], span: &Span) -> &'a [T] {
    &list[span.start as usize..span.end as usize]
}

fn append<T>(list: &mut Vec<T>, items: impl IntoIterator<Item = T>) -> Span {
    let start = list.len() as u32;
    list.extend(items);
    start..list.len() as u32
}

/// What became of one index.
#[derive(Clone, Copy)]
pub(crate) struct Record<'a> {
    pub(crate) index: Index,
    pub(crate) fate: Fate,
    values: &'a [(u16, Span)],
    words: &'a [i64],
}

impl<'a> Record<'a> {
    /// In order of component.
    pub(crate) fn values(self) -> impl ExactSizeIterator<Item = (u16, &'a [i64])> {
        self.values.iter().map(move |(component, span)| (*component, part(self.words, span)))
    }

    pub(crate) fn value(self, component: u16) -> Option<&'a [i64]> {
        let at = self.values.binary_search_by_key(&component, |value| value.0).ok()?;
        Some(part(self.words, &self.values[at].1))
    }
}

/// A run of the game's step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct StepTaken {
    pub(crate) tick: Tick,
    /// The message that inputs are.
    pub(crate) input: u16,
}

/// What a step can learn of an input besides its value.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Timing {
    pub(crate) age_ticks: u64,
    /// How far back the player was looking.
    pub(crate) lag_ticks: Option<f64>,
}

/// The writes of one step, or those between two steps.
#[derive(Clone, Debug, Default)]
pub(crate) struct Pass {
    pub(crate) step: Option<StepTaken>,
    records: Span,
    inputs: Span,
    spawns: Span,
}

/// Something that a player has of an entity beyond what anyone has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Right {
    Sees,
    /// Its team components.
    Allied,
    Revealed(u16),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Addressees {
    #[default]
    All,
    AllExcept(PlayerId),
    Observers(Entity),
    /// Those that the message lists.
    Players,
    /// It is from this player.
    Server(PlayerId),
}

/// A message but for its value.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Posting {
    pub(crate) message: u16,
    pub(crate) tick: Tick,
    pub(crate) channel: Channel,
    pub(crate) entity: Option<Entity>,
    pub(crate) to: Addressees,
}

/// A mirrored world's news, in the formats of its save.
#[derive(Clone, Debug)]
pub(crate) enum MirrorPart {
    /// It stands for all that came before.
    Copy(Arc<[u8]>),
    Edit(Arc<[u8]>),
}

impl MirrorPart {
    pub(crate) fn bytes(&self) -> &[u8] {
        let (Self::Copy(bytes) | Self::Edit(bytes)) = self;
        bytes
    }

    pub(crate) fn shared_bytes(&self) -> Arc<[u8]> {
        let (Self::Copy(bytes) | Self::Edit(bytes)) = self;
        bytes.clone()
    }

    /// Adds itself to the parts that give a world's present state.
    pub(crate) fn add_to(&self, log: &mut Vec<Self>) {
        if matches!(self, Self::Copy(_)) {
            log.clear();
        }
        log.push(self.clone());
    }
}

#[derive(Debug, Default)]
pub(crate) struct Moment {
    pub(crate) tick: Tick,
    /// It starts from an empty world.
    pub(crate) is_whole: bool,
    /// The number and name of the level, where that is new.
    pub(crate) level: Option<(u64, String)>,
    /// The player from whose place the world is seen.
    pub(crate) viewer: Option<PlayerId>,
    /// In order, the indexes whose state on this tick a client that recorded did not have.
    pub(crate) held: Vec<Index>,
    pub(crate) marks: Vec<Mark>,
    pub(crate) mirror: Vec<MirrorPart>,
    /// The tick that a mirrored world has reached.
    pub(crate) mirror_tick: Option<Tick>,
    pub(crate) passes: Vec<Pass>,
    /// A whole record's identity is apart, as most records have none.
    records: Vec<(Index, Fate<u32>, Span)>,
    identities: Vec<Identity>,
    values: Vec<(u16, Span)>,
    inputs: Vec<(PlayerId, Timing, Span)>,
    spawns: Vec<Entity>,
    grants: Vec<(PlayerId, Right, Span)>,
    toggled: Vec<Index>,
    messages: Vec<(Posting, Span, Span)>,
    players: Vec<PlayerId>,
    words: Vec<i64>,
}

impl Moment {
    /// Empties it, and keeps the memory that it made fair use of.
    pub(crate) fn clear(&mut self) {
        if self.words.capacity() > 4 * self.words.len() + 4096 {
            *self = Self::default();
        }
        (self.is_whole, self.level, self.viewer, self.mirror_tick) = Default::default();
        macro_rules! clear {
            ($($list:ident)*) => { $(self.$list.clear();)* };
        }
        clear!(held marks mirror passes records identities values inputs spawns);
        clear!(grants toggled messages players words);
    }

    /// About how much memory it takes.
    pub(crate) fn size_words(&self) -> usize {
        let large = self.passes.len() + self.identities.len() + self.messages.len();
        let medium = self.records.len() + self.values.len() + self.grants.len();
        let small = self.held.len() + self.spawns.len() + self.toggled.len() + self.players.len();
        64 + 8 * (large + self.inputs.len()) + 3 * medium + small + self.words.len()
    }

    pub(crate) fn mirror_bytes(&self) -> usize {
        self.mirror.iter().map(|part| 64 + part.bytes().len()).sum()
    }

    pub(crate) fn size_bytes(&self) -> usize {
        let names: usize = self.marks.iter().map(|mark| 64 + mark.kind.name().len()).sum();
        8 * self.size_words() + self.mirror_bytes() + names
    }

    pub(crate) fn has_changes(&self) -> bool {
        !(self.records.is_empty() && self.grants.is_empty() && self.messages.is_empty())
    }

    /// Adds a value to the record that is being made.
    #[inline]
    pub(crate) fn push_value(&mut self, component: u16, words: &[i64]) {
        self.values.push((component, append(&mut self.words, words.iter().copied())));
    }

    /// Within a pass, records come in order of index.
    #[inline]
    pub(crate) fn end_record(&mut self, index: Index, fate: Fate) {
        let values = self.records.last().map_or(0, |last| last.2.end)..self.values.len() as u32;
        let fate = match fate {
            Fate::Changed if values.is_empty() => return,
            Fate::Changed => Fate::Changed,
            Fate::Whole(identity) => Fate::Whole(append(&mut self.identities, [identity]).start),
            Fate::Gone { is_hidden } => Fate::Gone { is_hidden },
        };
        self.values[values.start as usize..].sort_unstable_by_key(|value| value.0);
        self.records.push((index, fate, values));
    }

    /// Adds an input to the pass that is being made, in order of player.
    pub(crate) fn push_input(&mut self, player: PlayerId, timing: Timing, words: &[i64]) {
        self.inputs.push((player, timing, append(&mut self.words, words.iter().copied())));
    }

    pub(crate) fn push_spawn(&mut self, entity: Entity) {
        self.spawns.push(entity);
    }

    pub(crate) fn end_pass(&mut self, step: Option<StepTaken>) {
        let last = self.passes.last().cloned().unwrap_or_default();
        let records = last.records.end..self.records.len() as u32;
        if step.is_some() || !records.is_empty() {
            let inputs = last.inputs.end..self.inputs.len() as u32;
            let spawns = last.spawns.end..self.spawns.len() as u32;
            self.passes.push(Pass { step, records, inputs, spawns });
        }
    }

    /// `toggled` are the indexes, in order, of which the player gains the right or loses it.
    pub(crate) fn push_grant(
        &mut self,
        (player, right): (PlayerId, Right),
        toggled: impl IntoIterator<Item = Index>,
    ) {
        let toggled = append(&mut self.toggled, toggled);
        self.grants.extend((!toggled.is_empty()).then_some((player, right, toggled)));
    }

    pub(crate) fn push_message(
        &mut self,
        posting: Posting,
        players: impl IntoIterator<Item = PlayerId>,
        words: &[i64],
    ) {
        let words = append(&mut self.words, words.iter().copied());
        self.messages.push((posting, append(&mut self.players, players), words));
    }

    #[inline]
    pub(crate) fn records(&self, pass: &Pass) -> impl Iterator<Item = Record<'_>> + use<'_> {
        part(&self.records, &pass.records).iter().map(|(index, fate, values)| {
            let fate = match *fate {
                Fate::Whole(at) => Fate::Whole(self.identities[at as usize]),
                Fate::Changed => Fate::Changed,
                Fate::Gone { is_hidden } => Fate::Gone { is_hidden },
            };
            Record { index: *index, fate, values: part(&self.values, values), words: &self.words }
        })
    }

    pub(crate) fn all_records(&self) -> impl Iterator<Item = Record<'_>> {
        self.passes.iter().flat_map(|pass| self.records(pass))
    }

    pub(crate) fn inputs(
        &self,
        pass: &Pass,
    ) -> impl ExactSizeIterator<Item = (PlayerId, Timing, &[i64])> + use<'_> {
        let inputs = part(&self.inputs, &pass.inputs).iter();
        inputs.map(|(player, timing, words)| (*player, *timing, part(&self.words, words)))
    }

    /// What a step spawned, in order.
    pub(crate) fn spawns(&self, pass: &Pass) -> &[Entity] {
        part(&self.spawns, &pass.spawns)
    }

    pub(crate) fn grants(&self) -> impl ExactSizeIterator<Item = ((PlayerId, Right), &[Index])> {
        let grants = self.grants.iter();
        grants.map(|(player, right, toggled)| ((*player, *right), part(&self.toggled, toggled)))
    }

    pub(crate) fn messages(&self) -> impl ExactSizeIterator<Item = (Posting, &[PlayerId], &[i64])> {
        self.messages.iter().map(|(posting, players, words)| {
            (*posting, part(&self.players, players), part(&self.words, words))
        })
    }
}
