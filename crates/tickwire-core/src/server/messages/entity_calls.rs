//! Messages that name an entity, and owners' writes, on the server.

use std::any::type_name;
use std::time::Duration;

use super::ServerMessages;
use crate::link::Channel;
use crate::schema::Replicate;
use crate::session::{Envelope, Origin, OwnerWrite, Receipt, Recipients, Refusal, SendError};
use crate::{Entity, PlayerId, Server, Time};

impl ServerMessages {
    /// Each call uses up its share of a second, and a player may be up to a second behind.
    fn spend_entity_call(&mut self, player: PlayerId, now: Time) -> Result<(), Refusal> {
        const SECOND: Duration = Duration::from_secs(1);
        let cost = SECOND.checked_div(self.entity_calls_per_second).ok_or(Refusal::RateLimited)?;
        let rested_at = self.calls_rested_at.entry(player).or_insert(now);
        let later = now.max(*rested_at) + cost;
        if later - now > SECOND {
            return Err(Refusal::RateLimited);
        }
        *rested_at = later;
        Ok(())
    }
}

/// # Messages on entities
impl Server {
    /// As [`send_message`](Self::send_message), about an entity.
    ///
    /// A client is given it only once it has the entity's state of this tick, and also if the
    /// entity is despawned on this tick or later. For a recipient who may not see the entity at
    /// this moment, or if it was gone before the last snapshot, the message is dropped and counted
    /// in [`refusals`](Self::refusals).
    pub fn send_on<T: Replicate>(
        &mut self,
        entity: Entity,
        to: impl Into<Recipients>,
        channel: Channel,
        message: &T,
    ) -> Result<Receipt, SendError> {
        let id = self.write_message(message)?;
        self.send_written((id, Some(entity)), to.into(), channel)
    }

    pub(super) fn post_on(
        &mut self,
        entity: Entity,
        to: Recipients,
        channel: Channel,
    ) -> Result<(), SendError> {
        if !self.replication.is_recent(entity) {
            self.messages.mailroom.refusals.add(Refusal::EntityGone);
            return Ok(());
        }
        if let Recipients::One(player) = to {
            self.sessions.connection(player).ok_or(SendError::PlayerNotConnected(player))?;
            match self.replication.is_observer(player, entity) {
                true => self.post_to(player, channel)?,
                false => self.messages.mailroom.refusals.add(Refusal::EntityHidden),
            }
            return Ok(());
        }
        self.post_to_many(channel, |server, player| {
            server.is_among(to, player) && server.replication.is_observer(player, entity)
        })?;
        if to != Recipients::Observers(entity) {
            let players = self.sessions.connections().filter_map(|connection| connection.playing());
            let blind = players.filter(|&player| {
                self.is_among(to, player) && !self.replication.is_observer(player, entity)
            });
            (0..blind.count())
                .for_each(|_| self.messages.mailroom.refusals.add(Refusal::EntityHidden));
        }
        Ok(())
    }

    /// Lets a client send `T` on any entity that it sees, and not only on its own.
    pub fn allow_from_observers<T: Replicate>(&mut self) -> Result<(), SendError> {
        let id = self.schema.message_id::<T>().ok_or(SendError::NotInSchema(type_name::<T>()))?;
        self.messages.open_to_observers.insert(id.index());
        Ok(())
    }

    /// Whether a client's message on an entity may reach the game.
    pub(super) fn vet_entity_call(
        &mut self,
        player: PlayerId,
        entity: Entity,
        message_index: usize,
    ) -> Result<(), Refusal> {
        self.messages.spend_entity_call(player, self.sessions.uptime.now)?;
        match self.vet_owner(player, entity) {
            Err(Refusal::NotOwner) if self.messages.open_to_observers.contains(&message_index) => {
                Ok(())
            }
            verdict => verdict,
        }
    }

    fn vet_owner(&self, player: PlayerId, entity: Entity) -> Result<(), Refusal> {
        match self.owner(entity) {
            _ if !self.contains(entity) => Err(Refusal::EntityGone),
            Some(owner) if owner == player => Ok(()),
            _ if self.is_visible(player, entity) => Err(Refusal::NotOwner),
            _ => Err(Refusal::EntityHidden),
        }
    }

    /// Applies what owners have [written](crate::Client::write) to `T`, oldest first, where the
    /// game's `check` returns `true`. The check may also change the value, as to clamp it.
    ///
    /// Call it each tick for each owner-writable component. Without it no write takes effect.
    pub fn apply_owner_writes<T: Replicate>(
        &mut self,
        mut check: impl FnMut(&Self, &mut OwnerWrite<T>) -> bool,
    ) {
        let Some(component) = self.schema.component_id::<T>() else { return };
        while let Some((player, entity)) =
            self.messages.mailroom.open_write(&self.schema, component.index())
        {
            let verdict = self.vet_owner(player, entity).and_then(|()| {
                let previous = self.get(entity).ok_or(Refusal::NotWritable)?;
                let mut write = OwnerWrite { value: self.read_opened(), previous, player, entity };
                let is_applied = check(self, &mut write) && self.set(entity, &write.value).is_ok();
                if is_applied { Ok(()) } else { Err(Refusal::FailedCheck) }
            });
            if let Err(reason) = verdict {
                self.messages.mailroom.refusals.add(reason);
            }
        }
    }

    pub(in crate::server) fn take_owner_write(&mut self, sender: Origin, bytes: &[u8]) {
        let verdict = Envelope::of(bytes).map_err(|_| Refusal::Malformed).and_then(|envelope| {
            let component = self.schema.components().get(envelope.message_index);
            component.filter(|info| info.is_owner_writable()).ok_or(Refusal::NotWritable)?;
            self.vet_owner(sender.player, envelope.entity.ok_or(Refusal::Malformed)?)?;
            Ok(envelope)
        });
        match verdict {
            Ok(envelope) => self.messages.mailroom.accept_write(sender, envelope, bytes),
            Err(reason) => self.messages.mailroom.refusals.add(reason),
        }
    }
}
