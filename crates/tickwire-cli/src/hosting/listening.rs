//! A host on a UDP socket, in real time.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result};
use signal_hook::consts::SIGINT;
use tickwire::fleet::{Agones, Drain, TicketChecker};
use tickwire::quic::{Fingerprint, IdentitySlot, JoinAddress, QuicServer, Waiter};
use tickwire::replay::Spectating;
use tickwire::{Server, ServerBuilder, ServerEvent, Time, net};

use super::tick_times::TickTimes;
use super::{Host, Interrupt};
use crate::arguments::{IdentityArgs, parse_seconds};
use crate::output::{note, say};
use crate::report::Report;

/// Between ticks the socket is read at most this often, which keeps round trips and simulated
/// delays exact.
const POLL_INTERVAL: Duration = Duration::from_millis(2);
/// For a crowd it is read less often, in larger batches. Once a tick would be too seldom: the wait
/// would pass for a queue on the path.
const CROWD_POLL_INTERVAL: Duration = Duration::from_millis(10);
/// More clients than this are a crowd, whose comings and goings are not told.
const FEW_CLIENTS: usize = 32;
/// A server that has fallen further behind does not hurry to catch up.
const MAX_LAG: Duration = Duration::from_millis(250);
const MAX_CLIENTS: usize = 16_384;

#[derive(clap::Args)]
#[command(next_help_heading = "Hosting")]
pub struct ListenArgs {
    /// Let friends join from behind any router, by this relay: what `tickwire relay` printed, or
    /// `public` for those of iroh's makers
    #[arg(long, value_name = "STRING")]
    relay: Option<String>,
    #[command(flatten)]
    identity: IdentityArgs,
    /// This often, read --cert and --key again, or else make a new certificate
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    #[arg(conflicts_with_all = ["identity", "ticket_key", "agones"])]
    renew: Option<Duration>,
    /// Let only pages from this origin join, such as https://play.example. It may be repeated
    #[arg(long, value_name = "URL")]
    origin: Vec<String>,
    /// Admit only clients with a ticket that this Ed25519 public key verifies
    #[arg(long, value_name = "PEM")]
    ticket_key: Option<PathBuf>,
    /// Report readiness, health and shutdown to the Agones sidecar
    #[arg(long)]
    agones: bool,
    /// After SIGTERM, how long those who are playing may go on
    #[arg(long, value_name = "SECONDS", default_value = "0", value_parser = parse_seconds)]
    drain: Duration,
}

pub struct Listener {
    pub join: JoinAddress,
    address: SocketAddr,
    /// `None` if packets come by other ways too, which it would not wake for.
    waiter: Option<Waiter>,
    renewal: Option<Renewal>,
    tickets: Option<TicketChecker>,
    agones: Option<Agones>,
    /// Until Agones has been told that the server is ready.
    unpublished: Option<Fingerprint>,
    drain: Drain,
    interrupt: Interrupt,
    /// The join string that goes through a relay.
    from_anywhere: Option<String>,
}

struct Renewal {
    source: IdentityArgs,
    slot: IdentitySlot,
    interval: Duration,
    last: Time,
}

impl ListenArgs {
    pub fn needs_tickets(&self) -> bool {
        self.ticket_key.is_some()
    }

    pub fn has_relay(&self) -> bool {
        self.relay.is_some()
    }

    /// Builds the server on a socket.
    pub fn listen(&self, address: &str, server: ServerBuilder) -> Result<(Server, Listener)> {
        let identity = self.identity.load()?;
        let tickets = self.ticket_key.as_ref().map(|path| {
            let pem = crate::arguments::read_key(path)?;
            TicketChecker::from_pem(&pem, identity.fingerprint())
                .context(path.display().to_string())
        });
        let tickets = tickets.transpose()?;
        let quic = QuicServer::builder().identity(identity).max_connections(MAX_CLIENTS);
        let quic =
            if self.origin.is_empty() { quic } else { quic.origins(&self.origin) }.bind(address)?;
        let mut server = server
            .max_players(MAX_CLIENTS)
            .spectators(Spectating::everything())
            .authenticate(tickets.is_some())
            .build()?;
        let agones = self.agones.then(Agones::from_env).transpose()?;
        let listener = Listener {
            join: quic.join_address(),
            address: quic.local_addr(),
            waiter: (self.relay.is_none() && !cfg!(feature = "websocket")).then(|| quic.waiter()),
            renewal: self.renew.map(|interval| Renewal {
                source: self.identity.clone(),
                slot: quic.identity_slot(),
                interval,
                last: Time::ZERO,
            }),
            tickets,
            agones: agones.map(|agones| agones.with_tick_interval(server.tick_interval())),
            unpublished: Some(quic.fingerprint()),
            drain: Drain::on_termination(self.drain).context("cannot catch SIGTERM")?,
            interrupt: Interrupt::on(&[SIGINT])?,
            from_anywhere: Some(net::listen(&mut server, quic, self.relay.as_deref())?)
                .filter(|_| self.relay.is_some()),
        };
        Ok((server, listener))
    }
}

