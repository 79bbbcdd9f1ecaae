//! How far a predicted field may be from the server's without a rollback.

use rustc_hash::FxHashMap;

use super::fields::{FieldId, fields_at};
use crate::schema::{ComponentInfo, FieldInfo, Schema};
use crate::session::ConfigError;

#[derive(Clone, Debug, Default)]
pub(crate) struct Thresholds {
    /// As the game gave them. A later one overrides an earlier.
    named: Vec<(String, f64)>,
    /// In the server's schema.
    by_field: FxHashMap<FieldId, f64>,
}

fn measurable<'a>(schema: &'a Schema, path: &'a str) -> impl Iterator<Item = FieldId> {
    let is_measurable = |field: &FieldInfo| field.is_number() || field.is_rotation();
    fields_at(schema, path).filter(move |it| is_measurable(it.1)).map(|it| it.0)
}

impl Thresholds {
    pub(crate) fn add(&mut self, path: String, difference: f64) {
        self.named.push((path, difference));
    }

    pub(crate) fn add_default(&mut self, path: String, difference: f64) {
        self.named.insert(0, (path, difference));
    }

    /// Holds them against the game's own schema.
    pub(crate) fn check(&self, schema: &Schema) -> Result<(), ConfigError> {
        self.named.iter().try_for_each(|(path, difference)| {
            let allowed = if measurable(schema, path).next().is_none() {
                "for a number or rotation of a component in the schema, named as in `Body.position`"
            } else if !(0.0..f64::INFINITY).contains(difference) {
                "a finite number, zero or more"
            } else {
                return Ok(());
            };
            let value = format!("{difference} for `{path}`");
            Err(ConfigError::out_of_range("rollback_threshold", value, allowed))
        })
    }

    pub(crate) fn resolve(&mut self, schema: &Schema) {
        let fields = self.named.iter().flat_map(|(path, difference)| {
            measurable(schema, path).map(|field| (field, *difference))
        });
        self.by_field.clear();
        self.by_field.extend(fields);
    }

    /// The first field in which two values differ by more than its threshold.
    pub(super) fn first_excess(&self, info: &ComponentInfo, a: &[i64], b: &[i64]) -> Option<usize> {
        let mut fields = info.fields().iter().zip(info.field_words(a).zip(info.field_words(b)));
        let mut index = 0..;
        fields.position(|(field, (a, b))| {
            let id = index.next().map(|index| FieldId { component: info.id(), index });
            let threshold = id.and_then(|id| self.by_field.get(&id));
            a != b && !threshold.zip(field.distance(a, b)).is_some_and(|(&most, it)| it <= most)
        })
    }
}
