//! Keeps `ChildOf` as the server has it.

use std::collections::BTreeSet;

use bevy_app::App;
use bevy_ecs::prelude::*;

use super::copies::News;
use crate::ends::NetClient;
use crate::ids::NetIds;
use crate::markers::{LooseParent, PredictedByAll};
use crate::stage::{Part, Stage};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(Stage::ClientApply, (set_parents, predict_own).in_set(Part::Components));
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

/// A `Transform` is relative to the parent's, so the player's own child is drawn in the right place
/// on any timeline, and should answer the keys at once. `chosen` has those that were told so.
fn predict_own(
    mut client: ResMut<NetClient>,
    news: Res<News>,
    mut chosen: Local<BTreeSet<tickwire::Entity>>,
) {
    if news.has_turnover {
        chosen.retain(|&id| client.contains(id));
    }
    for &id in news.owners.iter().chain(&news.parents) {
        let is_owned = client.owner(id) == client.player();
        if is_owned && client.parent(id).is_some() {
            chosen.insert(id);
            client.set_predicted(id, true);
        } else if !is_owned && chosen.remove(&id) {
            let is_shared = client.get::<PredictedByAll>(id).is_some();
            client.set_predicted(id, is_shared);
        }
    }
}
