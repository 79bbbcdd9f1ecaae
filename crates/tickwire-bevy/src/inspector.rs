//! The inspector, attached to whichever end the app is.

use bevy_app::{App, Last};
use bevy_ecs::prelude::*;
use tickwire::inspect::Inspector;

use crate::{NetClient, NetId, NetServer};

/// Shows this app's server, or else its client, in a browser. It follows from one session to the
/// next, and the ledger names entities by their `Name`. A host who also plays has the warnings of
/// both ends.
///
/// ```
/// # use tickwire_bevy::{NetInspector, inspect::Inspector};
/// # let mut app = bevy_app::App::new();
/// app.insert_resource(NetInspector(Inspector::start("127.0.0.1:0")?));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Resource, Clone, Debug)]
pub struct NetInspector(pub Inspector);

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(Last, follow.run_if(resource_exists::<NetInspector>));
}

fn follow(
    inspector: Res<NetInspector>,
    server: Option<ResMut<NetServer>>,
    client: Option<ResMut<NetClient>>,
    names: Query<(Ref<NetId>, Ref<Name>)>,
    mut attached: Local<Option<u64>>,
) {
    let session = server.as_ref().map(|it| it.session).or(client.as_ref().map(|it| it.session));
    let is_new = std::mem::replace(&mut *attached, session) != session || inspector.is_changed();
    match (server, client) {
        (Some(mut server), _) if is_new => inspector.0.attach(&mut **server),
        (None, Some(mut client)) if is_new => inspector.0.attach(&mut **client),
        (Some(_), Some(client)) => inspector.0.observe_warnings(client.warnings()),
        _ => {}
    }
    for (id, name) in &names {
        if is_new || id.is_changed() || name.is_changed() {
            inspector.0.name_entity(id.0, &*name);
        }
    }
}
