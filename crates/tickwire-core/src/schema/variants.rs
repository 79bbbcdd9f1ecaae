//! Schemas that are made from another.

use super::limits::{MAX_SCHEMA_BYTES, MAX_STEPS};
use super::registry::Declaration;
use super::rotation::{self, Precision};
use super::scalar::{Form, Scalar};
use super::scope::Problem;
use super::shape::{Kind, Member, Role, Shape};
use super::{Access, ComponentInfo, Field, Layout, Schema, SchemaError};

fn declare(layout: &Layout, access: Access) -> Declaration {
    Declaration { layout: layout.clone(), access, rust_type: None }
}

fn redeclare(info: &ComponentInfo) -> Declaration {
    declare(info, info.access)
}

impl Schema {
    /// The same messages and relations, which know no Rust types.
    fn with_components(&self, components: Vec<Declaration>) -> Result<Self, SchemaError> {
        let messages = self.messages().iter().map(|it| declare(it, Access::Everyone)).collect();
        Self::new(components, messages, self.annotation().into(), &mut |_| {
            Ok(self.relations().to_vec())
        })
    }

    /// The components that [`to_bytes`](Self::to_bytes) leaves out, as a schema of their own.
    pub(crate) fn server_only_to_bytes(&self) -> Result<Vec<u8>, SchemaError> {
        let kept = self.components().iter().filter(|info| info.is_server_only());
        let kept = kept.map(|info| declare(info, Access::Everyone)).collect();
        let bytes = Self::new(kept, Vec::new(), String::new(), &mut |_| Ok(Vec::new()))?.to_bytes();
        let too_large = SchemaError::TooLarge("takes more than 256 KiB to describe");
        if bytes.len() > MAX_SCHEMA_BYTES { Err(too_large) } else { Ok(bytes) }
    }

    pub(crate) fn with_server_only(&self, bytes: &[u8]) -> Result<Self, SchemaError> {
        let kept = Self::from_bytes(bytes)?;
        let kept = kept.components().iter().map(|info| declare(info, Access::ServerOnly));
        self.with_components(self.components().iter().map(redeclare).chain(kept).collect())
    }

    /// This schema with another step, tolerance or both for some numbers and rotations, for a tool
    /// that finds what those would cost. The result knows no Rust types.
    ///
    /// `path` is a component or a part of one, as in `Body.position`, and stands for all under it.
    pub fn with_precision(
        &self,
        path: &str,
        step: Option<f64>,
        tolerance: Option<f64>,
    ) -> Result<Self, SchemaError> {
        let mut change = Change { path, step, tolerance, count: 0 };
        let components = self.components().iter().map(|info| {
            let shape = change.apply(info.name(), &info.shape).map_err(|it| it.in_type(path))?;
            Ok(declare(&Layout::new(info.name(), shape)?, info.access))
        });
        let components = components.collect::<Result<_, _>>()?;
        if change.count == 0 {
            return Err(Problem::from("names no number or rotation of the schema").in_type(path));
        }
        self.with_components(components)
    }
}

struct Change<'a> {
    path: &'a str,
    step: Option<f64>,
    tolerance: Option<f64>,
    count: usize,
}

fn is_within(inner: &str, outer: &str) -> bool {
    inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

impl Change<'_> {
    fn apply(&mut self, path: &str, shape: &Shape) -> Result<Shape, Problem> {
        if !is_within(path, self.path) && !is_within(self.path, path) {
            return Ok(shape.clone());
        }
        let field = match &*shape.kind {
            Kind::Record { role: Role::Struct, members } => {
                let members = members.iter().map(|it| {
                    let shape = self.apply(&format!("{path}.{}", it.name), &it.shape)?;
                    Ok(if shape == it.shape { it.clone() } else { Member::new(&it.name, shape) })
                });
                return Shape::record(members.collect::<Result<Vec<_>, Problem>>()?);
            }
            // Its elements are all alike.
            Kind::Array { element, len } => {
                return Shape::array(self.apply(self.path, element)?, *len);
            }
            Kind::Scalar(scalar) if scalar.form != Form::Bool => self.number(scalar),
            Kind::Record { role: Role::Rotation(precision), .. } => {
                let fine_enough =
                    |step| (4..16).find(|&it| rotation::step(it) <= step).unwrap_or(16);
                let old = if let Precision::Bits(bits) = precision { Some(*bits) } else { None };
                self.step
                    .map(fine_enough)
                    .or(old)
                    .into_iter()
                    .fold(Field::rotation("it"), Field::bits)
            }
            _ => return Ok(shape.clone()),
        };
        self.count += 1;
        Ok(self.tolerance.into_iter().fold(field, Field::tolerance).member()?.shape)
    }

    fn number(&self, old: &Scalar) -> Field {
        let step = self.step.or((old.form == Form::Stepped).then_some(old.step));
        let mut field = match step {
            Some(step) => Field::float("it").step(step),
            None if old.is_float() => Field::float("it"),
            None => Field::integer("it"),
        };
        let [low, high] = [old.min, old.max].map(|count| match old.form {
            Form::Exact32 | Form::Exact64 => old.dequantize(count),
            _ => count as f64 * old.step,
        });
        if old.modulus != 0 {
            field = field.wrap_between(low, low + old.period());
        } else if low.abs().max(high.abs())
            < step.unwrap_or(1.0).min(old.step) * (MAX_STEPS / 2) as f64
        {
            field = field.range(low, high);
        }
        match old.tolerance_steps {
            0 => field,
            steps => field.tolerance((steps as f64 + 0.5) * old.step),
        }
    }
}
