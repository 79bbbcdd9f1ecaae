//! What a server tells the game about its players.

use crate::PlayerId;
use crate::session::{DisconnectReason, LostMessages};
use crate::tick::OverloadLevel;

/// Something that has happened to a player. From [`Server::poll_event`](super::Server::poll_event).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ServerEvent {
    /// A client waits for [`accept`](super::Server::accept) or [`refuse`](super::Server::refuse),
    /// which may come on a later tick. Only with
    /// [`authenticate`](super::ServerBuilder::authenticate).
    JoinRequested(JoinRequest),
    /// A client did not become a player. It has the id, if it was given one already.
    JoinFailed(Option<PlayerId>, DisconnectReason),
    /// There is a new player, who can be sent messages. One `Left` will follow.
    Joined(PlayerId),
    /// A player has loaded the level and is now sent the world. It comes again after each level
    /// change and each reconnect.
    Loaded(PlayerId),
    /// A player's connection broke. The id and entities are kept for the grace period.
    Interrupted(PlayerId, DisconnectReason),
    /// A player is back, and may lack these messages of the server's.
    Reconnected(PlayerId, LostMessages),
    /// A player is gone for good.
    Left(PlayerId, DisconnectReason),
    /// The overload level changed. At [`OverloadLevel::Shedding`], the game should move players
    /// elsewhere. Only with an [`OverloadPolicy`](crate::tick::OverloadPolicy).
    Overload(OverloadLevel),
}

/// Names a join that waits for the game's answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct JoinId {
    pub(super) slot: usize,
    pub(super) connection: u64,
}

/// A client that asks to join.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct JoinRequest {
    /// What to answer with.
    pub id: JoinId,
    /// What the client gave to [`credentials`](crate::ClientBuilder::credentials).
    pub credentials: Vec<u8>,
    /// Where it connects from, if the transport knows.
    pub address: Option<String>,
    /// Whether it comes as a [spectator](crate::ClientBuilder::spectator).
    pub is_spectator: bool,
}

// Written out so that logging an event does not log a password.
impl std::fmt::Debug for JoinRequest {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("JoinRequest")
            .field("id", &self.id)
            .field("address", &self.address)
            .finish_non_exhaustive()
    }
}
