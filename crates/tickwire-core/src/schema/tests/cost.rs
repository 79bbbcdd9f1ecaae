//! What a change costs in bits and allocations.

use std::collections::{BTreeMap, HashMap};

use fastrand::Rng;

use super::sample::Everything;
use super::*;
use crate::schema::LayoutProjection;

#[test]
fn an_unchanged_value_costs_one_bit_and_a_marker_none() {
    let value = Everything::random(&mut Rng::with_seed(1));
    assert_eq!(change_bits(&value, &value), 1);
    assert_eq!((whole_bits(&()), change_bits(&(), &())), (0, 0));
}

#[test]
fn an_enum_costs_its_tag_and_the_active_variant() {
    assert_eq!(whole_bits(&None::<[f64; 20]>), 1);
    assert_eq!(whole_bits(&Some(200_u8)), 9);
    assert_eq!(words(&(None::<[u8; 2]>, Err::<u8, u8>(5))), [0, 0, 0, 1, 0, 5]);
}

#[test]
fn an_angle_that_crosses_zero_is_a_small_change() {
    newtype!(Angle(u16), wrap = 65536);
    assert!(change_bits(&Angle(65535), &Angle(1)) <= 8);
}

#[test]
fn a_list_costs_what_changed_wherever_that_is() {
    let mut rng = Rng::with_seed(2);
    let old: Vec<u16> = (0..1000).map(|_| rng.u16(..)).collect();
    let cost = |edit: &dyn Fn(&mut Vec<u16>)| {
        let mut new = old.clone();
        edit(&mut new);
        change_bits(&old, &new)
    };
    assert!(whole_bits(&old) > 16_000);
    assert!(cost(&|list| list[500] ^= 0x5555) < 45);
    assert!(cost(&|list| list.insert(500, 7)) < 45);
    assert!(cost(&|list| _ = list.remove(0)) < 10);
    assert!(cost(&|list| _ = list.drain(200..700)) < 45);
    assert!(cost(&|list| list.rotate_left(1)) < 50, "a queue that moves on");
    assert!(cost(&|list| list.swap(3, 900)) < 80);
}

#[test]
fn a_map_costs_what_changed_wherever_that_is() {
    let old: BTreeMap<u32, [u8; 4]> = (0..1000).map(|key| (key * 2, [key as u8; 4])).collect();
    let mut new = old.clone();
    new.insert(1001, [9; 4]);
    assert!(change_bits(&old, &new) < 80);
    assert!(change_bits(&new, &old) < 25);
    new.retain(|key, _| !(300..900).contains(key));
    new.insert(1500, [1, 2, 3, 4]);
    assert!(change_bits(&old, &new) < 160);
}

#[test]
fn a_long_array_or_string_of_bytes_costs_what_changed() {
    let (old, mut new) = ([3_u8; 4000], [3_u8; 4000]);
    new[2500] = 200;
    assert!(change_bits(&old, &new) < 50);
    assert!(change_bits(&old.to_vec(), &new.to_vec()) < 120);
    assert_eq!(words(&old.to_vec()).len(), 1 + 4000 / 8);
}

#[test]
fn a_map_gives_the_same_words_in_any_order() {
    let mut entries: Vec<_> =
        (0..200).map(|n| (format!("item {n}"), vec![n; n as usize % 3])).collect();
    let expected = words(&entries.iter().cloned().collect::<BTreeMap<String, Vec<i32>>>());
    Rng::with_seed(3).shuffle(&mut entries);
    assert_eq!(words(&entries.into_iter().collect::<HashMap<_, _>>()), expected);
}

#[test]
fn writing_coding_and_blending_allocate_nothing_once_the_buffers_have_grown() {
    newtype!(Coarse([f32; 2]), step = 0.5);
    newtype!(Fine([f32; 2]), step = 0.01);
    let (mut rng, all) = (Rng::with_seed(4), layout::<Everything>());
    let (old, new) = (words(&Everything::random(&mut rng)), Everything::random(&mut rng));
    let projection = LayoutProjection::new(&layout::<Coarse>(), &layout::<Fine>()).unwrap();
    let (mut written, mut decoded, mut bits) = (Vec::new(), Vec::new(), BitWriter::default());
    let mut tick = || {
        written.clear();
        decoded.clear();
        bits.clear();
        all.write(&new, &mut written).unwrap();
        all.encode(Some(&old), &written, &mut bits, &mut |_, _| {});
        let mut input = BitReader::new(bits.as_bytes());
        all.decode(Some(&old), &mut input, &mut decoded, &mut |_, _| {}).unwrap();
        all.shift(&old, &written, &old, 0.5, &mut decoded);
        let drawn: Fine = projection.read_blended(&[0, 0], &[4, 4], 0.5, &|_| true);
        projection.write(&drawn, &mut decoded).unwrap();
    };
    tick();
    assert_eq!(allocation_counter::measure(tick).count_total, 0);
}
