//! Network messages as Bevy messages and events.

use bevy_app::App;
use bevy_ecs::event::EntityTrigger;
use bevy_ecs::prelude::*;
use tickwire::{Channel, PlayerId, Recipients, Replicate, Tick};

use crate::ends::{NetClient, NetServer};
use crate::ids::NetIds;
use crate::stage::{Part, Stage};

/// Written or triggered on a client or a host, to be sent at the end of the frame.
#[derive(Message, Event, Clone, Debug)]
pub struct ToServer<M: Send + Sync + 'static> {
    /// Taken by the observer that sends it.
    message: Option<M>,
    entity: Option<Entity>,
}

impl<M: Send + Sync + 'static> ToServer<M> {
    /// A message for the server.
    pub fn new(message: M) -> Self {
        Self { message: Some(message), entity: None }
    }

    /// Sends it on an entity. The server drops it unless the player owns that entity.
    #[must_use]
    pub fn on(self, entity: Entity) -> Self {
        Self { entity: Some(entity), ..self }
    }
}

/// Written or triggered on the server, to be sent at the end of the tick. A host's own player gets
/// it too.
#[derive(Message, Event, Clone, Debug)]
pub struct ToClients<M: Send + Sync + 'static> {
    /// Taken by the observer that sends it.
    message: Option<M>,
    to: Recipients,
    entity: Option<Entity>,
}

impl<M: Send + Sync + 'static> ToClients<M> {
    /// A message for one player or several.
    pub fn new(to: impl Into<Recipients>, message: M) -> Self {
        Self { message: Some(message), to: to.into(), entity: None }
    }

    /// Sends it on an entity: only to those who see that entity, and never ahead of its spawn.
    #[must_use]
    pub fn on(self, entity: Entity) -> Self {
        Self { entity: Some(entity), ..self }
    }
}

/// What a player sent. It is triggered and written before the tick's fixed systems run.
///
/// One that was sent on an entity also reaches that entity's observers.
#[derive(Message, Clone, Debug)]
#[non_exhaustive]
pub struct FromClient<M: Send + Sync + 'static> {
    /// What was sent.
    pub message: M,
    /// Who sent it.
    pub player: PlayerId,
    /// The tick that the client says it was predicting.
    pub tick: Tick,
    /// The entity that it was sent on.
    pub entity: Option<Entity>,
}

/// What the server sent. It is triggered and written before `Update`.
///
/// One that was sent on an entity also reaches that entity's observers.
#[derive(Message, Clone, Debug)]
#[non_exhaustive]
pub struct FromServer<M: Send + Sync + 'static> {
    /// What was sent.
    pub message: M,
    /// The server's tick when it was sent.
    pub tick: Tick,
    /// The entity that it was sent on.
    pub entity: Option<Entity>,
}

macro_rules! entity_events {
    ($($event:ident),*) => {$(
        impl<M: Send + Sync + 'static> Event for $event<M> {
            type Trigger<'a> = EntityTrigger;
        }

        impl<M: Send + Sync + 'static> EntityEvent for $event<M> {
            fn event_target(&self) -> Entity {
                self.entity.unwrap_or(Entity::PLACEHOLDER)
            }
        }
    )*};
}

entity_events!(FromClient, FromServer);

fn deliver<E: Message + for<'a> Event<Trigger<'a> = EntityTrigger>>(mut event: E) -> impl Command {
    move |world: &mut World| {
        world.trigger_ref(&mut event);
        world.write_message(event);
    }
}

pub(crate) fn add<M: Replicate + Send + Sync>(app: &mut App, channel: Channel) {
    app.add_message::<ToServer<M>>().add_message::<FromClient<M>>();
    app.add_message::<ToClients<M>>().add_message::<FromServer<M>>();
    app.add_observer(|mut it: On<ToServer<M>>, mut outbox: MessageWriter<ToServer<M>>| {
        outbox.write(ToServer { message: it.event_mut().message.take(), ..*it });
    });
    app.add_observer(|mut it: On<ToClients<M>>, mut outbox: MessageWriter<ToClients<M>>| {
        outbox.write(ToClients { message: it.event_mut().message.take(), ..*it });
    });
    let on_channel = move || channel;
    let (up, down) = (on_channel.pipe(send_to_server::<M>), on_channel.pipe(send_to_clients::<M>));
    app.add_systems(Stage::ClientSend, up.in_set(Part::Messages));
    app.add_systems(Stage::ServerReceive, receive_on_server::<M>.in_set(Part::Messages));
    app.add_systems(Stage::ServerSend, down.in_set(Part::Messages));
    app.add_systems(Stage::ClientDeliver, receive_on_client::<M>.in_set(Part::Messages));
}

/// An entity that is not replicated is sent as one that is gone, which the server counts.
fn id_of(ids: &NetIds, entity: Entity) -> tickwire::Entity {
    ids.last_id(entity).unwrap_or(tickwire::Entity::ABSENT)
}

fn warn_unsent<M>(error: tickwire::session::SendError) {
    tracing::warn!("a `{}` was not sent: {error}", std::any::type_name::<M>());
}

fn send_to_server<M: Replicate + Send + Sync>(
    In(channel): In<Channel>,
    mut client: ResMut<NetClient>,
    mut outbox: ResMut<Messages<ToServer<M>>>,
    ids: Res<NetIds>,
) {
    for ToServer { message, entity } in outbox.drain() {
        let Some(message) = message else { continue };
        let sent = ids.mapping_messages(|| match entity {
            Some(entity) => client.send_on(id_of(&ids, entity), channel, &message),
            None => client.send_message(channel, &message),
        });
        sent.map_or_else(warn_unsent::<M>, drop);
    }
}

fn send_to_clients<M: Replicate + Send + Sync>(
    In(channel): In<Channel>,
    mut server: ResMut<NetServer>,
    mut outbox: ResMut<Messages<ToClients<M>>>,
    ids: Res<NetIds>,
) {
    for ToClients { message, to, entity } in outbox.drain() {
        let Some(message) = message else { continue };
        let sent = ids.mapping_messages(|| match entity {
            Some(entity) => server.send_on(id_of(&ids, entity), to, channel, &message),
            None => server.send_message(to, channel, &message),
        });
        sent.map_or_else(warn_unsent::<M>, drop);
    }
}

fn receive_on_server<M: Replicate + Send + Sync>(
    mut server: ResMut<NetServer>,
    ids: Res<NetIds>,
    mut commands: Commands,
) {
    while let Some(it) = ids.mapping_messages(|| server.poll_message::<M>()) {
        let entity = it.entity.and_then(|id| ids.last_entity(id));
        let (message, player, tick) = (it.message, it.player, it.tick);
        commands.queue(deliver(FromClient { message, player, tick, entity }));
    }
}

fn receive_on_client<M: Replicate + Send + Sync>(
    mut client: ResMut<NetClient>,
    ids: Res<NetIds>,
    mut commands: Commands,
) {
    while let Some(it) = ids.mapping_messages(|| client.poll_message::<M>()) {
        let entity = it.entity.and_then(|id| ids.last_entity(id));
        commands.queue(deliver(FromServer { message: it.message, tick: it.tick, entity }));
    }
}
