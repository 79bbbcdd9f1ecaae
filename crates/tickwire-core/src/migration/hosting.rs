//! A host's part: it picks successors, keeps them up to date, and tells everyone who they are.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use super::protocol::{
    Addresses, Book, Claim, Contact, FORMS, FromHost, Roster, Successor, write_book,
};
use crate::checkpoint::{Checkpoint, CheckpointError, UpdateWriter};
use crate::link::Channel;
use crate::session::Service;
use crate::transport::PathKind;
use crate::{PlayerId, Server, Time};

const SUCCESSORS: usize = 2;
const UPDATE_INTERVAL: Duration = Duration::from_millis(250);
/// A successor whose link has stalled for so long makes way for one whose link has not.
const PATIENCE: Duration = Duration::from_secs(3);
/// An absent player is told who hosts from this long after they went, until that long.
const TELLING: std::ops::Range<Duration> = Duration::from_millis(1500)..Duration::from_secs(300);
const MAX_TOLD_AT_ONCE: usize = 8;
const PIECE_BYTES: usize = 4096;

pub(super) struct Options {
    pub(super) bytes_per_second: u32,
    pub(super) may_succeed: Box<dyn Fn(PlayerId) -> bool + Send + Sync>,
}

struct Voter {
    connection: u64,
    addresses: Addresses,
    told: Option<Roster>,
    answered_at: Time,
}

struct Heir {
    player: PlayerId,
    connection: u64,
    writer: UpdateWriter,
    unsent: VecDeque<u8>,
    updated_at: Option<Time>,
    /// When the budget next allows a piece.
    due: Time,
    has_checkpoint: bool,
}

impl Heir {
    fn send(&mut self, server: &mut Server, bytes_per_second: f64, now: Time) {
        let is_clear = |server: &Server, bytes| {
            server.undelivered_bytes(self.player, Service::Succession) <= bytes
        };
        self.has_checkpoint |=
            self.updated_at.is_some() && self.unsent.is_empty() && is_clear(server, 0);
        self.due = self.due.max(now - UPDATE_INTERVAL);
        while !self.unsent.is_empty() && self.due <= now && is_clear(server, 16 * PIECE_BYTES) {
            let len = self.unsent.len().min(PIECE_BYTES);
            let piece = Vec::from_iter(
                [FromHost::PIECE].into_iter().chain(self.unsent.range(..len).copied()),
            );
            if server
                .send_service(
                    self.player,
                    Service::Succession,
                    Channel::ReliableOrdered,
                    &piece,
                    None,
                )
                .is_err()
            {
                return;
            }
            self.unsent.drain(..len);
            self.due += Duration::from_secs_f64(len as f64 / bytes_per_second);
        }
    }

    fn is_due(&self, server: &Server, now: Time) -> bool {
        let is_keeping_up =
            server.undelivered_bytes(self.player, Service::Succession) < 2 * PIECE_BYTES;
        self.updated_at.is_none_or(|last| {
            self.has_checkpoint
                && self.unsent.is_empty()
                && is_keeping_up
                && now - last >= UPDATE_INTERVAL
        })
    }
}

#[derive(Default)]
pub(super) struct Hosting {
    voters: BTreeMap<PlayerId, Voter>,
    /// The first choice first.
    heirs: Vec<Heir>,
    /// Since when each player of the book has had no connection.
    absences: BTreeMap<PlayerId, Time>,
    beat_at: Time,
    is_leaving: bool,
}

impl Hosting {
    /// All of the book are absent from a match that has just been taken over.
    pub(super) fn new(server: &mut Server, book: &Book, now: Time) -> Self {
        server.extras.mirror.get_or_insert_default();
        Self { absences: book.keys().map(|&player| (player, now)).collect(), ..Self::default() }
    }

    pub(super) fn update(
        &mut self,
        server: &mut Server,
        (claim, book): (&Claim, &mut Book),
        options: &Options,
        now: Time,
    ) -> Result<(), CheckpointError> {
        self.take_greetings(server, book, now);
        self.call_roll(server, book, now);
        if !self.is_leaving {
            self.choose_heirs(server, options, now);
            self.write_updates(server, book, |heir| heir.is_due(server, now), now)?;
        }
        let bytes_per_second =
            if self.is_leaving { f64::INFINITY } else { options.bytes_per_second.max(1).into() };
        self.heirs.iter_mut().for_each(|heir| heir.send(server, bytes_per_second, now));
        self.tell_voters(server, claim, now);
        Ok(())
    }

    fn take_greetings(&mut self, server: &mut Server, book: &mut Book, now: Time) {
        let mut bytes = Vec::new();
        while let Some(player) = server.poll_service(Service::Succession, &mut bytes) {
            if let (Some(connection), Some(key), Some(addresses)) = (
                server.connection_id(player),
                server.seat_hash(player),
                FORMS.read::<Addresses>(&bytes),
            ) {
                book.insert(player, Contact { key, address: addresses.post.clone() });
                self.voters
                    .insert(player, Voter { connection, addresses, told: None, answered_at: now });
            }
        }
    }

