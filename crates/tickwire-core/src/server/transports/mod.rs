//! The transports that a server listens on.

mod accounting;
mod bills;
mod intake;

pub(super) use self::accounting::new_ledger;
use self::bills::Bills;
pub(super) use self::intake::charge_packet;
use super::sessions::ClientConnection;
use crate::Time;
use crate::link::{Outlet, Round, Workspace};
use crate::transport::{InProcess, InProcessConnector, PeerId, Transport, TransportEvent};

struct Listener {
    transport: Box<dyn Transport>,
    /// The bytes of our packets that the transport has taken, and what it added that is charged.
    accounted_bytes: u64,
    /// The part of that which was charged to no connection, such as handshakes under way.
    stray_bytes: u64,
    /// The bytes of the packets that it has handed over, and what it added that is charged.
    received_bytes: u64,
    /// Those packets whose transport overhead is not.
    uncharged_packets: u64,
    /// What it added that no connection has claimed.
    unfiled_received_bytes: u64,
}

#[derive(Default)]
pub(super) struct Transports {
    listeners: Vec<Listener>,
    local: Option<InProcessConnector>,
    workspace: Workspace,
    pub(super) bills: Bills,
}

impl Transports {
    pub(super) fn new(has_ledger: bool) -> Self {
        Self { workspace: Workspace::new(has_ledger), ..Self::default() }
    }

    pub(super) fn listen(&mut self, transport: Box<dyn Transport>) {
        self.listeners.push(Listener {
            transport,
            accounted_bytes: 0,
            stray_bytes: 0,
            received_bytes: 0,
            uncharged_packets: 0,
            unfiled_received_bytes: 0,
        });
    }

    pub(super) fn connect_local(&mut self) -> InProcess {
        let connector = self.local.take().unwrap_or_else(|| {
            let transport = InProcess::new();
            let connector = transport.connector();
            self.listen(Box::new(transport));
            connector
        });
        self.local.insert(connector).connect()
    }

    /// Reports each event with the index of its listener.
    pub(super) fn poll(&mut self, now: Time, mut on_event: impl FnMut(usize, TransportEvent<'_>)) {
        for (index, listener) in self.listeners.iter_mut().enumerate() {
            listener.transport.poll(now, &mut |event| {
                if let TransportEvent::Packet(_, packet) = event {
                    listener.received_bytes += packet.len() as u64;
                    listener.uncharged_packets += 1;
                }
                on_event(index, event);
            });
        }
    }

    pub(super) fn outlet<'a>(
        &'a mut self,
        connection: &'a mut ClientConnection,
        round: Round,
    ) -> Outlet<'a> {
        let transport = &mut *self.listeners[connection.listener].transport;
        connection.link.outlet(transport, &mut self.workspace, round)
    }

    /// Sends the packets that a simulated link has held until now.
    pub(super) fn release(&mut self, connection: &mut ClientConnection, now: Time) {
        connection.link.port.release(&mut *self.listeners[connection.listener].transport, now);
    }

    pub(super) fn flush(&mut self, now: Time) {
        self.listeners.iter_mut().for_each(|listener| listener.transport.flush(now));
    }

    pub(super) fn close(&mut self, listener: usize, peer: PeerId, now: Time) {
        self.listeners[listener].transport.close(peer, now);
    }

    pub(super) fn address(&self, connection: &ClientConnection) -> Option<String> {
        self.listeners[connection.listener].transport.address(connection.link.port.peer)
    }
}
