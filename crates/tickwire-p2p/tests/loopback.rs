//! A relay, a host and guests on loopback. `.ci/checks/routers` puts real routers between them.

use std::time::{Duration, Instant};

use tickwire_core::transport::{PathKind, Transport};
use tickwire_core::{Client, Schema, Server};
use tickwire_p2p::{P2pClient, P2pServer, Relay, RelayBuilder};
use tickwire_quic::Identity;

struct Match {
    server: Server,
    join: String,
    start: Instant,
}

fn relay(builder: RelayBuilder) -> Relay {
    builder.bind("127.0.0.1:0").unwrap()
}

fn host(relay: &str) -> Result<P2pServer, String> {
    P2pServer::bind(relay, &Identity::generate().unwrap()).map_err(|error| error.to_string())
}

impl Match {
    fn new(relay: &Relay) -> Self {
        let (transport, schema) =
            (host(&relay.relay_string()).unwrap(), Schema::builder().build().unwrap());
        let (mut server, join) =
            (Server::builder(schema).build().unwrap(), transport.join_string());
        server.listen(transport);
        Self { server, join, start: Instant::now() }
    }

    fn run_until(&mut self, client: &mut Client, is_done: impl Fn(&Server, &Client) -> bool) {
        while !is_done(&self.server, client) && client.disconnect_reason().is_none() {
            assert!(self.start.elapsed() < Duration::from_secs(120), "it never happened");
            let now = self.start.elapsed().into();
            self.server.receive(now);
            self.server.send(now);
            client.receive(now);
            client.send(now);
            std::thread::sleep(Duration::from_millis(16));
        }
    }

    fn visit(&mut self, join: &str) -> Result<Client, String> {
        let mut client =
            Client::without_schema().connect(P2pClient::connect(join).unwrap()).unwrap();
        self.run_until(&mut client, |_, client| client.is_connected());
        client.disconnect_reason().map(ToString::to_string).map_or(Ok(client), Err)
    }
}

#[test]
fn a_guest_joins_goes_direct_and_is_heard_to_leave() {
    let relay = relay(Relay::builder());
    let mut game = Match::new(&relay);
    let mut guest = game.visit(&game.join.clone()).unwrap();
    let player = guest.player().unwrap();
    game.run_until(&mut guest, |server, client| {
        [server.link_stats(player), client.link_stats()]
            .iter()
            .all(|it| it.is_some_and(|it| it.path == PathKind::Direct))
    });
    assert!(guest.is_connected() && guest.address().unwrap().starts_with("127.0.0.1:"));
    guest.disconnect();
    game.run_until(&mut guest, |_, _| false);
    assert_eq!(game.server.players().count(), 0);
}

#[test]
fn a_relay_takes_only_its_own_hosts_and_their_guests_within_its_limits() {
    let relay = relay(Relay::builder().max_hosts(1).max_guests(1));
    let (string, mut game) = (relay.relay_string(), Match::new(&relay));
    let (address, token) = string.split_once(",token=").unwrap();
    let other = format!("{}#{},token={token}", address.split('#').next().unwrap(), "0".repeat(64));
    for (wrong, cause) in
        [(address, "the token is wrong"), (&string, "all the hosts"), (&other, "fingerprint")]
    {
        let error = host(wrong).unwrap_err();
        assert!(error.contains(cause) && !error.contains(token), "{error}");
    }
    let stranger = format!("p2p:{}@{address}", iroh::SecretKey::generate().public());
    assert!(game.visit(&stranger).unwrap_err().contains("the host is not there"));
    let join = game.join.clone();
    let _first = game.visit(&join).unwrap();
    assert!(game.visit(&join).unwrap_err().contains("all the guests"));
}

#[test]
fn a_kept_identity_keeps_the_join_string_and_a_dead_relay_is_named() {
    let (relay, identity) = (relay(Relay::builder()), Identity::generate().unwrap());
    let string = relay.relay_string();
    let mut hosts = [(); 2].map(|()| P2pServer::bind(&string, &identity).unwrap());
    assert_eq!(hosts[0].join_string(), hosts[1].join_string());
    assert!(!hosts[0].reconnect(Default::default()));
    drop(relay);
    assert!(host(&string).unwrap_err().starts_with("cannot use the relay at https://127.0.0.1:"));
}
