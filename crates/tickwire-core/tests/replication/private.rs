//! Components that a team sees, or players whom the game names.

use std::time::Duration;

use tickwire_core::harness::Harness;
use tickwire_core::replication::{ReplicationOptions, Unshared, Visibility, WorldError};
use tickwire_core::schema::{Access, Field, SchemaBuilder};
use tickwire_core::{
    Change, Entity, LedgerDetail, PlayerId, Replicate, Schema, Server, ServerBuilder,
};

use crate::game::{Inventory, Position, changes, circle, spawn_at, start};

#[derive(Replicate, Clone, Copy, Debug, PartialEq)]
#[replicate(access = Team)]
struct Boost(u32);

#[derive(Replicate, Clone, Copy, Debug, PartialEq)]
#[replicate(access = OwnerOnly)]
struct Gold(u32);

#[derive(Replicate, Clone, Debug, PartialEq)]
#[replicate(access = OwnerOnly)]
struct Hand(Vec<u32>);

const OWNER: PlayerId = PlayerId(1);
const ALLY: PlayerId = PlayerId(2);
const ENEMY: PlayerId = PlayerId(3);

fn schema() -> SchemaBuilder {
    let public = Schema::builder().component::<Position>().component::<Inventory>();
    public.component::<Gold>().component::<Hand>().component::<Boost>()
}

fn server() -> ServerBuilder {
    Server::builder(schema().build().unwrap()).tick_rate(30)
}

fn spawn_car(server: &mut Server) -> Entity {
    let car = spawn_at(server, 0.0, 0.0);
    server.set(car, &Boost(1)).unwrap();
    server.set(car, &Gold(2)).unwrap();
    server.set(car, &Hand(Vec::from_iter((0..600).map(|it| it * it * it)))).unwrap();
    server.set_owner(car, Some(OWNER)).unwrap();
    car
}

fn start_match(server: ServerBuilder, link: &str) -> (Harness, Entity) {
    let mut game = start(server, link, 3);
    for (player, team) in [(OWNER, 0), (ALLY, 0), (ENEMY, 1)] {
        game.server.set_team(player, Some(team));
    }
    let car = spawn_car(&mut game.server);
    (game, car)
}

/// Once all has arrived, the initials of the private components that each client has.
fn seen(game: &mut Harness, car: Entity) -> [String; 3] {
    fn initial<T: Replicate + PartialEq>(game: &Harness, client: usize, car: Entity) -> bool {
        let copy = game.clients[client].get::<T>(car);
        assert!(copy.is_none() || copy == game.server.get(car));
        copy.is_some()
    }
    game.step();
    let is_current = |it: &mut Harness| it.server.players().all(|p| it.server.is_current(p));
    assert!(game.run_until(Duration::from_secs(60), is_current));
    [0, 1, 2].map(|client| {
        let has = [initial::<Boost>, initial::<Gold>, initial::<Hand>];
        "BGH".chars().zip(has).filter(|it| it.1(game, client, car)).map(|it| it.0).collect()
    })
}

#[test]
fn a_team_component_follows_teams_and_owners() {
    let (mut game, car) = start_match(server(), "rtt=100ms,loss=20%");
    assert_eq!(seen(&mut game, car), ["BGH", "B", ""]);
    let mut after = |change: &dyn Fn(&mut Server)| {
        change(&mut game.server);
        seen(&mut game, car)
    };
    assert_eq!(after(&|it| it.set(car, &Boost(9)).unwrap()), ["BGH", "B", ""]);
    assert_eq!(after(&|it| it.set_team(OWNER, Some(1))), ["BGH", "", "B"]);
    assert_eq!(after(&|it| it.set_team(ENEMY, None)), ["BGH", "", ""]);
    assert_eq!(after(&|it| it.set_entity_team(car, Some(0)).unwrap()), ["BGH", "B", ""]);
    assert_eq!(after(&|it| it.set_owner(car, None).unwrap()), ["", "B", ""]);
    assert_eq!(after(&|it| it.set_entity_team(car, None).unwrap()), ["", "", ""]);
    assert_eq!(after(&|it| it.set_team(OWNER, Some(0))), ["", "", ""]);
    assert_eq!(after(&|it| it.set_owner(car, Some(ALLY)).unwrap()), ["B", "BGH", ""]);
    assert_eq!(after(&|it| it.set_visibility(car, Visibility::OWNER).unwrap()), ["", "BGH", ""]);
}

#[test]
fn one_component_is_revealed_to_one_player_in_snapshots_or_apart_from_them() {
    let hand = schema().build().unwrap().component_id::<Hand>().unwrap();
    for options in [ReplicationOptions::default(), ReplicationOptions::default().send_apart(hand)] {
        let (mut game, car) = start_match(server().replication(options), "rtt=100ms,loss=20%");
        let mut after = |change: &dyn Fn(&mut Server) -> Result<(), WorldError>| {
            change(&mut game.server).unwrap();
            seen(&mut game, car)
        };
        assert_eq!(after(&|it| it.reveal_component::<Hand>(ENEMY, car)), ["BGH", "B", "H"]);
        assert_eq!(after(&|it| it.reveal_component::<Gold>(ALLY, car)), ["BGH", "BG", "H"]);
        assert_eq!(after(&|it| it.reveal_component::<Boost>(ENEMY, car)), ["BGH", "BG", "BH"]);
        assert_eq!(after(&|it| it.set(car, &Hand(vec![7]))), ["BGH", "BG", "BH"]);
        assert_eq!(after(&|it| it.set_owner(car, None)), ["", "G", "BH"]);

        game.server.unreveal_component::<Hand>(ENEMY, car);
        game.server.remove::<Gold>(car);
        assert_eq!(seen(&mut game, car), ["", "", "B"]);
        game.server.despawn(car);
        let heir = spawn_car(&mut game.server);
        assert_eq!(heir.index(), car.index());
        assert_eq!(seen(&mut game, heir), ["BGH", "B", ""]);
    }
}

