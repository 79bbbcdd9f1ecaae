//! A player's part: it watches the host, and as a successor keeps a checkpoint and counts votes.

use std::time::Duration;

use rustc_hash::FxHashMap;

use super::protocol::{Addresses, Book, Claim, FORMS, FromHost, Roster, Successor, read_book};
use crate::checkpoint::UpdateReader;
use crate::link::Channel;
use crate::session::Service;
use crate::{Client, PlayerId, Time};

const SILENCE: Duration = Duration::from_secs(2);
/// The second successor gives the first this long.
const HEAD_START: Duration = Duration::from_secs(2);
/// A vote, or a host's word that it is there, counts for this long.
const FRESH: Duration = Duration::from_secs(1);
const MAX_UPDATE_BYTES: usize = 1 << 30;

#[derive(Default)]
pub(super) struct Following {
    pub(super) roster: Option<Roster>,
    pub(super) reader: Option<UpdateReader>,
    /// The connection on which the host was last greeted, and what it was told.
    greeted: Option<(u64, Addresses)>,
    pieces: Vec<u8>,
    /// The client's mark of when it last heard the host, and this one's of when that last changed.
    heard: (Option<Time>, Time),
    suspects_since: Option<Time>,
    vouched_at: Option<Time>,
    votes: FxHashMap<PlayerId, Time>,
}

impl Following {
    pub(super) fn update(
        &mut self,
        client: &mut Client,
        (addresses, book): (Addresses, &mut Book),
        now: Time,
    ) {
        if let Some(connection) = client.connection_id() {
            if self.greeted.as_ref().is_none_or(|it| it.0 != connection) {
                self.pieces = Vec::new();
            }
            if self.greeted.as_ref().is_none_or(|it| (it.0, &it.1) != (connection, &addresses)) {
                let greeting = FORMS.write(&addresses).unwrap_or_default();
                client
                    .send_service(Service::Succession, Channel::ReliableOrdered, &greeting, None)
                    .ok();
                self.greeted = Some((connection, addresses));
            }
        }
        let mut bytes = Vec::new();
        while client.poll_service(Service::Succession, &mut bytes) {
            match bytes.split_first() {
                Some((&FromHost::ROSTER, rest)) => self.take_roster(FORMS.read(rest)),
                Some((&FromHost::PIECE, piece)) => self.take_piece(piece, book),
                _ => {}
            }
        }
        if client.heard_at().is_some_and(|it| self.heard.0.replace(it) != Some(it)) {
            self.heard.1 = now;
        }
        let suspects =
            self.roster.as_ref().is_some_and(|it| it.is_leaving || now - self.heard.1 >= SILENCE);
        self.suspects_since = suspects.then(|| self.suspects_since.unwrap_or(now));
    }

    /// Until a new host has successors of its own, the old ones are better than none.
    fn take_roster(&mut self, roster: Option<Roster>) {
        match (roster, &mut self.roster) {
            (Some(new), Some(old)) if new.successors.is_empty() => old.claim = new.claim,
            (Some(new), old) => *old = Some(new),
            (None, _) => {}
        }
    }

    fn take_piece(&mut self, piece: &[u8], book: &mut Book) {
        self.pieces.extend(piece.iter().take(MAX_UPDATE_BYTES - self.pieces.len()));
        while let Some((length, rest)) = self.pieces.split_first_chunk()
            && let Some((update, rest)) =
                rest.split_at_checked(u32::from_le_bytes(*length) as usize)
        {
            self.reader = UpdateReader::read(self.reader.take(), update);
            self.reader.iter().for_each(|reader| *book = read_book(&reader.notes));
            self.pieces = rest.to_vec();
        }
    }

    /// The client is on its way to another host, who has as long to answer as the last had.
    pub(super) fn start_over(&mut self, claim: &Claim, now: Time) {
        (self.heard.1, self.suspects_since, self.vouched_at) = (now, None, None);
        self.votes.clear();
        let (claim, successors) = (claim.clone(), Vec::new());
        let roster = self.roster.get_or_insert(Roster {
            claim: claim.clone(),
            voters: 0,
            successors,
            is_leaving: false,
        });
        roster.successors.retain(|it| it.player != claim.player);
        (roster.claim, roster.is_leaving) = (claim, false);
    }

    pub(super) fn inherit(&mut self, me: PlayerId) {
        if let Some(roster) = &mut self.roster {
            roster.successors.retain(|it| it.player == me);
            roster.is_leaving = true;
        }
    }

    pub(super) fn note_vote(&mut self, player: PlayerId, now: Time) {
        self.votes.insert(player, now);
    }

    /// The host has said, by post, that it is there.
    pub(super) fn note_host(&mut self, now: Time) {
        self.vouched_at = Some(now);
    }

    /// The successors, while the host is suspected.
    pub(super) fn candidates(&self) -> Option<&[Successor]> {
        self.suspects_since.and(self.roster.as_ref()).map(|roster| &*roster.successors)
    }

    pub(super) fn is_voting(&self, now: Time) -> bool {
        self.suspects_since.is_some() && self.vouched_at.is_none_or(|it| now - it > FRESH)
    }

    /// A lone player cannot tell the host's death from their own outage, so it takes two votes.
    pub(super) fn is_elected(&self, me: PlayerId, now: Time) -> bool {
        let (Some(roster), Some(since), Some(_)) =
            (&self.roster, self.suspects_since, &self.reader)
        else {
            return false;
        };
        let Some(place) = roster.successors.iter().position(|it| it.player == me) else {
            return false;
        };
        let votes = 1 + self.votes.values().filter(|&&it| now - it <= FRESH).count() as u32;
        let has_most = votes >= 2 && votes > roster.voters / 2 && self.is_voting(now);
        (has_most || roster.is_leaving) && now - since >= HEAD_START * place as u32
    }
}
