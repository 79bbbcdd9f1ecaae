//! What hosts, successors and players say to each other.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use hmac_sha256::HMAC;

use crate::server::{Notes, Subject};
use crate::session::{Forms, SeatHash};
use crate::{PlayerId, Replicate};

/// Two must fit a packet.
pub(super) const MAX_ADDRESS_BYTES: usize = 400;

pub(super) static FORMS: LazyLock<Forms> = LazyLock::new(|| {
    Forms::new(|it| {
        it.component::<Roster>()
            .component::<Letter>()
            .component::<Contact>()
            .component::<Addresses>()
    })
});

/// Who hosts. Of two, the one with the higher number does, and then the higher player.
#[derive(Replicate, Clone, Debug, PartialEq)]
pub(super) struct Claim {
    pub(super) number: u32,
    pub(super) player: PlayerId,
    /// Of its match, and of its own post.
    #[replicate(max_len = 400)]
    pub(super) join: String,
    #[replicate(max_len = 400)]
    pub(super) address: String,
}

impl Claim {
    pub(super) fn rank(&self) -> (u32, PlayerId) {
        (self.number, self.player)
    }
}

#[derive(Replicate, Clone, Debug, PartialEq)]
pub(super) struct Successor {
    pub(super) player: PlayerId,
    pub(super) addresses: Addresses,
}

/// What a player tells the host. Either is empty while they do not listen there.
#[derive(Replicate, Clone, Debug, Default, PartialEq)]
pub(super) struct Addresses {
    #[replicate(max_len = 400)]
    pub(super) post: String,
    /// Where they would host.
    #[replicate(max_len = 400)]
    pub(super) join: String,
}

/// What a host tells every player.
#[derive(Replicate, Clone, Debug, PartialEq)]
pub(super) struct Roster {
    pub(super) claim: Claim,
    /// How many can vote.
    pub(super) voters: u32,
    /// Those who have a checkpoint, the first choice first.
    #[replicate(max_len = 2)]
    pub(super) successors: Vec<Successor>,
    /// A successor who reads this has the last checkpoint.
    pub(super) is_leaving: bool,
}

impl Roster {
    /// The next host's claim, where everyone can go to it without asking.
    pub(super) fn heir(&self) -> Option<Claim> {
        let first = self
            .successors
            .first()
            .filter(|it| self.is_leaving && !it.addresses.join.is_empty())?;
        let Addresses { post: address, join } = first.addresses.clone();
        Some(Claim {
            number: self.claim.number.saturating_add(1),
            player: first.player,
            join,
            address,
        })
    }
}

/// The first byte of what a host sends a player. A player sends only their [`Addresses`].
pub(super) struct FromHost;

impl FromHost {
    pub(super) const BEAT: u8 = 0;
    pub(super) const ROSTER: u8 = 1;
    /// Of a run of updates to the checkpoint, each after its length in four bytes.
    pub(super) const PIECE: u8 = 2;
}

#[derive(Replicate, Clone, Copy, Debug, PartialEq)]
pub(super) enum Purpose {
    /// The player has lost this host.
    Vote,
    /// The sender is this host.
    Hosting,
    /// This is the newest host that the sender knows of.
    Hearsay,
}

/// What goes from post to post, outside any session.
///
/// It is signed with the hash of one player's ticket. Only that player, and those who have been a
/// host or a successor, know it. So no other player can forge a vote or a host.
#[derive(Replicate, Debug)]
pub(super) struct Letter {
    pub(super) purpose: Purpose,
    /// The one who votes, or else the one who is told.
    pub(super) player: PlayerId,
    pub(super) claim: Claim,
}

impl Letter {
    pub(super) fn seal(&self, key: &SeatHash) -> Vec<u8> {
        let body = FORMS.write(self).unwrap_or_default();
        [&HMAC::mac(&body, key)[..], &body].concat()
    }

    pub(super) fn open(
        bytes: &[u8],
        key: impl FnOnce(&Self) -> Option<SeatHash>,
    ) -> Option<(Self, SeatHash)> {
        let (signature, body) = bytes.split_first_chunk()?;
        let letter = FORMS.read(body)?;
        let key = key(&letter)?;
        HMAC::verify(body, key, signature).then_some((letter, key))
    }
}

/// How to reach a player, and to be believed by them.
#[derive(Replicate, Clone, Debug)]
pub(super) struct Contact {
    pub(super) key: SeatHash,
    /// Empty for one who has no post.
    #[replicate(max_len = 400)]
    pub(super) address: String,
}

pub(super) type Book = BTreeMap<PlayerId, Contact>;

pub(super) fn write_book(book: &Book, notes: &mut Notes) {
    notes.extend(
        book.iter().filter_map(|(player, it)| {
            Some(((Subject::CONTACT, player.0), FORMS.write(it)?.into()))
        }),
    );
}

pub(super) fn read_book(notes: &Notes) -> Book {
    let contacts = notes.range((Subject::CONTACT, 0)..=(Subject::CONTACT, u64::MAX));
    contacts.filter_map(|(key, bytes)| Some((PlayerId(key.1), FORMS.read(bytes)?))).collect()
}
