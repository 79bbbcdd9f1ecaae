//! The transports that a server listens on.

mod accounting;

pub(super) use self::accounting::new_ledger;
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
}

#[derive(Default)]
pub(super) struct Transports {
    listeners: Vec<Listener>,
    local: Option<InProcessConnector>,
    workspace: Workspace,
}

impl Transports {
    pub(super) fn new(has_ledger: bool) -> Self {
        Self { workspace: Workspace::new(has_ledger), ..Self::default() }
    }

    pub(super) fn listen(&mut self, transport: Box<dyn Transport>) {
        self.listeners.push(Listener { transport, accounted_bytes: 0, stray_bytes: 0 });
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
            listener.transport.poll(now, &mut |event| on_event(index, event));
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
