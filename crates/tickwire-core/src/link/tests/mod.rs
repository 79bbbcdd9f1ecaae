//! Two links back to back, with state payloads that only replication can send from outside.

mod acks;
mod hostile;
mod rate;

use std::time::Duration;

use super::*;
use crate::Time;
use crate::ledger::Overhead;
use crate::session::link_limits;
use crate::transport::{InProcess, PeerId, Transport, TransportEvent};

const TICK: Duration = Duration::from_millis(20);

fn postage(channel: Channel) -> Postage {
    Postage {
        stream: Stream(1),
        channel,
        account: Account::Overhead(Overhead::Messages),
        token: None,
    }
}

struct End {
    link: Link,
    transport: InProcess,
    workspace: Workspace,
    messages: Deliveries,
    /// The token at the start of each state payload that was kept.
    states: Vec<u64>,
    state_bytes: usize,
    keeps_state: bool,
    outcomes: Vec<Outcome>,
    next_token: u64,
}

impl End {
    fn new(mut transport: InProcess) -> Self {
        let mut peer = PeerId(0);
        transport.poll(Time::ZERO, &mut |event| {
            if let TransportEvent::Connected(connected) = event {
                peer = connected;
            }
        });
        let mut link = Link::new(peer, 0, link_limits(1 << 20), Time::ZERO);
        link.knows_short_headers = true;
        Self {
            link,
            transport,
            workspace: Workspace::default(),
            messages: Deliveries::default(),
            states: Vec::new(),
            state_bytes: 0,
            keeps_state: true,
            outcomes: Vec::new(),
            next_token: 0,
        }
    }

    fn receive(&mut self, now: Time) {
        let (mut packets, mut due) = (Vec::new(), Vec::new());
        self.link.port.release(&mut self.transport, now);
        self.transport.poll(now, &mut |event| {
            if let TransportEvent::Packet(_, packet) = event
                && !self.link.port.delays(packet, now)
            {
                packets.push(packet.to_vec());
            }
        });
        while self.link.port.take_due(now, &mut due) {
            packets.push(due.clone());
        }
        for packet in packets {
            let Some(opened) = self.link.open(&packet, now, &mut self.messages).unwrap() else {
                continue;
            };
            match opened.state {
                Some(_) if !self.keeps_state => continue,
                Some(state) => {
                    self.states.push(u64::from_le_bytes(*state.first_chunk().unwrap()));
                    self.state_bytes += state.len();
                }
                None => {}
            }
            self.link.keep(opened.arrival);
        }
    }

    /// Sends up to `wanted_bytes` of state, in payloads of at most `payload_bytes`.
    fn send(&mut self, mut wanted_bytes: usize, payload_bytes: usize, now: Time) {
        self.link.detect_losses(TICK, now);
        let outcomes = std::iter::from_fn(|| self.link.poll_outcome());
        self.outcomes
            .extend(outcomes.filter(|it| !matches!(it, Outcome::State(_, Fate::Overtaken))));
        let round =
            Round { now, burst: TICK * 2, saves_for_state: false, clock: None, has_state: false };
        let mut outlet = self.link.outlet(&mut self.transport, &mut self.workspace, round);
        loop {
            let len = wanted_bytes
                .min(payload_bytes)
                .min(outlet.allowance_bytes())
                .min(outlet.room_bytes());
            if len < 8 {
                break;
            }
            let mut payload = vec![0; len];
            payload[..8].copy_from_slice(&self.next_token.to_le_bytes());
            assert!(outlet.send_state(&payload, self.next_token));
            self.next_token += 1;
            wanted_bytes -= len;
        }
        outlet.finish();
    }

    fn acked(&self) -> Vec<u64> {
        let tokens = self.outcomes.iter().filter_map(|outcome| match outcome {
            Outcome::State(token, Fate::Kept) => Some(*token),
            _ => None,
        });
        tokens.collect()
    }
}

struct Pair {
    server: End,
    client: End,
    now: Time,
    payload_bytes: usize,
    client_every_ticks: u64,
    ticks: u64,
}

impl Pair {
    fn new(spec: &str) -> Self {
        let listener = InProcess::new();
        let client = End::new(listener.connector().connect());
        let server = End::new(listener);
        let mut pair = Self {
            server,
            client,
            now: Time::ZERO,
            payload_bytes: usize::MAX,
            client_every_ticks: 1,
            ticks: 0,
        };
        pair.set(spec);
        pair
    }

    fn set(&mut self, spec: &str) {
        self.server.link.port.simulate(&spec.parse().unwrap(), || SimulatedLink::on_server(1));
    }

    fn run(&mut self, ticks: u64, state_bytes: usize) {
        for _ in 0..ticks {
            self.server.receive(self.now);
            self.server.send(state_bytes, self.payload_bytes, self.now);
            if self.ticks.is_multiple_of(self.client_every_ticks) {
                self.client.receive(self.now);
                self.client.send(0, 0, self.now);
            }
            self.server.receive(self.now);
            self.now += TICK;
            self.ticks += 1;
        }
    }

    /// The state that reaches the client in so many ticks, in bytes a second.
    fn throughput(&mut self, ticks: u64, state_bytes: usize) -> f64 {
        let before = self.client.state_bytes;
        self.run(ticks, state_bytes);
        (self.client.state_bytes - before) as f64 / (ticks as f64 * TICK.as_secs_f64())
    }

    fn rtt_ms(&self) -> u128 {
        self.server.link.stats().rtt.unwrap().as_millis()
    }
}
