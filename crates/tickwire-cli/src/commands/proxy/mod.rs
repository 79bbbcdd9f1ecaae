//! `tickwire proxy`: a simulated link in front of any UDP program.

mod relay;

use std::net::{SocketAddr, ToSocketAddrs};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tickwire::link::LinkSimulation;
use tickwire::quic::JoinAddress;

use self::relay::Relay;
use crate::output::{note, say};

#[derive(clap::Args)]
pub struct Args {
    /// Where clients send to, such as 127.0.0.1:7778
    #[arg(long, value_name = "ADDR")]
    listen: String,
    /// The server: HOST:PORT, or a Tickwire join string
    #[arg(long, value_name = "ADDR")]
    to: String,
    /// The link that each client gets, such as rtt=100ms,jitter=20ms,loss=2%, 4g or trace=FILE
    #[arg(long, value_name = "SPEC", default_value = "off")]
    link: String,
    /// Picks the faults
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Stop after this long, and report
    #[arg(long, value_name = "N")]
    seconds: Option<u32>,
    /// End the report with one JSON object
    #[arg(long, requires = "seconds")]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let simulation: LinkSimulation = tickwire::read_link_spec(&args.link)?;
    let to: JoinAddress = args.to.parse().context("--to")?;
    let listen = resolve(args.listen.as_str()).with_context(|| {
        format!("--listen {:?} is not an address such as 127.0.0.1:7778", args.listen)
    })?;
    let mut server = resolve((to.host(), to.port()))
        .with_context(|| format!("--to: cannot find the host {:?}", to.host()))?;
    server.set_ip(relay::reachable(server.ip()));

    let mut relay = Relay::bind(listen, server, simulation.clone(), args.seed)?;
    let listen = relay.local_addr()?;
    ensure!(
        !leads_back(listen, server),
        "--to {server} is the proxy itself (give --listen another port)"
    );
    note(format_args!("proxy from {listen} to {server}: {simulation}"));
    if to.fingerprint().is_some() {
        let host = relay::reachable(listen.ip()).to_string();
        note(format_args!("join with {}", JoinAddress::new(host, listen.port(), to.fingerprint())));
    }

    let totals = relay.run(args.seconds.map(|seconds| Duration::from_secs(seconds.into())))?;
    for (name, way) in [("up", totals.up), ("down", totals.down)] {
        say(format_args!(
            "{name}: {} datagrams received, {} delivered",
            way.received, way.delivered
        ));
    }
    if args.json {
        say(serde_json::to_string(&totals)?);
    }
    Ok(())
}

/// IPv4 first, where more servers listen.
fn resolve(address: impl ToSocketAddrs) -> Result<SocketAddr> {
    address.to_socket_addrs()?.min_by_key(SocketAddr::is_ipv6).context("it has no address")
}

/// Whether what is sent to `server` would come in at `listen` again.
fn leads_back(listen: SocketAddr, server: SocketAddr) -> bool {
    let is_covered = listen.ip().is_unspecified() && (listen.is_ipv6() || server.is_ipv4());
    // Only an address of this machine can be bound.
    let is_local = || std::net::UdpSocket::bind((server.ip(), 0)).is_ok();
    listen == server || (listen.port() == server.port() && is_covered && is_local())
}
