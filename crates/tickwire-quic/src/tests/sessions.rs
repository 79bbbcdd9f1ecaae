//! A whole server and its clients, with nothing simulated but the network.

use std::sync::Arc;

use tickwire_core::transport::{Threads, Transport};
use tickwire_core::{
    Client, ClientEvent, DisconnectReason, Entity, LedgerDetail, Replicate, Schema, Server,
    ServerEvent,
};

use super::network::Net;
use super::rig::TICK;
use crate::{Identity, QuicClient, QuicServer};

#[derive(Replicate, Clone, Copy, Debug, Default, PartialEq)]
struct Position {
    x: i32,
    y: i32,
}

struct Match {
    net: Net,
    server: Server,
    clients: Vec<Client>,
    entities: Vec<Entity>,
    moving: usize,
    rng: fastrand::Rng,
}

impl Match {
    /// It has been running for five seconds, and its events have been read.
    fn new(clients: usize, entities: usize, moving: usize, spec: &'static str) -> Self {
        Self::on_threads(1, clients, (entities, moving), spec)
    }

    fn on_threads(
        threads: usize,
        clients: usize,
        (entities, moving): (usize, usize),
        spec: &'static str,
    ) -> Self {
        let (net, identity) = (Net::default(), Identity::generate().unwrap());
        net.state().spec = spec;
        let schema = Schema::builder().component::<Position>().build().unwrap();
        let builder = Server::builder(schema.clone()).tick_rate(30).ledger(LedgerDetail::Standard);
        let mut server = builder.build().unwrap();
        let mut engine =
            QuicServer::builder().engine(&identity.clone().into(), Arc::new(net.clone())).unwrap();
        engine.set_threads(Threads::new(threads));
        server.listen(engine);
        let entities: Vec<_> = (0..entities).map(|_| server.spawn()).collect();
        entities.iter().for_each(|&entity| server.set(entity, &Position::default()).unwrap());
        let transport = || net.client(QuicClient::builder(), &Net::join_address(&identity));
        let clients = (0..clients)
            .map(|_| Client::builder(schema.clone()).connect(transport()).unwrap())
            .collect();
        let mut game =
            Self { net, server, clients, entities, moving, rng: fastrand::Rng::with_seed(1) };
        game.run(150);
        game.events();
        game.assert_current();
        game
    }

    fn run(&mut self, ticks: usize) {
        for _ in 0..ticks {
            self.net.state().now += TICK;
            let now = self.net.state().now;
            self.server.receive(now);
            for &entity in &self.entities[..self.moving] {
                let position = Position { x: self.rng.i32(0..1000), y: self.rng.i32(0..1000) };
                self.server.set(entity, &position).unwrap();
            }
            self.server.send(now);
            for client in &mut self.clients {
                client.receive(now);
                while client.poll_change().is_some() {}
                client.send(now);
            }
        }
    }

    fn events(&mut self) -> (Vec<ServerEvent>, Vec<ClientEvent>) {
        let server = std::iter::from_fn(|| self.server.poll_event()).collect();
        (server, std::iter::from_fn(|| self.clients[0].poll_event()).collect())
    }

    /// Every client holds the server's world as it was a few ticks ago at most.
    fn assert_current(&self) {
        for client in &self.clients {
            let tick = client.newest_tick().unwrap();
            assert!(self.server.tick().0 - tick.0 <= 6, "{tick:?} at {:?}", self.server.tick());
            for &entity in &self.entities {
                assert_eq!(
                    client.get::<Position>(entity),
                    Some(self.server.get_at(entity, tick).unwrap())
                );
            }
        }
    }

    fn assert_no_events(&mut self) {
        let events = self.events();
        assert!(events.0.is_empty() && events.1.is_empty(), "{events:?}");
    }

    /// The sizes of the datagrams that one more tick sends, and the bytes of its snapshot.
    fn one_tick(&mut self) -> (Vec<usize>, usize) {
        let before = self.server.ledger().unwrap().snapshot_bits();
        self.net.state().lines[0].from_server.clear();
        self.run(1);
        let snapshot_bytes = (self.server.ledger().unwrap().snapshot_bits() - before) / 8;
        (self.net.state().lines[0].from_server.clone(), snapshot_bytes as usize)
    }
}

#[test]
fn a_tick_is_one_datagram_with_a_mean_of_30_bytes_beside_its_snapshot() {
    for spec in ["off", "rtt=100ms"] {
        let mut game = Match::new(1, 60, 40, spec);
        let mut beside = Vec::new();
        for _ in 0..600 {
            let (sizes, snapshot_bytes) = game.one_tick();
            assert_eq!(sizes.len(), 1);
            beside.push(sizes[0] - snapshot_bytes);
        }
        let (mean, most) =
            (beside.iter().sum::<usize>() as f64 / 600.0, *beside.iter().max().unwrap());
        println!("{spec}: mean {mean:.1}, most {most}");
        assert!(mean <= 30.0 && most <= 40);
    }
}

