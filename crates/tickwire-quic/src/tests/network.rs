//! A network in memory: one server, and clients that each have a simulated link to it.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tickwire_core::Time;
use tickwire_core::link::{Direction, SimulatedLink};

use crate::socket::{Network, Path};
use crate::{Identity, JoinAddress, QuicClient, QuicClientBuilder, Waiter};

/// From the range kept for documentation. It is only a label, and must not look like loopback.
pub(super) const SERVER: &str = "192.0.2.1:7777";

/// One client's socket and its way to the server.
pub(super) struct Line {
    pub(super) address: SocketAddr,
    pub(super) link: SimulatedLink,
    /// The server's socket refuses datagrams for this client.
    pub(super) is_unsendable: bool,
    /// The size of each datagram that the server's socket sent to it.
    pub(super) from_server: Vec<usize>,
}

#[derive(Default)]
pub(super) struct State {
    pub(super) now: Time,
    pub(super) lines: Vec<Line>,
    pub(super) server_sent_bytes: u64,
    pub(super) server_received_bytes: u64,
    /// What new lines start with.
    pub(super) spec: &'static str,
}

#[derive(Clone, Default)]
pub(super) struct Net(Arc<Mutex<State>>);

impl Net {
    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        // A transport that is dropped by a failing test still sends its goodbye.
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn set_link(&self, line: usize, spec: &str) {
        self.state().lines[line].link.set(spec.parse().unwrap()).unwrap();
    }

    pub(super) fn client(&self, builder: QuicClientBuilder, join: &JoinAddress) -> QuicClient {
        self.client_trying(builder, join, &[SERVER])
    }

    /// As if the host's name had these addresses.
    pub(super) fn client_trying(
        &self,
        builder: QuicClientBuilder,
        join: &JoinAddress,
        addresses: &[&str],
    ) -> QuicClient {
        let addresses = addresses.iter().map(|address| address.parse().unwrap()).collect();
        let net = self.clone();
        let open = move |_| Ok(net.client_socket());
        builder.connect_over(join, addresses, Box::new(open), Waiter::default()).unwrap()
    }

    pub(super) fn client_socket(&self) -> Arc<dyn Network> {
        Arc::new(ClientSocket { line: self.add_line(), net: self.clone() })
    }

    pub(super) fn join_address(identity: &Identity) -> JoinAddress {
        format!("{SERVER}#{}", identity.fingerprint()).parse().unwrap()
    }

    fn add_line(&self) -> usize {
        let mut state = self.state();
        let index = state.lines.len();
        let mut link = SimulatedLink::new(index as u64);
        link.set(state.spec.parse().unwrap()).unwrap();
        let address = ([198, 51, 100, 1], 1000 + index as u16).into();
        state.lines.push(Line { address, link, is_unsendable: false, from_server: Vec::new() });
        index
    }
}

/// The server's socket.
impl Network for Net {
    fn send(&self, path: Path, datagram: &[u8]) -> bool {
        let state = &mut *self.state();
        if let Some(line) = state.lines.iter_mut().find(|line| line.address == path.remote) {
            if line.is_unsendable {
                return false;
            }
            line.link.push(Direction::Inbound, state.now, datagram);
            line.from_server.push(datagram.len());
        }
        state.server_sent_bytes += datagram.len() as u64;
        true
    }

    fn receive(&self, on_datagram: &mut dyn FnMut(Path, &[u8])) {
        let count = self.state().lines.len();
        for line in 0..count {
            let remote = self.state().lines[line].address;
            while let Some(datagram) = pop(self, line, Direction::Outbound) {
                self.state().server_received_bytes += datagram.len() as u64;
                on_datagram(Path { remote, local_ip: None }, &datagram);
            }
        }
    }
}

fn pop(net: &Net, line: usize, direction: Direction) -> Option<Vec<u8>> {
    let state = &mut *net.state();
    state.lines[line].link.pop(direction, state.now).map(<[u8]>::to_vec)
}

struct ClientSocket {
    net: Net,
    line: usize,
}

impl Network for ClientSocket {
    fn send(&self, path: Path, datagram: &[u8]) -> bool {
        let state = &mut *self.net.state();
        if path.remote == SERVER.parse().unwrap() {
            state.lines[self.line].link.push(Direction::Outbound, state.now, datagram);
        }
        true
    }

    fn receive(&self, on_datagram: &mut dyn FnMut(Path, &[u8])) {
        while let Some(datagram) = pop(&self.net, self.line, Direction::Inbound) {
            on_datagram(Path { remote: SERVER.parse().unwrap(), local_ip: None }, &datagram);
        }
    }
}
