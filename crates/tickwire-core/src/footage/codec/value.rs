//! A component, message or input, coded against the last one in its place.

use super::coder::{Coder, Number, Odds};
use super::lane::{LaneOdds, Motion, Neighbour};
use crate::footage::state::store;

/// The most words that a schema gives one value.
const MAX_WORDS: u64 = 1 << 21;

/// The last value in one place, and its past.
#[derive(Clone, Debug, Default)]
pub(super) struct Track {
    pub(super) words: Vec<i64>,
    motions: Vec<Motion>,
    /// A bit for each time that it might have changed, the latest lowest.
    changes: u8,
}

impl Track {
    pub(super) fn starting_at(words: &[i64]) -> Self {
        Self { words: words.to_vec(), ..Self::default() }
    }

    /// Each word is counted with its motion, which a flat value has.
    pub(super) fn size_words(&self) -> usize {
        8 + 4 * self.words.len()
    }
}

#[derive(Debug)]
enum Form {
    Flat(Vec<LaneOdds>),
    /// The odds of how many words are kept at each end, how many are new, and of those.
    Sized(Box<[Number; 4]>),
}

/// What is known of one type's values.
#[derive(Debug)]
pub(super) struct ValueOdds {
    form: Form,
    changes: [[Odds; 8]; 2],
    /// What a value with no place of its own is coded against.
    pub(super) last: Track,
}

impl ValueOdds {
    /// A flat type has a modulus for each word, which is zero unless that wraps.
    pub(super) fn new(moduli: Option<impl Iterator<Item = i64>>) -> Self {
        let lanes: Option<Vec<_>> = moduli.map(|all| all.map(LaneOdds::new).collect());
        let last = Track::starting_at(&vec![0; lanes.as_ref().map_or(0, Vec::len)]);
        let form = lanes.map_or_else(|| Form::Sized(Box::default()), Form::Flat);
        Self { form, changes: Default::default(), last }
    }

    /// Says whether `track` changes, to `wanted` if that is given. `follows_change` is a hint.
    #[inline]
    pub(super) fn code_change(
        &mut self,
        coder: &mut Coder,
        track: &mut Track,
        wanted: Option<&[i64]>,
        follows_change: bool,
    ) -> bool {
        let wanted = wanted.filter(|&wanted| wanted != track.words);
        let odds = &mut self.changes[usize::from(follows_change)][usize::from(track.changes & 7)];
        let is_changed = coder.flag(odds, wanted.is_some());
        track.changes = track.changes << 1 | u8::from(is_changed);
        if is_changed {
            self.form.code(coder, track, wanted.unwrap_or_default());
        }
        is_changed
    }

    pub(super) fn code_new(&mut self, coder: &mut Coder, wanted: Option<&[i64]>) -> &[i64] {
        let mut last = std::mem::take(&mut self.last);
        self.code_change(coder, &mut last, wanted, false);
        self.last = last;
        &self.last.words
    }
}

impl Form {
    #[inline]
    fn code(&mut self, coder: &mut Coder, track: &mut Track, wanted: &[i64]) {
        let lanes = match self {
            Self::Flat(lanes) => lanes,
            Self::Sized(odds) => return code_sized(coder, odds, &mut track.words, wanted),
        };
        track.motions.resize(lanes.len(), Motion::default());
        let mut before = Neighbour::default();
        let places = track.words.iter_mut().zip(&mut track.motions);
        for (at, (lane, place)) in lanes.iter_mut().zip(places).enumerate() {
            before = lane.code(coder, place, wanted.get(at).copied().unwrap_or(0), before);
        }
    }
}

fn code_sized(coder: &mut Coder, odds: &mut [Number; 4], old: &mut Vec<i64>, wanted: &[i64]) {
    let [heads, tails, lengths, differences] = odds;
    let is_same = |pair: &(&i64, &i64)| pair.0 == pair.1;
    let head = old.iter().zip(wanted).take_while(is_same).count();
    let tail =
        old[head..].iter().rev().zip(wanted[head..].iter().rev()).take_while(is_same).count();
    let middle = &wanted[head..wanted.len() - tail];

    let head = coder.number(heads, head as u64).min(old.len() as u64) as usize;
    let tail = coder.number(tails, tail as u64).min((old.len() - head) as u64) as usize;
    let room = MAX_WORDS.saturating_sub((head + tail) as u64);
    let mut new = old[..head].to_vec();
    for at in 0..coder.number(lengths, middle.len() as u64).min(room) as usize {
        if coder.is_spent {
            break;
        }
        let base = old.get(head + at).copied().unwrap_or(0);
        let difference = middle.get(at).map_or(0, |word| word.wrapping_sub(base));
        new.push(base.wrapping_add(coder.signed(differences, difference)));
    }
    new.extend(&old[old.len() - tail..]);
    store(&new, old);
}
