//! The secret that lets a client take its seat again.

use std::fmt;
use std::hash::{BuildHasher, RandomState};

use crate::PlayerId;

/// The first byte of a stored ticket.
const FORMAT: u8 = 1;
const WIRE_BYTES: usize = 24;

pub(crate) type SeatHash = [u8; 32];

/// Why stored bytes are not a [`ReconnectTicket`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ReconnectTicketError {
    /// They start with another format's number.
    #[error("the reconnect ticket has format {0}, and this version reads format {FORMAT}")]
    Format(u8),
    /// They were cut short or added to, and are this many.
    #[error("a reconnect ticket is {expected} bytes, not {0}", expected = 1 + WIRE_BYTES)]
    Length(usize),
}

/// Proof of being a player, for a reconnect. Whoever has it can take the player over.
///
/// A client reconnects with it by itself. Store it only to come back after the game restarts.
#[derive(Clone, Copy)]
pub struct ReconnectTicket {
    player: PlayerId,
    secret: u128,
}

impl ReconnectTicket {
    /// The secret is a keyed hash of the player. The key comes from the operating system, and
    /// `seed` stands in where there is none to ask, as in WebAssembly.
    pub(crate) fn issue(player: PlayerId, key: &RandomState, seed: u64) -> Self {
        let half = |which: u8| u128::from(key.hash_one((seed, player, which)));
        Self { player, secret: half(0) << 64 | half(1) }
    }

    /// For the seat at a replay.
    pub(crate) fn worthless(player: PlayerId) -> Self {
        Self { player, secret: 0 }
    }

    /// All that a server keeps of it. The time that a comparison takes tells nothing of the secret.
    pub(crate) fn hash(&self) -> SeatHash {
        hmac_sha256::Hash::hash(&self.to_wire())
    }

    /// The player whose seat it holds.
    pub fn player(&self) -> PlayerId {
        self.player
    }

    /// The ticket as bytes to store. It means something only to the server that gave it, and to
    /// those that go on from its checkpoints.
    pub fn to_bytes(&self) -> Vec<u8> {
        [&[FORMAT][..], &self.to_wire()].concat()
    }

    /// The inverse of [`to_bytes`](Self::to_bytes).
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, ReconnectTicketError> {
        match bytes {
            [FORMAT, rest @ ..] if let Ok(wire) = rest.try_into() => Ok(Self::from_wire(wire)),
            [FORMAT, ..] | [] => Err(ReconnectTicketError::Length(bytes.len())),
            [format, ..] => Err(ReconnectTicketError::Format(*format)),
        }
    }

    pub(crate) fn to_wire(self) -> [u8; WIRE_BYTES] {
        let mut bytes = [0; _];
        bytes[..8].copy_from_slice(&self.player.0.to_le_bytes());
        bytes[8..].copy_from_slice(&self.secret.to_le_bytes());
        bytes
    }

    pub(crate) fn from_wire(bytes: [u8; WIRE_BYTES]) -> Self {
        let player = PlayerId(u64::from_le_bytes(std::array::from_fn(|at| bytes[at])));
        Self { player, secret: u128::from_le_bytes(std::array::from_fn(|at| bytes[8 + at])) }
    }
}

impl fmt::Debug for ReconnectTicket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ReconnectTicket").field("player", &self.player).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FORMAT_1: &[u8] = b"\x01\x07\x01\0\0\0\0\0\0sixteen of these";

    #[test]
    fn a_ticket_of_format_1_opens_and_is_written_the_same() {
        let ticket = ReconnectTicket::from_bytes(FORMAT_1).unwrap();
        assert_eq!(ticket.player(), PlayerId(263));
        assert_eq!(ticket.secret.to_le_bytes(), *b"sixteen of these");
        assert_eq!(ticket.to_bytes(), FORMAT_1);
    }

    #[test]
    fn other_bytes_are_refused_with_the_cause() {
        let cause = |bytes| ReconnectTicket::from_bytes(bytes).unwrap_err();
        assert_eq!(cause(&[]), ReconnectTicketError::Length(0));
        assert_eq!(cause(&FORMAT_1[..24]), ReconnectTicketError::Length(24));
        assert_eq!(cause(&[2; 25]), ReconnectTicketError::Format(2));
    }
}
