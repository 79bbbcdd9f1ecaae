//! Where a player saw an entity.

use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use bevy_transform::components::{GlobalTransform, Transform};
use tickwire::{Client, PlayerId, Replicate, Server};

use crate::ends::{NetClient, NetServer};
use crate::ids::NetId;
use crate::markers::{MAX_DEPTH, Owner, PredictedBy, PredictedByAll, PredictedNearby};
use crate::rule::Rule;

/// Reads a `Transform` from either end, whatever type the game sends it as.
#[derive(Resource)]
pub(crate) struct TransformWire(pub Box<dyn ReadTransform>);

pub(crate) trait ReadTransform: Send + Sync {
    fn newest(&self, client: &Client, id: tickwire::Entity) -> Option<Transform>;
    fn on_server(&self, end: &Server, player: PlayerId, id: tickwire::Entity) -> Option<Transform>;
    fn on_client(&self, end: &Client, player: PlayerId, id: tickwire::Entity) -> Option<Transform>;
}

impl<W: Replicate> ReadTransform for Rule<Transform, W> {
    fn newest(&self, client: &Client, id: tickwire::Entity) -> Option<Transform> {
        client.get(id).and_then(self.from_wire)
    }

    fn on_server(&self, end: &Server, player: PlayerId, id: tickwire::Entity) -> Option<Transform> {
        end.seen_by(player, id).and_then(self.from_wire)
    }

    fn on_client(&self, end: &Client, player: PlayerId, id: tickwire::Entity) -> Option<Transform> {
        end.seen_by(player, id).and_then(self.from_wire)
    }
}

type Node = (
    (Option<&'static Transform>, Option<&'static NetId>, Option<&'static Owner>),
    (Has<PredictedByAll>, Option<&'static PredictedBy>, Option<&'static PredictedNearby>),
);

/// Lag compensation, for the fixed schedule. The server and a predicting client get the same
/// answers, so one system can judge a shot on both.
#[derive(SystemParam)]
pub struct Rewind<'w, 's> {
    server: Option<Res<'w, NetServer>>,
    client: Option<Res<'w, NetClient>>,
    wire: Option<Res<'w, TransformWire>>,
    nodes: Query<'w, 's, Node>,
    parents: Query<'w, 's, &'static ChildOf>,
    owners: Query<'w, 's, (Entity, &'static Owner), With<NetId>>,
}

impl Rewind<'_, '_> {
    /// Where an entity was on a player's screen when they made this tick's input. `None` if it did
    /// not exist then.
    ///
    /// What they predict, and what is not replicated, is where it is now in its parent.
    pub fn transform(&self, player: PlayerId, entity: Entity) -> Option<GlobalTransform> {
        let mut is_predicted = false;
        let mut line: Vec<_> = self.line(entity).collect();
        line.reverse();
        line.into_iter().try_fold(GlobalTransform::IDENTITY, |parent, entity| {
            let ((transform, id, _), _) = self.nodes.get(entity).ok()?;
            is_predicted = is_predicted || self.is_predicted(player, entity);
            let Some(&present) = transform else { return Some(parent) };
            let past = id.zip(self.wire.as_ref()).filter(|_| !is_predicted);
            let seen = match (past, &self.server, &self.client) {
                (Some((id, wire)), Some(server), _) => wire.0.on_server(server, player, id.0)?,
                (Some((id, wire)), _, Some(client)) => wire.0.on_client(client, player, id.0)?,
                _ => present,
            };
            Some(parent * seen)
        })
    }

    /// The entity, then its ancestors.
    fn line(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        let ancestors = self.parents.iter_ancestors::<ChildOf>(entity);
        std::iter::once(entity).chain(ancestors.take(MAX_DEPTH))
    }

    fn is_predicted(&self, player: PlayerId, entity: Entity) -> bool {
        let Ok(((.., owner), (is_by_all, by, nearby))) = self.nodes.get(entity) else {
            return false;
        };
        let position = |entity| {
            let sent = self.line(entity).filter_map(|it| self.nodes.get(it).ok());
            sent.filter_map(|((transform, id, _), _)| id.and(transform)).last()
        };
        let is_near = |&PredictedNearby(radius): &PredictedNearby| {
            let owned = self.owners.iter().filter(|it| it.1.0 == player);
            let mut pairs = owned.filter_map(|it| position(it.0).zip(position(entity)));
            pairs.any(|(own, it)| own.translation.distance(it.translation) <= radius)
        };
        is_by_all
            || owner == Some(&Owner(player))
            || by.is_some_and(|by| by.0.contains(&player))
            || nearby.is_some_and(is_near)
    }
}
