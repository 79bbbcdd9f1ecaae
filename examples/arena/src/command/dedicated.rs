//! A server with no player of its own, whose match can outlive the process.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::time::Duration;

use arena::Error;
use arena::host::Host;
use signal_hook::consts::{SIGINT, SIGTERM};
use tickwire::Server;
use tickwire::checkpoint::Checkpoint;

use crate::live::{self, Metronome};

pub fn named(path: &Path, error: impl std::fmt::Display) -> Error {
    format!("{}: {error}", path.display()).into()
}

/// `None` if there is no such file, as on the first start.
pub fn read_checkpoint(path: &Path) -> Result<Option<Checkpoint>, Error> {
    match fs::read(path) {
        Ok(bytes) => Checkpoint::from_bytes(&bytes).map(Some).map_err(|it| named(path, it)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(named(path, error)),
    }
}

/// The file is whole or as it was, however the process ends.
fn write_checkpoint(server: &Server, path: &Path) -> Result<(), Error> {
    let draft = path.with_added_extension("new");
    let mut file = File::create(&draft)?;
    file.write_all(&server.checkpoint().to_bytes()?)?;
    Ok(file.sync_all().and_then(|()| fs::rename(draft, path))?)
}

pub fn run(
    mut server: Server,
    seconds: Option<u32>,
    checkpoint: Option<PathBuf>,
) -> Result<(), Error> {
    let (interrupted, terminated) = (live::flag(SIGINT)?, live::flag(SIGTERM)?);
    let (mut clock, mut host) = (Metronome::new(), Host::restore(&server));
    let mut end = Some(Duration::from_secs(seconds.unwrap_or(u32::MAX).into()).into());
    while !server.is_closed() {
        clock.pacer.set_multiplier(server.tick_multiplier());
        let now = clock.wait();
        server.receive(now);
        host.tick(&mut server)?;
        let is_stopped = interrupted.load(Ordering::Relaxed)
            || checkpoint.is_none() && terminated.load(Ordering::Relaxed);
        if end.take_if(|&mut end| now >= end || is_stopped).is_some() {
            server.close("the match is over");
        }
        server.send(clock.now());
        if let Some(path) = checkpoint
            .as_ref()
            .filter(|_| end.is_some() && terminated.swap(false, Ordering::Relaxed))
        {
            match write_checkpoint(&server, path) {
                Ok(()) => {
                    println!("the match is kept in {}", path.display());
                    return Ok(());
                }
                Err(error) => {
                    eprintln!("the match goes on, since it cannot be kept: {}", named(path, error))
                }
            }
        }
    }
    // The next start is a new match.
    Ok(checkpoint.filter(|path| path.exists()).map_or(Ok(()), fs::remove_file)?)
}
