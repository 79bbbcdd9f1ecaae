//! Rates and quaternions, as they are declared and stored.

use fastrand::Rng;

use super::*;
use crate::Schema;
use crate::replication::receiving::Receiver;
use crate::replication::snapshots::Cadence;
use crate::schema::{Access, Field, FieldId, SchemaBuilder};

const SCHEMA: &[u8] = include_bytes!("schema_v2.bin");

#[derive(Replicate)]
#[replicate(step = 0.5)]
struct Wheel {
    angle: f32,
    #[replicate(rate_of = angle, scale = 0.25)]
    speed: f32,
}

#[derive(Replicate)]
#[replicate(rename = "Car")]
struct Vehicle {
    wheels: [Wheel; 2],
    /// Nothing in an option is predicted, whatever its type declares.
    spare: Option<Wheel>,
    #[replicate(quaternion, bits = 10)]
    rotation: [f32; 4],
    #[replicate(step = 0.001, unit_quaternion)]
    turret: [f32; 4],
}

newtype!(Spin([i16; 3]), rate_of = self::Vehicle.rotation, scale = -1);

fn schema() -> Schema {
    Schema::builder().component::<Spin>().component::<Vehicle>().build().unwrap()
}

fn described(schema: &Schema) -> Vec<String> {
    let names = |ids: &[FieldId]| {
        Vec::from_iter(ids.iter().map(|id| id.info(schema.components()).name())).join(" ")
    };
    let relations = schema.relations().iter();
    relations
        .map(|it| format!("{} <- {} × {}", names(&it.fields), names(&it.rates), it.scale))
        .collect()
}

#[test]
fn attributes_name_a_field_beside_them_or_one_of_another_component() {
    let expected = [
        "rotation <- 0 1 2 × -1",
        "wheels.0.angle <- wheels.0.speed × 0.25",
        "wheels.1.angle <- wheels.1.speed × 0.25",
        "turret.0 turret.1 turret.2 turret.3 <-  × 0",
    ];
    assert_eq!(described(&schema()), expected);
}

#[test]
fn a_rate_of_what_is_not_sent_is_left_out() {
    let alone = Schema::builder().component::<Spin>();
    let beside_a_secret = alone.clone().component_with::<Vehicle>(Access::ServerOnly);
    let [alone, beside_a_secret] =
        [alone, beside_a_secret].map(|it| it.build().unwrap().to_bytes());
    assert_eq!((alone[0], &alone), (1, &beside_a_secret));
}

#[test]
fn a_schema_of_the_second_format_still_opens() {
    let stored = Schema::from_bytes(SCHEMA).unwrap();
    assert_eq!(
        (stored.components(), stored.relations()),
        (schema().components(), schema().relations())
    );
    assert_eq!(schema().to_bytes(), SCHEMA);
}

#[test]
fn damaged_relations_are_refused_or_safe_to_use() {
    assert!((0..SCHEMA.len()).all(|len| Schema::from_bytes(&SCHEMA[..len]).is_err()));
    let mut rng = Rng::with_seed(4);
    let usable = (0..1000).filter_map(|_| {
        let mut bytes = SCHEMA.to_vec();
        bytes[SCHEMA.len() - rng.usize(1..60)] ^= 1 << rng.u32(..8);
        let schema = Schema::from_bytes(&bytes).ok()?;
        Some(Receiver::new(&schema, Cadence { ticks_per_snapshot: 60 }, 1 << 20))
    });
    assert!((100..900).contains(&usable.count()));
}

#[test]
fn a_bad_declaration_is_refused_with_its_field_and_the_way_out() {
    let stepped = |name| Field::float(name).step(0.1);
    let others = [
        Field::float("fine").step(0.01),
        Field::float("exact"),
        Field::bool("flag"),
        stepped("yaw").wrap(360.0),
        Field::rotation("packed").bits(10),
        Field::rotation("whole"),
    ];
    let base = Schema::builder()
        .dynamic_component("V", ["x", "y", "z"].map(stepped))
        .dynamic_component("B", others)
        .dynamic_component("Named", [stepped("x"), Field::text("name")]);
    let rate = |of: &[&str], rates: &[&str]| base.clone().rate_of(of.to_vec(), rates.to_vec(), 1.0);
    let unit = |fields: &[&str]| base.clone().unit_quaternion(fields.to_vec());
    let cases: [(SchemaBuilder, &str); 15] = [
        (rate(&["B.fin"], &["V.x"]), "`B.fin` is named for a rate or a quaternion, and is no comp"),
        (rate(&[], &["V"]), "needs the name of at least one field"),
        (rate(&["B.fine"], &["V"]), "`B.fine` is one of 1 fields that are given 3 rates"),
        (rate(&["V.x"], &["V.x"]), "`V.x` is named twice"),
        (rate(&["B.exact"], &["V.x"]), "`B.exact` is an exact float, which is not predicted (give"),
        (rate(&["V.x"], &["B.flag"]), "`B.flag` is named for a rate or a quaternion, which takes"),
        (rate(&["V.x"], &["B.yaw"]), "`B.yaw` wraps"),
        (rate(&["B.whole"], &["V"]), "`B.whole` is an exact rotation"),
        (rate(&["B.packed"], &["V.x"]), "3 for a rotation"),
        (rate(&["Named.x"], &["V.x"]), "`Named.x` shares its component with a string"),
        (base.clone().rate_of(["V.x"], ["V.y"], f64::NAN), "`V.y` needs a `scale`"),
        (unit(&["V"]), "`V.x` is in a unit quaternion of 3 fields, not 4"),
        (unit(&["V", "B.fine"]), "`B.fine` needs the same `step`"),
        (unit(&["B.packed"]), "`B.packed` is a rotation already"),
        ((0..513).fold(base.clone(), |it, _| it.rate_of(["V.x"], ["V.y"], 1.0)), "more than 1,024"),
    ];
    for (builder, expected) in cases {
        let error = builder.build().unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}
