//! `tickwire schema`: the schema that would be inferred, alone, for saving and editing.

use std::path::PathBuf;

use anyhow::Result;

use crate::output::{note, say};
use crate::recording::Recording;

#[derive(clap::Args)]
pub struct Args {
    /// The recording: CSV, plain or gzip, with `tick`, `entity` and a column per field
    file: PathBuf,
}

pub fn run(args: Args) -> Result<()> {
    let recording = Recording::open(&args.file, None, None)?;
    recording.survey.column_notes().iter().for_each(|text| note(format_args!("note: {text}")));
    say(recording.spec.to_string().trim_end());
    Ok(())
}
