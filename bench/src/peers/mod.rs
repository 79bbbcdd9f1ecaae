//! The peers' side: a Bevy app for the server and one for each client, on a perfect link.

mod body;
mod circling;
#[cfg(feature = "lightyear")]
pub mod lightyear;
mod recording;
pub mod replicon;
mod skirmish;

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use bevy::prelude::{App, Bundle, Entity, EntityRef, MinimalPlugins, With, World};
use bevy::state::app::StatesPlugin;
use bevy::time::TimeUpdateStrategy;
use bevy_replicon::prelude::Remote;
use bevy_replicon::shared::server_entity_map::ServerEntityMap;

pub use self::circling::CirclingGame;
pub use self::recording::RecordingGame;
pub use self::skirmish::SkirmishGame;
use crate::race::{Contender, Sample, timed};

/// On a perfect link, joining and the last state's arrival take far fewer.
const SETTLING_TICKS: usize = 20;

/// How to set up one library, and carry its packets.
pub trait Library: Sized + 'static {
    const NAME: &str;

    fn add_to_server(app: &mut App, tick: Duration);

    fn add_to_client(app: &mut App, tick: Duration);

    fn connect(server: &mut World, clients: &mut [App]) -> Self;

    /// What makes an entity replicate.
    fn marker() -> impl Bundle;

    /// Gives the bytes sent.
    fn carry_to_clients(&self, server: &mut World, clients: &mut [App]) -> usize;

    fn carry_to_server(&self, server: &mut World, clients: &mut [App]);
}

/// A world, and how it is written to a server and read from a client.
pub trait Game: 'static {
    fn rate_hz(&self) -> f64;

    /// lightyear replicates through bevy_replicon, so the same rules serve both.
    fn register(&self, app: &mut App);

    fn start<L: Library>(&mut self, server: &mut World);

    /// The game's own work, which is not timed.
    fn advance(&mut self);

    /// Quantizes and writes what has changed.
    fn write<L: Library>(&mut self, server: &mut World);

    fn check(&self, client_index: usize, client: &mut World) -> Result<()>;
}

pub struct Apps<L, G> {
    library: L,
    game: G,
    server: App,
    clients: Vec<App>,
}

impl<L: Library, G: Game> Apps<L, G> {
    pub fn named(game: G, clients: usize) -> (&'static str, Box<dyn Contender>) {
        let mut server = new_app(&game, L::add_to_server);
        let mut clients: Vec<App> =
            (0..clients).map(|_| new_app(&game, L::add_to_client)).collect();
        let library = L::connect(server.world_mut(), &mut clients);
        let mut apps = Self { library, game, server, clients };
        apps.settle();
        apps.game.start::<L>(apps.server.world_mut());
        apps.settle();
        (L::NAME, Box::new(apps))
    }

    fn settle(&mut self) {
        for _ in 0..SETTLING_TICKS {
            self.step(|_, _| {});
        }
    }

    fn step(&mut self, write: impl FnOnce(&mut G, &mut World)) -> Sample {
        let (server, (writing, ())) = timed(|| {
            let written = timed(|| write(&mut self.game, self.server.world_mut()));
            self.server.update();
            written
        });
        let bytes = self.library.carry_to_clients(self.server.world_mut(), &mut self.clients);
        let (client, ()) = timed(|| self.clients.iter_mut().for_each(App::update));
        self.library.carry_to_server(self.server.world_mut(), &mut self.clients);
        let clients = self.clients.len() as f64;
        let (client, bytes) = (client.div_f64(clients), bytes as f64 / clients);
        Sample { server, writing, client, bytes, snapshot_bits: None }
    }
}

fn new_app(game: &impl Game, add_library: fn(&mut App, Duration)) -> App {
    let (mut app, tick) = (App::new(), Duration::from_secs_f64(1.0 / game.rate_hz()));
    app.add_plugins((MinimalPlugins, StatesPlugin));
    app.insert_resource(TimeUpdateStrategy::ManualDuration(tick));
    add_library(&mut app, tick);
    game.register(&mut app);
    app.finish();
    app.cleanup();
    app
}

impl<L: Library, G: Game> Contender for Apps<L, G> {
    fn tick(&mut self) -> Result<Sample> {
        self.game.advance();
        Ok(self.step(G::write::<L>))
    }

    fn check(&mut self) -> Result<()> {
        self.settle();
        self.clients.iter_mut().enumerate().try_for_each(|(index, client)| {
            self.game
                .check(index, client.world_mut())
                .context(format!("{}'s client {index}", L::NAME))
        })
    }
}

/// A client's copy of one of the server's entities.
fn copy_of(client: &World, entity: Entity) -> Option<EntityRef<'_>> {
    let copy = client.resource::<ServerEntityMap>().to_client().get(&entity);
    copy.and_then(|&copy| client.get_entity(copy).ok())
}

fn check_count(client: &mut World, expected: usize) -> Result<()> {
    let count = client.query_filtered::<(), With<Remote>>().iter(client).count();
    ensure!(count == expected, "it has {count} entities, not {expected}");
    Ok(())
}
