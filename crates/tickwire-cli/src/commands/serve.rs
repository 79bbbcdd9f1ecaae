//! `tickwire serve`: plays a recording in real time to whoever joins.

use std::net::SocketAddr;

use anyhow::Result;
use tickwire::link::Budget;

use crate::hosting::{Host, ListenArgs};
use crate::inspection::InspectArgs;
use crate::output::note;
use crate::playback::PlayArgs;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    play: PlayArgs,
    /// The UDP address to listen on. Port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7777")]
    listen: String,
    /// Start once N clients have joined
    #[arg(long, value_name = "N", default_value_t = 0)]
    wait: u16,
    /// Print the report as one line of JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    hosting: ListenArgs,
    #[command(flatten)]
    inspect: InspectArgs,
}

pub fn run(args: Args) -> Result<()> {
    // On loopback, delay comes from a busy processor, and backing off would only leave rows out.
    let is_loopback =
        args.listen.parse().is_ok_and(|address: SocketAddr| address.ip().is_loopback());
    let budget = if is_loopback && !args.hosting.has_relay() && !args.play.link.link.limits_rate() {
        Budget::Unlimited
    } else {
        Budget::Adaptive
    };
    let (player, server) = args.play.open(budget)?;
    let (mut server, listener) = args.hosting.listen(&args.listen, server)?;
    let recorder = args.play.record.start(&mut server, args.play.inputs())?;
    listener.announce();
    let title = args.play.file.file_name().unwrap_or_default().to_string_lossy();
    let inspector = args.inspect.start(&title)?;
    if args.wait > 0 {
        note(format_args!("waiting for {} to join", args.wait));
    }
    let mut host = Host::new(server, player, args.wait.into());
    host.recorder = recorder;
    host.show_to(inspector)?;
    let report = listener.run(&mut host)?;
    host.finish_files().and(report.print(args.json))
}
