//! The classes that a Godot user sees.

mod property;
mod session;
mod spawner;
mod synchronizer;

pub(crate) use property::TickwireProperty;
pub(crate) use session::TickwireSession;
pub(crate) use spawner::TickwireSpawner;
pub(crate) use synchronizer::{Prediction, Settings, TickwireSynchronizer};

use godot::classes::Engine;
use godot::prelude::*;
use tickwire_engine::PlayerId;

pub(crate) fn player(id: i64) -> Option<PlayerId> {
    (id > 0).then_some(PlayerId(id as u64))
}

pub(crate) fn player_id(player: Option<PlayerId>) -> i64 {
    player.map_or(0, |player| player.0 as i64)
}

/// The editor does not tell a node of a change inside one of its resources, so any edit looks again.
fn keep_warnings_fresh(node: &Gd<Node>) -> Option<()> {
    let engine = Some(Engine::singleton()).filter(|it| it.is_editor_hint())?;
    let history = engine.get_singleton("EditorInterface")?.call("get_editor_undo_redo", &[]);
    let mut history: Gd<Object> = history.try_to().ok()?;
    for signal in ["history_changed", "version_changed"] {
        history.connect(signal, &node.callable("update_configuration_warnings"));
    }
    Some(())
}

fn warnings(found: impl IntoIterator<Item = Option<String>>) -> PackedStringArray {
    found.into_iter().flatten().map(|warning| GString::from(&warning)).collect()
}
