//! Save files on a real disk, with real crashes.

#[cfg(unix)]
mod crashes;
mod files;
mod tally;
