use tickwire_core::session::Warning;

use crate::game::*;

#[test]
fn a_game_that_does_nothing_wrong_gets_no_warning() {
    let (mut game, _) = start_with_pawn(server(), "rtt=150ms,jitter=60ms,loss=20%");
    (0..20).for_each(|_| _ = play(&mut game, FIRE, 1) + play(&mut game, WALK, 20));
    assert_eq!(game.server.warnings().iter().chain(game.clients[0].warnings().iter()).count(), 0);
}

#[test]
fn each_write_to_what_the_client_does_not_predict_is_counted() {
    let (mut game, pawn) = start_with_pawn(server(), "rtt=100ms");
    let coin = spawn(&mut game.server, Health(1));
    play(&mut game, IDLE, 10);
    let pick_up = |world: &mut Step<Keys>| {
        let theirs = world.spawn(None);
        [coin, pawn, theirs].into_iter().for_each(|entity| world.set(entity, &Health(0)));
        world.remove::<Health>(coin);
        world.despawn(coin);
    };
    game.clients[0].simulate(pick_up).unwrap();
    game.server.simulate(pick_up).unwrap();
    assert_eq!(Vec::from_iter(game.clients[0].warnings().iter()), [(Warning::UnpredictedWrite, 3)]);
    assert_eq!(game.server.warnings().iter().count(), 0);
}

#[test]
fn nearby_without_a_position_is_counted_once_for_each_entity() {
    let (mut game, _) = start(server(), "off", 1);
    let entities = [(); 3].map(|()| game.server.spawn());
    entities.iter().for_each(|&it| game.server.set_visibility(it, Visibility::NEARBY).unwrap());
    game.server.set_position(entities[0], [0.0, 0.0]).unwrap();
    game.run(10);
    let warnings = Vec::from_iter(game.server.warnings().iter());
    assert_eq!(warnings, [(Warning::NearbyWithoutPosition, 2)]);
}

#[test]
fn a_step_that_asks_for_a_type_outside_the_schema_is_counted_on_both_ends() {
    #[derive(Replicate)]
    struct Forgotten;

    let (mut game, pawn) = start_with_pawn(server(), "off");
    type Rules<'a> = &'a dyn Fn(&mut Step<Keys>);
    let steps: [Rules; 3] = [
        &|world| world.each(|_, _, Forgotten| {}),
        &|world| _ = world.iter::<Forgotten>().count(),
        &|world| _ = world.get::<Forgotten>(pawn),
    ];
    for step in steps {
        game.server.simulate(step).unwrap();
        game.clients[0].simulate(step).unwrap();
    }
    for warnings in [game.server.warnings(), game.clients[0].warnings()] {
        assert_eq!(Vec::from_iter(warnings.iter()), [(Warning::ComponentNotInSchema, 3)]);
    }
}

#[test]
fn a_snapshot_that_cannot_be_decoded_is_counted() {
    let (mut game, _) = start(server(), "rtt=20ms", 1);
    spawn(&mut game.server, Cart);
    for link in ["rtt=20ms", "rtt=3s", "rtt=20ms"] {
        set_link(&mut game, link);
        game.run(2);
    }
    game.run(120);
    assert_eq!(
        Vec::from_iter(game.clients[0].warnings().iter()),
        [(Warning::UndecodedSnapshot, 2)]
    );
}
