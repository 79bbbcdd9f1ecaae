//! Save files on a real disk, with real crashes.

mod background;
#[cfg(unix)]
mod crashes;
mod files;
mod rivals;
mod tally;
