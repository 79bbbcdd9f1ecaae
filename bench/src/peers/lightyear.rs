//! lightyear on raw links: no encryption, prediction, interpolation or bandwidth cap.

use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use bevy::prelude::{App, Bundle, Entity, World};
use lightyear::link::recv_payload_from_bytes;
use lightyear::prelude::client::{ClientPlugins, RawClient};
use lightyear::prelude::server::{RawServer, ServerPlugins};
use lightyear::prelude::{
    Link, LinkOf, Linked, LocalAddr, NetworkTarget, PeerAddr, Replicate, ReplicationReceiver,
    ReplicationSender,
};

use super::Library;

pub struct Lightyear {
    /// Each client's link, in the server's world and in its own.
    links: Vec<(Entity, Entity)>,
}

impl Library for Lightyear {
    const NAME: &str = "lightyear";

    fn add_to_server(app: &mut App, tick_duration: Duration) {
        app.add_plugins(ServerPlugins { tick_duration });
    }

    fn add_to_client(app: &mut App, tick_duration: Duration) {
        app.add_plugins(ClientPlugins { tick_duration });
    }

    fn connect(server: &mut World, clients: &mut [App]) -> Self {
        let listener = server.spawn(RawServer).insert(Linked).id();
        let connect = |(client, number): (&mut App, u16)| {
            // It only names the client: there is no socket.
            let address = SocketAddr::from((Ipv4Addr::LOCALHOST, number));
            let near = (LinkOf { server: listener }, Link::default(), PeerAddr(address));
            let far = (RawClient, LocalAddr(address), ReplicationReceiver);
            let near = server.spawn((near, ReplicationSender)).insert(Linked).id();
            (near, client.world_mut().spawn(far).insert(Linked).id())
        };
        Self { links: clients.iter_mut().zip(1..).map(connect).collect() }
    }

    fn marker() -> impl Bundle {
        Replicate::to_clients(NetworkTarget::All)
    }

    fn carry_to_clients(&self, server: &mut World, clients: &mut [App]) -> usize {
        let links = clients.iter_mut().zip(&self.links);
        links.map(|(client, &(near, far))| carry(server, near, client.world_mut(), far)).sum()
    }

    fn carry_to_server(&self, server: &mut World, clients: &mut [App]) {
        for (client, &(near, far)) in clients.iter_mut().zip(&self.links) {
            carry(client.world_mut(), far, server, near);
        }
    }
}

fn carry(from: &mut World, sender: Entity, to: &mut World, receiver: Entity) -> usize {
    let links = from.get_mut::<Link>(sender).zip(to.get_mut::<Link>(receiver));
    let (mut sender, mut receiver) = links.expect("nothing despawns a link");
    let mut bytes = 0;
    for packet in sender.send.drain() {
        bytes += packet.len();
        receiver.recv.push_raw(recv_payload_from_bytes(packet));
    }
    bytes
}