#[test]
fn an_idle_world_costs_at_most_40_bytes_a_tick() {
    let mut game = Match::new(1, 3000, 0, "rtt=100ms");
    let ticks: Vec<usize> = (0..300).map(|_| game.one_tick().0.iter().sum()).collect();
    let (mean, most) = (ticks.iter().sum::<usize>() as f64 / 300.0, *ticks.iter().max().unwrap());
    println!("idle: mean {mean:.1}, most {most}");
    assert!(most <= 40);
}

#[test]
fn a_client_is_current_within_a_second_of_a_ten_second_outage() {
    let mut game = Match::new(1, 60, 40, "rtt=100ms");
    game.net.set_link(0, "loss=100%");
    game.run(300);
    game.net.set_link(0, "rtt=100ms");
    game.run(30);
    game.assert_current();
    game.assert_no_events();
}

#[test]
fn a_player_whose_address_changes_plays_on() {
    let mut game = Match::new(1, 60, 40, "rtt=100ms");
    game.net.state().lines[0].address = "203.0.113.7:4000".parse().unwrap();
    game.run(30);
    game.assert_current();
    game.assert_no_events();
    let player = game.clients[0].player().unwrap();
    assert_eq!(game.server.address(player).as_deref(), Some("203.0.113.7:4000"));
}

#[test]
fn a_player_comes_back_on_a_new_connection_after_a_time_out() {
    let mut game = Match::new(1, 60, 40, "rtt=100ms");
    let player = game.clients[0].player();
    game.net.state().spec = "loss=100%";
    game.net.set_link(0, "loss=100%");
    game.run(28 * 30);
    game.net.state().spec = "rtt=100ms";
    let newest_line = game.net.state().lines.len() - 1;
    game.net.set_link(newest_line, "rtt=100ms");
    game.run(8 * 30);
    game.assert_current();
    assert_eq!(game.clients[0].player(), player);
    assert!(matches!(
        game.events().1[..],
        [ClientEvent::Interrupted(_), ClientEvent::Reconnected(_)]
    ));
}

#[test]
fn the_ledger_totals_the_bytes_that_the_socket_sent_through_every_fault() {
    let mut game = Match::new(4, 300, 20, "rtt=60ms");
    let check = |game: &mut Match, ticks: usize| {
        for _ in 0..ticks {
            game.run(1);
            let ledger = game.server.ledger().unwrap();
            assert_eq!(ledger.total_bits(), 8 * game.net.state().server_sent_bytes);
            assert_eq!(ledger.connections().map(|row| row.bits).sum::<u64>(), ledger.total_bits());
            let (received, bits) = (ledger.received(), 8 * game.net.state().server_received_bytes);
            assert_eq!(received.kinds().map(|row| row.bits).sum::<u64>(), bits);
            assert_eq!(received.connections().map(|(row, _)| row.bits).sum::<u64>(), bits);
            for (_, mut kinds) in received.connections() {
                assert!(kinds.any(|row| row.name == "transport overhead"));
            }
        }
    };
    game.net.set_link(0, "rtt=60ms,loss=20%");
    game.net.state().lines[1].is_unsendable = true;
    check(&mut game, 30);
    // While the new address is checked, one packet that has been charged waits in QUIC.
    game.net.state().lines[2].address = "203.0.113.7:4000".parse().unwrap();
    game.run(10);
    game.net.state().lines[1].is_unsendable = false;
    let kicked = game.clients[3].player().unwrap();
    game.server.kick(kicked, "a test");
    check(&mut game, 30);
    game.server.close("the match is over");
    check(&mut game, 120);

    assert!(game.server.is_closed());
    assert!(matches!(game.clients[3].disconnect_reason(), Some(DisconnectReason::Kicked(_))));
    assert!(matches!(game.clients[1].disconnect_reason(), Some(DisconnectReason::ServerClosed(_))));
}

#[test]
fn on_three_threads_every_client_is_served_and_a_kicked_one_hears_why() {
    let mut game = Match::on_threads(3, 7, (600, 500), "rtt=60ms");
    assert!(game.one_tick().0.len() > 1, "a tick takes several packets");
    assert!(game.server.kick(game.clients[0].player().unwrap(), "bye"));
    game.run(30);
    let kicked = game.clients.remove(0);
    assert_eq!(kicked.disconnect_reason(), Some(&DisconnectReason::Kicked("bye".into())));
    game.assert_current();
    let sent_bits = game.net.state().server_sent_bytes * 8;
    assert_eq!(game.server.ledger().unwrap().total_bits(), sent_bits);
}
