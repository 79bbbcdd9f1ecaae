//! A small game for the tests to play.

use std::time::Duration;

use tickwire_core::harness::Harness;
use tickwire_core::prediction::Input;
use tickwire_core::schema::{Access, SchemaBuilder};
use tickwire_core::{
    Client, ClientEvent, LedgerDetail, PlayerId, Replicate, Schema, Server, ServerBuilder,
    ServerEvent,
};

#[derive(Replicate, Clone, Copy, Debug, PartialEq)]
pub struct Count(pub u32);

#[derive(Replicate, Clone, Debug, PartialEq)]
pub struct Chat(pub String);

#[derive(Replicate, Clone, Debug, PartialEq)]
pub struct Blob(pub Vec<u8>);

#[derive(Replicate, Clone, Copy, Debug, PartialEq)]
pub struct Health(pub u32);

#[derive(Replicate, Clone, Copy, Debug, PartialEq)]
pub struct Cursor(pub i32);

#[derive(Replicate, Clone, Default)]
pub struct Steer(pub i8);

impl Input for Steer {}

fn types() -> SchemaBuilder {
    let components =
        Schema::builder().component::<Health>().component_with::<Cursor>(Access::OwnerWritable);
    components.message::<Count>().message::<Chat>().message::<Blob>()
}

pub fn schema() -> Schema {
    types().build().unwrap()
}

pub fn server() -> ServerBuilder {
    Server::builder(schema()).tick_rate(50)
}

/// Has a ledger too.
pub fn server_with_input() -> ServerBuilder {
    let schema = types().message::<Steer>().build().unwrap();
    Server::builder(schema).tick_rate(50).ledger(LedgerDetail::Standard)
}

/// Plays an input of the first client's.
pub fn steer(harness: &mut Harness) {
    harness.clients[0].predict(&Steer(1), |_| {}).unwrap();
    harness.server.simulate::<Steer, _>(|_| {}).unwrap();
}

pub fn start(server: ServerBuilder, link: &str) -> Harness {
    let mut harness = Harness::new(server.build().unwrap(), 1);
    harness.set_link(link.parse().unwrap()).unwrap();
    harness
}

/// One player has joined, and the events of that have been read.
pub fn joined(link: &str) -> (Harness, PlayerId) {
    let mut harness = start(server(), link);
    let player = harness.join();
    server_events(&mut harness.server);
    client_events(&mut harness.clients[0]);
    (harness, player)
}

pub fn seconds(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

pub fn blob(len: usize) -> Blob {
    let mut rng = fastrand::Rng::with_seed(len as u64);
    Blob((0..len).map(|_| rng.u8(..)).collect())
}

pub fn server_events(server: &mut Server) -> Vec<ServerEvent> {
    std::iter::from_fn(|| server.poll_event()).collect()
}

pub fn client_events(client: &mut Client) -> Vec<ClientEvent> {
    std::iter::from_fn(|| client.poll_event()).collect()
}

pub fn client_counts(client: &mut Client) -> Vec<u32> {
    std::iter::from_fn(|| client.poll_message::<Count>()).map(|got| got.message.0).collect()
}

pub fn server_counts(server: &mut Server) -> Vec<u32> {
    std::iter::from_fn(|| server.poll_message::<Count>()).map(|got| got.message.0).collect()
}
