use tickwire_core::prediction::Step;
use tickwire_core::{Client, ClientBuilder, Server};

use crate::game::{self, Body, Facing, IDLE, Match, Pad};

fn client() -> ClientBuilder {
    Client::builder(game::schema())
}

fn match_of(client: ClientBuilder) -> Match {
    Match::between(Server::builder(game::schema()), client, "rtt=100ms")
}

#[test]
fn a_difference_under_the_threshold_causes_no_rollback_and_cannot_build_up() {
    let mut game = match_of(client().rollback_threshold("Body.x", 0.105));
    let before = game.rollbacks();
    game.shove(0.1);
    game.play(60, IDLE);
    assert_eq!((game.rollbacks(), game.predicted().x), (before, 0.0));
    for _ in 0..220 {
        game.shove(0.01);
        game.play(1, IDLE);
        // The news of four more shoves is on its way.
        assert!(game.actual().x - game.predicted().x < 0.105 + 0.045);
    }
    assert_eq!(game.rollbacks() - before, 20);
}

#[test]
fn another_fields_rollback_corrects_a_small_difference_too() {
    let mut game =
        match_of(client().rollback_threshold("Body", 5.0).rollback_threshold("Body.jumps", 0.0));
    let avatar = game.avatar;
    game.server().set(avatar, &Body { x: 0.1, jumps: 1 }).unwrap();
    assert_eq!(game.next_rollback(IDLE).mismatch.unwrap().field, "Body.jumps");
    assert_eq!(game.predicted(), game.actual());
}

#[test]
fn angles_and_rotations_are_measured_the_short_way_in_radians() {
    let turned = |radians: f32| [0.0, 0.0, (radians / 2.0).sin(), (radians / 2.0).cos()];
    for (yaw, radians, rollbacks) in [(-0.09, 0.09, 0), (-0.11, 0.0, 1), (0.0, 0.11, 1)] {
        let mut game = match_of(client().rollback_threshold("Facing", 0.1));
        let (avatar, before) = (game.avatar, game.rollbacks());
        for tick in 0..60 {
            match tick {
                0 => {
                    game.server().set(avatar, &Facing { yaw: 0.0, rotation: turned(0.0) }).unwrap()
                }
                30 => {
                    game.server().set(avatar, &Facing { yaw, rotation: turned(radians) }).unwrap()
                }
                _ => {}
            }
            game.harness.step();
            game.server().simulate(game::step).unwrap();
            let keep = |world: &mut Step<Pad>| {
                world.each(|world, it, facing: Facing| world.set(it, &facing))
            };
            game.client().predict(&IDLE, keep).unwrap();
        }
        assert_eq!(game.rollbacks() - before, rollbacks, "{yaw}, {radians}");
    }
}

#[test]
fn a_threshold_that_names_no_number_or_is_none_is_refused() {
    let mut server = Server::builder(game::schema()).build().unwrap();
    let mut refusal = |field, difference| {
        let client = client().rollback_threshold(field, difference);
        server.connect_local(client).unwrap_err().to_string()
    };
    assert_eq!(
        refusal("Body.z", 0.1),
        "`rollback_threshold` is 0.1 for `Body.z`; it must be for a number or rotation of a \
         component in the schema, named as in `Body.position`"
    );
    assert!(refusal("Bod", 0.1).contains("`Bod`"));
    assert!(refusal("Body.x", f64::NAN).ends_with("a finite number, zero or more"));
    assert!(refusal("Body.x", -1.0).ends_with("a finite number, zero or more"));
}
