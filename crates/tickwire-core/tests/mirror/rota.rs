use tickwire_core::link::Budget;
use tickwire_core::mirror::{MirrorClient, MirrorEvent, MirrorOptions};

use crate::rig::{LOSSY, Rig};
use crate::town::{Rock, Town, first, town};

#[test]
fn a_class_on_a_rota_is_put_right_within_its_period_without_hashes() {
    let mut rig = Rig::with(town(5, 200), MirrorOptions::default().rota::<Rock>(40), LOSSY);
    let (wrong, missing) =
        (first::<Rock>(rig.replica()), rig.replica().iter::<Rock>().last().unwrap().0);
    rig.replica().get_mut::<Rock>(wrong).unwrap().height = -1.0;
    rig.replica().despawn(missing);
    rig.replica().spawn(Rock { height: 1.0 });
    rig.run(40);
    rig.assert_equal();
    assert_eq!(rig.stats().desyncs, 0);
}

#[test]
fn a_rota_slows_down_for_a_narrow_link_and_the_client_keeps_up() {
    let mut rig = Rig::with(town(5, 1000), MirrorOptions::default().rota::<Rock>(20), LOSSY);
    let player = rig.harness.clients[0].player().unwrap();
    rig.harness.server.set_budget(player, Budget::BytesPerSecond(5000));
    let rock = first::<Rock>(rig.replica());
    rig.replica().despawn(rock);
    rig.run(600);
    assert!(rig.server.world().tick().0 - rig.replica().tick().0 < 60);
    rig.assert_equal();
}

#[test]
fn a_class_that_keeps_diverging_falls_back_for_that_client_alone() {
    let mut rig = Rig::new(LOSSY);
    rig.add(
        MirrorClient::new(Town { warming: 1, ..Town::default() }, MirrorOptions::default())
            .unwrap(),
    );
    rig.run(400);
    let [fallback] = &rig.server.status().fallbacks.clone()[..] else { panic!("no fallback") };
    assert_eq!(
        (Some(fallback.player), &*fallback.class),
        (rig.harness.clients[1].player(), "Weather")
    );
    assert!(
        rig.events(1)
            .iter()
            .any(|event| matches!(event, MirrorEvent::Fallback(told) if told == fallback))
    );
    let repairs = rig.stats().repairs;
    rig.run(400);
    assert_eq!((rig.stats().repairs, rig.stats().fresh_copies), (repairs, 0));
    assert_eq!(
        rig.clients.iter().map(|one| one.status().stats.rota_bytes > 0).collect::<Vec<_>>(),
        [false, true]
    );
}
