//! What the server's transport costs per tick with many clients, beside a bare UDP loop that moves
//! datagrams of the same sizes. Run it with `--release`, and optionally a number of clients.

use std::error::Error;
use std::net::UdpSocket;
use std::time::Duration;

use cpu_time::ThreadTime;
use tickwire_core::Time;
use tickwire_core::transport::{PeerId, Transport, TransportEvent};
use tickwire_quic::{QuicClient, QuicServer};

const TICK: Duration = Duration::from_nanos(33_333_333);
const TICKS: usize = 150;
const DOWN_BYTES: usize = 300;
const UP_BYTES: usize = 15;
const QUIC_BYTES: usize = 27;

struct End<T> {
    transport: T,
    peers: Vec<PeerId>,
    packets: usize,
}

impl<T: Transport> End<T> {
    fn new(transport: T) -> Self {
        Self { transport, peers: Vec::new(), packets: 0 }
    }

    fn step(&mut self, now: Time, packet_bytes: Option<usize>) {
        self.transport.poll(now, &mut |event| match event {
            TransportEvent::Connected(peer) => self.peers.push(peer),
            TransportEvent::Packet(..) => self.packets += 1,
            other => panic!("{other:?}"),
        });
        let Some(len) = packet_bytes else { return };
        for &peer in &self.peers {
            self.transport.buffer(peer).expect("an open connection")[..len].fill(1);
            assert!(self.transport.send(peer, len, now));
        }
    }
}

fn cpu_ms(work: impl FnOnce()) -> f64 {
    let start = ThreadTime::now();
    work();
    start.elapsed().as_secs_f64() * 1e3
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn bare_ms(count: usize) -> Result<f64, Box<dyn Error>> {
    let server = UdpSocket::bind("127.0.0.1:0")?;
    socket2::SockRef::from(&server).set_recv_buffer_size(4 << 20)?;
    server.set_nonblocking(true)?;
    let clients =
        (0..count).map(|_| UdpSocket::bind("127.0.0.1:0")).collect::<Result<Vec<_>, _>>()?;
    let (mut buffer, mut senders, mut times) = ([0; 1500], Vec::new(), Vec::new());
    for _ in 0..TICKS {
        for client in &clients {
            client.send_to(&buffer[..UP_BYTES + QUIC_BYTES], server.local_addr()?)?;
        }
        times.push(cpu_ms(|| {
            senders.extend(std::iter::from_fn(|| Some(server.recv_from(&mut buffer).ok()?.1)));
            assert_eq!(senders.len(), count, "the socket's buffer is too small");
            for sender in senders.drain(..) {
                server.send_to(&buffer[..DOWN_BYTES + QUIC_BYTES], sender).expect("room to send");
            }
        }));
        for client in &clients {
            client.recv(&mut buffer)?;
        }
    }
    Ok(median(times))
}

fn main() -> Result<(), Box<dyn Error>> {
    let count = std::env::args().nth(1).map_or(Ok(1000), |count| count.parse())?;
    println!("{count} clients, server thread's CPU time per tick");
    println!("bare UDP, median:   {:.3} ms", bare_ms(count)?);

    let mut server = End::new(QuicServer::bind("127.0.0.1:0")?);
    let join = server.transport.join_address();
    let mut clients = (0..count)
        .map(|_| QuicClient::connect(&join).map(End::new))
        .collect::<Result<Vec<_>, _>>()?;
    let mut now = Time::ZERO;
    let mut tick = |server: &mut End<QuicServer>, is_busy: bool| {
        now += TICK;
        clients.iter_mut().for_each(|client| client.step(now, is_busy.then_some(UP_BYTES)));
        cpu_ms(|| server.step(now, is_busy.then_some(DOWN_BYTES)))
    };

    let mut joining = Vec::new();
    while server.peers.len() < count {
        joining.push(tick(&mut server, true));
    }
    let (ticks, worst_ms) = (joining.len(), joining.into_iter().fold(0.0, f64::max));
    println!("all joining, worst: {worst_ms:.3} ms, over {ticks} ticks");

    let before = server.packets;
    println!(
        "playing, median:    {:.3} ms",
        median((0..TICKS).map(|_| tick(&mut server, true)).collect())
    );
    assert_eq!(server.packets - before, count * TICKS);
    println!(
        "idle, median:       {:.3} ms",
        median((0..TICKS).map(|_| tick(&mut server, false)).collect())
    );
    Ok(())
}
