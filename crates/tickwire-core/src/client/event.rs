//! What a client tells the game about its session.

use crate::PlayerId;
use crate::session::{DisconnectReason, LostMessages};

/// Something that has happened to the session. From [`Client::poll_event`](super::Client::poll_event).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ClientEvent {
    /// The client is this player now, and can send. [`level`](super::Client::level) is what to load.
    Joined(PlayerId),
    /// The server has changed to the level of this name.
    LevelChanged(String),
    /// After `LevelChanged`: the new level's world is here and is being drawn. See
    /// [`has_world`](super::Client::has_world).
    WorldArrived,
    /// The connection broke, and the client is trying to get its seat back.
    Interrupted(DisconnectReason),
    /// The client is back, and the server may lack these messages of its own.
    Reconnected(LostMessages),
    /// The session is over, or the join failed. No event follows.
    Disconnected(DisconnectReason),
}

/// Where a client's session stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ClientStatus {
    /// It has not joined yet.
    Connecting,
    /// It has joined.
    Connected,
    /// Its connection broke, and it is trying again.
    Reconnecting,
    /// It is leaving, and waits for its last messages to arrive.
    Disconnecting,
    /// The session is over.
    Disconnected,
}
