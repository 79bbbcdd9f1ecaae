//! No client is ever sent what it may not see, by the model in `interest`.

use std::collections::BTreeMap;

use tickwire_core::replication::DecodedRecord;
use tickwire_core::schema::ComponentId;
use tickwire_core::{Client, Entity, PlayerId, Server, Tick};

use crate::interest::{Interest, is_private};
use crate::run::Verdict;

/// What one player may have of one entity.
#[derive(Clone, Debug, PartialEq)]
struct Rights {
    parent: Option<Entity>,
    /// A bit for each component that the player is not to be sent.
    closed: u64,
}

impl Rights {
    fn opens(&self, component: ComponentId) -> bool {
        self.closed >> component.index() & 1 == 0
    }
}

/// The ticks on which a player's rights to an entity changed. With `None`, it may not be seen.
type Grants = Vec<(Tick, Option<Rights>)>;

#[derive(Default)]
pub struct Leaks(BTreeMap<(PlayerId, Entity), Grants>);

impl Leaks {
    /// Notes how things stand at the end of a tick.
    pub fn note(&mut self, server: &Server, model: &Interest, entities: &[Entity]) {
        let private =
            Vec::from_iter(server.schema().components().iter().filter(|it| is_private(it)));
        for player in server.players() {
            let may_see = model.may_see(server, player);
            for &entity in entities {
                let closed = private.iter().filter(|it| !model.opens(server, (player, entity), it));
                let closed = closed.map(|it| 1 << it.id().index());
                let rights = may_see(entity)
                    .then(|| Rights { parent: model.parent(entity), closed: closed.sum() });
                let changes = self.0.entry((player, entity)).or_default();
                if changes.last().is_none_or(|last| last.1 != rights) {
                    changes.push((server.tick(), rights));
                }
            }
        }
    }

    /// `Ok(None)` for an entity that the model does not know.
    fn rights(
        &self,
        player: PlayerId,
        entity: Entity,
        tick: Tick,
    ) -> Result<Option<&Rights>, String> {
        let changes = self.0.get(&(player, entity)).map_or(&[][..], Vec::as_slice);
        let forbidden = || format!("{player} was sent {entity} on tick {tick}, and may not see it");
        let last = changes.iter().rfind(|it| it.0 <= tick);
        last.map(|last| last.1.as_ref().ok_or_else(forbidden)).transpose()
    }

    /// Reads the player's packets, which also hold what a client keeps from its game.
    pub fn check_wire(&self, server: &mut Server, player: PlayerId) -> Verdict {
        let Some(snapshot) = server.take_kept_snapshot(player).map(|kept| kept.decode()) else {
            return Ok(());
        };
        let (Some(tick), None) = (snapshot.tick, &snapshot.error) else {
            return Err(format!("a snapshot to {player} does not decode: {:?}", snapshot.error));
        };
        for DecodedRecord { entity, component, .. } in snapshot.records {
            let id = server.schema().component_named(&component).unwrap();
            if self.rights(player, entity, tick)?.is_some_and(|rights| !rights.opens(id)) {
                return Err(format!(
                    "{player} was sent `{component}` of {entity} on tick {tick}, and may not see it"
                ));
            }
        }
        Ok(())
    }

    /// Whether the player was to have a component on a tick, if the model knows.
    pub fn opens(
        &self,
        player: PlayerId,
        entity: Entity,
        component: ComponentId,
        tick: Tick,
    ) -> Option<bool> {
        Some(self.rights(player, entity, tick).ok()??.opens(component))
    }

    /// The components that are sent `apart` belong to no tick.
    pub fn check_client(&self, client: &Client, apart: &[ComponentId]) -> Verdict {
        let Some(player) = client.player() else { return Ok(()) };
        for entity in client.entities() {
            let tick = client.confirmed_tick(entity).unwrap();
            let Some(rights) = self.rights(player, entity, tick)? else { continue };
            let is_leaked = |it: &ComponentId| !rights.opens(*it) && !apart.contains(it);
            if let Some(component) = client.components(entity).find(is_leaked) {
                return Err(format!(
                    "{player} has {component:?} of {entity} on tick {tick}, and may not see it"
                ));
            }
            let parent = client.parent(entity);
            if parent != rights.parent || parent.is_some_and(|it| !client.contains(it)) {
                return Err(format!(
                    "{player} has {entity} without its parent {:?}",
                    rights.parent
                ));
            }
        }
        Ok(())
    }
}
