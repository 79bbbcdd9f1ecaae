//! Decodes arbitrary records by an arbitrary schema, as a client must for any server.

use super::{Layout, LayoutProjection, Schema};
use crate::wire::{BitReader, BitWriter};

/// Reads `records` as a run of each type of `sent`, the first whole and the others as changes,
/// and does with each what a client with the schema `local` would.
#[doc(hidden)]
pub fn fuzz_records(sent: &Schema, local: &Schema, records: &[u8]) {
    for layout in layouts(sent).take(8) {
        let namesake = layouts(local).find(|other| other.name() == layout.name());
        let projection = namesake.and_then(|local| LayoutProjection::new(layout, local).ok());
        let (mut input, mut baseline) = (BitReader::new(records), None::<Vec<i64>>);
        for _ in 0..3 {
            let mut words = Vec::new();
            if layout.decode(baseline.as_deref(), &mut input, &mut words, &mut |_, _| {}).is_err() {
                break;
            }
            exercise(layout, baseline.as_deref(), &words);
            projection.iter().for_each(|it| it.to_local_words(&words, &mut Vec::new()));
            baseline = Some(words);
        }
    }
}

fn layouts(schema: &Schema) -> impl Iterator<Item = &Layout> {
    let components = schema.components().iter().map(|info| &**info);
    components.chain(schema.messages().iter().map(|info| &**info))
}

fn exercise(layout: &Layout, baseline: Option<&[i64]>, words: &[i64]) {
    let values = layout.values(words);
    values.iter().for_each(|value| drop(value.to_string()));
    layout.write_values(&values, &mut Vec::new()).ok();
    layout.shift(words, words, baseline.unwrap_or(words), 0.4, &mut Vec::new());

    let (mut out, mut again) = (BitWriter::default(), Vec::new());
    layout.encode(baseline, words, &mut out, &mut |_, _| {});
    let read =
        layout.decode(baseline, &mut BitReader::new(out.as_bytes()), &mut again, &mut |_, _| {});
    assert!(read.is_ok() && again == words, "what was decoded must survive being sent on");
}
