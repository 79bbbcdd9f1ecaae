//! The one way out, where every byte is counted.

use std::sync::Arc;

use quinn_proto::Transmit;

use crate::socket::{Network, Path};

pub(super) struct Outlet {
    pub(super) network: Arc<dyn Network>,
    datagram: Vec<u8>,
    pub(super) sent_bytes: u64,
}

impl Outlet {
    pub(super) fn new(network: Arc<dyn Network>) -> Self {
        Self { network, datagram: Vec::new(), sent_bytes: 0 }
    }

    /// An empty buffer for quinn to write a datagram into.
    pub(super) fn blank(&mut self) -> &mut Vec<u8> {
        self.datagram.clear();
        &mut self.datagram
    }

    /// Sends what was written into the last blank. `false` when the system dropped it.
    pub(super) fn send(&mut self, transmit: &Transmit) -> bool {
        let path = Path { remote: transmit.destination, local_ip: transmit.src_ip };
        let is_sent = self.network.send(path, &self.datagram[..transmit.size]);
        if is_sent {
            self.sent_bytes += transmit.size as u64;
        }
        is_sent
    }
}
