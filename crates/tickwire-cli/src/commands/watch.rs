//! `tickwire watch`: joins a server, with no game code, and writes what it sees.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use serde_json::json;
use signal_hook::consts::{SIGINT, SIGTERM};
use tickwire::fleet::{JoinTicket, TicketError};
use tickwire::quic::{JoinAddress, Waiter};
use tickwire::{Client, ClientEvent, DisconnectReason};

use crate::arguments::{LinkArgs, TrustArgs};
use crate::hosting::{Guest, Interrupt};
use crate::inspection::InspectArgs;
use crate::output::{is_ticket, note, one_line, say};
use crate::playback::{SeenFile, has_last_tick};
use crate::progress::Progress;

/// The longest wait for a packet, and for one that a simulated link holds.
const FRAME: Duration = Duration::from_millis(10);
const SIMULATED_FRAME: Duration = Duration::from_millis(1);
/// QUIC pads a handshake's datagrams to 1,200 bytes, so a narrow path looks like an absent server.
const CAUSES_OF_SILENCE: &str = "is a server listening on that UDP port, and is the path's MTU at \
                                 least 1,228 bytes, or 1,248 on IPv6?";

#[derive(clap::Args)]
pub struct Args {
    /// `HOST:PORT`, the join string that the server printed, or a join ticket
    #[arg(value_name = "ADDR", value_parser = parse_target)]
    target: Target,
    #[command(flatten)]
    trust: TrustArgs,
    /// Write each tick's entities, in the recording's own form
    #[arg(long, value_name = "CSV")]
    seen: Option<PathBuf>,
    #[command(flatten)]
    link: LinkArgs,
    /// Print the summary as one line of JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    inspect: InspectArgs,
}

#[derive(Clone)]
struct Target {
    join: JoinAddress,
    credentials: String,
}

fn parse_target(text: &str) -> Result<Target> {
    Ok(match text.parse::<JoinTicket>() {
        Ok(ticket) => Target { join: ticket.server().clone(), credentials: ticket.as_str().into() },
        Err(TicketError::Malformed) if is_ticket(text) => {
            bail!("the join ticket is cut short or damaged")
        }
        Err(error) if is_ticket(text) => return Err(error.into()),
        Err(_) => Target { join: text.parse()?, credentials: String::new() },
    })
}

pub fn run(args: Args) -> Result<()> {
    let Target { join, credentials } = args.target;
    let address = JoinAddress::new(join.host(), join.port(), None);
    let seen = args.seen.as_ref().map(|path| SeenFile::open(path, [])).transpose()?;
    let quic = args.trust.builder(&join)?.connect(&join)?;
    let waiter = quic.waiter();
    let client = Client::without_schema().credentials(credentials);
    let client = client.link_simulation(args.link.link).seed(args.link.seed).connect(quic)?;
    let mut guest = Guest::new(client, seen);
    let inspector = args.inspect.start(&address.to_string())?;
    inspector.iter().for_each(|inspector| inspector.attach(&mut guest.client));
    let outcome = watch(&mut guest, &waiter, &address);
    let captured = inspector.map_or(Ok(()), |inspector| inspector.detach(&mut guest.client));
    let rows = guest.finish()?;
    let reason = outcome?;
    if args.json {
        say(json!({ "snapshots": guest.snapshots, "rows": rows, "ended": reason.to_string() }));
    } else {
        let file =
            args.seen.zip(rows).map(|(path, rows)| format!("; {rows} rows in {}", path.display()));
        let (snapshots, file) = (guest.snapshots, file.unwrap_or_default());
        say(format_args!("{}\n{snapshots} snapshots{file}", one_line(&reason.to_string())));
    }
    Ok(captured?)
}

/// Gives the reason for a session that ended well.
fn watch(guest: &mut Guest, waiter: &Waiter, address: &JoinAddress) -> Result<DisconnectReason> {
    let (start, interrupt) = (Instant::now(), Interrupt::on(&[SIGINT, SIGTERM])?);
    let mut progress = None;
    loop {
        if interrupt.has_come() {
            guest.client.disconnect();
        }
        guest.step(start.elapsed().into(), |client, event| match event {
            ClientEvent::Joined(player) => {
                say(format_args!("joined {address} as {player}"));
                progress = Some(Progress::new("watching", None));
            }
            // Only the goodbye was lost.
            ClientEvent::Interrupted(_) if has_last_tick(client) => client.disconnect(),
            ClientEvent::Interrupted(reason) => note(format_args!("{reason}; reconnecting")),
            _ => {}
        })?;
        progress.iter_mut().for_each(|progress| progress.show(guest.snapshots));
        let client = &guest.client;
        match client.disconnect_reason() {
            None => drop(waiter.wait(if client.link_simulation().is_active() {
                SIMULATED_FRAME
            } else {
                FRAME
            })),
            Some(DisconnectReason::TimedOut) if client.player().is_none() => {
                bail!("cannot join {address}: no answer ({CAUSES_OF_SILENCE})")
            }
            Some(reason) if client.player().is_none() => bail!("cannot join {address}: {reason}"),
            Some(reason @ (DisconnectReason::ServerClosed(_) | DisconnectReason::Left)) => {
                return Ok(reason.clone());
            }
            Some(reason) => bail!("lost {address} after {} snapshots: {reason}", guest.snapshots),
        }
    }
}