#[test]
fn a_client_hears_of_a_component_that_comes_and_goes_with_its_team() {
    let (mut game, car) = start_match(server(), "rtt=100ms");
    let boost = game.clients[2].component_id::<Boost>().unwrap();
    for (team, change) in [(0, Change::Changed(car, boost)), (1, Change::Removed(car, boost))] {
        seen(&mut game, car);
        changes(&mut game.clients[2]);
        game.server.set_team(ENEMY, Some(team));
        seen(&mut game, car);
        assert_eq!(changes(&mut game.clients[2]), [change]);
    }
}

#[test]
fn a_players_bytes_say_nothing_of_components_that_it_is_not_sent() {
    let bytes = |is_busy: bool| {
        let options = ReplicationOptions::default().learn_codes(false);
        let (mut game, car) = start_match(server().replication(options), "rtt=100ms");
        game.server.reveal_component::<Hand>(ENEMY, car).unwrap();
        seen(&mut game, car);
        for tick in 0..60 {
            if is_busy {
                game.server.set(car, &Gold(tick * tick)).unwrap();
                game.server.set(car, &Boost(tick * tick)).unwrap();
                game.server.set_team(ALLY, Some(tick % 2));
            }
            game.step();
        }
        [ALLY, ENEMY].map(|player| game.server.link_stats(player).unwrap().sent_bytes)
    };
    let ([ally, enemy], [busy_ally, busy_enemy]) = (bytes(false), bytes(true));
    assert!(busy_ally > ally);
    assert_eq!(busy_enemy, enemy);
}

#[test]
fn a_large_public_value_is_not_sent_again_with_a_reveal() {
    let (mut game, car) = start_match(server(), "rtt=100ms");
    game.server.set(car, &Inventory(Vec::from_iter((0..5000).map(|it| it * it)))).unwrap();
    seen(&mut game, car);
    let sent = |game: &Harness| game.server.link_stats(ENEMY).unwrap().sent_bytes;
    let before = sent(&game);
    game.server.reveal_component::<Gold>(ENEMY, car).unwrap();
    assert_eq!(seen(&mut game, car)[2], "G");
    assert!(sent(&game) - before < 500, "{}", sent(&game) - before);
}

#[test]
fn team_components_are_shared_and_a_steady_tick_allocates_nothing() {
    let (mut game, _) = start_match(server().ledger(LedgerDetail::Standard), "rtt=60ms");
    let cars = Vec::from_iter((0..100).map(|_| spawn_at(&mut game.server, 0.0, 0.0)));
    for (&car, number) in cars.iter().zip(0..) {
        game.server.set_entity_team(car, Some(number % 2)).unwrap();
    }
    game.server.reveal_component::<Boost>(ALLY, cars[1]).unwrap();
    let play = |game: &mut Harness| {
        for _ in 0..600 {
            let tick = game.server.tick().0 as u32;
            circle(&mut game.server, &cars);
            cars.iter().for_each(|&car| game.server.set(car, &Boost(tick % 100)).unwrap());
            game.step();
        }
    };
    play(&mut game);
    let before = game.server.replication_stats(ALLY).unwrap();
    assert_eq!(allocation_counter::measure(|| play(&mut game)).count_total, 0);
    let after = game.server.replication_stats(ALLY).unwrap();
    assert_eq!(after.shared_records - before.shared_records, 99 * 600);
    let count = |cause| after.unshared.count(cause) - before.unshared.count(cause);
    assert_eq!(count(Unshared::Private), 600);
    assert_eq!(game.clients[1].iter::<Boost>().count(), 52);
}

#[test]
fn a_type_is_never_sent_to_more_players_than_its_derive_allows() {
    #[derive(Replicate)]
    struct Car {
        tank: Option<Boost>,
    }
    let refusal = |schema: SchemaBuilder| schema.build().unwrap_err().to_string();
    let nested = refusal(Schema::builder().component::<Car>());
    assert!(nested.contains("Car.tank") && nested.contains("`access = Team`"), "{nested}");
    let widened = refusal(Schema::builder().component_with::<Gold>(Access::Team));
    assert!(widened.contains("`access = OwnerOnly`"), "{widened}");
    Schema::builder().component_with::<Car>(Access::OwnerOnly).message::<Car>().build().unwrap();
}

#[test]
fn what_cannot_be_revealed_is_refused_by_name() {
    let schema = (0..15).fold(schema(), |schema, number| {
        schema.dynamic_component_with(&format!("Card{number}"), [Field::bool("up")], Access::Team)
    });
    let mut server = Server::builder(schema.build().unwrap()).build().unwrap();
    let table = server.spawn();
    let public = server.reveal_component::<Position>(ALLY, table);
    assert_eq!(public, Err(WorldError::NotPrivate("Position".into())));
    let mut reveal = |number| {
        let card = server.schema().component_named(&format!("Card{number}")).unwrap();
        server.reveal_component_by_id(ALLY, table, card)
    };
    (0..14).chain(0..14).try_for_each(&mut reveal).unwrap();
    assert_eq!(reveal(14), Err(WorldError::TooManyRevealed("Card14".into())));
    server.despawn(table);
    assert_eq!(server.reveal_component::<Gold>(ALLY, table), Err(WorldError::NoSuchEntity(table)));
}
