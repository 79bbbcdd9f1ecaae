//! Making replays, and checking the rules against them.

use std::fs::File;
use std::path::{Path, PathBuf};

use arena::{Error, protocol, rules};
use tickwire::replay::{Recordable, Recorder, Replay};

use crate::dedicated::named;

pub struct Recording(Option<Recorder>);

pub fn recording(path: Option<PathBuf>, end: &mut impl Recordable) -> Result<Recording, Error> {
    let recorder = path.map(|path| Recorder::start(end, path)).transpose()?;
    Ok(Recording(
        recorder.map(|it| it.on_error(|error| eprintln!("recording has stopped: {error}"))),
    ))
}

impl Recording {
    /// Records for as long as `play` runs.
    pub fn around(self, play: impl FnOnce() -> Result<(), Error>) -> Result<(), Error> {
        play()?;
        Ok(self.0.map_or(Ok(()), Recorder::finish)?)
    }
}

pub fn open(path: &Path) -> Result<Replay, Error> {
    Replay::new(File::open(path).map_err(|it| named(path, it))?).map_err(|it| named(path, it))
}

pub fn check(path: &Path) -> Result<(), Error> {
    let mut replay = open(path)?;
    match replay.check_step(&protocol::schema(), |world| rules::step(world, &mut Vec::new()))? {
        Some(divergence) => return Err(divergence.to_string().into()),
        None => println!(
            "the rules give ticks {} to {} as they were",
            replay.ticks().start(),
            replay.ticks().end()
        ),
    }
    Ok(())
}
