//! A mirrored world beside the test game.

use tickwire_core::harness::Harness;
use tickwire_core::mirror::{
    Classes, EditRefusal, MirrorClient, MirrorOptions, MirrorServer, Simulation, World,
};
use tickwire_core::{PlayerId, Replicate};
use tickwire_inspect::Inspector;

#[derive(Replicate)]
struct Tree {
    height_mm: u32,
}

#[derive(Replicate)]
struct NoEdit;

struct Forest;

impl Simulation for Forest {
    type Edit = NoEdit;

    fn classes(classes: Classes) -> Classes {
        classes.class::<Tree>()
    }

    fn step(&mut self, world: &mut World) {
        grow(world);
    }

    fn apply(&mut self, _: &mut World, _: &NoEdit, _: Option<PlayerId>) -> Result<(), EditRefusal> {
        Ok(())
    }
}

fn grow(world: &mut World) {
    let (tree, _) = world.iter::<Tree>().next().unwrap();
    world.get_mut::<Tree>(tree).unwrap().height_mm += 1;
}

/// Mirrors a forest to the first client, makes its copy wrong once, and waits for the report.
/// No reading is taken meanwhile.
pub fn desync(harness: &mut Harness, inspector: &Inspector) {
    let mut world = World::new::<Forest>(7).unwrap();
    world.spawn(Tree { height_mm: 0 });
    let mut server = MirrorServer::new(Forest, world, MirrorOptions::default()).unwrap();
    let mut client = MirrorClient::new(Forest, MirrorOptions::default()).unwrap();
    let mut faults = 1;
    harness.server.set_after_send(None);
    while server.status().reports.is_empty() {
        assert!(harness.server.tick().0 < 2000, "the desync was never reported");
        server.update(&mut harness.server);
        harness.step();
        client.update(&mut harness.clients[0]);
        if client.status().stats.digests > 2 && std::mem::take(&mut faults) > 0 {
            grow(client.world_mut().unwrap());
        }
    }
    inspector.attach(&mut harness.server);
    inspector.observe_mirror(server.status());
}
