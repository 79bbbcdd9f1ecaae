//! How a client's connection ends, and how it gets another.

use std::time::Duration;

use super::{Outage, Session};
use crate::ClientEvent;
use crate::session::{DisconnectReason, Farewell, GAME_STREAM, LostMessages, Receipt};
use crate::transport::Transport;

/// How long reliable data gets to arrive when the client leaves.
const LEAVING_DRAIN: Duration = Duration::from_secs(3);

/// The least time between attempts to reconnect.
const REDIAL_INTERVAL: Duration = Duration::from_secs(1);

/// An attempt to reconnect that has had no answer for this long makes way for another.
const REDIAL_PATIENCE: Duration = Duration::from_secs(8);

impl Session {
    pub(in crate::client) fn leave(&mut self, reason: DisconnectReason) {
        match &mut self.connection {
            Some(connection) => {
                connection
                    .farewell
                    .get_or_insert(Farewell::new(reason, self.uptime.awake + LEAVING_DRAIN));
            }
            None => self.finish(reason),
        }
    }

    fn finish(&mut self, reason: DisconnectReason) {
        if self.ended.is_none() {
            tracing::info!(%reason, "disconnected");
            self.absence = None;
            self.ended = Some(reason.clone());
            self.events.push(ClientEvent::Disconnected(reason));
        }
    }

    /// The transport has ended the connection, or could not make one.
    pub(in crate::client) fn take_closure(&mut self, cause: &str) {
        let reason = DisconnectReason::ConnectionLost(cause.into());
        match (&mut self.connection, &mut self.absence) {
            (Some(connection), _) => drop(connection.ending.get_or_insert(reason)),
            (None, Some(absence)) => absence.is_dialling = false,
            (None, None) => self.finish(reason),
        }
    }

    /// Gives up on a silent attempt to connect, or says why a connection must end.
    pub(in crate::client) fn watch_connection(&mut self) -> Option<DisconnectReason> {
        let now = self.uptime.awake;
        let patience = match self.absence {
            Some(_) => REDIAL_PATIENCE.min(self.config.timeout),
            None => self.config.timeout,
        };
        match &mut self.connection {
            Some(connection) => {
                let timed_out =
                    (now - connection.heard_at >= patience).then_some(DisconnectReason::TimedOut);
                return connection.ending.take().or(timed_out);
            }
            None if now - self.dialled_at < patience => {}
            None => match &mut self.absence {
                Some(absence) => absence.is_dialling = false,
                None => self.finish(DisconnectReason::TimedOut),
            },
        }
        None
    }

    pub(in crate::client) fn end_connection(
        &mut self,
        reason: DisconnectReason,
        transport: &mut dyn Transport,
        next_receipt: Receipt,
    ) {
        let Some(connection) = self.connection.take() else { return };
        transport.close(connection.link.port.peer, self.uptime.now);
        let grace = self.seat.as_ref().map_or(Duration::ZERO, |seat| seat.reconnect_grace);
        if let Some(farewell) = connection.farewell {
            self.finish(farewell.reason);
        } else if !reason.is_accident() || !self.config.reconnects || grace.is_zero() {
            self.finish(reason);
        } else if let Some(absence) = &mut self.absence {
            absence.is_dialling = false;
        } else if self.dial(transport) {
            let mut lost = LostMessages::default();
            lost.note_break(connection.link.undelivered(GAME_STREAM), next_receipt);
            tracing::info!(%reason, "the connection broke; reconnecting");
            self.events.push(ClientEvent::Interrupted(reason.clone()));
            self.absence = Some(Outage {
                reason,
                deadline: self.uptime.awake + grace,
                is_dialling: true,
                lost,
            });
        } else {
            self.finish(reason);
        }
    }

    /// A client that has lost its connection has been given a transport to another server.
    pub(in crate::client) fn start_over(&mut self) {
        let grace = self.seat.as_ref().map_or(Duration::ZERO, |seat| seat.reconnect_grace);
        (self.dialled_at, self.config.is_host) = (self.uptime.awake, false);
        if let Some(absence) = &mut self.absence {
            (absence.is_dialling, absence.deadline) = (true, self.uptime.awake + grace);
        }
    }

    fn dial(&mut self, transport: &mut dyn Transport) -> bool {
        self.dialled_at = self.uptime.awake;
        transport.reconnect(self.uptime.now)
    }

    /// An attempt that is under way at the deadline may finish: the server decides who is too late.
    pub(in crate::client) fn redial(&mut self, transport: &mut dyn Transport) {
        let now = self.uptime.awake;
        let Some(absence) = self.absence.as_ref().filter(|absence| !absence.is_dialling) else {
            return;
        };
        if now >= absence.deadline {
            self.finish(absence.reason.clone());
        } else if now - self.dialled_at >= REDIAL_INTERVAL {
            let is_dialling = self.dial(transport);
            self.absence.iter_mut().for_each(|absence| absence.is_dialling = is_dialling);
        }
    }
}
