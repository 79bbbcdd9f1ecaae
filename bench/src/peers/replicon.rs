//! bevy_replicon, with no transport under it.

use std::time::Duration;

use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;
use bevy_replicon::prelude::*;
use bevy_replicon::shared::backend::connected_client::ConnectedClient;

use super::Library;

/// What its own backends and test harness use.
const PACKET_BYTES: usize = 1200;

/// On the server's entity for a client, which of the clients that is.
#[derive(Component)]
pub struct ClientIndex(pub usize);

pub struct Replicon {
    /// The server's entity for each client.
    connections: Vec<Entity>,
    indices: EntityHashMap<usize>,
}

fn plugins() -> bevy::app::PluginGroupBuilder {
    let shared = RepliconSharedPlugin { auth_method: AuthMethod::None };
    RepliconPlugins.set(shared).set(ServerPlugin::new(PostUpdate))
}

impl Library for Replicon {
    const NAME: &str = "bevy_replicon";

    fn add_to_server(app: &mut App, _: Duration) {
        app.add_plugins(plugins().disable::<ClientPlugin>().disable::<ClientMessagePlugin>());
    }

    fn add_to_client(app: &mut App, _: Duration) {
        app.add_plugins(plugins().disable::<ServerPlugin>().disable::<ServerMessagePlugin>());
    }

    fn connect(server: &mut World, clients: &mut [App]) -> Self {
        server.resource_mut::<NextState<ServerState>>().set(ServerState::Running);
        let connect = |(index, client): (usize, &mut App)| {
            client.world_mut().resource_mut::<NextState<ClientState>>().set(ClientState::Connected);
            client.update();
            server.spawn((ConnectedClient { max_size: PACKET_BYTES }, ClientIndex(index))).id()
        };
        let connections: Vec<Entity> = clients.iter_mut().enumerate().map(connect).collect();
        Self { indices: connections.iter().copied().zip(0..).collect(), connections }
    }

    fn marker() -> impl Bundle {
        Replicated
    }

    fn carry_to_clients(&self, server: &mut World, clients: &mut [App]) -> usize {
        let mut bytes = 0;
        for (connection, channel, message) in server.resource_mut::<ServerMessages>().drain_sent() {
            bytes += message.len();
            let client = clients[self.indices[&connection]].world_mut();
            client.resource_mut::<ClientMessages>().insert_received(channel, message);
        }
        bytes
    }

    fn carry_to_server(&self, server: &mut World, clients: &mut [App]) {
        let mut inbox = server.resource_mut::<ServerMessages>();
        for (client, &connection) in clients.iter_mut().zip(&self.connections) {
            let mut outbox = client.world_mut().resource_mut::<ClientMessages>();
            outbox
                .drain_sent()
                .for_each(|(channel, it)| inbox.insert_received(connection, channel, it));
        }
    }
}