    fn call_roll(&mut self, server: &Server, book: &mut Book, now: Time) {
        // A first successor who goes from a leaving host has taken over, so the second must not move up.
        self.voters.retain(|&player, it| {
            self.is_leaving || server.connection_id(player) == Some(it.connection)
        });
        self.heirs
            .retain(|it| self.is_leaving || server.connection_id(it.player) == Some(it.connection));
        for (&player, voter) in &mut self.voters {
            if server.link_stats(player).is_some_and(|link| !link.stalled) {
                voter.answered_at = now;
            }
        }
        book.retain(|&player, _| {
            // A seat that went with no absence before it was given up on purpose.
            let has_left =
                server.seat_hash(player).is_none() && !self.absences.contains_key(&player);
            let is_absent = !has_left && !server.is_connected(player);
            if is_absent && now - *self.absences.entry(player).or_insert(now) < TELLING.end {
                return true;
            }
            self.absences.remove(&player);
            !has_left && !is_absent
        });
    }

    fn choose_heirs(&mut self, server: &Server, options: &Options, now: Time) {
        let is_fit = |player| server.spectating(player).is_none() && (options.may_succeed)(player);
        let is_new = |player| self.heirs.iter().all(|heir| heir.player != player);
        let candidates = self.voters.iter().filter(|&(&player, voter)| {
            let has_post = !voter.addresses.post.is_empty();
            voter.answered_at == now && has_post && is_new(player) && is_fit(player)
        });
        let best = candidates.min_by_key(|(player, _)| {
            server.link_stats(**player).map(|it| (it.path != PathKind::Direct, it.rtt))
        });
        let Some((&player, &Voter { connection, .. })) = best else { return };
        self.heirs.retain(|heir| {
            self.voters.get(&heir.player).is_some_and(|it| now - it.answered_at < PATIENCE)
        });
        if self.heirs.len() < SUCCESSORS {
            let (writer, unsent, updated_at, has_checkpoint) = Default::default();
            self.heirs.push(Heir {
                player,
                connection,
                writer,
                unsent,
                updated_at,
                due: now,
                has_checkpoint,
            });
        }
    }

    fn write_updates(
        &mut self,
        server: &Server,
        book: &Book,
        is_due: impl Fn(&Heir) -> bool,
        now: Time,
    ) -> Result<(), CheckpointError> {
        let mut checkpoint: Option<Checkpoint> = None;
        for heir in self.heirs.iter_mut().filter(|heir| is_due(heir)) {
            let checkpoint = checkpoint.get_or_insert_with(|| {
                let mut checkpoint = server.checkpoint();
                write_book(book, &mut checkpoint.notes);
                checkpoint
            });
            let update = heir.writer.write(checkpoint)?;
            heir.unsent.extend((update.len() as u32).to_le_bytes().into_iter().chain(update));
            heir.updated_at = Some(now);
        }
        Ok(())
    }

    fn tell_voters(&mut self, server: &mut Server, claim: &Claim, now: Time) {
        let heirs = self.heirs.iter().filter(|heir| heir.has_checkpoint || self.is_leaving);
        let successor = |&Heir { player, .. }: &Heir| {
            Some(Successor { player, addresses: self.voters.get(&player)?.addresses.clone() })
        };
        let (successors, voters) =
            (heirs.filter_map(successor).collect(), self.voters.len() as u32);
        let roster =
            Roster { claim: claim.clone(), voters, successors, is_leaving: self.is_leaving };
        let is_beat_due = now - self.beat_at >= UPDATE_INTERVAL;
        self.beat_at = if is_beat_due { now } else { self.beat_at };
        for (&player, voter) in &mut self.voters {
            let mut send = |channel, bytes: &[u8]| {
                server.send_service(player, Service::Succession, channel, bytes, None).is_ok()
            };
            let is_owed_pieces = self.is_leaving
                && self.heirs.iter().any(|it| it.player == player && !it.unsent.is_empty());
            if voter.told.as_ref() != Some(&roster) && !is_owed_pieces {
                let message =
                    [vec![FromHost::ROSTER], FORMS.write(&roster).unwrap_or_default()].concat();
                voter.told = send(Channel::ReliableOrdered, &message).then(|| roster.clone());
            } else if is_beat_due {
                // A world at rest is sent too little for silence to mean anything.
                send(Channel::Unreliable, &[FromHost::BEAT]);
            }
        }
    }

    /// The absent players who are to be told who hosts. More than a few take turns.
    pub(super) fn absentees(&self, now: Time) -> impl Iterator<Item = PlayerId> {
        let due = Vec::from_iter(
            self.absences.iter().filter(|it| now - *it.1 >= TELLING.start).map(|it| *it.0),
        );
        let first = now.since_origin().as_secs() as usize / 4 * MAX_TOLD_AT_ONCE;
        (0..due.len().min(MAX_TOLD_AT_ONCE)).map(move |at| due[(first + at) % due.len()])
    }

    /// Writes the last checkpoint. `false` if there is nobody to take it.
    pub(super) fn leave(&mut self, server: &Server, book: &Book, now: Time) -> bool {
        self.is_leaving = true;
        !self.heirs.is_empty() && self.write_updates(server, book, |_| true, now).is_ok()
    }

    /// Whether the first successor knows that the host is leaving, and whether everyone does.
    pub(super) fn has_told(&self, server: &Server) -> (bool, bool) {
        let knows = |&player: &PlayerId| {
            let told = self.voters.get(&player).and_then(|it| it.told.as_ref());
            (told.is_some_and(|it| it.is_leaving) || !server.is_connected(player))
                && server.undelivered_bytes(player, Service::Succession) == 0
        };
        (self.heirs.first().is_some_and(|it| knows(&it.player)), self.voters.keys().all(knows))
    }

    pub(super) fn successors(&self) -> impl Iterator<Item = PlayerId> {
        self.heirs.iter().filter(|heir| heir.has_checkpoint).map(|heir| heir.player)
    }
}
