//! Fields that are described at run time.

use super::options::Options;
use super::rotation::Precision;
use super::scalar::Scalar;
use super::scope::{Problem, Scope};
use super::shape::{Member, Shape};

/// A field of a component or message that has no Rust type. Its methods are the derive's
/// attributes, and [`build`](super::SchemaBuilder::build) reports one that does not apply.
///
/// ```
/// # use tickwire_core::{Schema, schema::Field};
/// let schema = Schema::builder()
///     .dynamic_component("Body", [
///         Field::float("x").step(0.125).tolerance(0.5),
///         Field::float("yaw").wrap(360.0).step(0.5),
///         Field::integer("health").range(0.0, 100.0),
///     ])
///     .build()?;
/// assert!(schema.component_named("Body").is_some());
/// # Ok::<(), tickwire_core::schema::SchemaError>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Field {
    name: String,
    kind: FieldKind,
    options: Options,
}

#[derive(Clone, Copy, Debug)]
enum FieldKind {
    Bool,
    Integer,
    Float,
    Rotation,
    Entity,
    Text,
    Bytes,
}

impl Field {
    fn new(name: impl Into<String>, kind: FieldKind) -> Self {
        Self { name: name.into(), kind, options: Options::NONE }
    }

    /// True or false.
    pub fn bool(name: impl Into<String>) -> Self {
        Self::new(name, FieldKind::Bool)
    }

    /// An `i64`.
    pub fn integer(name: impl Into<String>) -> Self {
        Self::new(name, FieldKind::Integer)
    }

    /// An `f64`, exact unless it is given a step.
    pub fn float(name: impl Into<String>) -> Self {
        Self::new(name, FieldKind::Float)
    }

    /// A quaternion, exact unless it is given bits.
    pub fn rotation(name: impl Into<String>) -> Self {
        Self::new(name, FieldKind::Rotation)
    }

    /// A reference to an entity, or to none.
    pub fn entity(name: impl Into<String>) -> Self {
        Self::new(name, FieldKind::Entity)
    }

    /// A string.
    pub fn text(name: impl Into<String>) -> Self {
        Self::new(name, FieldKind::Text)
    }

    /// A string of bytes.
    pub fn bytes(name: impl Into<String>) -> Self {
        Self::new(name, FieldKind::Bytes)
    }

    /// Quantizes a float: a value arrives within half of `step`.
    pub fn step(self, step: f64) -> Self {
        Self { options: self.options.step(step), ..self }
    }

    /// Clamps a number to `low..=high`.
    pub fn range(self, low: f64, high: f64) -> Self {
        Self { options: self.options.range(low, high, false), ..self }
    }

    /// Makes a number an angle, which reads back in `0..period`.
    pub fn wrap(self, period: f64) -> Self {
        self.wrap_between(0.0, period)
    }

    /// Makes a number an angle, which reads back in `low..high`.
    pub fn wrap_between(self, low: f64, high: f64) -> Self {
        Self { options: self.options.wrap(low, high), ..self }
    }

    /// Sets the size of an integer, of a float with a range or period, or of each of a
    /// rotation's three smallest components.
    pub fn bits(self, bits: u32) -> Self {
        Self { options: self.options.bits(bits), ..self }
    }

    /// Lets a client's extrapolation be this far off before the value is sent again.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { options: self.options.tolerance(tolerance), ..self }
    }

    /// Takes a larger change of a float for a jump, which is drawn at once and does not slide.
    pub fn snap(self, distance: f64) -> Self {
        Self { options: self.options.snap(distance), ..self }
    }

    /// Bounds a string, in bytes.
    pub fn max_len(self, max_len: usize) -> Self {
        Self { options: self.options.max_len(max_len), ..self }
    }

    pub(super) fn member(&self) -> Result<Member, Problem> {
        described(&self.name, &self.options, |scope, options| match self.kind {
            FieldKind::Bool => Ok(Shape::scalar(Scalar::BOOL)),
            FieldKind::Integer => scope.integer(options, i64::MIN, i64::MAX),
            FieldKind::Float => scope.float(options, false),
            FieldKind::Rotation => scope.rotation(options, Precision::Exact64),
            FieldKind::Entity => Ok(Shape::entity()),
            FieldKind::Text => Ok(scope.bytes(options, true)),
            FieldKind::Bytes => Ok(scope.bytes(options, false)),
        })
    }
}

/// A member whose options were given at run time, each of which must apply to it.
pub(super) fn described(
    name: &str,
    options: &Options,
    describe: impl FnOnce(&mut Scope, &Options) -> Result<Shape, Problem>,
) -> Result<Member, Problem> {
    let mut attributes = vec!["step", "range", "wrap", "bits", "tolerance", "snap", "max_len"];
    attributes.retain(|attribute| options.has(attribute));
    Scope::default().member(name, &attributes, |scope| {
        describe(scope, &options.resolve().map_err(|cause| format!("is wrong: {cause}"))?)
    })
}
