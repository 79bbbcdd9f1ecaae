//! The `tickwire` command.

mod arguments;
mod commands;
mod hosting;
mod inspection;
mod meadow;
mod output;
mod playback;
mod progress;
mod recorder;
mod recording;
mod report;

use std::process::ExitCode;

use clap::Parser;
use clap::error::ErrorKind;

/// Replicate a game's world over encrypted UDP, and see where every bit went.
#[derive(Parser)]
#[command(name = "tickwire", version)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => return explain_usage(&error),
    };
    match cli.command.run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            output::note(format_args!("error: {error:#}"));
            ExitCode::FAILURE
        }
    }
}

/// A mistake in the arguments is one line, like every other failure.
fn explain_usage(error: &clap::Error) -> ExitCode {
    if !error.use_stderr() || error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand {
        error.exit();
    }
    let text = error.to_string();
    let is_cause = |line: &&str| !line.starts_with("Usage:") && !line.starts_with("For more");
    let lines = text.lines().take_while(is_cause).map(str::trim).filter(|line| !line.is_empty());
    output::note(format_args!("{} (see --help)", lines.collect::<Vec<_>>().join(" ")));
    ExitCode::from(2)
}
