//! Players who push, ride and dodge, at a round trip of 150 ms.

use fastrand::Rng;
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

/// The first player's walker is the car, and the second's rides on it.
fn seated(server: ServerBuilder, client: ClientBuilder, link: &str, is_child: bool) -> Yard {
    let mut yard = Yard::new(server, client, link, &[0.0, 5.0]);
    let [car, rider] = yard.walkers[..] else { unreachable!() };
    yard.harness.server.remove::<Walker>(rider);
    yard.harness.server.set(rider, &Riding(Some(car))).unwrap();
    yard.harness.server.set_parent(rider, is_child.then_some(car)).unwrap();
    yard.rest(90);
    yard
}

/// The rollbacks, and the furthest that either player draws the passenger from the car.
fn drive(yard: &mut Yard, ticks: u32, stick: impl Fn(usize) -> Stick) -> (u64, f32) {
    let (mut rollbacks, mut gap) = (0, 0.0f32);
    for _ in 0..ticks {
        rollbacks += yard.rollbacks_in(1, &stick);
        for client in 0..2 {
            let [car, rider] = [0, 1].map(|at| yard.drawn(client, yard.walkers[at]).unwrap());
            gap = gap.max((car - rider).abs());
        }
    }
    (rollbacks, gap)
}

fn ride(server: ServerBuilder, client: ClientBuilder, is_child: bool) -> (u64, f32) {
    let mut yard = seated(server, client, LINK, is_child);
    let figures = drive(&mut yard, 300, first_walks);
    assert!(yard.actual(yard.walkers[1]) > 14.0);
    figures
}

#[test]
fn a_passenger_is_drawn_on_the_car() {
    let plain = || (Server::builder(yard::schema()), Client::builder(yard::schema()));
    let (rollbacks, gap) = ride(plain().0, plain().1, false);
    assert!(rollbacks > 250 && gap > 0.3, "{rollbacks} rollbacks, {gap} m");
    assert_eq!(ride(plain().0, plain().1, true), (0, 0.0));
    for is_child in [false, true] {
        assert_eq!(ride(yard::relaying(), yard::client(), is_child), (1, 0.0));
    }
}

#[test]
fn a_passenger_stays_on_a_car_that_swerves_on_a_bad_link() {
    for client in [Client::builder(yard::schema()), yard::client()] {
        let link = "rtt=150ms,jitter=30ms,loss=10%";
        let (mut yard, mut rng) = (seated(yard::relaying(), client, link, true), Rng::with_seed(1));
        for _ in 0..60 {
            let walk = rng.i8(-3..=3);
            let (_, gap) = drive(&mut yard, 5, |_| Stick::walking(walk));
            assert!(gap < 0.002, "{gap} m");
        }
    }
}

fn throw_at_second(client: ClientBuilder) -> Yard {
    let mut yard = Yard::new(yard::relaying(), client, LINK, &[0.0, 20.0]);
    yard.play(1, |index| Stick { throw: index == 0, ..Stick::default() });
    yard
}

/// How far a stone has flown when its target first draws it, and from then on the furthest apart
/// that they and the thrower draw it.
fn flight(client: ClientBuilder) -> (f32, f32) {
    let mut yard = throw_at_second(client);
    let mut places = Vec::new();
    for _ in 0..75 {
        yard.rest(1);
        let [thrower, target] = [0, 1].map(|client| {
            let (stone, _) = yard.harness.clients[client].iter_drawn::<Stone>().next()?;
            yard.drawn(client, stone)
        });
        places.extend(target.map(|target| (target, (thrower.unwrap() - target).abs())));
    }
    (places[0].0 - 1.0, places.iter().map(|it| it.1).fold(0.0, f32::max))
}

#[test]
fn thrower_and_target_draw_a_predicted_stone_in_one_place() {
    let (flown, gap) = flight(Client::builder(yard::schema()));
    assert!(flown < 0.3 && (3.1..3.3).contains(&gap), "{flown} m, {gap} m");
    let (flown, gap) = flight(yard::client());
    assert!((2.8..3.0).contains(&flown) && gap < 0.01, "{flown} m, {gap} m");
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
