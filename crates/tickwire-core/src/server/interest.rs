//! Who sees what, and what goes first.

use super::Server;
use crate::replication::indexes::Index;
use crate::replication::interest::{Locator, Sight};
use crate::replication::sending::Sender;
use crate::replication::{Point, View, Visibility, WorldError};
use crate::schema::Replicate;
use crate::{Entity, PlayerId};

/// Weights are kept within this, so that waiting always outgrows them in the end.
const WEIGHTS: std::ops::RangeInclusive<f32> = 0.01..=1000.0;

/// # Who sees what
impl Server {
    /// Says who is sent an entity. Set it in the tick of the spawn, and nobody else hears of it.
    pub fn set_visibility(
        &mut self,
        entity: Entity,
        visibility: Visibility,
    ) -> Result<(), WorldError> {
        self.check_entity(entity)?;
        let sender = &mut self.replication;
        sender.interest.set_visibility(&mut sender.world, Index::of(entity), visibility);
        Ok(())
    }

    /// What was last set for an entity. `None` if it is gone.
    pub fn visibility(&self, entity: Entity) -> Option<Visibility> {
        self.contains(entity)
            .then(|| self.replication.interest.traits(Index::of(entity)).visibility)
    }

    /// Says where an entity is, for [`Visibility::NEARBY`] and for priority. This is not sent.
    #[inline]
    pub fn set_position(
        &mut self,
        entity: Entity,
        position: impl Into<Point>,
    ) -> Result<(), WorldError> {
        self.check_entity(entity)?;
        self.replication.interest.set_position(Index::of(entity), position.into());
        Ok(())
    }

    /// Makes each entity's [position](Self::set_position) follow a component, in place of any
    /// other. An entity that loses the component has no position.
    ///
    /// `locate` is called when the component is set, and must give a place in the world, also for
    /// a child.
    ///
    /// ```
    /// # use tickwire_core::{Replicate, Schema, Server};
    /// #[derive(Replicate)]
    /// struct Position { x: f32, y: f32 }
    ///
    /// let mut server = Server::builder(Schema::builder().component::<Position>().build()?).build()?;
    /// server.follow_position(|it: &Position| [it.x, it.y])?;
    /// let ship = server.spawn();
    /// server.set(ship, &Position { x: 3.0, y: 4.0 })?;
    /// assert_eq!(server.position(ship), Some([3.0, 4.0].into()));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn follow_position<T: Replicate, P: Into<Point>>(
        &mut self,
        locate: impl Fn(&T) -> P + Send + Sync + 'static,
    ) -> Result<(), WorldError> {
        let (component, schema) = (self.known_component::<T>()?.0, self.schema.clone());
        let locate = move |words: &[i64]| locate(&schema.read_words(words, &|_| true)).into();
        let Sender { world, interest, viewers, .. } = &mut self.replication;
        interest.locator = Some(Locator { component, locate: Box::new(locate) });
        for index in world.entities_in(world.open_snapshot()).map(Index::of) {
            if let Some(words) = world.value(world.row_now(index), component) {
                interest.note_set(index, component, words);
            }
        }
        viewers.iter_mut().for_each(|viewer| viewer.is_stale = true);
        Ok(())
    }

    /// Where the game last said that an entity is.
    pub fn position(&self, entity: Entity) -> Option<Point> {
        self.replication
            .interest
            .traits(Index::of(entity))
            .position
            .filter(|_| self.contains(entity))
    }

    /// How much an entity matters when not everything fits a player's budget.
    ///
    /// The default is 1, and it is kept from 0.01 to 1,000. NaN counts as the least.
    pub fn set_priority(&mut self, entity: Entity, weight: f32) -> Result<(), WorldError> {
        self.check_entity(entity)?;
        self.replication
            .interest
            .set_weight(Index::of(entity), weight.max(*WEIGHTS.start()).min(*WEIGHTS.end()));
        Ok(())
    }

    /// Says where a player is looking from. Without a view, nothing is nearby.
    ///
    /// Like all that is said of a player, it lasts through a reconnect, and does nothing for one
    /// who has left.
    pub fn set_view(&mut self, player: PlayerId, view: impl Into<Option<View>>) {
        let Some(at) = self.replication.position(player) else { return };
        let Sender { world, interest, viewers, .. } = &mut self.replication;
        viewers[at].is_stale |= interest.set_view(world, &mut viewers[at].sight, view.into());
    }

    /// Puts a player in a room. A player can be in several.
    pub fn join_room(&mut self, player: PlayerId, room: u32) {
        self.change_sight(player, |sight| sight.rooms.insert(room));
    }

    /// Takes a player out of a room.
    pub fn leave_room(&mut self, player: PlayerId, room: u32) {
        self.change_sight(player, |sight| sight.rooms.remove(&room));
    }

    /// Puts a player in a team, or in none. What they own goes with them, unless it has a
    /// [team of its own](Self::set_entity_team).
    pub fn set_team(&mut self, player: PlayerId, team: Option<u32>) {
        if let Some(viewer) = self.replication.viewer_mut(player)
            && std::mem::replace(&mut viewer.sight.team, team) != team
        {
            viewer.is_stale = true;
            self.replication.interest.note_players_team(player, team);
        }
    }

    /// The team that a player was last [put in](Self::set_team).
    pub fn team(&self, player: PlayerId) -> Option<u32> {
        self.replication.viewer(player)?.sight.team
    }

    /// Shows an entity to a player whatever its visibility, until [`unreveal`](Self::unreveal).
    /// A child is still seen only with its parent.
    pub fn reveal(&mut self, player: PlayerId, entity: Entity) {
        if self.contains(entity) {
            self.change_sight(player, |sight| sight.revealed.insert(entity));
        }
    }

    /// Leaves it to the entity's visibility again whether the player sees it.
    pub fn unreveal(&mut self, player: PlayerId, entity: Entity) {
        self.change_sight(player, |sight| sight.revealed.remove(&entity));
    }

    fn change_sight(&mut self, player: PlayerId, change: impl FnOnce(&mut Sight) -> bool) {
        if let Some(viewer) = self.replication.viewer_mut(player) {
            viewer.is_stale |= change(&mut viewer.sight);
        }
    }

    /// Sets the game's own rule, such as line of sight, for entities whose visibility is
    /// [`filtered`](Visibility::filtered). It is asked about those that a player would otherwise
    /// see. Until there is a rule, they are hidden.
    pub fn set_visibility_filter(
        &mut self,
        filter: impl Fn(PlayerId, Entity) -> bool + Send + Sync + 'static,
    ) {
        self.replication.interest.filter = Some(Box::new(filter));
        self.replication.viewers.iter_mut().for_each(|viewer| viewer.is_stale = true);
    }

    /// Whether the player may see the entity, as things stand now.
    pub fn is_visible(&self, player: PlayerId, entity: Entity) -> bool {
        self.replication.is_visible(player, entity)
    }
}
