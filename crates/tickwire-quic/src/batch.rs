//! Gathers a server's datagrams, so that they leave in few system calls.

use std::net::IpAddr;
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
    datagrams: Vec<Datagram>,
    bytes: Vec<u8>,
}

/// With its place in the batch's bytes.
type Datagram = (Path, Range<usize>);

impl Batching {
    pub(crate) fn new(socket: Arc<Socket>) -> Self {
        Self { socket, waiting: Mutex::default() }
    }

    fn waiting(&self) -> MutexGuard<'_, Batch> {
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Batch {
    /// Returns how many system calls it took.
    fn send(&mut self, socket: &Socket) -> usize {
        // One call sends from one address. Each peer's datagrams stay in their order.
        let source = |(path, _): &Datagram| path.local_ip.unwrap_or(socket.address.ip());
        self.datagrams.sort_unstable_by_key(|datagram| (source(datagram), datagram.1.start));
        let mut calls = 0;
        for mut rest in self.datagrams.chunk_by(|a, b| source(a) == source(b)) {
            while let [first @ (path, bytes), ..] = rest {
                // One that stops a batch goes alone, which reports why and spares those behind it.
                let sent = send_many(socket, source(first), rest, &self.bytes);
                let sent = sent.unwrap_or_else(|| {
                    socket.send(*path, &self.bytes[bytes.clone()]);
                    1
                });
                (rest, calls) = (&rest[sent..], calls + 1);
            }
        }
        self.datagrams.clear();
        self.bytes.clear();
        calls
    }
}

/// How many of the first datagrams one system call sent, if any.
#[cfg(target_os = "linux")]
fn send_many(socket: &Socket, from: IpAddr, datagrams: &[Datagram], bytes: &[u8]) -> Option<usize> {
    use std::array::from_fn;
    use std::cell::RefCell;
    use std::io::IoSlice;
    use std::os::fd::AsRawFd;

    use nix::libc::{in_addr, in_pktinfo, in6_addr, in6_pktinfo};
    use nix::sys::socket::{ControlMessage, MsgFlags, MultiHeaders, SockaddrStorage, sendmmsg};

    thread_local! {
        /// They hold pointers, so they cannot move between threads with the server.
        static HEADERS: RefCell<MultiHeaders<SockaddrStorage>> = RefCell::new(
            MultiHeaders::preallocate(BATCH_DATAGRAMS, Some(nix::cmsg_space!(in6_pktinfo))),
        );
    }

    let count = Some(datagrams.len()).filter(|&count| count > 1)?;
    let datagram = |at: usize| &datagrams[at.min(count - 1)];
    let addresses: [_; BATCH_DATAGRAMS] = from_fn(|at| Some(datagram(at).0.remote.into()));
    let slices: [_; BATCH_DATAGRAMS] = from_fn(|at| [IoSlice::new(&bytes[datagram(at).1.clone()])]);
    let source = match from {
        IpAddr::V4(ip) => ControlMessage::Ipv4PacketInfo(&in_pktinfo {
            ipi_ifindex: 0,
            ipi_spec_dst: in_addr { s_addr: u32::from_ne_bytes(ip.octets()) },
            ipi_addr: in_addr { s_addr: 0 },
        }),
        IpAddr::V6(ip) => ControlMessage::Ipv6PacketInfo(&in6_pktinfo {
            ipi6_ifindex: 0,
            ipi6_addr: in6_addr { s6_addr: ip.octets() },
        }),
    };
    let send = |headers: &RefCell<_>| {
        let (fd, headers) = (socket.udp.as_raw_fd(), &mut *headers.borrow_mut());
        let sent = sendmmsg(fd, headers, &slices[..count], addresses, [source], MsgFlags::empty());
        sent.map_or(0, Iterator::count)
    };
    // A server may be dropped as its thread ends, after the headers.
    HEADERS.try_with(send).ok().filter(|&sent| sent > 0)
}

#[cfg(not(target_os = "linux"))]
fn send_many(_: &Socket, _: IpAddr, _: &[Datagram], _: &[u8]) -> Option<usize> {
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

    fn fork(&self) -> Option<Arc<dyn Network>> {
        Some(Arc::new(Self::new(self.socket.clone())))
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

    /// Sends a full batch to each `(receiver, source)` in turn, checks that every datagram comes in
    /// order from its source, and returns the number of system calls.
    #[cfg(target_os = "linux")]
    fn calls_from(wildcard: &str, ends: &[(&str, &str)]) -> usize {
        let socket = Socket::bind(wildcard.parse().unwrap(), 1 << 20).unwrap();
        let ends = ends.iter().map(|(receiver, source)| {
            (UdpSocket::bind((*receiver, 0)).unwrap(), source.parse::<IpAddr>().unwrap())
        });
        let ends: Vec<_> = ends.collect();
        let turns = || ends.iter().cycle().take(BATCH_DATAGRAMS).enumerate();
        let mut batch = Batch::default();
        for (number, (receiver, source)) in turns() {
            let path = Path { remote: receiver.local_addr().unwrap(), local_ip: Some(*source) };
            batch.datagrams.push((path, number..number + 1));
            batch.bytes.push(number as u8);
        }
        let calls = batch.send(&socket);
        for (number, (receiver, source)) in turns() {
            let mut buffer = [0; 2];
            receiver.set_read_timeout(Some(Duration::from_secs(10))).unwrap();
            let (len, from) = receiver.recv_from(&mut buffer).unwrap();
            assert_eq!(buffer[..len], [number as u8]);
            assert_eq!(from.ip().to_canonical(), source.to_canonical());
        }
        calls
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_socket_on_every_address_makes_one_call_for_each_address_that_it_sends_from() {
        let (first, second) = (("127.0.0.1", "127.0.0.1"), ("127.0.0.1", "127.0.0.2"));
        assert_eq!(calls_from("0.0.0.0:0", &[second]), 1);
        assert_eq!(calls_from("0.0.0.0:0", &[first, second]), 2);
        if UdpSocket::bind("[::1]:0").inspect_err(|error| println!("no IPv6: {error}")).is_ok() {
            let mapped = ("::ffff:127.0.0.1", "::ffff:127.0.0.2");
            assert_eq!(calls_from("[::]:0", &[("::1", "::1"), mapped]), 2);
        }
    }
}
