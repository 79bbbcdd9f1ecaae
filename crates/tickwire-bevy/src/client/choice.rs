//! Chooses what a client predicts besides what its player owns.

use std::collections::BTreeSet;

use bevy_ecs::prelude::*;
use bevy_math::Vec3;
use tickwire::Client;

use crate::ends::NetClient;
use crate::ids::NetId;
use crate::markers::{Owner, Predictable, PredictedBy, PredictedByAll, PredictedNearby};
use crate::rewind::TransformWire;

/// An entity that is near stays so until it is this many radii away, and so does not flicker.
const LEAVING_RADII: f32 = 1.1;

type Marks<'a> =
    (Option<&'a Owner>, Has<PredictedByAll>, Option<&'a PredictedBy>, Option<&'a PredictedNearby>);

/// `chosen` has those that the client was told to predict.
pub(super) fn choose(
    mut client: ResMut<NetClient>,
    wire: Option<Res<TransformWire>>,
    entities: Query<(&NetId, Marks), Predictable>,
    mut chosen: Local<BTreeSet<tickwire::Entity>>,
) {
    let Some(player) = client.player() else { return };
    let position = |id| position(&client, wire.as_deref()?, id);
    let centers: Vec<_> = client.owned().filter_map(position).collect();
    let is_near = |id, &PredictedNearby(radius): &PredictedNearby| {
        let reach = if chosen.contains(&id) { radius * LEAVING_RADII } else { radius };
        position(id).is_some_and(|it| centers.iter().any(|center| center.distance(it) <= reach))
    };
    let wanted = entities.iter().filter(|(id, (owner, is_by_all, by, nearby))| {
        // A `Transform` is relative to the parent's, so the player's own child is drawn in the
        // right place on any timeline, and should answer the keys at once.
        let is_own_child = *owner == Some(&Owner(player)) && client.parent(id.0).is_some();
        is_own_child
            || *is_by_all
            || by.is_some_and(|by| by.0.contains(&player))
            || nearby.is_some_and(|nearby| is_near(id.0, nearby))
    });
    let wanted: BTreeSet<_> =
        wanted.map(|(id, _)| id.0).filter(|&id| client.contains(id)).collect();
    chosen.difference(&wanted).for_each(|&id| client.reset_predicted(id));
    wanted.difference(&chosen).for_each(|&id| client.set_predicted(id, true));
    *chosen = wanted;
}

/// In the newest snapshot, where all positions are of one time. A child is where its root is.
fn position(client: &Client, wire: &TransformWire, id: tickwire::Entity) -> Option<Vec3> {
    let line = std::iter::successors(Some(id), |&it| client.parent(it)).take(MAX_ANCESTORS + 1);
    line.filter_map(|it| wire.0.newest(client, it)).last().map(|it| it.translation)
}

/// The server's limit, which a client does not take on trust.
const MAX_ANCESTORS: usize = 32;
