//! `TickwireSynchronizer`.

use godot::prelude::*;
use tickwire_engine::{Entity, PlayerId, Visibility};

use super::{TickwireProperty, player, warnings};
use crate::character::is_character;
use crate::game::{Game, TICK_FUNCTION};
use crate::kinds::Kind;

#[derive(GodotConvert, Var, Export, Clone, Copy, Default, PartialEq)]
#[godot(via = i64)]
pub(crate) enum SeenBy {
    #[default]
    Everyone,
    Nearby,
    Owner,
}

#[derive(GodotConvert, Var, Export, Clone, Copy, Default, PartialEq)]
#[godot(via = i64)]
pub(crate) enum Prediction {
    #[default]
    Owner,
    Everyone,
    Nobody,
}

/// What the server decides of an entity, besides its components.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Settings {
    pub(crate) owner: Option<PlayerId>,
    pub(crate) visibility: Visibility,
    pub(crate) view_radius: f32,
}

/// Sends its parent's properties from the server to the players who see it.
///
/// If the parent has a function `_network_tick(delta, input)`, the server calls it on each tick, and so does the client that predicts the node, again for each tick that it rolls back. Everything that it reads and changes must be among the properties. On other clients the node is interpolated.
#[derive(GodotClass)]
#[class(tool, init, base = Node)]
pub(crate) struct TickwireSynchronizer {
    /// What is sent.
    #[export]
    pub(crate) properties: Array<Option<Gd<TickwireProperty>>>,
    /// Whose client runs `_network_tick` ahead of the server. For everyone's, turn on the session's `relay_inputs`.
    #[export]
    pub(crate) predicted_by: Prediction,
    /// Who is sent the node, besides its player: everyone, those whose view holds it, or nobody else.
    #[export]
    visible_to: SeenBy,
    /// Above 0, this node's player sees what is this near to it.
    #[export(range = (0.0, 1000.0, or_greater))]
    view_radius: f32,
    /// The name that both ends know this kind of node by. The default is its scene file's, in PascalCase.
    #[export]
    component_name: GString,
    /// The player who owns the node and whose input drives it, or 0. Only the server can change it.
    #[var]
    pub(crate) player: i64,
    /// Above 0, this team sees the node too.
    #[var]
    team: u32,
    /// Above 0, only players in this room see the node.
    #[var]
    room: u32,
    pub(crate) entity: Option<Entity>,
    base: Base<Node>,
}

#[godot_api]
impl INode for TickwireSynchronizer {
    fn enter_tree(&mut self) {
        let this = self.to_gd();
        Game::of(&this.clone().upcast()).inspect(|game| game.note_entered(this.clone()));
    }

    fn ready(&mut self) {
        super::keep_warnings_fresh(&self.base());
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        let (this, Some(root)) = (self.to_gd(), self.base().get_parent()) else {
            return warnings([Some("Put it under the node whose properties it sends.".into())]);
        };
        let lacks = |name: &str| {
            let is_it = |it: Gd<TickwireProperty>| it.bind().path.to_string().ends_with(name);
            is_character(&root)
                && root.has_method(TICK_FUNCTION)
                && !self.properties.iter_shared().flatten().any(is_it)
        };
        let lacking = ["position", "velocity"].into_iter().find(|name| lacks(name));
        warnings([
            Kind::read(&this, &mut Vec::new()).err(),
            lacking
                .map(|name| format!("A predicted character needs `{name}` among its properties.")),
        ])
    }
}

#[godot_api]
impl TickwireSynchronizer {
    /// Inside `_network_tick`: spawns a scene for this node's player, such as a bullet, and gives its root. It shows at once on their client, and is seen by whoever sees this node.
    #[func(gd_self)]
    fn spawn(this: Gd<Self>, scene: Gd<PackedScene>) -> Option<Gd<Node>> {
        Self::attempt(&this, |game, entity| game.spawn_from(entity, &scene))
    }

    /// One of the properties as a player saw it when they made this tick's input, or null if they saw no such node. Judge their shots by it.
    #[func(gd_self)]
    fn seen_by(this: Gd<Self>, player: i64, path: GString) -> Variant {
        Self::attempt(&this, |game, entity| game.seen_by(super::player(player), entity, &path))
            .unwrap_or_default()
    }

    /// Inside `_network_tick`: whether a one-off effect, such as a sound, is new. It is false when a rollback meets it again.
    #[func(gd_self)]
    fn once(this: Gd<Self>, effect: GString) -> bool {
        Self::attempt(&this, |game, entity| game.world(|it| it.once((effect.to_string(), entity))))
            == Some(true)
    }

    /// On the server, shows the node to one player whatever `visible_to` says, or stops.
    #[func(gd_self)]
    fn reveal(this: Gd<Self>, player: i64, shown: bool) {
        Self::attempt(&this, |game, entity| {
            game.world(|it| it.reveal(PlayerId(player as u64), entity, shown))
        });
    }
}

impl TickwireSynchronizer {
    fn attempt<R>(
        this: &Gd<Self>,
        work: impl FnOnce(&Game, Entity) -> Result<R, String>,
    ) -> Option<R> {
        Game::attempt(&this.get_parent().unwrap_or_else(|| this.clone().upcast()), |game| {
            game.adopt_entered();
            let entity = this.bind().entity;
            work(game, entity.ok_or("the node is not in the match")?)
        })
    }

    pub(crate) fn under(root: &Gd<Node>) -> Option<Gd<Self>> {
        root.get_children().iter_shared().find_map(|child| child.try_cast().ok())
    }

    pub(crate) fn kind_name(&self) -> String {
        let root = self.base().get_parent().unwrap_or_else(|| self.to_gd().upcast());
        match root.get_scene_file_path() {
            _ if !self.component_name.is_empty() => self.component_name.to_string(),
            file if file.is_empty() => root.get_name().to_string(),
            file => file.get_file().get_basename().to_pascal_case().to_string(),
        }
    }

    pub(crate) fn settings(&self) -> Settings {
        let seen =
            [Visibility::EVERYONE, Visibility::NEARBY, Visibility::OWNER][self.visible_to as usize];
        let seen = if self.team == 0 { seen } else { seen.or_team(self.team) };
        let visibility = if self.room == 0 { seen } else { seen.in_room(self.room) };
        Settings { owner: player(self.player), visibility, view_radius: self.view_radius }
    }
}
