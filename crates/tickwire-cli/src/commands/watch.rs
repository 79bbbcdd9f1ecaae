//! `tickwire watch`: joins a server, with no game code, and writes what it sees.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::json;
use signal_hook::consts::{SIGINT, SIGTERM};
use tickwire::quic::Waiter;
use tickwire::transport::PathKind;
use tickwire::{Client, ClientEvent, DisconnectReason};

use crate::arguments::LinkArgs;
use crate::hosting::{Guest, Interrupt, JoinArgs, outcome};
use crate::inspection::InspectArgs;
use crate::output::{note, one_line, say};
use crate::playback::{SeenFile, has_last_tick};
use crate::progress::Progress;
use crate::recorder::{self, RecordArgs};

/// The longest wait for a packet, and for one that would not end the wait.
const FRAME: Duration = Duration::from_millis(10);
const SHORT_FRAME: Duration = Duration::from_millis(1);

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    join: JoinArgs,

    /// Join as a spectator, and be shown what the server gives those
    #[arg(long)]
    spectator: bool,

    /// Write each tick's entities, in the recording's own form
    #[arg(long, value_name = "CSV")]
    seen: Option<PathBuf>,
    #[command(flatten)]
    link: LinkArgs,
    #[command(flatten)]
    record: RecordArgs,

    /// Print the summary as one line of JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    inspect: InspectArgs,
}

pub fn run(args: Args) -> Result<()> {
    let address = args.join.address();
    let seen = args.seen.as_ref().map(|path| SeenFile::open(path, [])).transpose()?;
    let client = Client::without_schema().spectator(args.spectator);
    let (client, waiter) =
        args.join.connect(client.link_simulation(args.link.link).seed(args.link.seed))?;
    let mut guest = Guest::new(client, seen);
    let recorder = args.record.start(&mut guest.client, &args.seen)?;
    let inspector = args.inspect.start(&address)?;
    inspector.iter().for_each(|inspector| inspector.attach(&mut guest.client));
    let watched = watch(&mut guest, waiter, &address);
    let captured = inspector.map_or(Ok(()), |inspector| inspector.detach(&mut guest.client));
    let rows = guest.finish()?;
    let reason = watched?;
    if args.json {
        say(json!({
            "snapshots": guest.snapshots,
            "rows": rows,
            "ended": reason.to_string(),
            "path": guest.link.path.to_string(),
            "round_trip_ms": guest.link.rtt.map(|it| it.as_secs_f64() * 1e3),
        }));
    } else {
        let file =
            args.seen.zip(rows).map(|(path, rows)| format!("; {rows} rows in {}", path.display()));
        let (snapshots, file) = (guest.snapshots, file.unwrap_or_default());
        say(format_args!("{}\n{snapshots} snapshots{file}", one_line(&reason.to_string())));
    }
    recorder::finish(recorder).and(Ok(captured?))
}

/// Gives the reason for a session that ended well.
fn watch(guest: &mut Guest, waiter: Option<Waiter>, address: &str) -> Result<DisconnectReason> {
    let (start, interrupt) = (Instant::now(), Interrupt::on(&[SIGINT, SIGTERM])?);
    let (mut progress, mut path) = (None, PathKind::Direct);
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
        if std::mem::replace(&mut path, guest.link.path) != path {
            note(format_args!("the path is {path}"));
        }
        progress.iter_mut().for_each(|progress| progress.show(guest.snapshots));
        if let Some(reason) = outcome(&guest.client, address, guest.snapshots)? {
            return Ok(reason);
        }
        match waiter.as_ref().filter(|_| !guest.client.link_simulation().is_active()) {
            Some(waiter) => _ = waiter.wait(FRAME),
            None => std::thread::sleep(SHORT_FRAME),
        }
    }
}
