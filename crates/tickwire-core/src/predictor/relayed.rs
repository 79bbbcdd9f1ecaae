//! What a client knows of other players' inputs, and what it guesses past that.

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicU64, Ordering};

use super::Input;
use super::input::{InputDecoder, InputEntry, read_relayed};
use super::known::Known;
use super::state::PredictedState;
use crate::schema::LayoutProjection;
use crate::{PlayerId, Tick};

/// A player whom the server has not mentioned for this long is out of sight, or gone.
const FORGET_TICKS: u64 = 32;

/// A guess is repeated at most this often, and then stays as it is.
const MAX_REPEATS: u64 = 64;

/// For each player: the deepest replay, and all that a server can hold beyond it.
const MAX_TICKS: usize = 256 + 64;

/// For all players together, where an input counts as `ENTRY_WORDS` more than it has.
const MAX_WORDS: usize = 1 << 21;
const ENTRY_WORDS: usize = 16;

const MAX_SPARE_ENTRIES: usize = 256;

#[derive(Debug, Default)]
struct OtherPlayer {
    /// In rising order of tick.
    entries: VecDeque<InputEntry>,
    heard: Tick,
    /// The last tick for which the step read their input. It reads through a shared reference.
    last_read: AtomicU64,
    /// The step was given an input that has since proved wrong.
    was_misjudged: bool,
}

impl OtherPlayer {
    /// The newest entry up to `tick`.
    fn entry(&self, tick: Tick) -> Option<&InputEntry> {
        self.entries.get(self.entries.partition_point(|it| it.tick <= tick).checked_sub(1)?)
    }

    fn input<I: Input>(&self, projection: &LayoutProjection, tick: Tick) -> Option<I> {
        let entry = self.entry(tick)?;
        let repeats = 0..(tick.0 - entry.tick.0).min(MAX_REPEATS);
        Some(repeats.fold(projection.read(&entry.words, &|_| true), |it: I, _| it.repeat()))
    }

