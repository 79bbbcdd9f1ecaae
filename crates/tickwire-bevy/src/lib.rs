//! Tickwire as a Bevy plugin: add it, register a component and mark an entity, and it replicates.
//!
//! An app with a [`NetServer`] is a server, one with a [`NetClient`] is a client, and one with
//! both is a host who also plays. All of `tickwire` is re-exported here.
//!
//! ```
//! # use bevy_app::App;
//! # use bevy_ecs::prelude::*;
//! # use bevy_time::{TimePlugin, TimeUpdateStrategy};
//! use tickwire_bevy::prelude::*;
//!
//! #[derive(Component, Replicate)]
//! struct Health(u16);
//!
//! let [mut server, mut client] = [App::new(), App::new()];
//! for app in [&mut server, &mut client] {
//! #   app.add_plugins(TimePlugin).insert_resource(TimeUpdateStrategy::FixedTimesteps(1));
//!     app.add_plugins(TickwirePlugin::default()).replicate::<Health>();
//! }
//! let schema = server.world().resource::<Protocol>().schema()?;
//! let mut authority = Server::builder(schema.clone()).build()?;
//! client.insert_resource(NetClient::new(authority.connect_local(Client::builder(schema))?));
//! server.insert_resource(NetServer::new(authority));
//!
//! server.world_mut().spawn((Replicated, Health(100)));
//! for _ in 0..20 {
//!     server.update();
//!     client.update();
//! }
//! let world = client.world_mut();
//! assert_eq!(world.query::<&Health>().single(world)?.0, 100);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// The derive macro names this crate by path, also for the types defined in it.
extern crate self as tickwire_bevy;

// A module imports only from those below it, and never through the re-exports here.
#[cfg(feature = "avian2d")]
pub mod avian2d;
#[cfg(feature = "avian3d")]
pub mod avian3d;
mod carrier;
mod client;
mod ends;
mod ids;
mod input;
#[cfg(feature = "inspect")]
mod inspector;
mod lifetime;
mod markers;
mod messages;
mod migration_plugin;
mod mirroring;
mod plugin;
mod protocol;
mod registration;
mod report;
mod rewind;
mod rule;
mod serialized;
mod server;
mod spatial;
mod stage;
mod ticking;

pub use tickwire::*;

pub use self::client::TickwireCommandsExt;
pub use self::ends::{NetClient, NetClientEvent, NetPrediction, NetServer, NetServerEvent};
pub use self::ids::{MapEntity, NetId, NetIds};
pub use self::input::{InputAge, LocalInput, LocalInputs, PlayerInput};
#[cfg(feature = "inspect")]
pub use self::inspector::NetInspector;
pub use self::markers::{
    Controlled, LevelScoped, LocalPlayer, Owner, Placed, PredictedBy, PredictedByAll,
    PredictedNearby, Replicated, SeenWith, Simulated,
};
pub use self::messages::{FromClient, FromServer, ToClients, ToServer};
pub use self::migration_plugin::{MigrationPlugin, NetMigration, NetMigrationEvent};
pub use self::mirroring::{
    MirrorPlugin, Mirrored, NetMirrorClient, NetMirrorEvent, NetMirrorServer,
};
pub use self::plugin::TickwirePlugin;
pub use self::protocol::Protocol;
pub use self::registration::TickwireAppExt;
pub use self::rewind::Rewind;
pub use self::rule::{Rule, Writable};
pub use self::serialized::Serialized;
pub use self::server::{Interest, NetTeam, Priority, RevealedTo, Viewer};
pub use self::spatial::NetTransform;
pub use self::stage::TickwireSystems;
pub use self::ticking::{SimulationTick, is_authority, is_replay};

/// What a game usually needs. Nothing in it clashes with Bevy's prelude.
pub mod prelude {
    pub use tickwire::link::LinkSimulation;
    pub use tickwire::prediction::Input;
    pub use tickwire::{
        Channel, Client, ClientEvent, PlayerId, Recipients, Replicate, Server, ServerEvent,
    };

    // A name that a game may well have itself stays out, since two globs of it would clash.
    pub use crate::{
        Controlled, FromClient, FromServer, Interest, LocalInput, MapEntity, NetClient,
        NetClientEvent, NetId, NetPrediction, NetServer, NetServerEvent, NetTeam, Owner, Placed,
        PlayerInput, PredictedBy, PredictedByAll, PredictedNearby, Priority, Protocol, Replicated,
        RevealedTo, Rule, SeenWith, Simulated, SimulationTick, TickwireAppExt, TickwireCommandsExt,
        TickwirePlugin, TickwireSystems, ToClients, ToServer, Viewer, is_authority, is_replay,
    };
}
