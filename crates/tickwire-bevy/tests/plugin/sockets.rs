//! Two apps over QUIC on loopback, set up as the manual shows.

use std::time::Duration;

use tickwire_bevy::prelude::*;
use tickwire_bevy::quic::{QuicClient, QuicServer};

use crate::game::*;

#[test]
fn an_entity_reaches_an_app_that_joined_over_quic() {
    let (mut host, mut guest) = (new_app(|_| {}), new_app(|_| {}));
    let schema = host.world().resource::<Protocol>().schema().unwrap();
    let quic = QuicServer::bind("127.0.0.1:0").unwrap();
    let transport = QuicClient::connect(quic.join_address()).unwrap();
    let mut server = Server::builder(schema.clone()).tick_rate(60).build().unwrap();
    server.listen(quic);
    host.insert_resource(NetServer::new(server)).world_mut().spawn((Replicated, Health(100)));
    guest.insert_resource(NetClient::new(Client::builder(schema).connect(transport).unwrap()));

    let seen = (0..1000).find_map(|_| {
        host.update();
        guest.update();
        std::thread::sleep(Duration::from_millis(1));
        let world = guest.world_mut();
        world.query::<&Health>().iter(world).next().map(|health| health.0)
    });
    assert_eq!(seen, Some(100));
}
