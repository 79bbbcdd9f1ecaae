//! Cars and their passengers, on a line.

use tickwire_core::harness::Harness;
use tickwire_core::prediction::{Input, PredictionError, RollbackCause, Step};
use tickwire_core::replication::{View, Visibility, WorldError};
use tickwire_core::{Entity, PlayerId, Replicate, Schema, Server};

#[derive(Replicate, Clone, Copy, Debug, Default, PartialEq)]
struct Place(#[replicate(step = 0.01)] f32);

#[derive(Replicate, Clone, Copy, Default)]
struct Pad {
    goes: bool,
    /// Gets into the car, or out of it.
    door: bool,
    /// Spawns a trailer with a load and a flag, or despawns it.
    trailer: bool,
}

impl Input for Pad {
    fn repeat(&self) -> Self {
        Self { goes: self.goes, ..Self::default() }
    }
}

#[derive(Replicate)]
struct Car;

#[derive(Replicate)]
struct Person;

#[derive(Replicate)]
struct Trailer;

const IDLE: Pad = Pad { goes: false, door: false, trailer: false };
const GO: Pad = Pad { goes: true, ..IDLE };
const DOOR: Pad = Pad { door: true, ..IDLE };
const TRAILER: Pad = Pad { trailer: true, ..GO };

fn step(world: &mut Step<Pad>) {
    world.each(|world, car, Car| {
        let (pad, Place(x)) = (world.input(car).unwrap_or_default(), world.get(car).unwrap());
        world.set(car, &Place(x + if pad.goes { 0.25 } else { 0.0 }));
        let trailer = world.iter::<Trailer>().next();
        match trailer {
            Some((trailer, _)) if pad.trailer => world.despawn(trailer),
            None if pad.trailer => {
                let [trailer, load] = [(); 2].map(|()| world.spawn(world.owner(car)));
                let flag = world.spawn(None);
                world.set(trailer, &Trailer);
                for (child, parent) in [(trailer, car), (load, trailer), (flag, load)] {
                    world.set(child, &Place(x));
                    world.set_parent(child, Some(parent));
                }
            }
            _ => {}
        }
    });
    world.each(|world, person, Person| {
        if world.input(person).is_some_and(|pad| pad.door) {
            let car = world.iter::<Car>().next().map(|it| it.0);
            world.set_parent(person, car.filter(|_| world.parent(person).is_none()));
        }
    });
    world.each(|world, entity, _: Place| {
        let root = std::iter::successors(world.parent(entity), |&it| world.parent(it)).last();
        if let Some(place) = root.and_then(|root| world.get::<Place>(root)) {
            world.set(entity, &place);
        }
    });
}

/// The first client drives the car, and the second owns the person.
struct Road {
    game: Harness,
    car: Entity,
    person: Entity,
}

impl Road {
    fn new() -> Self {
        let schema = Schema::builder().component::<Place>().component::<Car>();
        let schema = schema.component::<Person>().component::<Trailer>().message::<Pad>();
        let mut game = Harness::new(Server::builder(schema.build().unwrap()).build().unwrap(), 3);
        game.set_link("rtt=150ms".parse().unwrap()).unwrap();
        let [car, person] = [game.join(), game.join()].map(|player| {
            let entity = game.server.spawn();
            game.server.set(entity, &Place(0.0)).unwrap();
            game.server.set_owner(entity, Some(player)).unwrap();
            entity
        });
        game.server.set(car, &Car).unwrap();
        game.server.set(person, &Person).unwrap();
        let mut road = Self { game, car, person };
        road.play(120, [IDLE; 2]);
        assert_eq!(road.rollbacks(), [1; 2], "each has had its entity appear");
        road
    }

    fn play(&mut self, ticks: u32, pads: [Pad; 2]) {
        for _ in 0..ticks {
            self.game.step();
            self.game.server.simulate(step).unwrap();
            let clients = self.game.clients.iter_mut().zip(pads);
            clients.for_each(|(client, pad)| client.predict(&pad, step).unwrap());
        }
    }

    fn rollbacks(&self) -> [u64; 2] {
        [0, 1].map(|client| self.game.clients[client].rollbacks().count())
    }

    fn drawn(&self, client: usize, entity: Entity) -> f32 {
        self.game.clients[client].drawn::<Place>(entity).unwrap().0
    }

    fn check_ride(&mut self, ticks: u32) {
        for _ in 0..ticks {
            self.play(1, [GO, IDLE]);
            for client in 0..2 {
                assert_eq!(self.drawn(client, self.person), self.drawn(client, self.car));
                assert_eq!(self.game.clients[client].drawn_parent(self.person), Some(self.car));
            }
        }
    }
}

#[test]
fn a_passenger_is_drawn_on_the_car_by_its_driver_and_by_itself() {
    let mut road = Road::new();
    road.play(30, [GO, IDLE]);
    road.game.server.set_parent(road.person, Some(road.car)).unwrap();
    road.play(40, [GO, IDLE]);
    road.check_ride(300);
    assert!(road.drawn(0, road.person) > road.drawn(1, road.person) + 2.0);
    assert_eq!(road.rollbacks(), [1; 2]);
}

#[test]
fn getting_in_and_out_is_predicted() {
    let mut road = Road::new();
    road.play(1, [IDLE, DOOR]);
    assert_eq!(road.game.clients[1].drawn_parent(road.person), Some(road.car));
    assert_eq!(road.game.clients[1].parent(road.person), None);
    road.play(60, [IDLE; 2]);
    road.check_ride(60);
    road.play(60, [IDLE; 2]);
    road.play(1, [IDLE, DOOR]);
    road.play(60, [IDLE; 2]);
    road.play(60, [GO, IDLE]);
    assert_eq!(road.game.server.parent(road.person), None);
    assert_eq!([road.drawn(0, road.person), road.drawn(1, road.person)], [15.0; 2]);
    assert!(road.game.clients[0].predicted_entities().eq([road.car]));
    assert_eq!(road.rollbacks(), [1; 2]);
}

#[test]
fn a_change_of_parent_that_the_server_does_not_make_is_rolled_back() {
    let mut road = Road::new();
    road.play(1, [IDLE, DOOR]);
    road.game.server.remove::<Car>(road.car);
    road.play(40, [IDLE; 2]);
    let client = &road.game.clients[1];
    let rollback = client.rollbacks().recent().next_back().unwrap();
    assert_eq!(rollback.cause, RollbackCause::Mispredicted);
    assert_eq!(rollback.mismatch.as_ref().unwrap().field, "parent");
    assert_eq!(client.drawn_parent(road.person), None);
}

#[test]
fn a_family_is_spawned_and_despawned_without_a_rollback() {
    let mut road = Road::new();
    let drawn = |road: &Road| road.game.clients[0].iter_drawn::<Place>().count();
    road.play(1, [TRAILER, IDLE]);
    assert_eq!(drawn(&road), 4);
    road.play(60, [GO, IDLE]);
    let client = &road.game.clients[0];
    let family = std::iter::successors(Some(road.car), |&it| client.children(it).next());
    let places: Vec<_> = family.map(|entity| road.drawn(0, entity)).collect();
    assert_eq!(places, [places[0]; 4]);

    road.play(1, [TRAILER, IDLE]);
    for _ in 0..60 {
        assert_eq!(drawn(&road), 2);
        road.play(1, [GO, IDLE]);
    }
    assert_eq!((road.game.server.entity_count(), road.rollbacks()), (2, [1; 2]));
}

#[test]
fn a_child_that_the_game_chooses_to_predict_stays_ahead_of_its_parent() {
    let mut road = Road::new();
    let deck = road.game.server.spawn();
    road.game.server.set_parent(road.car, Some(deck)).unwrap();
    road.play(60, [GO, IDLE]);
    assert!((road.drawn(0, road.car) - road.drawn(1, road.car)).abs() < 0.5);
    road.game.clients[0].set_predicted(road.car, true);
    road.play(60, [GO, IDLE]);
    assert!(road.drawn(0, road.car) > road.drawn(1, road.car) + 2.0);
    assert_eq!(road.rollbacks(), [1; 2]);
}

#[test]
fn the_call_that_runs_a_step_reports_its_cycle() {
    let Road { mut game, car, person } = Road::new();
    let outcome = game.server.simulate(|world: &mut Step<Pad>| {
        world.set_parent(person, Some(car));
        world.set_parent(car, Some(person));
    });
    assert!(matches!(outcome, Err(PredictionError::Hierarchy(WorldError::Cycle(it))) if it == car));
    assert_eq!([car, person].map(|it| game.server.parent(it)), [None, Some(car)]);
}

#[test]
fn one_step_for_both_ends_hides_places_and_hands_over() {
    let Road { mut game, car, person } = Road::new();
    let (driver, walker) = (PlayerId(1), PlayerId(2));
    game.server.set_view(walker, View::new([0.0, 0.0], 10.0));
    let rules = |world: &mut Step<Pad>| {
        world.set_visibility(car, Visibility::NEARBY);
        world.set_position(car, [50.0, 0.0]);
        if world.input(car).is_some_and(|pad| pad.door) {
            let exhaust = world.spawn_from(car, driver);
            world.set(exhaust, &Trailer);
            world.set_owner(person, None);
            world.set_singleton(&Place(3.0));
        }
    };
    for tick in 0..60 {
        game.step();
        game.server.simulate(rules).unwrap();
        game.clients[0].predict(&if tick == 20 { DOOR } else { IDLE }, rules).unwrap();
        assert_eq!(game.clients[0].iter_drawn::<Trailer>().count(), usize::from(tick >= 20));
        assert_eq!(game.clients[1].iter::<Trailer>().count(), 0);
    }
    let [driver, walker] = &game.clients[..] else { unreachable!() };
    assert!(walker.entities().eq([person]));
    assert_eq!((walker.owner(person), walker.singleton()), (None, Some(Place(3.0))));
    assert_eq!((driver.rollbacks().count(), driver.warnings().iter().count()), (1, 0));
}

#[test]
fn a_predicted_childs_drawn_parent_changes_only_with_its_drawn_place() {
    let mut road = Road::new();
    let (car, person) = (road.car, road.person);
    road.game.server.set_owner(person, road.game.server.owner(car)).unwrap();
    road.game.server.set_parent(person, Some(car)).unwrap();
    road.play(120, [IDLE; 2]);
    road.game.server.set_parent(person, None).unwrap();
    road.game.server.set(person, &Place(9.0)).unwrap();
    for _ in 0..30 {
        let parent = road.game.clients[0].drawn_parent(person);
        road.game.step();
        let client = &mut road.game.clients[0];
        assert_eq!(client.drawn_parent(person), parent, "the snapshot alone changed it");
        client.predict(&IDLE, step).unwrap();
    }
    assert_eq!(road.game.clients[0].drawn_parent(person), None);
}
