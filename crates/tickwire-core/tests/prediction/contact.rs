//! Players who push, ride and dodge, at a round trip of 150 ms.

use tickwire_core::{Client, ClientBuilder, Server, ServerBuilder};

use crate::yard::{self, Place, Riding, Stick, Stone, Walker, Yard};

const LINK: &str = "rtt=150ms";

fn first_walks(index: usize) -> Stick {
    Stick::walking((index == 0).into())
}

fn rollbacks_of_pushing(server: ServerBuilder, link: &str) -> u64 {
    let mut yard = Yard::new(server, yard::client(), link, &[0.0, 1.5]);
    let rollbacks = yard.rollbacks_in(300, first_walks);
    assert!(yard.actual(yard.walkers[1]) > 7.0);
    rollbacks
}

#[test]
fn steady_pushing_rolls_back_only_as_it_starts() {
    assert!(rollbacks_of_pushing(Server::builder(yard::schema()), LINK) > 250);
    assert_eq!(rollbacks_of_pushing(yard::relaying(), LINK), 1);
    assert!(rollbacks_of_pushing(yard::relaying().ticks_per_snapshot(3), LINK) <= 5);
    assert!(rollbacks_of_pushing(yard::relaying(), "rtt=150ms,jitter=30ms,loss=10%") <= 5);
}

/// The rollbacks, and the furthest that either player draws the passenger from the car.
fn ride(server: ServerBuilder, client: ClientBuilder) -> (u64, f32) {
    let mut yard = Yard::new(server, client, LINK, &[0.0, 5.0]);
    let [car, rider] = yard.walkers[..] else { unreachable!() };
    yard.harness.server.remove::<Walker>(rider);
    yard.harness.server.set(rider, &Riding(Some(car))).unwrap();
    yard.rest(60);
    let (mut rollbacks, mut gap) = (0, 0.0f32);
    for _ in 0..300 {
        rollbacks += yard.rollbacks_in(1, first_walks);
        for client in 0..2 {
            gap = gap
                .max((yard.drawn(client, car).unwrap() - yard.drawn(client, rider).unwrap()).abs());
        }
    }
    assert!(yard.actual(rider) > 14.0);
    (rollbacks, gap)
}

#[test]
fn a_passenger_is_drawn_on_the_car() {
    let (rollbacks, gap) = ride(Server::builder(yard::schema()), Client::builder(yard::schema()));
    assert!(rollbacks > 250 && gap > 0.3, "{rollbacks} rollbacks, {gap} m");
    assert_eq!(ride(yard::relaying(), yard::client()), (1, 0.0));
}

fn throw_at_second(client: ClientBuilder) -> Yard {
    let mut yard = Yard::new(yard::relaying(), client, LINK, &[0.0, 20.0]);
    yard.play(1, |index| Stick { throw: index == 0, ..Stick::default() });
    yard
}

/// How far apart the thrower and the target draw a stone that is halfway.
fn stone_gap(client: ClientBuilder) -> f32 {
    let mut yard = throw_at_second(client);
    yard.rest(50);
    let (stone, _) = yard.harness.server.iter::<Stone>().next().unwrap();
    (yard.drawn(0, stone).unwrap() - yard.drawn(1, stone).unwrap()).abs()
}

#[test]
fn thrower_and_target_draw_a_predicted_stone_in_one_place() {
    let gaps = [stone_gap(Client::builder(yard::schema())), stone_gap(yard::client())];
    assert!((3.1..3.3).contains(&gaps[0]) && gaps[1] < 0.01, "{gaps:?}");
}

/// The target ducks only while they draw the stone within a metre.
fn hits_on_a_dodger(client: ClientBuilder) -> u8 {
    let mut yard = throw_at_second(client);
    for _ in 0..150 {
        let target = &yard.harness.clients[1];
        let mut stones = target.iter_drawn::<Stone>().filter_map(|it| target.drawn::<Place>(it.0));
        let duck = stones.any(|Place(x)| (x - 20.0).abs() < 1.0);
        drop(stones);
        yard.play(1, |_| Stick { duck, ..Stick::default() });
    }
    yard.harness.server.get::<Walker>(yard.walkers[1]).unwrap().hits
}

#[test]
fn a_target_dodges_a_predicted_stone_by_what_they_see() {
    assert_eq!(hits_on_a_dodger(Client::builder(yard::schema())), 1);
    assert_eq!(hits_on_a_dodger(yard::client()), 0);
}
