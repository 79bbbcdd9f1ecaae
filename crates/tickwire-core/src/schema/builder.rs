//! Lists a game's components and messages.

use std::any::TypeId;

use super::limits::MAX_SCHEMA_BYTES;
use super::registry::Declaration;
use super::relation::{self, Relation};
use super::shape::Shape;
use super::structs::StructLayout;
use super::{Access, Field, Layout, Replicate, Schema, SchemaError};

/// Builds a [`Schema`]. The order does not matter to the other end, which matches by name, and
/// adding a type again in the same way changes nothing.
#[derive(Clone, Debug, Default)]
#[must_use = "call `build` to get the schema"]
pub struct SchemaBuilder {
    components: Vec<Result<Declaration, SchemaError>>,
    messages: Vec<Result<Declaration, SchemaError>>,
    annotation: String,
    relations: Vec<Relation<String>>,
}

impl SchemaBuilder {
    /// Adds a component. It is sent to every client that sees its entity, unless its derive has an
    /// `access`.
    pub fn component<T: Replicate>(self) -> Self {
        self.component_with::<T>(T::ACCESS)
    }

    /// Adds a component, and says who is sent it and who may write it. That must not be more
    /// players than an `access` in its derive, or in that of a field's type, allows.
    pub fn component_with<T: Replicate>(mut self, access: Access) -> Self {
        let layout = Layout::of_component::<T>(access);
        add(&mut self.components, layout, access, Some(TypeId::of::<T>()));
        self
    }

    /// Adds a message, which either end may send.
    pub fn message<T: Replicate>(mut self) -> Self {
        add(&mut self.messages, Layout::of::<T>(), Access::Everyone, Some(TypeId::of::<T>()));
        self
    }

    /// Adds a component that has no Rust type, to be written and read as [`Value`](super::Value)s.
    pub fn dynamic_component(self, name: &str, fields: impl IntoIterator<Item = Field>) -> Self {
        self.dynamic_component_with(name, fields, Access::Everyone)
    }

    /// Adds a component that has no Rust type, and says who is sent it and who may write it.
    pub fn dynamic_component_with(
        mut self,
        name: &str,
        fields: impl IntoIterator<Item = Field>,
        access: Access,
    ) -> Self {
        add(&mut self.components, dynamic_layout(name, fields), access, None);
        self
    }

    /// Adds a message that has no Rust type.
    pub fn dynamic_message(mut self, name: &str, fields: impl IntoIterator<Item = Field>) -> Self {
        add(&mut self.messages, dynamic_layout(name, fields), Access::Everyone, None);
        self
    }

    /// Adds another language's struct: with an access as a component, and otherwise as a message.
    #[doc(hidden)]
    pub fn foreign_struct(mut self, layout: &StructLayout, access: Option<Access>) -> Self {
        let entries = if access.is_some() { &mut self.components } else { &mut self.messages };
        add(entries, Ok(layout.layout.clone()), access.unwrap_or_default(), None);
        self
    }

    /// Says that `rates` are how fast `fields` change, so that those cost fewer bits. The derive's
    /// `rate_of` attribute says the same.
    ///
    /// A name is a component, or a path in one such as `Body.position`, and stands for all the
    /// fields under it. There is one rate for each field, or three for a rotation or the x, y, z and
    /// w of a unit quaternion: its angular velocity about the world's axes. `scale` is how far a
    /// field moves, or how many radians it turns, in one tick at a rate of 1.
    ///
    /// ```
    /// # use tickwire_core::{Schema, schema::Field};
    /// let plane = |step| ["x", "y"].map(|axis| Field::float(axis).step(step));
    /// let schema = Schema::builder()
    ///     .dynamic_component("Position", plane(0.01))
    ///     .dynamic_component("Velocity", plane(0.05))
    ///     .rate_of(["Position"], ["Velocity"], 1.0 / 60.0)
    ///     .build()?;
    /// # Ok::<(), tickwire_core::schema::SchemaError>(())
    /// ```
    pub fn rate_of(
        mut self,
        fields: impl IntoIterator<Item: Into<String>>,
        rates: impl IntoIterator<Item: Into<String>>,
        scale: f64,
    ) -> Self {
        let fields = fields.into_iter().map(Into::into).collect();
        let rates = rates.into_iter().map(Into::into).collect();
        self.relations.push(Relation { fields, rates, scale });
        self
    }

    /// Says that four floats with the same step are a unit quaternion, so that the largest costs
    /// next to nothing. They are named as for [`rate_of`](Self::rate_of).
    pub fn unit_quaternion(self, fields: impl IntoIterator<Item: Into<String>>) -> Self {
        self.rate_of(fields, None::<String>, 0.0)
    }

    /// Sets free text that travels with the schema, for tools. It takes no part in matching.
    pub fn annotation(self, text: impl Into<String>) -> Self {
        Self { annotation: text.into(), ..self }
    }

    /// Checks every type and finishes the schema.
    ///
    /// # Errors
    /// Names the first type or field that cannot be sent as it is declared.
    pub fn build(self) -> Result<Schema, SchemaError> {
        let components = self.components.into_iter().collect::<Result<_, _>>()?;
        let messages = self.messages.into_iter().collect::<Result<_, _>>()?;
        let schema = Schema::new(components, messages, self.annotation, &mut |components| {
            let named = self.relations.iter().map(|relation| relation.resolve(components));
            named.chain(relation::of_attributes(components)?.into_iter().map(Ok)).collect()
        })?;
        if schema.to_bytes().len() > MAX_SCHEMA_BYTES {
            return Err(SchemaError::TooLarge("takes more than 256 KiB to describe"));
        }
        Ok(schema)
    }
}

fn add(
    entries: &mut Vec<Result<Declaration, SchemaError>>,
    layout: Result<Layout, SchemaError>,
    access: Access,
    rust_type: Option<TypeId>,
) {
    let entry = layout.map(|layout| Declaration { layout, access, rust_type });
    if rust_type.is_none() || !entries.contains(&entry) {
        entries.push(entry);
    }
}

fn dynamic_layout(
    name: &str,
    fields: impl IntoIterator<Item = Field>,
) -> Result<Layout, SchemaError> {
    let members: Result<Vec<_>, _> = fields.into_iter().map(|field| field.member()).collect();
    Layout::new(name, members.and_then(Shape::record).map_err(|problem| problem.in_type(name))?)
}
