//! A dedicated server that restarts on a new build.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tickwire_core::harness::Harness;
use tickwire_core::transport::{InProcess, InProcessConnector, PeerId, Transport, TransportEvent};
use tickwire_core::{
    Change, Channel, Client, DisconnectReason, Recipients, Replicate, Schema, Server, Time,
};

use crate::game::{Ammo, Chat, Place, schema};

/// Dials whichever server has the address at present.
struct Dialer(InProcess, Arc<Mutex<InProcessConnector>>);

impl Transport for Dialer {
    fn poll(&mut self, now: Time, on_event: &mut dyn FnMut(TransportEvent<'_>)) {
        self.0.poll(now, on_event)
    }

    fn buffer(&mut self, peer: PeerId) -> Option<&mut [u8]> {
        self.0.buffer(peer)
    }

    fn send(&mut self, peer: PeerId, len: usize, now: Time) -> bool {
        self.0.send(peer, len, now)
    }

    fn close(&mut self, peer: PeerId, now: Time) {
        self.0.close(peer, now)
    }

    fn reconnect(&mut self, _: Time) -> bool {
        self.0 = self.1.lock().unwrap().connect();
        true
    }
}

#[derive(Replicate, Debug, PartialEq)]
#[replicate(rename = "Place")]
struct NewPlace {
    y: f32,
    #[replicate(step = 0.001)]
    x: f32,
}

#[derive(Replicate)]
struct Shield(u8);

#[test]
fn seated_players_of_an_earlier_build_come_back_by_themselves() {
    let listener = InProcess::new();
    let address = Arc::new(Mutex::new(listener.connector()));
    let client = |build: &str| {
        let dialer = Dialer(address.lock().unwrap().connect(), address.clone());
        Client::builder(schema()).build_id(build).connect(dialer).unwrap()
    };
    let mut game = Harness::new(Server::builder(schema()).build_id("old").build().unwrap(), 1);
    game.server.listen(listener);
    game.clients.push(client("old"));
    let pawn = game.server.spawn();
    game.server.set(pawn, &Place { x: 2.5, heading: 90.0 }).unwrap();
    game.run(20);
    let player = game.clients[0].player();
    game.server.set_owner(pawn, player).unwrap();
    game.server.set(pawn, &Ammo(9)).unwrap();
    game.server
        .send_message(Recipients::All, Channel::ReliableOrdered, &Chat("unread".into()))
        .unwrap();
    game.run(20);
    while game.clients[0].poll_change().is_some() {}

    let new = Schema::builder().component::<Shield>().component::<Ammo>().component::<NewPlace>();
    let new = Server::builder(new.build().unwrap()).ticks_per_snapshot(2).build_id("new");
    game.server = new.earlier_build_ids(["old"]).restore(&game.server.checkpoint()).unwrap();
    let listener = InProcess::new();
    *address.lock().unwrap() = listener.connector();
    game.server.listen(listener);
    assert_eq!(game.server.get(pawn), Some(NewPlace { y: 0.0, x: 2.5 }));
    game.server.set(pawn, &Shield(1)).unwrap();
    game.clients.push(client("old"));
    game.run_for(Duration::from_secs(2));

    let [back, newcomer] = &mut game.clients[..] else { unreachable!() };
    assert!(back.is_connected() && back.player() == player);
    assert_eq!(
        (back.get(pawn), back.get(pawn)),
        (Some(Place { x: 2.5, heading: 0.0 }), Some(Ammo(9)))
    );
    assert_eq!(
        [back.poll_change(), back.poll_change()],
        [Change::Hidden(pawn), Change::Spawned(pawn)].map(Some)
    );
    assert!(back.poll_message::<Chat>().is_none());
    assert!(matches!(newcomer.disconnect_reason(), Some(DisconnectReason::BuildMismatch { .. })));
}
