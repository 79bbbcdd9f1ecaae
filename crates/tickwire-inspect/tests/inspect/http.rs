//! A client that can also send what no proper one would.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};

use serde_json::Value;
use tickwire_core::LedgerDetail;
use tickwire_inspect::{Inspector, InspectorBuilder};

use crate::game::Game;

/// The status and the body.
pub fn exchange(address: SocketAddr, request: &str) -> (u16, String) {
    let mut stream = TcpStream::connect(address).unwrap();
    stream.write_all(request.as_bytes()).unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    let (head, body) = response.split_once("\r\n\r\n").unwrap();
    (head[9..12].parse().unwrap(), body.into())
}

pub fn get(address: SocketAddr, path: &str) -> (u16, String) {
    exchange(address, &format!("GET {path} HTTP/1.1\r\nHost: {address}\r\n\r\n"))
}

pub fn post(address: SocketAddr, path: &str, body: &str) -> (u16, String) {
    let head = format!("POST {path} HTTP/1.1\r\nHost: {address}\r\nContent-Length: {}", body.len());
    exchange(address, &format!("{head}\r\n\r\n{body}"))
}

pub fn json(address: SocketAddr, name: &str) -> Value {
    let (status, body) = get(address, &format!("/api/v1/{name}"));
    assert_eq!(status, 200, "{body}");
    serde_json::from_str(&body).unwrap()
}

/// Reads no more than the status.
pub fn open_stream(address: SocketAddr, path: &str) -> TcpStream {
    let mut stream = TcpStream::connect(address).unwrap();
    write!(stream, "GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n").unwrap();
    let mut status = [0; 12];
    stream.read_exact(&mut status).unwrap();
    assert_eq!(&status, b"HTTP/1.1 200");
    stream
}

/// A game with players, and an inspector attached to its server.
pub struct Watched {
    pub game: Game,
    pub inspector: Inspector,
    pub address: SocketAddr,
}

impl Watched {
    pub fn new(players: usize) -> Self {
        Self::with(Inspector::builder(), players)
    }

    pub fn with(builder: InspectorBuilder, players: usize) -> Self {
        let clock = crate::game::Dial::default().clock();
        let inspector = builder.listen(0).clock(clock).start().unwrap();
        let mut game = Game::new(LedgerDetail::WithEntities);
        for _ in 0..players {
            game.harness.join();
        }
        inspector.attach(&mut game.harness.server);
        Self { game, address: inspector.local_addr().unwrap(), inspector }
    }

    pub fn play(&mut self, readings: u64) {
        self.game.play(&self.inspector, readings);
    }

    pub fn json(&self, name: &str) -> Value {
        json(self.address, name)
    }

    /// Opens a stream and never reads it.
    pub fn stalled_browser(&self) -> TcpStream {
        open_stream(self.address, "/api/v1/stream")
    }

    pub fn set_link(&mut self, client: usize, spec: &str) {
        self.game.harness.clients[client].set_link_simulation(spec.parse().unwrap()).unwrap();
    }
}

pub fn sum_of_bits(table: &Value) -> u64 {
    table.as_array().unwrap().iter().map(|row| row["bits"].as_u64().unwrap()).sum()
}
