//! What the classic delta scheme spends on a recording: the yardstick for Tickwire's snapshots.
//!
//! A snapshot is a header, the id of each entity that has gone since the baseline, and a record
//! for each that is new or differs. A record is an id and a bit for "new", then a new entity's
//! fields whole, or a bit for each field and the differences. A difference is a 2-bit size, then
//! 4, 8 or 16 bits or the field's whole width. Ids and widths are the least that fit the
//! recording, which a real game would not know.

use std::collections::{BTreeMap, BTreeSet};

use crate::worlds::recording::{Event, Recording};

const HEADER_BITS: u32 = 32;
const SIZE_BITS: u32 = 2;

/// What a round trip of 100 ms gives at 30 Hz.
const BASELINE_AGE_TICKS: usize = 4;

/// Each entity's fields, counted in their steps.
type World = BTreeMap<u64, Vec<i64>>;

struct Field {
    bits: u32,
    /// An angle's whole turn, in steps.
    wrap: Option<i64>,
}

pub fn bits_per_tick(recording: &Recording) -> f64 {
    let worlds = worlds(recording);
    let ids: BTreeSet<u64> = worlds.iter().flat_map(World::keys).copied().collect();
    let field = |column: usize| {
        let values = || worlds.iter().flat_map(World::values).map(|fields| fields[column]);
        let range = values().max().unwrap_or(0).abs_diff(values().min().unwrap_or(0));
        let wrap = recording.columns[column].1.wrap.map(|it| steps(recording, column, it));
        Field { bits: bit_length(range).max(1), wrap }
    };
    let fields: Vec<Field> = (0..recording.columns.len()).map(field).collect();
    let (id_bits, empty) = (bit_length(ids.len() as u64), World::new());
    let baselines = std::iter::repeat_n(&empty, BASELINE_AGE_TICKS).chain(&worlds);
    let bits = |(world, baseline)| f64::from(snapshot_bits(world, baseline, id_bits, &fields));
    worlds.iter().zip(baselines).map(bits).sum::<f64>() / worlds.len() as f64
}

fn snapshot_bits(world: &World, baseline: &World, id_bits: u32, fields: &[Field]) -> u32 {
    let removals = baseline.keys().filter(|id| !world.contains_key(id)).count() as u32;
    let record_bits = |(id, now): (&u64, &Vec<i64>)| match baseline.get(id) {
        None => id_bits + 1 + fields.iter().map(|field| field.bits).sum::<u32>(),
        Some(before) if before == now => 0,
        Some(before) => {
            let differences = now.iter().zip(before).map(|(now, before)| now - before);
            id_bits + 1 + fields.iter().zip(differences).map(|(it, by)| it.cost(by)).sum::<u32>()
        }
    };
    HEADER_BITS + removals * id_bits + world.iter().map(record_bits).sum::<u32>()
}

impl Field {
    fn cost(&self, difference: i64) -> u32 {
        let shorter_way = |turn: i64| (difference + turn / 2).rem_euclid(turn) - turn / 2;
        let difference = self.wrap.filter(|&turn| turn > 0).map_or(difference, shorter_way);
        if difference == 0 {
            return 1;
        }
        let signed_bits = bit_length(difference.unsigned_abs()) + 1;
        let size = [4, 8, 16].into_iter().find(|&size| signed_bits <= size);
        1 + SIZE_BITS + size.map_or(self.bits, |size| size.min(self.bits))
    }
}

fn worlds(recording: &Recording) -> Vec<World> {
    let mut world = World::new();
    let play = |events: &Vec<Event>| {
        for event in events {
            match event {
                Event::Spawn(id) => _ = world.insert(*id, vec![0; recording.columns.len()]),
                Event::Set(id, component, cells) => {
                    let fields = world.get_mut(id).expect("its spawn comes first");
                    for (column, &cell) in recording.components[*component].1.clone().zip(cells) {
                        fields[column] = steps(recording, column, cell);
                    }
                }
                Event::Despawn(id) => _ = world.remove(id),
            }
        }
        world.clone()
    };
    recording.ticks.iter().map(play).collect()
}

fn steps(recording: &Recording, column: usize, value: f64) -> i64 {
    (value / recording.columns[column].1.step.unwrap_or(1.0)).round_ties_even() as i64
}

fn bit_length(value: u64) -> u32 {
    u64::BITS - value.leading_zeros()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_snapshot_pays_for_what_came_went_and_changed() {
        let fields = [Field { bits: 20, wrap: None }, Field { bits: 9, wrap: Some(360) }];
        let baseline = World::from([(1, vec![0, 0]), (2, vec![5, 359]), (3, vec![7, 7])]);
        let world = World::from([(2, vec![5, 2]), (3, vec![7, 7]), (4, vec![1, 1])]);
        let (gone, turned, new) = (3, 3 + 1 + 1 + (1 + 2 + 4), 3 + 1 + 29);
        assert_eq!(snapshot_bits(&world, &baseline, 3, &fields), 32 + gone + turned + new);
    }
}
