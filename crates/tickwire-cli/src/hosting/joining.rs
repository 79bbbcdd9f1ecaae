//! Joining a server as a tool, with no game code.

use anyhow::{Result, bail};
use tickwire::fleet::{JoinTicket, TicketError};
use tickwire::quic::{JoinAddress, Waiter};
use tickwire::{Client, ClientBuilder, DisconnectReason, net};

use crate::arguments::TrustArgs;
use crate::output::is_ticket;

/// QUIC pads a handshake's datagrams to 1,200 bytes, so a narrow path looks like an absent server.
const CAUSES_OF_SILENCE: &str = "is a server listening on that UDP port, and is the path's MTU at \
                                 least 1,228 bytes, or 1,248 on IPv6?";

#[derive(clap::Args)]
pub struct JoinArgs {
    /// `HOST:PORT`, the join string that the server printed, or a join ticket
    #[arg(value_name = "ADDR", value_parser = parse_target)]
    target: Target,
    #[command(flatten)]
    trust: TrustArgs,
}

#[derive(Clone)]
enum Target {
    /// With the credentials.
    Quic(JoinAddress, String),
    /// A join string that has a scheme.
    Other(String),
}

fn parse_target(text: &str) -> Result<Target> {
    let has_scheme = ["p2p:", "ws://", "wss://"].iter().any(|it| text.trim().starts_with(it));
    Ok(match text.parse::<JoinTicket>() {
        Ok(ticket) => Target::Quic(ticket.server().clone(), ticket.as_str().into()),
        Err(TicketError::Malformed) if is_ticket(text) => {
            bail!("the join ticket is cut short or damaged")
        }
        Err(error) if is_ticket(text) => return Err(error.into()),
        Err(_) if text.contains(",token=") => {
            bail!(
                "that is a relay string, for --relay; give the join string that the server printed"
            )
        }
        Err(_) => match text.parse() {
            Ok(join) => Target::Quic(join, String::new()),
            Err(error) if !has_scheme => return Err(error.into()),
            _ => Target::Other(text.trim().into()),
        },
    })
}

impl JoinArgs {
    /// Without the fingerprint, for messages.
    pub fn address(&self) -> String {
        match &self.target {
            Target::Quic(join, _) => JoinAddress::new(join.host(), join.port(), None).to_string(),
            Target::Other(join) => {
                join.split(['#', '@']).next().unwrap_or_default().chars().take(80).collect()
            }
        }
    }

    /// Only QUIC can wake a waiter.
    pub fn connect(&self, client: ClientBuilder) -> Result<(Client, Option<Waiter>)> {
        match &self.target {
            Target::Quic(join, credentials) => {
                let quic = self.trust.builder(join)?.connect(join)?;
                let waiter = quic.waiter();
                Ok((client.credentials(credentials.as_str()).connect(quic)?, Some(waiter)))
            }
            Target::Other(join) => {
                Ok((client.connect(net::connect_trusting(join, self.trust.options())?)?, None))
            }
        }
    }
}

/// The reason for a session that has ended well, and an error for one that has ended badly.
pub fn outcome(client: &Client, address: &str, snapshots: u64) -> Result<Option<DisconnectReason>> {
    match client.disconnect_reason() {
        Some(DisconnectReason::TimedOut) if client.player().is_none() => {
            bail!("cannot join {address}: no answer ({CAUSES_OF_SILENCE})")
        }
        Some(reason) if client.player().is_none() => bail!("cannot join {address}: {reason}"),
        reason @ (None | Some(DisconnectReason::ServerClosed(_) | DisconnectReason::Left)) => {
            Ok(reason.cloned())
        }
        Some(reason) => bail!("lost {address} after {snapshots} snapshots: {reason}"),
    }
}
