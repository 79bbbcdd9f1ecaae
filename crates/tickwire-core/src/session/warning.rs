//! What went wrong without an error to return.

use std::fmt;

/// Something that did nothing, and would otherwise say nothing.
///
/// It displays as a sentence with the way out. Each end counts them in its [`Warnings`], and logs
/// the first of each kind through `tracing`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[non_exhaustive]
pub enum Warning {
    /// A client's step wrote or despawned an entity that the client does not predict.
    #[error(
        "a predicted step wrote or despawned an entity that the client does not predict, which does nothing; predict it with `set_predicted`, or act on it only if `is_server()`"
    )]
    UnpredictedWrite,
    /// An entity was [`NEARBY`](crate::replication::Visibility::NEARBY) in a snapshot, and had no
    /// position.
    #[error(
        "an entity is `NEARBY` but has no position, so no view holds it; give it one with `set_position`, or in Bevy a `Transform`"
    )]
    NearbyWithoutPosition,
    /// A step asked for a type that is not a component of this end's schema.
    #[error(
        "a step asked for a type that is not a component of the schema, and found nothing; add it with `.component::<T>()`"
    )]
    ComponentNotInSchema,
    /// A client dropped a snapshot packet that it could not decode.
    #[error(
        "a snapshot could not be decoded and was dropped, and the server sends its changes again; if it goes on, look for a link that delays packets by over 32 snapshots, or a transport that damages them"
    )]
    UndecodedSnapshot,
    /// A replay could not be written, or a spectator's feed or a kill-cam could not be made.
    #[error(
        "a recording, a spectators' feed or a kill-cam has stopped, and the match goes on; the log has the cause, such as a full disk"
    )]
    RecordingFailed,
    /// A replay was written more slowly than it was recorded.
    #[error(
        "a replay is written more slowly than the match is played, so some ticks are left out of it; use a faster disk, or leave a core free"
    )]
    RecordingBehind,
}

impl Warning {
    /// Every kind.
    pub const ALL: &[Self] = &[
        Self::UnpredictedWrite,
        Self::NearbyWithoutPosition,
        Self::ComponentNotInSchema,
        Self::UndecodedSnapshot,
        Self::RecordingFailed,
        Self::RecordingBehind,
    ];
}

/// How often this end has met each [`Warning`].
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Warnings([u64; Warning::ALL.len()]);

impl Warnings {
    /// `case` says which entity or type it was, and is logged with the first of a kind.
    pub(crate) fn add(&mut self, warning: Warning, case: impl fmt::Display) {
        if self.count(warning) == 0 {
            tracing::warn!("{warning} ({case})");
        }
        self.0[warning as usize] += 1;
    }

    /// How often one kind has occurred.
    pub fn count(&self, warning: Warning) -> u64 {
        self.0[warning as usize]
    }

    /// Each kind that has occurred, with its count.
    pub fn iter(&self) -> impl Iterator<Item = (Warning, u64)> + use<> {
        Warning::ALL.iter().copied().zip(self.0).filter(|&(_, count)| count > 0)
    }
}

impl fmt::Debug for Warnings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}
