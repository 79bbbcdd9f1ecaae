//! The secret that lets a client take its seat again.

use std::fmt;
use std::hash::{BuildHasher, RandomState};

use crate::PlayerId;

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

    /// Whether it is the same ticket, in a time that tells nothing about the secret.
    pub(crate) fn matches(&self, other: &Self) -> bool {
        let difference = std::hint::black_box(self.secret ^ other.secret);
        self.player == other.player && difference == 0
    }

    /// The player whose seat it holds.
    pub fn player(&self) -> PlayerId {
        self.player
    }

    /// The ticket as bytes to store. It means something only to the running server that gave it.
    pub fn to_bytes(&self) -> [u8; 24] {
        let mut bytes = [0; 24];
        bytes[..8].copy_from_slice(&self.player.0.to_le_bytes());
        bytes[8..].copy_from_slice(&self.secret.to_le_bytes());
        bytes
    }

    /// The inverse of [`to_bytes`](Self::to_bytes).
    pub fn from_bytes(bytes: [u8; 24]) -> Self {
        let player = PlayerId(u64::from_le_bytes(std::array::from_fn(|at| bytes[at])));
        Self { player, secret: u128::from_le_bytes(std::array::from_fn(|at| bytes[8 + at])) }
    }
}

impl fmt::Debug for ReconnectTicket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ReconnectTicket").field("player", &self.player).finish_non_exhaustive()
    }
}
