//! `tickwire inspect`: opens a capture in the panel, or prints its tables.

use std::path::PathBuf;

use anyhow::Result;
use tickwire::inspect::Capture;

use crate::inspection::PanelArgs;
use crate::output::{note, say};

#[derive(clap::Args)]
pub struct Args {
    /// A file that `--capture` made
    file: PathBuf,
    #[command(flatten)]
    panel: PanelArgs,

    /// Print the last reading as one line of JSON, and serve nothing
    #[arg(long, conflicts_with_all = ["tsv", "listen"])]
    json: bool,
    /// Print its tables for a spreadsheet, and serve nothing
    #[arg(long, conflicts_with = "listen")]
    tsv: bool,
}

pub fn run(args: Args) -> Result<()> {
    let capture = Capture::open(&args.file)?;
    let seconds = capture.duration().as_secs_f64();
    if capture.is_cut_short() {
        note(format_args!("note: the capture is cut short, and opens up to {seconds:.1} s"));
    }
    match (args.json, args.tsv) {
        (true, _) => say(capture.to_json()),
        (_, true) => say(capture.to_tsv().trim_end_matches('\n')),
        _ => args.panel.show(|address, token| capture.serve(address, token), seconds)?,
    }
    Ok(())
}
