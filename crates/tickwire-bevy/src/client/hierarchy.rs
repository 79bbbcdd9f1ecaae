//! Keeps `ChildOf` as the server has it.

use bevy_app::App;
use bevy_ecs::prelude::*;

use super::copies::News;
use crate::ends::NetClient;
use crate::ids::NetIds;
use crate::markers::LooseParent;
use crate::stage::{Part, Stage};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(Stage::ClientApply, set_parents.in_set(Part::Components));
}

fn set_parents(
    (client, news, ids): (Res<NetClient>, Res<News>, Res<NetIds>),
    present: Query<&ChildOf>,
    mut commands: Commands,
) {
    let loose = client.component_id::<LooseParent>();
    let changed = news.changed.iter().filter(|it| Some(it.0) == loose).map(|it| it.1);
    // A copy that was made again has lost its children.
    let fresh = news.fresh.iter().flat_map(|it| client.children(it.1).chain([it.1]));
    for id in fresh.chain(changed).chain(news.parents.iter().copied()) {
        let Some(entity) = ids.entity(id).filter(|_| client.contains(id)) else { continue };
        let parent = client.parent(id).or_else(|| client.get::<LooseParent>(id)?.0);
        match (parent.and_then(|it| ids.entity(it)), present.get(entity).ok().map(ChildOf::parent))
        {
            (new, old) if new == old => {}
            (Some(parent), _) => _ = commands.entity(entity).try_insert(ChildOf(parent)),
            (None, _) => _ = commands.entity(entity).try_remove::<ChildOf>(),
        }
    }
}
