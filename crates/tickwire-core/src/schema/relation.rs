//! What a schema says of how its fields follow from one another. It changes what values cost to
//! send, and never what arrives.

use std::collections::HashSet;

use super::limits::MAX_RELATED_FIELDS;
use super::rotation::Precision;
use super::scalar::{Form, Scalar};
use super::shape::{Kind, RelationAttribute, Role};
use super::{ComponentInfo, FieldInfo, SchemaError};

/// With `F` a name, as it is declared; with a [`FieldId`], as a schema has it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Relation<F = FieldId> {
    pub fields: Vec<F>,
    /// One for each of `fields`, or the three of a rotation's angular velocity. Without any, the
    /// relation says only that `fields` are a unit quaternion.
    pub rates: Vec<F>,
    /// How far a field moves in one tick at a rate of one.
    pub scale: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FieldId {
    pub component: usize,
    pub field: usize,
}

impl FieldId {
    pub(crate) fn info(self, components: &[ComponentInfo]) -> &FieldInfo {
        &components[self.component].fields()[self.field]
    }

    fn path(self, components: &[ComponentInfo]) -> String {
        format!("{}.{}", components[self.component].name(), self.info(components).name())
    }
}

impl Relation<String> {
    pub(super) fn resolve(&self, components: &[ComponentInfo]) -> Result<Relation, SchemaError> {
        let all = |names: &[String]| {
            let found: Result<Vec<_>, _> = names.iter().map(|it| find(components, it)).collect();
            found.map(|found| found.concat())
        };
        Ok(Relation { fields: all(&self.fields)?, rates: all(&self.rates)?, scale: self.scale })
    }
}

/// The relations that the components' own types declare.
pub(super) fn of_attributes(components: &[ComponentInfo]) -> Result<Vec<Relation>, SchemaError> {
    let mut relations = Vec::new();
    for info in components {
        for (path, attribute) in info.relation_attributes() {
            let own = join(info.name(), &path);
            let RelationAttribute::RateOf { component, path: target, scale } = attribute else {
                let fields = find(components, &own)?;
                relations.push(Relation { fields, rates: Vec::new(), scale: 0.0 });
                continue;
            };
            let holder = match component {
                // The compiler has checked this name, and one end may well do without the type.
                Some(name) if components.iter().all(|it| it.name() != name) => continue,
                Some(name) => name.clone(),
                None => join(info.name(), path.rsplit_once('.').map_or("", |(outer, _)| outer)),
            };
            let (fields, rates) = (vec![join(&holder, target)], vec![own]);
            relations.push(Relation { fields, rates, scale: *scale }.resolve(components)?);
        }
    }
    Ok(relations)
}

fn join(outer: &str, inner: &str) -> String {
    if inner.is_empty() { outer.into() } else { format!("{outer}.{inner}") }
}

/// The one field that `name` is the path of, or else all the fields under it.
fn find(components: &[ComponentInfo], name: &str) -> Result<Vec<FieldId>, SchemaError> {
    let mut found = Vec::new();
    for info in components.iter().filter(|info| name.starts_with(info.name())) {
        for field in 0..info.fields().len() {
            let id = FieldId { component: info.id().index(), field };
            match id.path(components).strip_prefix(name) {
                Some("") => return Ok(vec![id]),
                Some(rest) if rest.starts_with('.') => found.push(id),
                _ => {}
            }
        }
    }
    if found.is_empty() {
        let cause = "is named for a rate or a quaternion, and is no component or field of the \
                     schema (a field goes by its path, as in `Body.position`, after any `rename`)";
        return Err(SchemaError::Invalid { path: name.into(), cause: cause.into() });
    }
    Ok(found)
}

impl Relation {
    pub(crate) fn is_rotation(&self) -> bool {
        self.fields.len() != self.rates.len()
    }

    pub(super) fn members(&self) -> impl Iterator<Item = FieldId> {
        self.fields.iter().chain(&self.rates).copied()
    }

    fn check(&self, components: &[ComponentInfo]) -> Result<(), SchemaError> {
        let fail = |id: FieldId, cause: &str| {
            Err(SchemaError::Invalid { path: id.path(components), cause: cause.into() })
        };
        let Some(&first) = self.fields.first() else {
            let cause = "needs the name of at least one field".into();
            return Err(SchemaError::Invalid { path: "rate_of".into(), cause });
        };
        let kind = |id: FieldId| &*id.info(components).shape.kind;
        let is_packed = matches!(kind(first), Kind::Record { role: Role::Rotation(_), .. });
        match (self.fields.len(), self.rates.len(), is_packed) {
            (1, 3, true) | (4, 0 | 3, false) => {}
            (fields, rates, false) if fields == rates => {}
            (_, 0, true) => return fail(first, "is a rotation already, with no `unit_quaternion`"),
            (fields, 0, _) => {
                return fail(first, &format!("is in a unit quaternion of {fields} fields, not 4"));
            }
            (fields, rates, _) => {
                let cause = format!(
                    "is one of {fields} fields that are given {rates} rates (give one for each, or \
                     3 for a rotation)"
                );
                return fail(first, &cause);
            }
        }
        if !self.rates.is_empty() && !self.scale.is_normal() {
            return fail(self.rates[0], "needs a `scale` that is a number other than zero");
        }
        let mut named = HashSet::new();
        for (at, id) in self.members().enumerate() {
            let is_part = self.is_rotation() && at < self.fields.len();
            let cause = match kind(id) {
                _ if !named.insert(id) => "is named twice for one rate or quaternion",
                _ if components[id.component].lanes().is_none() => {
                    "shares its component with a string, list or map, so it is not predicted (move \
                     it to another component)"
                }
                Kind::Record { role: Role::Rotation(Precision::Bits(_)), .. } if id == first => {
                    continue;
                }
                Kind::Record { role: Role::Rotation(_), .. } if id == first => {
                    "is an exact rotation, which is not predicted (give it `bits`)"
                }
                Kind::Scalar(Scalar { form: Form::Signed | Form::Stepped, modulus, .. }) => {
                    let step = id.info(components).step();
                    if *modulus != 0 && (is_part || at >= self.fields.len()) {
                        "wraps, which a rate or a part of a quaternion cannot"
                    } else if is_part && (step.is_none() || step != first.info(components).step()) {
                        "needs the same `step` as the rest of its quaternion"
                    } else {
                        continue;
                    }
                }
                Kind::Scalar(scalar) if scalar.is_float() => {
                    "is an exact float, which is not predicted (give it a `step`)"
                }
                _ => {
                    "is named for a rate or a quaternion, which takes quantized floats or integers"
                }
            };
            return fail(id, cause);
        }
        Ok(())
    }
}

pub(super) fn check(
    relations: &[Relation],
    components: &[ComponentInfo],
) -> Result<(), SchemaError> {
    if relations.iter().flat_map(Relation::members).count() > MAX_RELATED_FIELDS {
        return Err(SchemaError::TooLarge(
            "names more than 1,024 fields for rates and quaternions",
        ));
    }
    relations.iter().try_for_each(|relation| relation.check(components))
}
