//! Turns a type and its attributes into a shape, or says what is wrong with them.

use std::any::TypeId;

use super::SchemaError;
use super::info::Access;
use super::limits::{DEFAULT_MAX_BYTES, MAX_DEPTH};
use super::options::{Options, Unstepped, steps_within};
use super::rotation::{self, Precision};

use super::shape::{Member, Shape};

/// What is wrong, and the path to it from the type at hand.
#[derive(Debug)]
#[doc(hidden)]
pub struct Problem {
    pub(super) path: String,
    pub(super) cause: String,
}

impl From<String> for Problem {
    fn from(cause: String) -> Self {
        Self { path: String::new(), cause }
    }
}

impl From<&str> for Problem {
    fn from(cause: &str) -> Self {
        cause.to_owned().into()
    }
}

impl Problem {
    pub(super) fn within(self, name: &str) -> Self {
        let dot = if self.path.is_empty() { "" } else { "." };
        Self { path: format!("{name}{dot}{}", self.path), ..self }
    }

    pub(super) fn in_type(self, name: &str) -> SchemaError {
        let Self { path, cause } = self.within(name);
        SchemaError::Invalid { path, cause }
    }
}

#[derive(Debug, Default)]
#[doc(hidden)]
pub struct Scope {
    ancestors: Vec<TypeId>,
    /// The attributes that took effect, so that one which did not is an error.
    used: Vec<&'static str>,
    /// That of the component being described.
    access: Option<Access>,
}

#[doc(hidden)]
impl Scope {
    pub(super) fn of_component(access: Access) -> Self {
        Self { access: Some(access), ..Self::default() }
    }

    /// Refuses a type whose own `access` the component would not keep to.
    pub fn require(&self, own: Access) -> Result<(), Problem> {
        match self.access.filter(|it| it.audience() < own.audience()) {
            Some(wider) => Err(format!(
                "has `access = {own:?}`, and would reach more players in a component with \
                 `Access::{wider:?}` (add it as a component of its own, with `component`)"
            )
            .into()),
            None => Ok(()),
        }
    }

    /// Describes a derived type that carries `attributes`.
    pub fn derived<T: 'static>(
        &mut self,
        attributes: &[&str],
        describe: impl FnOnce(&mut Self) -> Result<Shape, Problem>,
    ) -> Result<Shape, Problem> {
        if self.ancestors.contains(&TypeId::of::<T>()) || self.ancestors.len() > MAX_DEPTH * 4 {
            return Err("contains itself (keep the nodes in a list, and link by index)".into());
        }
        self.ancestors.push(TypeId::of::<T>());
        let shape = self.applying(attributes, describe);
        self.ancestors.pop();
        shape
    }

    pub fn member(
        &mut self,
        name: &str,
        attributes: &[&str],
        describe: impl FnOnce(&mut Self) -> Result<Shape, Problem>,
    ) -> Result<Member, Problem> {
        let shape = self.applying(attributes, describe).map_err(|problem| problem.within(name))?;
        Ok(Member::new(name, shape))
    }

    pub fn applying(
        &mut self,
        attributes: &[&str],
        describe: impl FnOnce(&mut Self) -> Result<Shape, Problem>,
    ) -> Result<Shape, Problem> {
        let outer = std::mem::take(&mut self.used);
        let shape = describe(self)?;
        if let Some(idle) = attributes.iter().find(|attribute| !self.used.contains(attribute)) {
            return Err(format!("has no use for `{idle}`, which is for {}", purpose(idle)).into());
        }
        self.used.retain(|attribute| !attributes.contains(attribute));
        self.used.splice(..0, outer);
        Ok(shape)
    }

    pub(super) fn uses(&mut self, options: &Options, attributes: &[&'static str]) {
        self.used.extend(attributes.iter().filter(|attribute| options.has(attribute)));
    }

    /// An integer of a type that holds `min..=max`.
    pub(super) fn integer(
        &mut self,
        options: &Options,
        min: i64,
        max: i64,
    ) -> Result<Shape, Problem> {
        let scalar = options.integer(min, max);
        if let Some(unstepped) = options.unstepped {
            self.uses(options, &["range", "wrap", "bits", "tolerance"]);
            if let Some((low, high)) = unstepped.wrap
                && (low != scalar.min as f64 || high != scalar.max as f64 + 1.0)
            {
                return Err(format!(
                    "wraps over {low}..{high}, which its integer type cannot hold \
                     (use a wider type, or whole numbers in `wrap = low..high`)"
                )
                .into());
            }
        }
        if !scalar.is_sound() {
            return Err("has a `range` in which its integer type has no value".into());
        }
        Ok(Shape::scalar(scalar))
    }

    pub(super) fn float(&mut self, options: &Options, single: bool) -> Result<Shape, Problem> {
        let scalar = if single { options.single } else { options.double };
        self.uses(options, &["range", "snap"]);
        if options.is_stepped() {
            self.uses(options, &["step", "bits", "wrap", "tolerance"]);
        }
        if single && scalar.modulus != 0 && scalar.max.max(-scalar.min) >= 1 << 22 {
            return Err(
                "wraps in more steps than an `f32` tells apart (use at most 22 bits)".into()
            );
        }
        if !scalar.is_sound() {
            return Err("has a `range` or `wrap` that its precision cannot cover".into());
        }
        Ok(Shape::scalar(scalar))
    }

    /// `exact` is its precision without `bits`.
    pub(super) fn rotation(
        &mut self,
        options: &Options,
        exact: Precision,
    ) -> Result<Shape, Problem> {
        self.uses(options, &["quaternion"]);
        let Some(Unstepped { bits: Some(bits), tolerance, .. }) = options.unstepped else {
            return Shape::rotation(exact, 0);
        };
        self.uses(options, &["bits", "tolerance"]);
        // With all three components a step off, the rotation is up to 4√3 steps off in radians.
        let radians_per_step = 4.0 * 3_f64.sqrt() * rotation::step(bits);
        Shape::rotation(Precision::Bits(bits), steps_within(tolerance, radians_per_step, true))
    }

    pub(super) fn bytes(&mut self, options: &Options, is_text: bool) -> Shape {
        self.uses(options, &["max_len"]);
        Shape::bytes(options.max_len.unwrap_or(DEFAULT_MAX_BYTES), is_text)
    }

    /// Describes what a list or map holds, where `item_max_len` stands in for `max_len`.
    pub(super) fn items(
        &mut self,
        options: &Options,
        describe: impl FnOnce(&Options, &mut Self) -> Result<Shape, Problem>,
    ) -> Result<Shape, Problem> {
        let before = self.used.len();
        let shape = describe(&options.for_items(), self)?;
        for attribute in self.used.iter_mut().skip(before).filter(|used| **used == "max_len") {
            *attribute = "item_max_len";
        }
        self.uses(options, &["max_len"]);
        Ok(shape)
    }
}

fn purpose(attribute: &str) -> &'static str {
    match attribute {
        "step" | "snap" => "floats",
        "range" => "floats, and integers without `step` or `bits`",
        "wrap" => "integers, and floats with `step` or `bits`",
        "bits" => "rotations, integers, and floats with `range` or `wrap`",
        "tolerance" => "integers, and floats or rotations with `step` or `bits`",
        "max_len" => "strings, lists and maps",
        "item_max_len" => "strings, lists and maps inside a list or map",
        _ => "`[f32; 4]` and `[f64; 4]`",
    }
}
