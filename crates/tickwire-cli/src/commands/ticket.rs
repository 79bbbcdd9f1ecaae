//! `tickwire ticket`: does a matchmaker's signing by hand.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use tickwire::fleet::TicketIssuer;
use tickwire::quic::JoinAddress;

use crate::arguments::{parse_seconds, read_key};
use crate::output::say;

#[derive(clap::Args)]
pub struct Args {
    /// The server's join string, `HOST:PORT#FINGERPRINT`
    #[arg(value_name = "JOIN")]
    server: JoinAddress,
    /// The matchmaker's Ed25519 private key
    #[arg(long, value_name = "PEM")]
    key: PathBuf,
    /// Who may join
    #[arg(long, value_name = "NAME")]
    player: String,
    /// How long the ticket can be used to join
    #[arg(long, value_name = "N", default_value = "60", value_parser = parse_seconds)]
    seconds: Duration,
}

pub fn run(args: Args) -> Result<()> {
    let issuer = TicketIssuer::from_pem(&read_key(&args.key)?);
    let issuer = issuer.with_context(|| args.key.display().to_string())?;
    say(issuer.issue(&args.player, &args.server, SystemTime::now() + args.seconds)?.as_str());
    Ok(())
}
