//! Registering what a game sends.

use std::any::{Any, TypeId, type_name};

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tickwire::prediction::Input;
use tickwire::schema::{Access, SchemaBuilder};
use tickwire::{Channel, Replicate};

use crate::markers::{LooseParent, Placed, PredictedBy, PredictedByAll, PredictedNearby, Razed};
use crate::protocol::Protocol;
use crate::rewind::TransformWire;
use crate::rule::{Rule, Writable};
use crate::serialized::Serialized;
use crate::{client, input, messages, server};

/// Registers what a game sends.
///
/// # Panics
///
/// Each method does if the [`TickwirePlugin`](crate::TickwirePlugin) has not been added.
pub trait TickwireAppExt: sealed::Sealed {
    /// Sends a component of each [`Replicated`](crate::Replicated) entity.
    fn replicate<C: Component<Mutability: Writable<C>> + Replicate>(&mut self) -> &mut Self {
        self.replicate_with(Rule::<C>::new())
    }

    /// As [`replicate`](Self::replicate), for a component that has serde's derives in place of
    /// ours. See [`Rule::serde`] for what that costs.
    fn replicate_serde<C>(&mut self) -> &mut Self
    where
        C: Component<Mutability: Writable<C>> + Serialize + DeserializeOwned,
    {
        self.replicate_with(Rule::<C, Serialized<C>>::serde())
    }

    /// As [`replicate`](Self::replicate), by a rule. It panics if `C` has one already.
    fn replicate_with<C, W>(&mut self, rule: Rule<C, W>) -> &mut Self
    where
        C: Component<Mutability: Writable<C>>,
        W: Replicate;

    /// Sends a resource to every client, while the server has it.
    fn replicate_resource<R: Resource + Replicate>(&mut self) -> &mut Self;

    /// Lets either end send `M`, by writing or triggering [`ToServer`](crate::ToServer) or
    /// [`ToClients`](crate::ToClients). It arrives as [`FromClient`](crate::FromClient) or
    /// [`FromServer`](crate::FromServer), for observers and for message readers.
    fn add_net_message<M: Replicate + Send + Sync>(&mut self, channel: Channel) -> &mut Self;

    /// Turns prediction on, with [`LocalInput`](crate::LocalInput) and
    /// [`PlayerInput`](crate::PlayerInput). A game may add several types.
    fn add_input<I: Input + Send + Sync>(&mut self) -> &mut Self;

    /// As [`add_input`](Self::add_input), for the actions of `leafwing-input-manager`. In the fixed
    /// schedule, an entity with an [`Owner`](crate::Owner) has that player's `ActionState<A>`.
    ///
    /// A client reads the entity that has its `InputMap<A>`: the one that it controls, or one
    /// without an owner. It adds Leafwing's own plugin as before.
    #[cfg(feature = "leafwing")]
    fn add_leafwing_input<A: leafwing_input_manager::Actionlike>(&mut self) -> &mut Self;

    /// Has a rollback restore a component or resource that is not replicated, to what the client
    /// had at that tick. A write from outside the fixed schedule is repeated in the replay.
    fn add_rollback<C: Component<Mutability: Writable<C>> + Clone>(&mut self) -> &mut Self;
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for bevy_app::App {}
}

impl TickwireAppExt for App {
    fn replicate_with<C, W>(&mut self, rule: Rule<C, W>) -> &mut Self
    where
        C: Component<Mutability: Writable<C>>,
        W: Replicate,
    {
        add_server_half(self, rule);
        client::add_component(self, rule);
        if let Some(&rule) = (&rule as &dyn Any).downcast_ref::<Rule<Transform, W>>() {
            self.insert_resource(TransformWire(Box::new(rule)));
        }
        self
    }

    fn replicate_resource<R: Resource + Replicate>(&mut self) -> &mut Self {
        Protocol::of(self).add(SchemaBuilder::component::<R>);
        server::add_resource::<R>(self);
        client::add_resource::<R>(self);
        self
    }

    fn add_net_message<M: Replicate + Send + Sync>(&mut self, channel: Channel) -> &mut Self {
        Protocol::of(self).add(SchemaBuilder::message::<M>);
        messages::add::<M>(self, channel);
        self
    }

    fn add_input<I: Input + Send + Sync>(&mut self) -> &mut Self {
        input::add::<I>(self);
        self
    }

    #[cfg(feature = "leafwing")]
    fn add_leafwing_input<A: leafwing_input_manager::Actionlike>(&mut self) -> &mut Self {
        input::leafwing::add::<A>(self);
        self
    }

    fn add_rollback<C: Component<Mutability: Writable<C>> + Clone>(&mut self) -> &mut Self {
        client::add_rollback::<C, ()>(self);
        self
    }
}

pub(crate) fn add_server_half<C, W>(app: &mut App, rule: Rule<C, W>)
where
    C: Component<Mutability: Writable<C>>,
    W: Replicate,
{
    let mut protocol = Protocol::of(app);
    assert!(
        protocol.components.insert(TypeId::of::<C>()),
        "`{}` is replicated twice (for `Transform`, use `TickwirePlugin::without_transform`)",
        type_name::<C>()
    );
    protocol.add(|schema| schema.component_with::<W>(rule.access));
    server::add_component(app, rule);
}

pub(crate) fn add_server_only<C: Component<Mutability: Writable<C>> + Replicate>(app: &mut App) {
    add_server_half(app, Rule { access: Access::ServerOnly, ..Rule::<C>::new() });
}

/// The markers that are sent.
pub(crate) fn plugin(app: &mut App) {
    app.replicate::<PredictedByAll>().replicate::<PredictedBy>().replicate::<PredictedNearby>();
    Protocol::of(app).add(|it| it.component::<Razed>().component::<LooseParent>());
    // A client matches it when the entity appears, and never writes it again.
    add_server_half(app, Rule::<Placed>::new());
}
