//! A congestion controller that leaves the send rate to the link layer.

use std::any::Any;
use std::sync::Arc;
use std::time::Instant;

use quinn_proto::congestion::{Controller, ControllerFactory};

/// Above `u32::MAX`, quinn neither blocks nor paces.
const OPEN_BYTES: u64 = 1 << 40;

/// QUIC keeps a record of each packet until a later one is acknowledged, so a peer that
/// acknowledges nothing must not be sent to without end.
pub(crate) const MAX_UNACKED_PACKETS: u64 = 16_384;

/// Stays open through any loss or outage, which QUIC's own controllers would turn into stale
/// state. The link layer backs off when delay builds up.
#[derive(Clone, Debug, Default)]
pub(super) struct OpenWindow {
    newest_sent: u64,
    newest_acked: Option<u64>,
}

impl Controller for OpenWindow {
    fn on_sent(&mut self, _now: Instant, _bytes: u64, packet_number: u64) {
        self.newest_sent = packet_number;
        // A new path gets a new controller, in the middle of the numbering.
        self.newest_acked.get_or_insert(packet_number);
    }

    fn on_end_acks(&mut self, _: Instant, _in_flight: u64, _limited: bool, newest: Option<u64>) {
        self.newest_acked = self.newest_acked.max(newest);
    }

    fn on_congestion_event(&mut self, _: Instant, _sent: Instant, _persistent: bool, _lost: u64) {}

    fn on_mtu_update(&mut self, _mtu: u16) {}

    fn window(&self) -> u64 {
        let unacked = self.newest_sent.saturating_sub(self.newest_acked.unwrap_or(0));
        if unacked < MAX_UNACKED_PACKETS { OPEN_BYTES } else { 0 }
    }

    fn clone_box(&self) -> Box<dyn Controller> {
        Box::new(self.clone())
    }

    fn initial_window(&self) -> u64 {
        OPEN_BYTES
    }

    fn into_any(self: Box<Self>) -> Box<dyn Any> {
        self
    }
}

impl ControllerFactory for OpenWindow {
    fn build(self: Arc<Self>, _now: Instant, _mtu: u16) -> Box<dyn Controller> {
        self.clone_box()
    }
}
