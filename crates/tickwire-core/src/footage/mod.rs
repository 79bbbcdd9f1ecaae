//! A match as a run of moments: what replays, spectators and kill-cams are all made of.
//!
//! | Stage | Module | Gives |
//! |---|---|---|
//! | Capture | `draft` | each snapshot's changes, as a [`Moment`] |
//! | Remember | `state`, `history` | the world that some moments add up to |
//! | Narrow | `lens` | the moments that one viewer may have |
//! | Pack | `packer`, `codec`, `block` | checked blocks, in segments that each start from nothing |
//! | Keep | `writer`, `backlog` | a file, or the recent blocks of a live feed |
//! | Read | `reader`, `unpacker`, `cursor` | moments again |
//!
//! The codec and the blocks are a stored format, and share nothing with the wire's.

mod backlog;
mod block;
mod codec;
mod cursor;
mod draft;
mod error;
mod feed;
mod header;
mod history;
mod lens;
mod marks;
mod moment;
mod packer;
mod reader;
mod series;
mod source;
mod state;
mod survey;
mod unpacker;
mod writer;

pub(crate) use backlog::{Backlog, FeedMessage};
#[cfg(any(test, fuzzing))]
pub(crate) use block::with_sound_blocks;
pub(crate) use cursor::{Cursor, Moments};
pub(crate) use draft::Draft;
pub use error::ReplayError;
pub(crate) use feed::Feed;
pub(crate) use header::Header;
pub(crate) use history::History;
pub use lens::Spectating;
pub(crate) use lens::{Lens, Place, Veil};
pub use marks::{Mark, MarkKind};
pub(crate) use moment::{
    Addressees, Fate, Identity, MirrorPart, Moment, Pass, Posting, Right, StepTaken, Timing,
};
pub use reader::Replay;
pub(crate) use series::Series;
pub(crate) use state::{Body, State};
pub use survey::Survey;
pub(crate) use unpacker::Unpacker;
pub use writer::{Recordable, ReplayWriter};
