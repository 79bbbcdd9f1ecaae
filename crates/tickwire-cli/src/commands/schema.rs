//! `tickwire schema`: the schema that would be inferred, alone, for saving and editing.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::output::{note, say};
use crate::recording::Recording;

#[derive(clap::Args)]
pub struct Args {
    /// The recording: CSV, plain or gzip, with `tick`, `entity` and a column per field
    file: PathBuf,
    /// Keep this schema's components and steps, and add the rates and quaternions that are found
    #[arg(long, value_name = "TOML")]
    schema: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<()> {
    let mut recording = Recording::open(&args.file, args.schema.as_deref(), None)?;
    if !recording.is_inferred {
        recording.find_relations();
    }
    recording.survey.column_notes().iter().for_each(|text| note(format_args!("note: {text}")));
    ensure!(
        recording.spec.has_columns(),
        "{} has no column to put in a schema",
        args.file.display()
    );
    say(recording.spec.to_string().trim_end());
    Ok(())
}
