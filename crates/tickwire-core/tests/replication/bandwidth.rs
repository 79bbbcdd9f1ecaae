use tickwire_core::replication::{BaselineMode, ReplicationOptions, Resend};

use crate::game::*;

#[test]
fn an_idle_world_of_any_size_costs_a_few_bytes_a_tick() {
    let mut harness = start(builder(), "rtt=100ms", 1);
    (0..5000).for_each(|at| _ = spawn_at(&mut harness.server, at as f32, 0.0));
    settle(&mut harness);
    harness.run(100);
    assert!(cost_bits(&mut harness, 100, |_| {}) <= 100 * 32);
}

fn circling_bits(options: ReplicationOptions, link: &str) -> u64 {
    let mut harness = start(builder().replication(options), link, 1);
    let entities: Vec<_> = (0..100).map(|_| harness.server.spawn()).collect();
    cost_bits(&mut harness, 200, |server| circle(server, &entities));
    cost_bits(&mut harness, 300, |server| circle(server, &entities)) / 300
}

#[test]
fn smooth_motion_costs_a_few_bits_an_axis_and_less_once_codes_are_learned() {
    let learned = circling_bits(ReplicationOptions::default(), "rtt=100ms");
    let built_in = circling_bits(ReplicationOptions::default().learn_codes(false), "rtt=100ms");
    assert!(learned < 100 * 11, "{learned}");
    assert!(learned * 5 < built_in * 4, "{learned} against {built_in}");
}

#[test]
fn random_loss_adds_little_to_snapshots() {
    let acknowledged = ReplicationOptions::default().baselines(BaselineMode::Acknowledged);
    let clean = circling_bits(acknowledged, "rtt=100ms");
    let lossy = circling_bits(ReplicationOptions::default(), "rtt=100ms,loss=5%");
    assert!(lossy * 100 <= clean * 115, "{lossy} against {clean}");
}

#[test]
fn sending_once_halves_the_cost_of_rare_changes() {
    let [repeated, once] = [Resend::UntilAcknowledged, Resend::OnLoss].map(|resend| {
        let options = ReplicationOptions::default().baselines(BaselineMode::Acknowledged);
        let mut harness = start(builder().replication(options.resend(resend)), "rtt=100ms", 1);
        let entities: Vec<_> = (0..200).map(|_| spawn_at(&mut harness.server, 0.0, 0.0)).collect();
        settle(&mut harness);
        cost_bits(&mut harness, 200, |server| {
            circle(server, &entities[server.tick().0 as usize % 20 * 10..][..10])
        })
    });
    assert!(once * 2 < repeated, "{once} against {repeated}");
}

#[test]
fn an_angle_that_crosses_its_wrap_costs_no_more_than_any_other() {
    let [crossing, plain] = [359.0, 100.0].map(|start_degrees| {
        let mut harness = start(builder(), "rtt=100ms", 1);
        let entity = harness.server.spawn();
        cost_bits(&mut harness, 200, |server| {
            server.set(entity, &Facing(start_degrees + (server.tick().0 % 3) as f32)).unwrap();
        })
    });
    assert!(crossing.abs_diff(plain) < 100, "{crossing} against {plain}");
}

#[test]
fn a_baseline_that_has_expired_gives_way_to_a_whole_record() {
    let mut harness = start(builder(), "rtt=100ms", 1);
    let entities = [harness.server.spawn(), spawn_at(&mut harness.server, 1.0, 1.0)];
    cost_bits(&mut harness, 30, |server| circle(server, &entities[..1]));
    let whole_before = harness.server.ledger().unwrap().whole_records();
    harness.set_link("loss=100%".parse().unwrap()).unwrap();
    cost_bits(&mut harness, 150, |server| circle(server, &entities[..1]));
    harness.set_link("rtt=100ms".parse().unwrap()).unwrap();
    settle(&mut harness);
    assert!(harness.server.ledger().unwrap().whole_records() > whole_before);
}

/// The bits of a record, besides its fields', while each entity creeps by `steps` a tick.
fn creeping_header_bits(steps: f32) -> f64 {
    let mut harness = start(builder(), "rtt=10ms", 1);
    let entities: Vec<_> = (0..200).map(|_| harness.server.spawn()).collect();
    let [before, after] = [(); 2].map(|()| {
        cost_bits(&mut harness, 200, |server| {
            for (number, &entity) in entities.iter().enumerate() {
                let along = server.tick().0 as f32 * (1.0 + number as f32 / 400.0) / 100.0;
                server.set(entity, &Position { x: 7.0 * along, y: steps * along }).unwrap();
            }
        });
        let mut rows = harness.server.ledger().unwrap().fields();
        rows.find(|row| row.name == "(record headers)").unwrap().bits
    });
    (after - before) as f64 / 200.0 / 200.0
}

#[test]
fn the_step_from_one_mover_to_the_next_takes_less_than_a_bit() {
    let bits = creeping_header_bits(3.0);
    assert!(bits < 0.3, "{bits}");
}

#[test]
fn a_lane_that_moves_every_other_tick_does_not_wake_each_time() {
    let bits = creeping_header_bits(0.4);
    assert!(bits < 0.3, "{bits}");
}
