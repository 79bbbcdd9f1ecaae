//! Finds the entities that are close to one of the player's.

use super::fields::{FieldId, fields_at};
use super::known::{Known, NOW};
use crate::replication::world::MAX_DEPTH;
use crate::schema::Schema;
use crate::session::ConfigError;
use crate::{Entity, Tick};

/// An entity that is near stays so until it is this many radii away, and so does not flicker.
const LEAVING_RADII: f64 = 1.1;

#[derive(Clone, Debug, Default)]
pub(crate) struct Near {
    /// The paths of the coordinates and the radius, as the game gave them.
    named: Option<(Vec<String>, f64)>,
    /// In the server's schema. Empty if that lacks them.
    axes: Vec<FieldId>,
    /// In order.
    entities: Vec<Entity>,
    /// The snapshot that they were found in.
    found_at: Option<Tick>,
    found: Vec<Entity>,
    centers: Vec<[f64; 3]>,
}

/// `None` unless each path names numbers alone, and there are one to three in all.
fn axes(schema: &Schema, paths: &[String]) -> Option<Vec<FieldId>> {
    let is_named = paths.iter().all(|path| fields_at(schema, path).next().is_some());
    let fields = paths.iter().flat_map(|path| fields_at(schema, path));
    let axes: Option<Vec<_>> = fields.map(|(id, field)| field.is_number().then_some(id)).collect();
    axes.filter(|axes| is_named && (1..=3).contains(&axes.len()))
}

impl Near {
    pub(crate) fn new(paths: Vec<String>, radius: f64) -> Self {
        Self { named: Some((paths, radius)), ..Self::default() }
    }

    /// Holds it against the game's own schema.
    pub(crate) fn check(&self, schema: &Schema) -> Result<(), ConfigError> {
        let allowed = match &self.named {
            Some((paths, _)) if axes(schema, paths).is_none() => {
                "by one to three numbers of components in the schema, named as in `Body.position`"
            }
            Some((_, radius)) if radius.is_nan() || *radius < 0.0 => "a radius of zero or more",
            _ => return Ok(()),
        };
        let value = self.named.as_ref().map(|(paths, radius)| format!("{radius} by {paths:?}"));
        Err(ConfigError::out_of_range("predict_near", value.unwrap_or_default(), allowed))
    }

    pub(super) fn resolve(&mut self, schema: &Schema) {
        self.axes = self.named.as_ref().and_then(|it| axes(schema, &it.0)).unwrap_or_default();
        self.entities.clear();
        self.found_at = None;
    }

    pub(super) fn entities(&self) -> &[Entity] {
        &self.entities
    }

    pub(super) fn contains(&self, entity: Entity) -> bool {
        self.entities.binary_search(&entity).is_ok()
    }

    /// Measures in the newest snapshot, where all positions are of one time.
    pub(super) fn update(&mut self, known: Known<'_>) {
        let Some((_, radius)) = self.named.as_ref().filter(|_| !self.axes.is_empty()) else {
            return;
        };
        if std::mem::replace(&mut self.found_at, known.newest_tick()) == self.found_at {
            return;
        }
        // A child goes with its parent, and its own position may be relative to that.
        let outermost = |entity| {
            let line = std::iter::successors(Some(entity), |&it| known.world.parent(it, NOW));
            let line = line.take(MAX_DEPTH + 1);
            line.filter_map(|it| Some((it, position(known, &self.axes, it)?))).last()
        };
        self.centers.clear();
        self.centers
            .extend(known.world.owned_by(known.player).filter_map(outermost).map(|it| it.1));
        self.found.clear();
        self.found.extend(known.world.entities(NOW).filter(|entity| {
            let was_near = self.entities.binary_search(entity).is_ok();
            let reach = if was_near { radius * LEAVING_RADII } else { *radius };
            outermost(*entity).filter(|it| it.0 == *entity).is_some_and(|(_, point)| {
                self.centers.iter().any(|center| distance_squared(center, &point) <= reach * reach)
            })
        }));
        self.found.sort_unstable();
        std::mem::swap(&mut self.entities, &mut self.found);
    }
}

fn position(known: Known<'_>, axes: &[FieldId], entity: Entity) -> Option<[f64; 3]> {
    let mut point = [0.0; 3];
    for (coordinate, &FieldId { component, index }) in point.iter_mut().zip(axes) {
        let layout = &known.schema.components()[component.index()];
        let value = known.world.with_words(entity, component.0, NOW, |it| layout.value(it, index));
        *coordinate = value?.as_f64()?;
    }
    Some(point)
}

fn distance_squared(a: &[f64; 3], b: &[f64; 3]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}
