//! A connection's packets, in and out.

use std::time::Duration;

use super::Session;
use crate::link::{ClockReport, Deliveries, Opened, Round, Workspace};
use crate::session::{Control, DisconnectReason};
use crate::transport::Transport;
use crate::wire::WireError;

/// How often the server is thought to send, until it has said.
const ASSUMED_INTERVAL: Duration = Duration::from_millis(33);

const BURST: Duration = Duration::from_millis(50);

impl Session {
    /// Puts a packet's messages in `deliveries`. `None` if it was not read.
    pub(in crate::client) fn open_packet<'a>(
        &mut self,
        packet: &'a [u8],
        deliveries: &mut Deliveries,
    ) -> Result<Option<Opened<'a>>, WireError> {
        let Some(connection) = self.connection.as_mut().filter(|it| it.ending.is_none()) else {
            return Ok(None);
        };
        let Some(opened) = connection.link.open(packet, self.uptime.now, deliveries)? else {
            return Ok(None);
        };
        connection.heard_at = self.uptime.awake;
        Ok(Some(opened))
    }

    pub(in crate::client) fn take_clock(&mut self, report: ClockReport) {
        if let Some(connection) = &mut self.connection
            && connection.clock_report.is_none_or(|old| report.tick > old.tick)
        {
            connection.clock_report = Some(report);
        }
    }

    /// The server then sends no snapshot that the loss of another could make unreadable.
    pub(in crate::client) fn set_predicts_others(&mut self, predicts: bool) {
        if let Some(connection) = &mut self.connection
            && connection.is_welcomed
            && connection.predicts_others != predicts
            && Control::PredictsOthers(predicts).send(&mut connection.link)
        {
            connection.predicts_others = predicts;
        }
    }

    pub(in crate::client) fn is_welcomed(&self) -> bool {
        self.connection.as_ref().is_some_and(|connection| connection.is_welcomed)
    }

    /// A first violation is answered with the reason. One more, and nothing further is read.
    pub(in crate::client) fn take_violation(&mut self, error: WireError) {
        let reason = DisconnectReason::violation(error);
        match &mut self.connection {
            Some(connection) if connection.farewell.is_some() => connection.ending = Some(reason),
            _ => self.leave(reason),
        }
    }

    /// Sends the goodbye of a client that is leaving, and has no time to wait.
    pub(in crate::client) fn send_last(
        &mut self,
        transport: &mut dyn Transport,
        workspace: &mut Workspace,
    ) {
        let Some(connection) = &mut self.connection else { return };
        let Some(farewell) = &mut connection.farewell else { return };
        farewell.hurry();
        connection.link.port.end_simulation(transport, self.uptime.now);
        self.send(transport, workspace);
        transport.flush(self.uptime.now);
    }

    pub(in crate::client) fn send(
        &mut self,
        transport: &mut dyn Transport,
        workspace: &mut Workspace,
    ) {
        let interval = self.seat().map_or(ASSUMED_INTERVAL, |seat| seat.clock.tick_interval());
        let Some(connection) = &mut self.connection else { return };
        let (link, now, awake) = (&mut connection.link, self.uptime.now, self.uptime.awake);
        link.detect_losses(interval, now);
        // No layer of a client waits for an outcome.
        while link.poll_outcome().is_some() {}
        if connection.farewell.as_mut().is_some_and(|it| it.advance(link, true, interval, awake)) {
            connection.ending = Some(DisconnectReason::Left);
        }
        let round =
            Round { now, burst: BURST, saves_for_state: false, clock: None, has_state: false };
        link.outlet(transport, workspace, round).finish();
    }
}
