use tickwire_core::link::Budget;
use tickwire_core::mirror::{MirrorOptions, ObjectId, World};

use crate::rig::{LOSSY, Rig};
use crate::town::{Edit, Rock, Shop, first, town};

fn quiet_cost(rocks: usize) -> (u64, u64) {
    let mut rig = Rig::with(town(0, rocks), MirrorOptions::default(), "rtt=100ms");
    rig.run_until(|rig| rig.server.world().tick().0 == 300);
    let (bytes, hashed) = (rig.bytes_down(), rig.stats().objects_hashed);
    rig.run(600);
    assert_eq!(rig.stats().repairs, 0);
    (rig.bytes_down() - bytes, rig.stats().objects_hashed - hashed)
}

#[test]
fn agreement_costs_under_two_kbit_whatever_the_worlds_size() {
    let ((small_bytes, small_hashed), (large_bytes, large_hashed)) =
        (quiet_cost(1), quiet_cost(5000));
    assert!(
        small_bytes.max(large_bytes) * 8 / 10 < 2000,
        "{small_bytes} and {large_bytes} bytes in 10 s"
    );
    assert!(large_bytes <= small_bytes + 100, "{large_bytes} against {small_bytes}");
    assert_eq!((small_hashed, large_hashed), (1200, 1200), "only the clock and the weather change");
}

#[test]
fn a_wrong_a_missing_and_an_extra_object_are_repaired_exactly_and_alone() {
    let mut rig = Rig::with(town(5, 3000), MirrorOptions::default(), LOSSY);
    let rocks: Vec<_> = rig.replica().iter::<Rock>().map(|(id, _)| id).collect();
    rig.replica().get_mut::<Rock>(rocks[1]).unwrap().height += f64::EPSILON;
    rig.replica().despawn(rocks[2000]);
    rig.replica().spawn(Rock { height: 1.0 });
    rig.run(60);
    rig.assert_equal();
    assert_eq!((rig.stats().repairs, rig.stats().objects_repaired), (1, 2));
    assert_eq!(rig.ledger_bytes("repairs"), rig.stats().repair_bytes);
    assert!(rig.stats().repair_bytes > 0 && rig.ledger_bytes("hashes") > 0);
}

#[test]
fn a_report_names_the_first_tick_object_and_field_and_what_followed() {
    let mut rig = Rig::with(town(20, 0), MirrorOptions::default().digest_every(30), LOSSY);
    rig.run_until(|rig| rig.replica().tick().0 % 30 == 2);
    let (shop, tick) = (first::<Shop>(rig.replica()), rig.replica().tick() + 1);
    let drops = rig.clients[0].simulation().shop_cache_drops;
    rig.replica().get_mut::<Shop>(shop).unwrap().weight = 9;
    rig.run(150);
    let report = &rig.server.status().reports[0];
    let cause = report.cause.as_ref().unwrap();
    assert_eq!((cause.tick, &*cause.object.class, cause.object.id), (tick, "Shop", shop.to_bits()));
    assert_eq!([&cause.field, &cause.expected, &cause.found], ["weight", "1", "9"]);
    assert_eq!(report.followers[0].class, "Parcel");
    assert!(report.followers.iter().any(|follower| follower.class == "Shop"));
    assert_eq!(rig.clients[0].status().reports, rig.server.status().reports);
    assert!(rig.clients[0].simulation().shop_cache_drops > drops);
    rig.assert_equal();
}

/// The rounds that ten spreading faults take.
fn rounds(options: MirrorOptions) -> u64 {
    let mut rig = Rig::with(town(30, 0), options, "rtt=200ms");
    let shops: Vec<ObjectId> = rig.replica().iter::<Shop>().map(|(id, _)| id).collect();
    for &shop in &shops[..10] {
        rig.replica().get_mut::<Shop>(shop).unwrap().weight = 9;
        rig.run(200);
    }
    rig.assert_equal();
    rig.stats().repairs
}

#[test]
fn groups_and_interactions_catch_a_ripple_in_one_round() {
    assert_eq!(rounds(MirrorOptions::default()), 10);
    assert!(rounds(MirrorOptions::default().interactions(false)) > 15);
    assert!(rounds(MirrorOptions::default().groups(false)) > 15);
}

fn flatten(world: &mut World, count: usize) {
    let rocks: Vec<_> = world.iter::<Rock>().map(|(id, _)| id).take(count).collect();
    rocks.into_iter().for_each(|id| world.get_mut::<Rock>(id).unwrap().height = -1.0);
}

#[test]
fn hundreds_of_differences_are_repaired_within_the_budget() {
    let mut rig = Rig::with(town(2, 2000), MirrorOptions::default(), LOSSY);
    let player = rig.harness.clients[0].player().unwrap();
    rig.harness.server.set_budget(player, Budget::BytesPerSecond(3000));
    flatten(rig.replica(), 400);
    for _ in 0..6 {
        let before = rig.bytes_down();
        rig.run(60);
        assert!(rig.bytes_down() - before < 3000 + 1500, "a second's budget and one packet");
    }
    rig.assert_equal();
    assert_eq!((rig.stats().objects_repaired, rig.stats().fresh_copies), (400, 0));
}

#[test]
fn a_world_beyond_repair_gets_a_fresh_copy_on_the_same_connection() {
    let mut rig = Rig::with(town(2, 5000), MirrorOptions::default(), LOSSY);
    flatten(rig.replica(), 5000);
    rig.clients[0].submit(&Edit::Build(1)).unwrap();
    rig.run(240);
    rig.assert_equal();
    assert_eq!(
        (rig.stats().join_copies, rig.stats().fresh_copies, rig.stats().edits_accepted),
        (1, 1, 2)
    );
}

#[test]
fn a_round_trip_longer_than_the_history_still_ends_equal() {
    let mut rig = Rig::with(town(2, 5), MirrorOptions::default().history(16), "rtt=1000ms");
    flatten(rig.replica(), 1);
    rig.run(400);
    rig.assert_equal();
    assert_eq!(rig.stats().fresh_copies, 1);
}
