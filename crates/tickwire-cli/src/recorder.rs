//! `--record`, which several subcommands take.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use tickwire::replay::{Recordable, Recorder};

use crate::output::note;

#[derive(clap::Args)]
pub struct RecordArgs {
    /// Record the match, for `tickwire replay FILE` and `tickwire measure FILE`
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
}

impl RecordArgs {
    /// A recorder, if the option asks for one. `others` are the files that the command also uses.
    pub fn start<'a>(
        &self,
        end: &mut impl Recordable,
        others: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Result<Option<Recorder>> {
        let Some(path) = &self.record else { return Ok(None) };
        let resolve =
            |path: &PathBuf| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
        let is_apart = others.into_iter().all(|other| resolve(other) != resolve(path));
        ensure!(is_apart, "--record would overwrite {}; name another file", path.display());
        Ok(Some(Recorder::start(end, path)?.on_error(|error| {
            note(format_args!("note: recording has stopped, and the match goes on: {error}"))
        })))
    }
}

pub fn finish(recorder: Option<Recorder>) -> Result<()> {
    Ok(recorder.map_or(Ok(()), Recorder::finish)?)
}
