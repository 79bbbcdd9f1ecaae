//! Plays each player's packets through again, as if `ticks_per_snapshot` were twice what it is.
//!
//! Halving their number would promise too much: a tick without a snapshot still has a packet for
//! an ack, a message or a sign of life.

use super::Server;
use crate::link::KEEP_ALIVE_INTERVAL;
use crate::session::MAX_TICKS_PER_SNAPSHOT;

impl Server {
    /// Call it before this tick's snapshot has queued anything.
    pub(super) fn note_other_traffic(&mut self, slot: usize) {
        if self.ledger.is_some()
            && let Some(connection) = self.sessions.at_mut(slot)
        {
            connection.meters().has_other_traffic = connection.link.wants_packet();
        }
    }

    /// Runs `send`, which sends one connection its packets for this tick, and counts them.
    pub(super) fn with_forecast(&mut self, slot: usize, send: impl FnOnce(&mut Self)) {
        let before = self.packet_counts(slot);
        send(self);
        let Some((before, after)) = before.zip(self.packet_counts(slot)) else { return };
        let (has_packet, has_snapshot) = (after.0 > before.0, after.1 > before.1);
        let (doubled, now) = (2 * self.ticks_per_snapshot(), self.sessions.uptime.now);
        let is_snapshot_tick = self.tick().0.is_multiple_of(doubled.into());
        let (Some(connection), Some(ledger)) = (self.sessions.at_mut(slot), &mut self.ledger)
        else {
            return;
        };
        let meters = connection.meters();
        meters.owes_snapshot |= has_snapshot;
        let would_snapshot = is_snapshot_tick && std::mem::take(&mut meters.owes_snapshot);
        let would_send = would_snapshot
            || (has_packet && meters.has_other_traffic)
            || now - meters.forecast_sent_at >= KEEP_ALIVE_INTERVAL;
        if would_send {
            meters.forecast_sent_at = now;
        }
        if doubled <= MAX_TICKS_PER_SNAPSHOT {
            ledger.forecast.ticks_per_snapshot = Some(doubled);
            ledger.forecast.packets.add(has_packet, would_send);
            ledger.forecast.snapshots.add(has_snapshot, would_snapshot);
        }
    }

    /// A viewer's packets, and everyone's that held a snapshot. `None` without a ledger.
    fn packet_counts(&self, slot: usize) -> Option<(u64, u64)> {
        let snapshot_packets = self.ledger.as_ref()?.snapshot_packets();
        let connection = self.sessions.at(slot).filter(|it| it.viewer().is_some())?;
        Some((connection.link.sent_packets_and_bytes().0, snapshot_packets))
    }
}
