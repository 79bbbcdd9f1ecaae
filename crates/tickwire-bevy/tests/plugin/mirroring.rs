use bevy_ecs::system::RunSystemOnce;
use tickwire_bevy::mirror::{
    Classes, EditRefusal, MirrorClient, MirrorEvent, MirrorOptions, MirrorServer, Simulation, World,
};
use tickwire_bevy::prelude::*;
use tickwire_bevy::{MirrorPlugin, Mirrored, NetMirrorClient, NetMirrorEvent, NetMirrorServer};

use crate::game::{Game, heard, listen};

#[derive(Replicate)]
struct Tree(u32);

struct Forest;

impl Simulation for Forest {
    type Edit = Tree;

    fn classes(classes: Classes) -> Classes {
        classes.class::<Tree>()
    }

    fn step(&mut self, _: &mut World) {}

    fn apply(
        &mut self,
        world: &mut World,
        tree: &Tree,
        _: Option<PlayerId>,
    ) -> Result<(), EditRefusal> {
        world.spawn(Tree(tree.0));
        Ok(())
    }
}

#[test]
fn an_edit_from_a_system_reaches_both_mirrors_with_its_verdict() {
    let mut game = Game::new(|app| {
        app.add_plugins(MirrorPlugin::<Forest>::default());
        listen::<NetMirrorEvent>(app);
    });
    let server =
        MirrorServer::new(Forest, World::new::<Forest>(1).unwrap(), MirrorOptions::default());
    game.server.insert_resource(NetMirrorServer(server.unwrap()));
    let client = MirrorClient::new(Forest, MirrorOptions::default());
    game.clients[0].insert_resource(NetMirrorClient(client.unwrap()));
    game.run(100);

    let plant = |mut forest: Mirrored<Forest>| forest.submit(&Tree(3)).unwrap().ok();
    let edit = game.clients[0].world_mut().run_system_once(plant).unwrap().unwrap();
    game.run(100);
    let trees = |forest: Mirrored<Forest>| forest.world().unwrap().count::<Tree>();
    for app in [&mut game.server, &mut game.clients[0]] {
        assert_eq!(app.world_mut().run_system_once(trees).ok(), Some(1));
    }
    let mut events = heard::<NetMirrorEvent>(&game.clients[0]).iter();
    assert!(events.any(|event| matches!(event.0, MirrorEvent::Accepted(id, _) if id == edit)));
}
