//! Gathers a server's datagrams, so that they leave in few system calls.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::socket::{Network, Path, Socket};

/// More would only keep the first waiting.
const BATCH_DATAGRAMS: usize = 64;

/// A datagram that the system refuses is found missing later, like one that the network lost.
pub(crate) struct Batching {
    socket: Arc<Socket>,
    waiting: Mutex<Batch>,
}

#[derive(Default)]
struct Batch {
    datagrams: Vec<(Path, Range<usize>)>,
    bytes: Vec<u8>,
}

impl Batching {
    pub(crate) fn new(socket: Arc<Socket>) -> Self {
        Self { socket, waiting: Mutex::default() }
    }

    fn waiting(&self) -> MutexGuard<'_, Batch> {
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Batch {
    fn send(&mut self, socket: &Socket) {
        let mut rest = &self.datagrams[..];
        while let [(path, bytes), ..] = rest {
            // One that stops a batch goes alone, which reports why and spares those behind it.
            let sent = send_many(socket, rest, &self.bytes).unwrap_or_else(|| {
                socket.send(*path, &self.bytes[bytes.clone()]);
                1
            });
            rest = &rest[sent..];
        }
        self.datagrams.clear();
        self.bytes.clear();
    }
}

/// How many of the first datagrams one system call sent, if any.
#[cfg(target_os = "linux")]
fn send_many(socket: &Socket, datagrams: &[(Path, Range<usize>)], bytes: &[u8]) -> Option<usize> {
    use std::array::from_fn;
    use std::io::IoSlice;

    use rustix::net::addr::SocketAddrArg;
    use rustix::net::{MMsgHdr, SendAncillaryBuffer, SendFlags, sendmmsg};

    // This call cannot name the address to send from, as a socket on every address must.
    let count = datagrams.iter().take_while(|(path, _)| path.local_ip.is_none()).count();
    if count < 2 {
        return None;
    }
    let datagram = |at: usize| &datagrams[at.min(count - 1)];
    let addresses: [_; BATCH_DATAGRAMS] = from_fn(|at| datagram(at).0.remote.as_any());
    let slices: [_; BATCH_DATAGRAMS] = from_fn(|at| [IoSlice::new(&bytes[datagram(at).1.clone()])]);
    let mut controls: [SendAncillaryBuffer; BATCH_DATAGRAMS] = from_fn(|_| Default::default());
    let mut parts = addresses.iter().zip(&slices);
    let mut headers = controls.each_mut().map(|control| {
        let (address, slice) = parts.next().expect("the arrays are equally long");
        MMsgHdr::new_with_addr(address, slice, control)
    });
    sendmmsg(&socket.udp, &mut headers[..count], SendFlags::empty()).ok().filter(|&sent| sent > 0)
}

#[cfg(not(target_os = "linux"))]
fn send_many(_: &Socket, _: &[(Path, Range<usize>)], _: &[u8]) -> Option<usize> {
    None
}

impl Network for Batching {
    fn send(&self, path: Path, datagram: &[u8]) -> bool {
        let batch = &mut *self.waiting();
        batch.datagrams.push((path, batch.bytes.len()..batch.bytes.len() + datagram.len()));
        batch.bytes.extend_from_slice(datagram);
        if batch.datagrams.len() == BATCH_DATAGRAMS {
            batch.send(&self.socket);
        }
        true
    }

    fn flush(&self) {
        self.waiting().send(&self.socket);
    }

    fn receive(&self, on_datagram: &mut dyn FnMut(Path, &[u8])) {
        self.socket.receive(on_datagram);
    }
}

#[cfg(test)]
mod tests {
    use std::net::{SocketAddr, UdpSocket};
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_refused_datagram_takes_none_of_its_batch_with_it() {
        let address = SocketAddr::from(([127, 0, 0, 1], 0));
        let batching = Batching::new(Arc::new(Socket::bind(address, 1 << 20).unwrap()));
        let receiver = UdpSocket::bind(address).unwrap();
        receiver.set_read_timeout(Some(Duration::from_secs(10))).unwrap();
        let remote = receiver.local_addr().unwrap();
        let is_refused = |number: &u8| number % 30 == 7;
        for number in 0..100 {
            // Nothing can be sent to port zero.
            let remote = if is_refused(&number) { address } else { remote };
            let local_ip = (number % 40 == 20).then_some(address.ip());
            batching.send(Path { remote, local_ip }, &vec![number; 1 + usize::from(number)]);
        }
        batching.flush();
        for number in (0..100).filter(|number| !is_refused(number)) {
            let mut buffer = [0; 128];
            let len = receiver.recv(&mut buffer).unwrap();
            assert_eq!(buffer[..len], vec![number; 1 + usize::from(number)]);
        }
    }
}
