//! Finding positions in a schema, and reading them without the game's types.

use tickwire_core::schema::{ComponentId, ComponentInfo, Schema, Value};
use tickwire_core::{Client, Entity, Server};

use crate::reading::{Point, World};

/// A larger world is sampled, so that a reading costs the game the same however large it is.
const MAX_POINTS: usize = 2048;

const POSITION_WORDS: [&str; 5] = ["pos", "translation", "transform", "origin", "location"];
const OTHER_VECTOR_WORDS: [&str; 8] = ["vel", "rot", "dir", "scale", "size", "aim", "ang", "input"];

/// Two or three fields of one component.
struct Position<'a> {
    component: &'a ComponentInfo,
    fields: Vec<usize>,
}

pub(super) fn of_server(server: &Server) -> Option<World> {
    read(server.schema(), || server.entities(), |entity, id| server.values(entity, id))
}

pub(crate) fn of_client(client: &Client) -> Option<World> {
    read(client.schema()?, || client.entities(), |entity, id| client.values(entity, id))
}

fn read<I: Iterator<Item = Entity>>(
    schema: &Schema,
    entities: impl Fn() -> I,
    values: impl Fn(Entity, ComponentId) -> Option<Vec<Value>>,
) -> Option<World> {
    let Position { component, fields } = find_position(schema)?;
    let count = entities().count();
    // By a hash of the index, so that the sample is the same from one reading to the next, and
    // has no stripes.
    let share = (MAX_POINTS as f64 / count as f64 * f64::from(u32::MAX)) as u32;
    let sampled = entities().filter(|entity| entity.index().wrapping_mul(0x9e37_79b9) <= share);
    let point = |entity: Entity| {
        let values = values(entity, component.id())?;
        let axis = |&field: &usize| Some(values.get(field)?.as_f64()? as f32);
        let position: Vec<f32> = fields.iter().map(axis).collect::<Option<_>>()?;
        let finite = position.iter().all(|value| value.is_finite());
        finite.then(|| Point { entity: entity.to_string(), position, bits_per_second: None })
    };
    Some(World {
        component: component.name().into(),
        axes: ["x", "y", "z"][..fields.len()].iter().map(|&axis| axis.into()).collect(),
        sampled_from: (count > MAX_POINTS).then_some(count),
        points: sampled.filter_map(point).take(2 * MAX_POINTS).collect(),
    })
}

/// The first vector whose name says that it is a position, or else the first whose name does not
/// say that it is something else.
fn find_position(schema: &Schema) -> Option<Position<'_>> {
    let mut vectors = Vec::new();
    for component in schema.components() {
        let names: Vec<_> = component.fields().iter().map(|it| it.name().to_lowercase()).collect();
        for name in &names {
            let (stem, axes) = match (name.strip_suffix('x'), name.strip_suffix('0')) {
                (Some(stem), _) => (stem, ["x", "y", "z"]),
                (_, Some(stem)) => (stem, ["0", "1", "2"]),
                _ => continue,
            };
            let field = |axis| names.iter().position(|name| name.strip_prefix(stem) == Some(axis));
            let fields: Vec<usize> = axes.into_iter().map_while(field).collect();
            let whole_name = format!("{} {stem}", component.name().to_lowercase());
            let says = |text: &str, words: &[&str]| words.iter().any(|word| text.contains(word));
            let rank = match says(&whole_name, &POSITION_WORDS) {
                _ if fields.len() < 2 || says(stem, &OTHER_VECTOR_WORDS) => continue,
                true => 0,
                false if axes[0] == "0" || says(&whole_name, &OTHER_VECTOR_WORDS) => continue,
                false => 1,
            };
            vectors.push((rank, Position { component, fields }));
        }
    }
    vectors.into_iter().min_by_key(|(rank, _)| *rank).map(|(_, position)| position)
}
