use std::collections::BTreeMap;
use std::time::Duration;

use tickwire_core::Server;
use tickwire_core::prediction::Step;

use crate::game::{self, Body, Hitbox, IDLE, Match, Pad};

#[test]
fn the_server_reads_what_the_player_drew_even_what_is_never_sent() {
    for snapshot_ticks in [1, 3] {
        let server = Server::builder(game::schema()).ticks_per_snapshot(snapshot_ticks);
        let mut game = Match::with(server, "rtt=100ms,jitter=20ms");
        let (player, target) = (game.player, game.server().spawn());
        let (mut drawn, mut between_ticks) = (BTreeMap::<_, f32>::new(), 0);
        for frame in 0..200 {
            game.harness.step();
            let server = game.server();
            let x = server.tick().0 as f32;
            server.set(target, &Body { x, jumps: 0 }).unwrap();
            server.set(target, &Hitbox(x + 0.5)).unwrap();
            let seen = server.simulate(|world: &mut Step<Pad>| world.seen_by(player, target));
            if let Some(&drawn_x) = drawn.get(&server.tick()) {
                let Hitbox(hitbox) = seen.unwrap().unwrap();
                assert!((hitbox - 0.5 - drawn_x).abs() < 0.04, "{hitbox} for {drawn_x}");
                between_ticks += u32::from((0.1..0.9).contains(&drawn_x.fract()));
            }
            let client = game.client();
            let last = client.predicted_tick();
            client.predict(&Pad { walk: frame as i8, ..IDLE }, |_| {}).unwrap();
            if frame > 40 && client.predicted_tick() > last {
                drawn.insert(
                    client.predicted_tick().unwrap(),
                    client.drawn::<Body>(target).unwrap().x,
                );
            }
        }
        assert!(between_ticks > 30);
    }
}

fn rewound_ticks(game: &mut Match) -> f64 {
    let player = game.player;
    game.server().tick().0 as f64 - game.server().view_tick(player).unwrap()
}

#[test]
fn a_rewind_stops_at_the_maximum() {
    let mut game = Match::on("rtt=700ms");
    assert!((rewound_ticks(&mut game) - 24.0).abs() < 0.01);
    game.server().set_max_rewind(Duration::ZERO);
    assert_eq!(rewound_ticks(&mut game), 0.0);
}
