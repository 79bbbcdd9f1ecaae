//! Who is sent an entity's private components, besides its owner.

use super::Server;
use crate::replication::WorldError;
use crate::replication::clearance::Clearance;
use crate::replication::indexes::Index;
use crate::schema::{ComponentId, Replicate};
use crate::{Entity, PlayerId};

/// # Private components
impl Server {
    /// Says which team is sent an entity's [`Access::Team`](crate::schema::Access::Team) components,
    /// as for a base or a bot. With `None`, the default, that is its owner's [team](Self::set_team).
    ///
    /// This does not change who sees the entity itself.
    pub fn set_entity_team(&mut self, entity: Entity, team: Option<u32>) -> Result<(), WorldError> {
        self.check_entity(entity)?;
        let owners = self.owner(entity).and_then(|owner| self.team(owner));
        self.replication.interest.set_team(Index::of(entity), team, owners);
        Ok(())
    }

    /// Sends one more player an entity's owner-only or team component, whenever they see the entity,
    /// until [`unreveal_component`](Self::unreveal_component). The entity need not have it yet.
    ///
    /// ```
    /// # use tickwire_core::{Replicate, Schema, Server, harness::Harness};
    /// #[derive(Replicate)]
    /// #[replicate(access = OwnerOnly)]
    /// struct Gold(u32);
    ///
    /// let server = Server::builder(Schema::builder().component::<Gold>().build()?).build()?;
    /// let mut game = Harness::new(server, 1);
    /// let ([buyer, _], stall) = ([game.join(), game.join()], game.server.spawn());
    /// game.server.set(stall, &Gold(40))?;
    /// game.server.reveal_component::<Gold>(buyer, stall)?;
    /// game.run(2);
    /// assert!(game.clients[0].get::<Gold>(stall).is_some());
    /// assert!(game.clients[1].get::<Gold>(stall).is_none());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If the component is sent to everyone or to nobody, or 14 other types of component have been
    /// revealed on this server.
    pub fn reveal_component<T: Replicate>(
        &mut self,
        player: PlayerId,
        entity: Entity,
    ) -> Result<(), WorldError> {
        self.reveal_component_by_id(player, entity, self.known_component::<T>()?)
    }

    /// As [`reveal_component`](Self::reveal_component), for a schema that was built at run time.
    pub fn reveal_component_by_id(
        &mut self,
        player: PlayerId,
        entity: Entity,
        component: ComponentId,
    ) -> Result<(), WorldError> {
        self.check_entity(entity)?;
        let reason = self.replication.world.layout.make_revealable(component)?;
        self.change_revealed(player, entity, |old| old | reason);
        Ok(())
    }

    /// Leaves it to the component's access again whether the player is sent it.
    pub fn unreveal_component<T: Replicate>(&mut self, player: PlayerId, entity: Entity) {
        if let Some(component) = self.schema.component_id::<T>() {
            self.unreveal_component_by_id(player, entity, component);
        }
    }

    /// As [`unreveal_component`](Self::unreveal_component), for a schema that was built at run time.
    pub fn unreveal_component_by_id(
        &mut self,
        player: PlayerId,
        entity: Entity,
        component: ComponentId,
    ) {
        let layout = self.replication.world.layout.components.get(component.index());
        if let Some(reasons) = layout.map(|it| it.opened_by).filter(|_| self.contains(entity)) {
            self.change_revealed(player, entity, |old| old & !reasons);
        }
    }

    /// The players to whom this component of the entity has been revealed, in order.
    #[doc(hidden)]
    pub fn revealed_to<T: Replicate>(&self, entity: Entity) -> impl Iterator<Item = PlayerId> {
        let layout = self
            .schema
            .component_id::<T>()
            .map(|it| &self.replication.world.layout.components[it.index()]);
        let reasons = layout.map_or(Clearance::NONE, |it| it.opened_by & Clearance::REVEALED);
        self.replication.viewers.iter().filter_map(move |viewer| {
            viewer.sight.revealed_components.get(&entity)?.meets(reasons).then_some(viewer.player)
        })
    }

    fn change_revealed(
        &mut self,
        player: PlayerId,
        entity: Entity,
        change: impl FnOnce(Clearance) -> Clearance,
    ) {
        let Some(viewer) = self.replication.viewer_mut(player) else { return };
        let revealed = &mut viewer.sight.revealed_components;
        let old = revealed.get(&entity).copied().unwrap_or_default();
        let new = change(old);
        if new != old {
            match new {
                Clearance::NONE => revealed.remove(&entity),
                _ => revealed.insert(entity, new),
            };
            viewer.recleared.insert(Index::of(entity));
            let world = &mut self.replication.world;
            world.archetypes.prepare_for(&world.layout, [new, new | Clearance::TEAM]);
        }
    }
}
