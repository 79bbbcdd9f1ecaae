//! Joining a server as a tool, with no game code.

use anyhow::{Result, bail};
use tickwire::fleet::{JoinTicket, TicketError};
use tickwire::quic::{JoinAddress, Waiter};
use tickwire::{Client, ClientBuilder, DisconnectReason};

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

impl JoinArgs {
    /// Without the fingerprint, for messages.
    pub fn address(&self) -> JoinAddress {
        JoinAddress::new(self.target.join.host(), self.target.join.port(), None)
    }

    pub fn connect(&self, client: ClientBuilder) -> Result<(Client, Waiter)> {
        let Target { join, credentials } = &self.target;
        let quic = self.trust.builder(join)?.connect(join)?;
        let waiter = quic.waiter();
        Ok((client.credentials(credentials.as_str()).connect(quic)?, waiter))
    }
}

/// The reason for a session that has ended well, and an error for one that has ended badly.
pub fn outcome(
    client: &Client,
    address: &JoinAddress,
    snapshots: u64,
) -> Result<Option<DisconnectReason>> {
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