impl Listener {
    /// Prints how to join, which is worth knowing only once there is a world.
    pub fn announce(&self) {
        say(format_args!("listening on {}", self.address));
        match &self.from_anywhere {
            Some(join) => say(format_args!(
                "join with: tickwire watch {join}\nor with no relay: {}",
                self.join
            )),
            None => say(format_args!("join with: tickwire watch {}", self.join)),
        }
    }

    fn renew(&mut self, now: Time) {
        let Some(renewal) = self.renewal.as_mut().filter(|it| now - it.last >= it.interval) else {
            return;
        };
        renewal.last = now;
        match renewal.source.load() {
            Ok(identity) if Some(identity.fingerprint()) == self.join.fingerprint() => {}
            Ok(identity) => {
                self.join = JoinAddress::new(
                    self.join.host(),
                    self.join.port(),
                    Some(identity.fingerprint()),
                );
                renewal.slot.replace(identity);
                self.announce();
            }
            Err(error) => note(format_args!("note: the old certificate is kept: {error}")),
        }
    }

    /// Setting this does what Ctrl-C does.
    pub fn stop_flag(&self) -> Arc<AtomicBool> {
        self.interrupt.flag()
    }

    /// Runs the host to its end.
    pub fn run(mut self, host: &mut Host) -> Result<Report> {
        let (start, mut times) = (Instant::now(), TickTimes::new());
        let clock = || Time::from(start.elapsed());
        let mut due = clock();
        while !host.is_over(clock()) {
            let (woke, now) = (Instant::now(), clock());
            let is_quiet = host.audience_size() > FEW_CLIENTS;
            host.receive(now, |server, event| self.on_event(server, event, is_quiet))?;
            let is_due = now >= due;
            if is_due {
                self.tick(host, clock)?;
                due = (due + host.server.tick_interval()).max(now - MAX_LAG);
            }
            times.add_work(woke);
            if is_due {
                times.end_tick(host.is_playing(), host.audience_size() > 0);
            }
            self.rest(host, due - clock());
        }
        if host.gave_up {
            note("note: a client did not acknowledge the last tick in time");
        }
        let mut report = host.report()?;
        report.interrupted |= self.drain.has_begun();
        times.amend(&mut report);
        if let Some(Err(error)) = self.agones.take().map(Agones::shutdown) {
            note(format_args!("note: {error}"));
        }
        Ok(report)
    }

    fn tick(&mut self, host: &mut Host, clock: impl Fn() -> Time) -> Result<()> {
        self.renew(clock());
        self.drain.update(&mut host.server, clock());
        host.tick(clock, self.interrupt.has_come())?;
        if let Some(agones) = &self.agones {
            agones.report_tick(host.server.tick());
            // The first tick commits the whole world, and no player could join during it.
            self.unpublished.take().into_iter().for_each(|fingerprint| agones.ready(fingerprint));
        }
        Ok(())
    }

    fn rest(&self, host: &Host, until_tick: Duration) {
        if host.server.link_simulation().is_active() {
            std::thread::sleep(until_tick.min(POLL_INTERVAL));
        } else if host.server.players().nth(FEW_CLIENTS).is_some() {
            std::thread::sleep(until_tick.min(CROWD_POLL_INTERVAL));
        } else {
            std::thread::sleep(until_tick.min(POLL_INTERVAL));
            if let Some(waiter) = self.waiter.as_ref().filter(|_| until_tick > POLL_INTERVAL) {
                waiter.wait(until_tick - POLL_INTERVAL);
            }
        }
    }

    fn on_event(&self, server: &mut Server, event: &ServerEvent, is_quiet: bool) {
        match (event, &self.tickets) {
            (ServerEvent::JoinRequested(request), Some(tickets)) => {
                match tickets.check(&request.credentials, SystemTime::now()) {
                    Ok(_) => drop(server.accept(request.id)),
                    Err(error) => server.refuse(request.id, &error.to_string()),
                }
            }
            _ if is_quiet => {}
            (ServerEvent::Joined(player), _) => {
                let from = server.address(*player).map(|address| format!(" from {address}"));
                note(format_args!("{player} joined{}", from.unwrap_or_default()));
            }
            (ServerEvent::Interrupted(player, reason), _) => {
                note(format_args!("{player}: {reason}"))
            }
            (ServerEvent::Left(player, tickwire::DisconnectReason::Left), _) => {
                note(format_args!("{player} left"));
            }
            _ => {}
        }
    }
}
