//! `tickwire relay`: lets players find a host who is behind a home router.

use anyhow::Result;
use clap::value_parser;

use crate::arguments::IdentityArgs;

#[derive(clap::Args)]
pub struct Args {
    /// The address to listen on, for both TCP and UDP. Port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7842")]
    listen: String,
    /// The name or address that players reach it by [default: that of --listen]
    #[arg(long, value_name = "HOST")]
    public_host: Option<String>,
    /// How many may host at once
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = value_parser!(u16).range(1..))]
    max_hosts: u16,
    /// How many guests each host may have
    #[arg(long, value_name = "N", default_value_t = 64, value_parser = value_parser!(u16).range(1..))]
    max_guests: u16,
    /// How fast each host or guest may send through it, in kbit/s
    #[arg(long, value_name = "N", default_value_t = 8000, value_parser = value_parser!(u32).range(64..=10_000_000))]
    max_kbit: u32,
    #[command(flatten)]
    identity: IdentityArgs,
}

#[cfg(feature = "p2p")]
pub fn run(args: Args) -> Result<()> {
    use signal_hook::consts::{SIGINT, SIGTERM};
    use tickwire::p2p::{Relay, RelayBuilder};

    let interrupt = crate::hosting::Interrupt::on(&[SIGINT, SIGTERM])?;
    let relay = Relay::builder()
        .identity(args.identity.load()?)
        .max_hosts(args.max_hosts.into())
        .max_guests(args.max_guests.into())
        .bytes_per_second(args.max_kbit * 125);
    let relay =
        args.public_host.into_iter().fold(relay, RelayBuilder::public_host).bind(args.listen)?;
    crate::output::say(format_args!("relay: {}", relay.relay_string()));
    while !interrupt.has_come() {
        std::thread::sleep(std::time::Duration::from_millis(100));
    }
    Ok(())
}

#[cfg(not(feature = "p2p"))]
pub fn run(_: Args) -> Result<()> {
    Err(tickwire::net::NetError::Feature("p2p").into())
}
