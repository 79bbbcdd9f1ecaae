//! Short matches on a virtual clock.

use std::time::Duration;

use football::host::{self, Host};
use football::player::{self, Scene};
use football::protocol::{Controls, SEATS};
use football::rules;
use football::trial::{Report, Trial};
use tickwire::harness::Harness;

fn play(link: &str, relays: bool, input_delay: Duration) -> Report {
    Trial { link: link.parse().unwrap(), seconds: 5, seed: 3, relays, input_delay }.run().unwrap()
}

#[test]
fn relayed_inputs_at_least_halve_the_corrections_of_other_cars() {
    let [on, off] = [true, false].map(|relays| play("rtt=150ms", relays, Duration::ZERO));
    let [on, off] = [on, off].map(|it| it.correction_metres.other_cars.p99);
    assert!(on > 0.0 && on <= off / 2.0, "{on} m with, and {off} m without");
}

#[test]
fn input_delay_that_covers_the_round_trip_leaves_nothing_to_correct() {
    let report = play("rtt=50ms", true, Duration::from_millis(100));
    let corrections = report.correction_metres;
    assert_eq!([corrections.ball.p99, corrections.own_car.p99], [0.0; 2]);
}

#[test]
fn a_player_sees_the_boost_of_their_team_and_of_no_opponent() {
    let mut server = host::server().build().unwrap();
    let mut host = Host::new(&mut server).unwrap();
    let mut harness = Harness::new(server, 1);
    harness.set_link("rtt=100ms,loss=5%".parse().unwrap()).unwrap();
    (0..SEATS).for_each(|_| _ = harness.add_client(player::client()).unwrap());
    for _ in 0..90 {
        host.tick(&mut harness.server).unwrap();
        for client in &mut harness.clients {
            client.predict(&Controls::default(), rules::step).unwrap();
        }
        harness.step();
    }
    for scene in harness.clients.iter().map(Scene::of) {
        assert_eq!(scene.drivers.len(), usize::from(SEATS));
        let team = scene.own().unwrap().car.team();
        for driver in &scene.drivers {
            assert_eq!(driver.boost.is_some(), driver.car.team() == team, "{driver:?}");
        }
    }
}
