//! The UDP socket under the protocol.

use std::cell::Cell;
use std::io::{self, IoSliceMut};
use std::net::{IpAddr, SocketAddr, UdpSocket};
use std::sync::Arc;

use quinn_udp::{BATCH_SIZE, RecvMeta, UdpSocketState};
use socket2::{Domain, Protocol, Type};

use crate::QuicError;

/// The kernel may merge datagrams from one sender up to this size.
const SLOT_BYTES: usize = 1 << 16;

/// A poll returns after this many reads, so that a flood cannot hold up a tick for ever.
const MAX_READS_PER_POLL: usize = 16_384;

/// How often a server looks for a port that both UDP and TCP have free.
const PORT_ATTEMPTS: usize = 16;

thread_local! {
    /// Shared by a thread's sockets, so that a thousand clients in a process need only one.
    static RECEIVE_BUFFER: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

/// The two ends of a datagram.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Path {
    pub(crate) remote: SocketAddr,
    /// Which of this machine's addresses, where the socket has several. A reply must come from it.
    pub(crate) local_ip: Option<IpAddr>,
}

/// What the protocol needs of a network. Tests put a simulated one here.
pub(crate) trait Network: Send + Sync {
    /// `false` when the datagram did not leave this machine.
    fn send(&self, path: Path, datagram: &[u8]) -> bool;

    /// Sends what has been gathered.
    fn flush(&self) {}

    /// The same network for another thread, if sharing this one would make them wait.
    fn fork(&self) -> Option<Arc<dyn Network>> {
        None
    }

    /// Hands over the datagrams that are waiting.
    fn receive(&self, on_datagram: &mut dyn FnMut(Path, &[u8]));
}

#[derive(Debug)]
pub(crate) struct Socket {
    pub(crate) udp: UdpSocket,
    pub(crate) address: SocketAddr,
    /// `None` where the system lacks an option that this sets, as Wine and Proton do. Datagrams then
    /// go one to a call, from whichever address the system picks.
    state: Option<UdpSocketState>,
}

impl Socket {
    /// Asks for `buffer_bytes` each way, and takes less if the system allows less.
    pub(crate) fn bind(address: SocketAddr, buffer_bytes: usize) -> Result<Self, QuicError> {
        Self::open(address, buffer_bytes).map_err(|cause| QuicError::Bind { address, cause })
    }

    /// Binds a server's socket. WebSocket listens on the TCP port of the same number, so for port 0
    /// this looks for one that TCP has free too.
    pub(crate) fn listen(address: SocketAddr, buffer_bytes: usize) -> Result<Self, QuicError> {
        for _ in 0..PORT_ATTEMPTS {
            let socket = Self::bind(address, buffer_bytes)?;
            let tcp = || socket2::Socket::new(Domain::for_address(address), Type::STREAM, None);
            if address.port() != 0 || tcp().and_then(|it| it.bind(&socket.address.into())).is_ok() {
                return Ok(socket);
            }
        }
        Self::bind(address, buffer_bytes)
    }

    fn open(address: SocketAddr, buffer_bytes: usize) -> io::Result<Self> {
        let domain = Domain::for_address(address);
        let socket = socket2::Socket::new(domain, Type::DGRAM, Some(Protocol::UDP))?;
        if address.is_ipv6()
            && address.ip().is_unspecified()
            && let Err(error) = socket.set_only_v6(false)
        {
            tracing::warn!(%error, "the socket takes IPv6 only");
        }
        // Linux trims a request that is too large, where macOS refuses it.
        let sizes = || (0..6).map(|halvings| buffer_bytes >> halvings);
        sizes().any(|bytes| socket.set_recv_buffer_size(bytes).is_ok());
        sizes().any(|bytes| socket.set_send_buffer_size(bytes).is_ok());
        socket.bind(&address.into())?;
        let udp = UdpSocket::from(socket);
        udp.set_nonblocking(true)?;
        let state = UdpSocketState::new((&udp).into());
        let state = state.inspect_err(|error| tracing::info!(%error, "using a plain socket")).ok();
        Ok(Self { address: udp.local_addr()?, udp, state })
    }

    pub(crate) fn receive_buffer_bytes(&self) -> Option<usize> {
        socket2::SockRef::from(&self.udp).recv_buffer_size().ok()
    }

    /// One system call. Returns how many slots it filled.
    fn read_batch(
        &self,
        buffer: &mut [u8],
        on_datagram: &mut dyn FnMut(Path, &[u8]),
    ) -> io::Result<usize> {
        let Some(state) = &self.state else {
            for _ in 0..BATCH_SIZE {
                let (len, remote) = self.udp.recv_from(buffer)?;
                on_datagram(Path { remote, local_ip: None }, &buffer[..len]);
            }
            return Ok(BATCH_SIZE);
        };
        let mut chunks = buffer.chunks_mut(SLOT_BYTES);
        let mut slots: [_; BATCH_SIZE] =
            std::array::from_fn(|_| IoSliceMut::new(chunks.next().unwrap_or_default()));
        let mut metas = [RecvMeta::default(); BATCH_SIZE];
        let count = state.recv((&self.udp).into(), &mut slots, &mut metas)?;
        for (slot, meta) in slots.iter().zip(&metas).take(count) {
            let local_ip = meta.dst_ip.filter(|_| self.address.ip().is_unspecified());
            for datagram in slot[..meta.len].chunks(meta.stride.max(1)) {
                on_datagram(Path { remote: meta.addr, local_ip }, datagram);
            }
        }
        Ok(count)
    }
}

impl Network for Socket {
    fn send(&self, path: Path, datagram: &[u8]) -> bool {
        let transmit = quinn_udp::Transmit {
            destination: path.remote,
            // ECN counts would add 4 to 6 bytes to each ack, for a controller that is not in use.
            ecn: None,
            contents: datagram,
            segment_size: None,
            src_ip: path.local_ip,
        };
        let sent = match &self.state {
            Some(state) => state.try_send((&self.udp).into(), &transmit),
            None => self.udp.send_to(datagram, path.remote).map(drop),
        };
        sent.inspect_err(|error| tracing::debug!(%error, to = %path.remote, "datagram not sent"))
            .is_ok()
    }

    fn receive(&self, on_datagram: &mut dyn FnMut(Path, &[u8])) {
        let mut buffer = RECEIVE_BUFFER.take();
        if buffer.is_empty() {
            buffer = vec![0; BATCH_SIZE * SLOT_BYTES];
        }
        for _ in 0..MAX_READS_PER_POLL / BATCH_SIZE {
            match self.read_batch(&mut buffer, on_datagram) {
                Ok(BATCH_SIZE) => {}
                Ok(_) => break,
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => break,
                // Windows reports here that an earlier datagram met a closed port. That concerns
                // one peer, and the others' datagrams are still waiting.
                Err(error) => tracing::debug!(%error, "datagram not received"),
            }
        }
        RECEIVE_BUFFER.set(buffer);
    }
}
