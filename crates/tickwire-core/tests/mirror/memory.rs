use tickwire_core::mirror::MirrorOptions;

use crate::rig::Rig;
use crate::town::town;

#[test]
fn a_steady_tick_allocates_nothing() {
    let mut rig = Rig::with(town(0, 100), MirrorOptions::default().history(32), "rtt=100ms");
    rig.run(200);
    for _ in 0..100 {
        let serving = allocation_counter::measure(|| rig.server.update(&mut rig.harness.server));
        rig.harness.step();
        let following =
            allocation_counter::measure(|| rig.clients[0].update(&mut rig.harness.clients[0]));
        assert_eq!((serving.count_total, following.count_total), (0, 0));
    }
}