    fn put(&mut self, tick: Tick, entry: &InputEntry, spare: &mut Vec<InputEntry>) {
        let at = self.entries.binary_search_by_key(&tick, |it| it.tick).unwrap_or_else(|at| {
            self.entries.insert(at, spare.pop().unwrap_or_default());
            at
        });
        self.entries[at].assign(tick, entry.view_lag, &entry.words);
        if self.entries.len() > MAX_TICKS {
            self.entries.pop_front();
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct RelayedInputs {
    players: BTreeMap<PlayerId, OtherPlayer>,
    /// At least what is held, in the unit of `MAX_WORDS`.
    held_words: usize,
    decoder: InputDecoder,
    spare: Vec<InputEntry>,
    words: [Vec<i64>; 2],
}

impl RelayedInputs {
    /// Takes a message from the server. `last` is the last tick that has been predicted.
    pub(super) fn take<I: Input>(
        &mut self,
        known: Known<'_>,
        last: Option<&PredictedState>,
        bytes: &[u8],
    ) {
        let Some((id, projection)) = known.projection.message::<I>() else { return };
        let info = &known.schema.messages()[id.index()];
        let result = read_relayed(info, bytes, &mut self.decoder, |heard, player, entries| {
            let words: usize = entries.iter().map(|it| it.words.len() + ENTRY_WORDS).sum();
            let is_news = !entries.is_empty() || self.players.contains_key(&player);
            if !is_news || self.held_words + words > MAX_WORDS {
                return;
            }
            self.held_words += words;
            let other = self.players.entry(player).or_insert_with(|| {
                // What they drive has been predicted without any input.
                let drives = |last: &&PredictedState| {
                    known.world.owned_by(player).any(|entity| last.is_alive(entity))
                };
                let last_read = last.filter(drives).map_or(0, |last| last.tick.0).into();
                OtherPlayer { last_read, ..OtherPlayer::default() }
            });
            let last_read = Tick(*other.last_read.get_mut());
            other.heard = heard;
            if entries.is_empty() {
                other.was_misjudged |= !other.entries.is_empty() && heard <= last_read;
                other.entries.clear();
            }
            for entry in entries.iter().rev() {
                let tick = heard + entry.tick.0;
                if tick <= last_read && !other.was_misjudged {
                    let actual = projection.read(&entry.words, &|_| true);
                    other.was_misjudged = other
                        .input::<I>(projection, tick)
                        .is_none_or(|given| differ(projection, [given, actual], &mut self.words));
                }
                other.put(tick, entry, &mut self.spare);
            }
        });
        if let Err(error) = result {
            tracing::debug!("dropped a message of relayed inputs: {error}");
        }
    }

    /// Forgets what no replay from `reconciled` needs.
    pub(super) fn settle(&mut self, reconciled: Tick) {
        self.held_words = 0;
        self.players.retain(|_, OtherPlayer { entries, heard, .. }| {
            while entries.get(1).is_some_and(|second| second.tick <= reconciled) {
                self.spare.extend(entries.pop_front());
            }
            let words = entries.iter().map(|it| it.words.capacity() + ENTRY_WORDS);
            self.held_words += ENTRY_WORDS + words.sum::<usize>();
            reconciled <= *heard + FORGET_TICKS
        });
        self.spare.truncate(MAX_SPARE_ENTRIES);
    }

    /// A player's input for a tick: what was relayed, or else a repeat of the newest before it.
    pub(super) fn input<I: Input>(
        &self,
        projection: &LayoutProjection,
        player: PlayerId,
        tick: Tick,
    ) -> Option<I> {
        let other = self.players.get(&player)?;
        other.last_read.fetch_max(tick.0, Ordering::Relaxed);
        other.input(projection, tick)
    }

    /// The tick that a player was drawing when they made their input for `tick`.
    pub(super) fn view_tick(&self, player: PlayerId, tick: Tick) -> Option<f64> {
        Some(tick.0 as f64 - self.players.get(&player)?.entry(tick)?.view_lag.ticks())
    }

    /// Names a player whose input was guessed wrongly since the last call: `suspect`, if they are
    /// one.
    pub(super) fn take_misjudged(&mut self, suspect: Option<PlayerId>) -> Option<PlayerId> {
        let mut named = None;
        for (&player, other) in &mut self.players {
            if std::mem::take(&mut other.was_misjudged)
                && (named.is_none() || Some(player) == suspect)
            {
                named = Some(player);
            }
        }
        named
    }
}

/// Compares as words, and so leaves out the fields that only the server's version has.
fn differ<I: Input>(
    projection: &LayoutProjection,
    inputs: [I; 2],
    words: &mut [Vec<i64>; 2],
) -> bool {
    for (input, words) in inputs.iter().zip(&mut *words) {
        words.clear();
        projection.write(input, words).unwrap_or_default();
    }
    words[0] != words[1]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::harness::Harness;
    use crate::wire::BitWriter;
    use crate::{Replicate, Schema, Server};

    #[derive(Replicate, Clone, Debug, Default, PartialEq)]
    struct Walk(i8);
    impl Input for Walk {}

    /// A message that gives a player one input for each of the 64 ticks after `tick`.
    fn message(known: Known<'_>, tick: u64, player: u64) -> Vec<u8> {
        let mut out = BitWriter::default();
        [0, tick].into_iter().for_each(|number| out.write_unsigned(number));
        out.write_bit(true);
        out.write_unsigned(player);
        out.write_bit(true);
        [64, 0].into_iter().for_each(|number| out.write_unsigned(number));
        known.schema.messages()[0].encode(None, &[1], &mut out, &mut |_, _| {});
        (0..63).for_each(|_| out.write_bit(false));
        out.write(0b011, 3);
        out.as_bytes().to_vec()
    }

    #[test]
    fn a_server_cannot_fill_a_client_with_ticks_or_players() {
        let schema = Schema::builder().message::<Walk>().build().unwrap();
        let mut harness = Harness::new(Server::builder(schema).build().unwrap(), 1);
        harness.join();
        let (known, mut relayed) =
            (harness.clients[0].overlay().unwrap().known, RelayedInputs::default());
        let held = |relayed: &RelayedInputs| -> usize {
            relayed.players.values().map(|it| it.entries.len()).sum()
        };
        for tick in (0..100).map(|at| at * 64).chain([u64::MAX]) {
            relayed.take::<Walk>(known, None, &message(known, tick, 2));
        }
        assert_eq!(held(&relayed), MAX_TICKS);
        for player in 3..4000 {
            relayed.take::<Walk>(known, None, &message(known, 1000, player));
            if player % 500 == 0 {
                relayed.settle(Tick(0));
            }
        }
        assert!((100_000..MAX_WORDS / ENTRY_WORDS).contains(&held(&relayed)));
        relayed.settle(Tick(1000 + FORGET_TICKS + 1));
        assert_eq!(relayed.players.len(), 1);
    }
}
