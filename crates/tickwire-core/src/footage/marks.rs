//! The points on a replay's timeline. They have blocks of their own, so that listing them
//! unpacks no moment.

use crate::session::MAX_TEXT_BYTES;
use crate::{PlayerId, Tick};

/// Something worth finding in a replay.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mark {
    /// When it happened.
    pub tick: Tick,
    /// What it is.
    pub kind: MarkKind,
}

/// What a [`Mark`] stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MarkKind {
    /// A player joined, or was there when the recording began.
    Joined(PlayerId),
    /// A player left for good.
    Left(PlayerId),
    /// The server changed to the level of this name.
    Level(String),
    /// The game's own [bookmark](crate::Server::bookmark).
    Bookmark(String),
}

impl MarkKind {
    pub(crate) fn bookmark(name: &str) -> Self {
        Self::Bookmark(name[..name.floor_char_boundary(MAX_TEXT_BYTES)].into())
    }

    pub(super) fn name(&self) -> &str {
        match self {
            Self::Level(name) | Self::Bookmark(name) => name,
            Self::Joined(_) | Self::Left(_) => "",
        }
    }
}

impl Mark {
    pub(super) fn write(&self, out: &mut Vec<u8>) {
        let name = self.kind.name();
        let (kind, number) = match self.kind {
            MarkKind::Joined(player) => (0, player.0),
            MarkKind::Left(player) => (1, player.0),
            MarkKind::Level(_) => (2, name.len() as u64),
            MarkKind::Bookmark(_) => (3, name.len() as u64),
        };
        out.extend((self.tick.0 << 8 | kind).to_le_bytes());
        out.extend(number.to_le_bytes());
        out.extend(name.as_bytes());
    }

    /// Takes one from the start of `bytes`.
    pub(super) fn read(bytes: &mut &[u8]) -> Option<Self> {
        let mut word = || Some(u64::from_le_bytes(*bytes.split_off(..8)?.first_chunk()?));
        let (first, number) = (word()?, word()?);
        let mut name = || {
            let name =
                bytes.split_off(..(number <= MAX_TEXT_BYTES as u64).then_some(number as usize)?);
            Some(str::from_utf8(name?).ok()?.to_owned())
        };
        let kind = match first & 0xff {
            0 => MarkKind::Joined(PlayerId(number)),
            1 => MarkKind::Left(PlayerId(number)),
            2 => MarkKind::Level(name()?),
            3 => MarkKind::Bookmark(name()?),
            _ => return None,
        };
        Some(Self { tick: Tick(first >> 8), kind })
    }
}
