//! What a game has registered.

use std::any::TypeId;
use std::collections::HashSet;

use bevy_app::App;
use bevy_ecs::prelude::*;
use tickwire::schema::{SchemaBuilder, SchemaError};
use tickwire::{Replicate, Schema};

use crate::carrier::Carrier;

/// What has been registered. Both ends register the same, in any order.
#[derive(Resource, Debug, Default)]
pub struct Protocol {
    builder: SchemaBuilder,
    pub(crate) components: HashSet<TypeId>,
    pub(crate) input: Option<Carrier>,
    pub(crate) local_players: u8,
}

impl Protocol {
    /// What to build the `Server` or `Client` with, once everything is registered.
    ///
    /// # Errors
    /// Names the first type or field that cannot be sent as it is declared.
    pub fn schema(&self) -> Result<Schema, SchemaError> {
        self.input.iter().fold(self.builder.clone(), |schema, it| it.declare(schema)).build()
    }

    /// Adds to the schema what the game sends through `Server` and `Client` itself, such as calls
    /// and their replies.
    pub fn add(&mut self, add: impl FnOnce(SchemaBuilder) -> SchemaBuilder) {
        self.builder = add(std::mem::take(&mut self.builder));
    }

    pub(crate) fn of(app: &mut App) -> Mut<'_, Self> {
        let protocol = app.world_mut().get_resource_mut();
        protocol.expect("add `TickwirePlugin` before registering what it sends")
    }
}

/// A type that cannot be sent is reported when the schema is built.
pub(crate) fn has_references<W: Replicate>() -> bool {
    let alone = Schema::builder().component::<W>().build();
    alone.is_ok_and(|schema| schema.components().iter().any(|it| it.has_references()))
}
