//! The tutorial's game on real sockets.

use std::error::Error;
use std::thread;
use std::time::{Duration, Instant};

use tickwire::prelude::*;

use crate::game::{Keys, client_frame, new_server, schema, server_tick};

fn serve(quic: QuicServer, mut is_over: impl FnMut(&Server) -> bool) -> Result<(), Box<dyn Error>> {
    let mut server = new_server()?;
    println!("join at {}", quic.join_address());
    server.listen(quic);
    let (start, mut pacer) = (Instant::now(), Pacer::new(60));
    while !is_over(&server) {
        let now = Time::from(start.elapsed());
        if pacer.take_tick(now) {
            server.receive(now);
            server_tick(&mut server)?;
            server.send(now);
        }
        thread::sleep(pacer.next_deadline() - Time::from(start.elapsed()));
    }
    Ok(())
}

fn play(address: &str, mut read_keys: impl FnMut() -> Option<Keys>) -> Result<(), Box<dyn Error>> {
    let mut client = Client::builder(schema()?).connect(net::connect(address)?)?;
    let start = Instant::now();
    while let Some(keys) = read_keys() {
        client.receive(start.elapsed().into());
        client_frame(&mut client, keys)?;
        client.send(start.elapsed().into());
        thread::sleep(Duration::from_millis(8)); // A game waits for its display here.
    }
    Ok(())
}

#[test]
fn keys_pressed_on_a_client_move_its_runner_on_the_server() {
    let quic = QuicServer::bind("127.0.0.1:0").unwrap();
    let address = quic.join_address().to_string();
    let server = thread::spawn(move || {
        let mut has_moved = false;
        let is_over = |server: &Server| {
            has_moved = server.iter().any(|(_, at): (_, crate::game::Position)| at.y > 1.0);
            has_moved || server.tick().0 > 3600
        };
        serve(quic, is_over).unwrap();
        has_moved
    });
    play(&address, || (!server.is_finished()).then_some(Keys { up: 1, ..Keys::default() }))
        .unwrap();
    assert!(server.join().unwrap());
}
