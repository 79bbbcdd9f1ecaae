use std::io::{Read, Write};
use std::net::TcpStream;

use bevy_ecs::prelude::*;
use tickwire_bevy::NetInspector;
use tickwire_bevy::inspect::Inspector;

use crate::game::{Game, Health};

#[test]
fn the_ledger_shows_components_and_entities_by_name() {
    let mut game = Game::new(|_| {});
    let inspector = Inspector::start("127.0.0.1:0").unwrap();
    game.server.insert_resource(NetInspector(inspector.clone()));
    game.spawn((Name::new("drawbridge"), Health(1)));
    game.run(100);

    let address = inspector.local_addr().unwrap();
    let request = std::thread::spawn(move || {
        let (mut stream, mut response) = (TcpStream::connect(address).unwrap(), String::new());
        write!(stream, "GET /api/v1/ledger HTTP/1.1\r\nHost: {address}\r\n\r\n").unwrap();
        stream.read_to_string(&mut response).unwrap();
        response
    });
    while !request.is_finished() {
        game.run(1);
    }
    let ledger = request.join().unwrap();
    assert!(ledger.contains("Health") && ledger.contains("drawbridge"), "{ledger}");
}
