//! Tickwire's server inside a Bevy app, as a Bevy game has it. The clients stay bare.

mod circling;
mod skirmish;

use anyhow::Result;
use bevy::prelude::{App, Component, Entity, MinimalPlugins, Quat, Transform};
use bevy::state::app::StatesPlugin;
use bevy::time::TimeUpdateStrategy;
use tickwire::schema::Adapter;
use tickwire::{Client, Replicate, Server, ServerBuilder, Time};
use tickwire_bevy::{NetId, NetServer, Protocol, Replicated, Rule, TickwireAppExt, TickwirePlugin};

pub use self::circling::CirclingApp;
pub use self::skirmish::SkirmishApp;
use super::Host;
use super::games::{read_changes, reader};
use crate::worlds::circling::{Body, POSITION_STEP};

/// How `Transform` is sent: with the precision of every other contender.
#[derive(Replicate)]
struct Pose {
    #[replicate(step = POSITION_STEP)]
    position: [f32; 3],
    #[replicate(quaternion, bits = 10)]
    rotation: [f32; 4],
}

impl Adapter<Transform> for Pose {
    type Wire = Self;

    fn to_wire(it: &Transform) -> Self {
        Self { position: it.translation.to_array(), rotation: it.rotation.to_array() }
    }

    fn from_wire(Self { position, rotation }: Self) -> Transform {
        Transform::from_translation(position.into()).with_rotation(Quat::from_array(rotation))
    }
}

#[derive(Component, Replicate)]
struct Health(u16);

#[derive(Component, Replicate)]
struct Inventory(crate::worlds::skirmish::Inventory);

#[derive(Component, Replicate, PartialEq)]
#[replicate(access = Team)]
struct Stamina(u16);

/// It has the same plugins of Bevy's as a peer's app.
fn new_app() -> App {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, StatesPlugin, TickwirePlugin::default().without_transform()));
    app.replicate_with(Rule::<Transform, Pose>::adapted()).replicate::<Health>();
    app.replicate_with(Rule::<Inventory>::new().owner_only()).replicate::<Stamina>();
    app.finish();
    app.cleanup();
    app
}

impl Host for App {
    fn around(server: Server) -> Self {
        let mut app = new_app();
        app.insert_resource(TimeUpdateStrategy::ManualDuration(server.tick_interval()));
        app.insert_resource(NetServer::new(server));
        app
    }

    fn with_server<R>(&self, read: impl FnOnce(&Server) -> R) -> R {
        read(self.world().resource::<NetServer>())
    }

    fn run_tick<R>(&mut self, _: Time, write: impl FnOnce(&mut Self) -> R) -> R {
        let written = write(self);
        self.update();
        written
    }
}

fn server(rate_hz: f64) -> Result<ServerBuilder> {
    Ok(Server::builder(new_app().world().resource::<Protocol>().schema()?).tick_rate(rate_hz))
}

fn transform(&Body { position, rotation, .. }: &Body) -> Transform {
    Pose::from_wire(Pose { position, rotation })
}

fn bundle(body: &Body) -> (Replicated, Transform, Health) {
    (Replicated, transform(body), Health(body.health))
}

fn read(client: &mut Client) {
    let readers = [reader::<Pose>, reader::<Health>, reader::<Inventory>, reader::<Stamina>];
    read_changes(client, &readers.map(|reader| reader(client)));
}

fn id(app: &App, entity: Entity) -> Option<tickwire::Entity> {
    Some(app.world().get::<NetId>(entity)?.get())
}

fn read_body(client: &Client, id: tickwire::Entity) -> Option<Body> {
    let Pose { position, rotation } = client.get(id)?;
    Some(Body { position, rotation, health: client.get::<Health>(id)?.0 })
}
