//! `tickwire inspect`: opens a capture in the panel, or prints its tables.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use signal_hook::consts::{SIGINT, SIGTERM};
use tickwire::inspect::Capture;

use crate::hosting::Interrupt;
use crate::inspection::{explain_listen, on_usual_address, say_address};
use crate::output::{note, say};

#[derive(clap::Args)]
pub struct Args {
    /// A file that `--capture` made
    file: PathBuf,
    /// The TCP address or port of the panel [default: 127.0.0.1:7878, or any free port]
    #[arg(long, value_name = "ADDR", alias = "inspect", conflicts_with_all = ["json", "tsv"])]
    listen: Option<String>,
    /// What each request must carry. Any address but loopback needs one
    #[arg(long, alias = "inspect-token", env = "TICKWIRE_INSPECT_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// Print the last reading as one line of JSON, and serve nothing
    #[arg(long, conflicts_with = "tsv")]
    json: bool,
    /// Print its tables for a spreadsheet, and serve nothing
    #[arg(long)]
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
        _ => {
            let interrupt = Interrupt::on(&[SIGINT, SIGTERM])?;
            let serve = |address: &str| capture.serve(address, args.token.as_deref());
            let panel = args.listen.as_deref().map_or_else(|| on_usual_address(serve), serve);
            let panel = panel.or_else(|error| explain_listen(error, "--token"))?;
            say_address(&panel.url());
            note(format_args!("showing {seconds:.1} s of play until Ctrl-C"));
            while !interrupt.has_come() {
                std::thread::sleep(Duration::from_millis(100));
            }
        }
    }
    Ok(())
}
