//! Registering what a game sends.

use std::any::{TypeId, type_name};

use bevy_app::App;
use bevy_ecs::prelude::*;
use tickwire::prediction::Input;
use tickwire::schema::SchemaBuilder;
use tickwire::{Channel, Replicate};

use crate::markers::{LooseParent, Placed, PredictedByAll, Razed};
use crate::protocol::{InputCalls, Protocol};
use crate::rule::{Rule, Writable};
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

    /// As [`replicate`](Self::replicate), by a rule. It panics if `C` has one already.
    fn replicate_with<C, W>(&mut self, rule: Rule<C, W>) -> &mut Self
    where
        C: Component<Mutability: Writable<C>>,
        W: Replicate;

    /// Sends a resource to every client, while the server has it.
    fn replicate_resource<R: Resource + Replicate>(&mut self) -> &mut Self;

    /// Lets either end send `M`, as the Bevy messages [`ToServer`](crate::ToServer) and
    /// [`ToClients`](crate::ToClients), which arrive as [`FromClient`](crate::FromClient) and
    /// [`FromServer`](crate::FromServer).
    fn add_net_message<M: Replicate + Send + Sync>(&mut self, channel: Channel) -> &mut Self;

    /// Turns prediction on, with [`LocalInput`](crate::LocalInput) and
    /// [`PlayerInput`](crate::PlayerInput). It panics if the game has an input already.
    fn add_input<I: Input + Send + Sync>(&mut self) -> &mut Self;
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
        let mut protocol = Protocol::of(self);
        let is_first = protocol.input.replace(InputCalls::of::<I>()).is_none();
        assert!(is_first, "a game has one input type; make `{}` a field of it", type_name::<I>());
        protocol.add(SchemaBuilder::message::<I>);
        input::add::<I>(self);
        self
    }
}

fn add_server_half<C, W>(app: &mut App, rule: Rule<C, W>)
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

/// The markers that are sent.
pub(crate) fn plugin(app: &mut App) {
    app.replicate::<PredictedByAll>();
    Protocol::of(app).add(|it| it.component::<Razed>().component::<LooseParent>());
    // A client matches it when the entity appears, and never writes it again.
    add_server_half(app, Rule::<Placed>::new());
}
