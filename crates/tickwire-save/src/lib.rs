//! Crash-safe save files for mirrored worlds. Games use this as `tickwire::save`, with the
//! feature `save`.
//!
//! ```
//! # use tickwire_core::mirror::*;
//! # use tickwire_save::{Background, SaveFile};
//! # fn serve<S: Simulation>(game: S) -> Result<(), MirrorError> {
//! let save = Background::new(SaveFile::new("city.save"))?;
//! let mirror = MirrorServer::open(game, save, MirrorOptions::default(), |_| World::new::<S>(7))?;
//! # Ok(())
//! # }
//! ```

mod background;
mod file;
mod locked;
mod tables;

pub use background::Background;
pub use file::SaveFile;
