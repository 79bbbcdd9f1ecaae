use tickwire_core::mirror::{Classes, EditRefusal, ObjectId, Simulation, World};
use tickwire_core::{PlayerId, Replicate};

use crate::town::{Edit, Parcel, Rock, Shop, Town, first, town};

fn run(world: &mut World, ticks: u32) {
    (0..ticks).for_each(|_| drop(world.run_tick(&mut Town::default(), &[])));
}

/// Ids, random numbers and hashes are part of the wire and of saves, on every platform.
#[test]
fn the_digest_of_a_known_run_never_changes() {
    let mut world = town(5, 5);
    run(&mut world, 100);
    assert_eq!((world.object_count(), world.digest()), (31, 4_239_130_901_002_020_224));
}

#[test]
fn one_more_birth_renames_no_other_makers_objects() {
    let (mut plain, mut extra) = (town(2, 0), town(2, 0));
    let shops: Vec<_> = plain.iter::<Shop>().map(|(id, _)| id).collect();
    let parcel = || Parcel { weight: 1, hops_left: 1 };
    extra.spawn_in(shops[0], parcel());
    assert_eq!(plain.spawn_in(shops[1], parcel()), extra.spawn_in(shops[1], parcel()));
}

#[test]
fn an_id_is_not_used_again_even_within_its_tick() {
    let mut world = town(1, 0);
    let shop = first::<Shop>(&world);
    let gone = world.spawn_by(shop, Rock { height: 0.0 });
    world.despawn(gone);
    world.spawn_by(gone, Rock { height: 0.0 });
    assert_ne!(world.spawn_by(shop, Rock { height: 0.0 }), gone);
}

#[test]
fn a_refused_edit_leaves_no_trace() {
    let (mut plain, mut tried) = (town(3, 3), town(3, 3));
    plain.run_tick(&mut Town::default(), &[Edit::Build(2)]);
    let verdicts = tried.run_tick(&mut Town::default(), &[Edit::Build(1001), Edit::Build(2)]);
    assert_eq!(verdicts, [Err("too dear".into()), Ok(())]);
    assert_eq!(plain.first_difference(&tried), None);
    assert_eq!(plain.digest(), tried.digest());
}

#[test]
fn a_fractional_speed_adds_up_to_whole_steps() {
    let mut world = town(1, 0);
    world.run_tick(&mut Town::default(), &[Edit::Speed(250)]);
    run(&mut world, 9);
    assert_eq!(world.steps(), 25);
}

#[test]
fn objects_keep_their_values_and_order_when_most_are_removed() {
    let mut world = town(1, 5000);
    let ids: Vec<ObjectId> = world.iter::<Rock>().map(|(id, _)| id).collect();
    for (_, &id) in ids.iter().enumerate().filter(|(index, _)| index % 1500 != 0) {
        world.despawn(id);
    }
    run(&mut world, 2);
    let heights: Vec<f64> = world.iter::<Rock>().map(|(_, rock)| rock.height).collect();
    assert_eq!(heights, [0.0, 500.0, 1000.0, 1500.0]);
    assert_eq!(world.get::<Rock>(ids[3000]), Some(&Rock { height: 1000.0 }));
}

#[derive(Replicate)]
struct Gauge {
    #[replicate(step = 0.5)]
    levels: Vec<f32>,
}

struct Tide;

impl Simulation for Tide {
    type Edit = ();

    fn classes(classes: Classes) -> Classes {
        classes.class::<Gauge>()
    }

    fn step(&mut self, world: &mut World) {
        world.global_mut::<Gauge>().unwrap().levels[0] += 0.4;
    }

    fn apply(&mut self, _: &mut World, (): &(), _: Option<PlayerId>) -> Result<(), EditRefusal> {
        Ok(())
    }
}

#[test]
fn a_quantized_field_goes_on_from_the_value_that_was_hashed() {
    let mut world = World::new::<Tide>(0).unwrap();
    world.set_global(Gauge { levels: vec![0.0] });
    (0..3).for_each(|_| drop(world.run_tick(&mut Tide, &[])));
    assert_eq!(world.global::<Gauge>().unwrap().levels, [1.5]);
}
