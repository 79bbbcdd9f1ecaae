//! Saves, captures and hashes hold these bytes and words, so they may never change.

use std::collections::{BTreeMap, BTreeSet};

use super::*;
use crate::schema::{Access, SchemaBuilder};
use crate::{Entity, Schema};

const SCHEMA: &[u8] = include_bytes!("schema_v1.bin");
/// `after()` whole, and then against `before()`.
const RECORDS: &[u8] = include_bytes!("records_v1.bin");

#[derive(Replicate, Debug, PartialEq)]
enum Cargo {
    #[replicate(default)]
    Empty,
    Coal(u64),
}

#[derive(Replicate, Debug, PartialEq)]
struct Train {
    #[replicate(step = 0.25, tolerance = 1.125, snap = 9)]
    position: [f32; 2],
    #[replicate(wrap = -180..180, default = 90)]
    heading: i16,
    exact: (f32, f64, bool),
    #[replicate(quaternion, bits = 10)]
    rotation: [f32; 4],
    station: Option<Entity>,
    name: String,
    wagons: Vec<Option<Cargo>>,
    fares: BTreeMap<i8, Vec<u8>>,
}

fn before() -> Train {
    Train {
        position: [1.0, -2.0],
        heading: 179,
        name: "Night".into(),
        wagons: vec![None],
        ..after()
    }
}

fn after() -> Train {
    Train {
        position: [1.25, -2.0],
        heading: -179,
        exact: (-1.0, 1.0, true),
        rotation: [0.0, 1.0, 0.0, 0.0],
        station: Some(Entity::new(2, 3)),
        name: "Night mail".into(),
        wagons: vec![Some(Cargo::Coal(u64::MAX)), None],
        fares: BTreeMap::from([(4, vec![1, 2]), (-4, vec![])]),
    }
}

fn schema() -> Schema {
    let builder = Schema::builder().component_with::<Train>(Access::OwnerWritable);
    builder.message::<BTreeSet<u8>>().annotation("a note").build().unwrap()
}

#[test]
fn a_value_has_the_same_words_on_every_platform() {
    let expected = [
        &[5, -8, 181][..],
        &[-0x3f80_0001, 0x3ff0 << 48, 1],
        &[2, 0, 0, 0, 3, 3],
        &[10, i64::from_le_bytes(*b"Night ma"), 0x6c69],
        &[2, 1, 1, -1, 0, 0, 0],
        &[2, -4, 0, 4, 2, 0x0201],
    ];
    assert_eq!(words(&after()), expected.concat());
}

#[test]
fn a_team_component_takes_the_second_format() {
    let all = [Access::Team, Access::OwnerOnly, Access::OwnerOnlyWritable, Access::Everyone];
    let with =
        |schema: SchemaBuilder, it| schema.dynamic_component_with(&format!("{it:?}")[..], [], it);
    let bytes = all.into_iter().fold(Schema::builder(), with).build().unwrap().to_bytes();
    let stored = Schema::from_bytes(&bytes).unwrap();
    assert_eq!(Vec::from_iter(stored.components().iter().map(|it| it.access())), all);
    // The format, and one component: owner only and for the team, named `A`, with no fields.
    let smallest = Schema::builder().dynamic_component_with("A", [], Access::Team);
    assert_eq!(smallest.build().unwrap().to_bytes(), [2, 170, 130, 236, 1]);
}

#[test]
fn a_schema_and_records_of_the_first_format_still_open() {
    let stored = Schema::from_bytes(SCHEMA).unwrap();
    assert_eq!(
        (stored.components(), stored.messages()),
        (schema().components(), schema().messages())
    );
    assert_eq!((stored.annotation(), &schema().to_bytes()[..]), ("a note", SCHEMA));
    let mut input = BitReader::new(RECORDS);
    for baseline in [None, Some(&words(&before())[..])] {
        let mut decoded = Vec::new();
        stored.components()[0].decode(baseline, &mut input, &mut decoded, &mut |_, _| {}).unwrap();
        assert_eq!(decoded, words(&after()));
    }
}
