//! No client is ever sent what it may not see, by the model in `interest`.

use std::collections::BTreeMap;

use tickwire_core::{Client, Entity, PlayerId, Server, Tick};

use crate::interest::Interest;
use crate::run::Verdict;

/// What one player may have of one entity.
#[derive(Clone, Debug, PartialEq)]
struct Rights {
    parent: Option<Entity>,
}

/// By player and entity, the ticks on which the rights changed. With `None`, it may not be seen.
#[derive(Default)]
pub struct Leaks(BTreeMap<(PlayerId, Entity), Vec<(Tick, Option<Rights>)>>);

impl Leaks {
    /// Notes how things stand at the end of a tick.
    pub fn note(&mut self, server: &Server, model: &Interest, entities: &[Entity]) {
        for player in server.players() {
            let may_see = model.may_see(server, player);
            for &entity in entities {
                let rights = may_see(entity).then(|| Rights { parent: model.parent(entity) });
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
        snapshot.records.iter().try_for_each(|it| self.rights(player, it.entity, tick).map(drop))
    }

    pub fn check_client(&self, client: &Client) -> Verdict {
        let Some(player) = client.player() else { return Ok(()) };
        for entity in client.entities() {
            let tick = client.confirmed_tick(entity).unwrap();
            let Some(rights) = self.rights(player, entity, tick)? else { continue };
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
