//! The inspector, attached to whichever end the app is.

use bevy_app::{App, Last};
use bevy_ecs::prelude::*;
use tickwire::inspect::Inspector;

use crate::ends::{NetClient, NetServer};
use crate::ids::NetId;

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

#[cfg(test)]
mod tests {
    use tickwire::harness::Harness;
    use tickwire::inspect::Capture;
    use tickwire::prediction::Input;
    use tickwire::{Client, Replicate, Schema, Server, Time};

    use super::*;

    #[derive(Replicate, Clone, Default)]
    struct Wait(bool);

    impl Input for Wait {}

    #[test]
    fn a_host_who_also_plays_has_the_warnings_of_its_client() {
        let schema = Schema::builder().message::<Wait>().build().unwrap();
        let mut harness = Harness::new(Server::builder(schema.clone()).build().unwrap(), 1);
        harness.add_client(Client::builder(schema)).unwrap();
        for _ in 0..60 {
            harness.server.simulate::<Wait, _>(|_| {}).unwrap();
            harness.step();
            harness.clients[0]
                .predict(&Wait(true), |step| step.each::<Wait>(|_, _, _| {}))
                .unwrap();
        }
        assert_ne!(harness.clients[0].warnings(), Default::default());
        let path = std::env::temp_dir().join(format!("tickwire-{}.capture", std::process::id()));
        let inspector = Inspector::builder().capture(&path).start().unwrap();
        let mut app = App::new();
        app.add_plugins(plugin).insert_resource(NetInspector(inspector.clone()));
        app.insert_resource(NetClient::new(harness.clients.remove(0)));
        app.insert_resource(NetServer::new(harness.server));
        (0..2).for_each(|_| app.update());
        app.world_mut().resource_mut::<NetServer>().send(Time::ZERO);
        inspector.flush().unwrap();

        let tables = Capture::open(&path).unwrap().to_tsv();
        drop((app, inspector));
        std::fs::remove_file(path).unwrap();
        assert!(tables.contains("\nComponentNotInSchema\tclient\t"), "{tables}");
    }
}
