//! `TickwireProperty`.

use godot::prelude::*;
use tickwire_engine::Access;

use crate::record::Precision;

#[derive(GodotConvert, Var, Export, Clone, Copy, Default, PartialEq)]
#[godot(via = i64)]
pub(crate) enum SentTo {
    #[default]
    Everyone,
    Team,
    Owner,
    Nobody,
}

impl SentTo {
    pub(crate) fn access(self) -> Access {
        [Access::Everyone, Access::Team, Access::OwnerOnly, Access::ServerOnly][self as usize]
    }
}

/// One property that a TickwireSynchronizer sends, with its precision.
///
/// Numbers, vectors, colours and quaternions are interpolated. A string, an array or a dictionary changes on its tick.
#[derive(GodotClass)]
#[class(tool, init, base = Resource)]
pub(crate) struct TickwireProperty {
    /// A property of the synchronizer's parent, such as `position`, or of a node under it, such as `Sprite:modulate`.
    #[export]
    pub(crate) path: GString,
    /// The precision of a float, or of each part of a vector: it arrives within half of this. 0 is exact, and dear.
    #[export(range = (0.0, 1.0, 0.0001, or_greater))]
    #[init(val = 0.01)]
    step: f64,
    /// A larger change than this is a teleport, and is not drawn as a slide. 0 is for never.
    #[export(range = (0.0, 100.0, 0.01, or_greater))]
    snap: f64,
    /// It is an angle in radians, which turns the short way. `rotation` always is.
    #[export]
    angle: bool,
    /// Who is sent it, of the players who see the node: everyone, its player and their team, its player, or nobody.
    #[export]
    pub(crate) sent_to: SentTo,
    /// The most bytes of a string, an array or a dictionary.
    #[export(range = (1.0, 65536.0))]
    #[init(val = 256)]
    max_bytes: u32,
    /// For a server in another language: the component that it is, such as `Position`, or a field of one, such as `Body.position`.
    #[export]
    wire_name: GString,
}

impl TickwireProperty {
    /// The node, unless it is the root, and its property.
    pub(crate) fn target(&self) -> (Option<NodePath>, NodePath) {
        let path = self.path.to_string();
        let (node, name) = path.split_once(':').unwrap_or(("", &path));
        (
            Some(node).filter(|it| !matches!(*it, "" | ".")).map(NodePath::from),
            NodePath::from(&format!(":{name}")),
        )
    }

    /// Of its component and its field.
    pub(crate) fn wire_names(&self, kind: &str) -> (String, String) {
        let given = self.wire_name.to_string();
        if given.is_empty() {
            let suffix = ["", "Team", "Owner", "Server"][self.sent_to as usize];
            let field = self.path.to_string().trim_start_matches(['.', ':']).replace(':', ".");
            return (format!("{kind}{suffix}"), field);
        }
        let (component, field) = given.split_once('.').unwrap_or((&given, ""));
        (component.into(), field.into())
    }

    pub(crate) fn precision(&self) -> Precision {
        let is_rotation =
            self.path.to_string().split(':').any(|it| matches!(it, "rotation" | "global_rotation"));
        let Self { step, snap, angle, max_bytes, .. } = *self;
        Precision { step, snap, is_angle: angle || is_rotation, max_bytes: max_bytes as usize }
    }
}
