//! What clients have sent.

use std::collections::BTreeMap;

use super::row::{OTHERS, Row, Tally, listed, remainder, sum_bits};
use crate::PlayerId;

/// What some of a client's bytes were for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Inbound {
    Inputs,
    /// The game's messages, calls and replies.
    Messages,
    /// Packet headers.
    Acks,
    OwnerWrites,
    Mirroring,
    /// Joining, loading and leaving.
    Session,
    /// Segment headers.
    Framing,
    Unreadable,
    Transport,
}

const KIND_NAMES: [&str; 9] = [
    "inputs",
    "messages",
    "acks",
    "owner writes",
    "mirroring",
    "session",
    "framing",
    "unreadable",
    "transport overhead",
];

/// Bits by kind, and the packets that they came in.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Intake {
    kinds: [Tally; KIND_NAMES.len()],
    pub(crate) packets: u64,
}

impl Intake {
    pub(crate) fn charge(&mut self, kind: Inbound, bytes: u64, count: u64) {
        self.kinds[kind as usize].add(bytes * 8, count);
    }

    pub(crate) fn add(&mut self, other: &Self) {
        self.kinds.iter_mut().zip(other.kinds).for_each(|(sum, it)| sum.add(it.bits, it.count));
        self.packets += other.packets;
    }

    fn without(mut self, other: &Self) -> Self {
        self.kinds.iter_mut().zip(other.kinds).for_each(|(sum, it)| *sum = sum.without(it));
        self.packets = self.packets.saturating_sub(other.packets);
        self
    }

    fn total(&self) -> Tally {
        Tally { bits: sum_bits(&self.kinds), count: self.packets }
    }

    fn rows(self) -> impl Iterator<Item = Row<'static>> {
        listed(KIND_NAMES.into_iter().zip(self.kinds))
    }
}

/// What a server's clients have sent it, in bits.
///
/// [`kinds`](Self::kinds) add up to [`total_bits`](Self::total_bits), and so do
/// [`connections`](Self::connections).
#[derive(Clone, Debug)]
pub struct Received {
    pub(crate) all: Intake,
    /// Each is a share of `all`.
    players: BTreeMap<PlayerId, Intake>,
    calls: Vec<(String, Tally)>,
}

impl Received {
    pub(super) fn new(call_names: Vec<String>) -> Self {
        let calls = call_names.into_iter().map(|name| (name, Tally::default())).collect();
        Self { all: Intake::default(), players: BTreeMap::new(), calls }
    }

    /// Puts down to a player what is already counted among all.
    pub(crate) fn file(&mut self, player: PlayerId, intake: &Intake) {
        self.players.entry(player).or_default().add(intake);
    }

    pub(super) fn forget(&mut self, player: PlayerId) {
        self.players.remove(&player);
    }

    /// Notes a whole message, whose bytes were counted as they came.
    pub(crate) fn charge_call(&mut self, message_index: usize, bytes: u64) {
        self.calls[message_index].1.add(bytes * 8, 1);
    }

    /// Eight times the bytes that the server's transports received.
    pub fn total_bits(&self) -> u64 {
        self.all.total().bits
    }

    /// Everything received, by what it was: inputs, the game's messages, acks, owner writes,
    /// mirroring, the session's own messages, framing, unreadable packets and transport overhead.
    pub fn kinds(&self) -> impl Iterator<Item = Row<'static>> + use<> {
        self.all.rows()
    }

    /// The row of messages by type. Bytes that came twice, or have not made a whole message, are
    /// in the row [`Row::REST`].
    pub fn calls(&self) -> impl Iterator<Item = Row<'_>> {
        let rows = || listed(self.calls.iter().map(|(name, tally)| (name.as_str(), *tally)));
        rows().chain(remainder(self.all.kinds[Inbound::Messages as usize].bits, rows()))
    }

    /// Everything received, by sender, each with its own [`kinds`](Self::kinds).
    pub fn connections(
        &self,
    ) -> impl Iterator<Item = (Row<'_>, impl Iterator<Item = Row<'static>> + use<>)> {
        let others = self.players.values().fold(self.all, Intake::without);
        let others = (others.total().bits > 0).then(|| (OTHERS.to_owned(), others));
        let players = self.players.iter().map(|(player, intake)| (player.to_string(), *intake));
        players.chain(others).map(|(name, intake)| (intake.total().named(name), intake.rows()))
    }
}
