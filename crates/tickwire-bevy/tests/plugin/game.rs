use std::time::Duration;

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_ecs::query::QueryFilter;
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use tickwire_bevy::prelude::*;
use tickwire_bevy::{LedgerDetail, NetIds};

#[derive(Component, Replicate, Clone, Copy, Debug, PartialEq)]
pub struct Health(pub u16);

/// Has the server relay inputs.
#[derive(Resource)]
pub struct Relays;

/// A server at 50 Hz and its clients, whose frames are half a tick long.
pub struct Game {
    pub server: App,
    pub clients: Vec<App>,
    plugin: TickwirePlugin,
    register: fn(&mut App),
}

pub fn new_app(register: fn(&mut App)) -> App {
    new_app_with(TickwirePlugin::default(), register)
}

fn new_app_with(plugin: TickwirePlugin, register: fn(&mut App)) -> App {
    let mut app = App::new();
    app.add_plugins((TimePlugin, plugin)).replicate::<Health>();
    app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(10)));
    register(&mut app);
    app.finish();
    app
}

impl Game {
    /// With one client, joined.
    pub fn new(register: fn(&mut App)) -> Self {
        Self::with_plugin(TickwirePlugin::default(), register)
    }

    pub fn with_plugin(plugin: TickwirePlugin, register: fn(&mut App)) -> Self {
        let server = new_app_with(plugin.clone(), register);
        let mut game = Self { server, clients: Vec::new(), plugin, register };
        game.start_server();
        game.join();
        game
    }

    pub fn start_server(&mut self) {
        let schema = self.server.world().resource::<Protocol>().schema().unwrap();
        let server = Server::builder(schema).tick_rate(50).ledger(LedgerDetail::WithEntities);
        let server = server.relay_inputs(self.server.world().contains_resource::<Relays>());
        self.server.insert_resource(NetServer::new(server.build().unwrap()));
    }

    pub fn connect(&mut self, link: &str) -> NetClient {
        let mut server = self.server.world_mut().resource_mut::<NetServer>();
        let client =
            Client::builder(server.schema().clone()).link_simulation(link.parse().unwrap());
        NetClient::new(server.connect_local(client).unwrap())
    }

    pub fn join(&mut self) {
        let mut app = new_app_with(self.plugin.clone(), self.register);
        app.insert_resource(self.connect("rtt=100ms"));
        self.clients.push(app);
        self.run(100);
    }

    /// Makes the server's app a host who plays.
    pub fn host(&mut self) -> PlayerId {
        let own = self.connect("rtt=0ms");
        self.server.insert_resource(own);
        self.settle();
        self.server.world().resource::<NetClient>().player().unwrap()
    }

    pub fn net_server(&mut self) -> Mut<'_, NetServer> {
        self.server.world_mut().resource_mut()
    }

    pub fn player(&self, client: usize) -> PlayerId {
        self.clients[client].world().resource::<NetClient>().player().unwrap()
    }

    pub fn run(&mut self, frames: usize) {
        for _ in 0..frames {
            self.server.update();
            self.clients.iter_mut().for_each(App::update);
        }
    }

    /// Long enough for a change to arrive and be drawn.
    pub fn settle(&mut self) {
        self.run(40);
    }

    pub fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        self.server.world_mut().spawn((Replicated, bundle)).id()
    }

    pub fn original(&mut self, entity: Entity) -> EntityWorldMut<'_> {
        self.server.world_mut().entity_mut(entity)
    }

    /// The first client's entity for one of the server's.
    pub fn copy(&self, entity: Entity) -> Option<Entity> {
        self.copy_on(0, entity)
    }

    pub fn copy_on(&self, client: usize, entity: Entity) -> Option<Entity> {
        let id = self.server.world().resource::<NetIds>().id(entity)?;
        self.clients[client].world().resource::<NetIds>().entity(id)
    }

    /// A component of that entity.
    pub fn seen<C: Component>(&self, entity: Entity) -> Option<&C> {
        self.seen_on(0, entity)
    }

    pub fn seen_on<C: Component>(&self, client: usize, entity: Entity) -> Option<&C> {
        self.clients[client].world().get(self.copy_on(client, entity)?)
    }
}

pub fn count<F: QueryFilter>(app: &mut App) -> usize {
    let world = app.world_mut();
    world.query_filtered::<(), F>().iter(world).count()
}

/// Every message of a type that `Update` has met.
#[derive(Resource)]
pub struct Heard<M: Message>(pub Vec<M>);

pub fn listen<M: Message>(app: &mut App) {
    let keep =
        |mut all: ResMut<Messages<M>>, mut heard: ResMut<Heard<M>>| heard.0.extend(all.drain());
    app.insert_resource(Heard::<M>(Vec::new())).add_systems(bevy_app::Update, keep);
}

pub fn heard<M: Message>(app: &App) -> &[M] {
    &app.world().resource::<Heard<M>>().0
}
