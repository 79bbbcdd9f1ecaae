//! `TickwireSpawner`.

use godot::prelude::*;

use super::{TickwireSynchronizer, warnings};
use crate::game::Game;

/// Lists the scenes that the server can spawn, and makes them on each client that sees them.
///
/// The server spawns one by adding it under `spawn_path`, or under another synchronized node, and despawns it by freeing it.
#[derive(GodotClass)]
#[class(tool, init, base = Node)]
pub(crate) struct TickwireSpawner {
    /// Each needs a TickwireSynchronizer under its root.
    #[export]
    pub(crate) scenes: Array<Option<Gd<PackedScene>>>,
    /// The node that they go under.
    #[export]
    #[init(val = "..".into())]
    spawn_path: NodePath,
    base: Base<Node>,
}

#[godot_api]
impl INode for TickwireSpawner {
    fn ready(&mut self) {
        super::keep_warnings_fresh(&self.base());
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        let check = |scene: Gd<PackedScene>| {
            let sample = scene.instantiate()?;
            let is_synchronized = TickwireSynchronizer::under(&sample).is_some();
            sample.free();
            (!is_synchronized).then(|| {
                format!("{} needs a TickwireSynchronizer under its root.", scene.get_path())
            })
        };
        let own = [
            self.container().err(),
            self.scenes.is_empty().then(|| "Add the scenes that it spawns.".into()),
        ];
        warnings(own.into_iter().chain(self.scenes.iter_shared().flatten().map(check)))
    }
}

#[godot_api]
impl TickwireSpawner {
    /// One of its scenes has come into the match on this end.
    #[signal]
    fn spawned(node: Gd<Node>);

    /// On a client, a node is about to be freed: the server has freed it, or it is out of sight.
    #[signal]
    fn despawned(node: Gd<Node>);

    /// On the server, adds one of the scenes for a player, or for nobody, and gives its root.
    #[func(gd_self)]
    fn spawn(
        this: Gd<Self>,
        scene: Gd<PackedScene>,
        #[opt(default = 0)] player: i64,
    ) -> Option<Gd<Node>> {
        Game::attempt(&this.clone().upcast(), |game| game.spawn(&scene, player))
    }
}

impl TickwireSpawner {
    pub(crate) fn container(&self) -> Result<Gd<Node>, String> {
        self.base()
            .get_node_or_null(&self.spawn_path)
            .ok_or_else(|| format!("`spawn_path` {} names no node", self.spawn_path))
    }
}
