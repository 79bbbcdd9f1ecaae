use std::time::Duration;

use tickwire_core::harness::Harness;
use tickwire_core::{Client, Server, Time};

use crate::game::{self, Body, FIRE, IDLE, JUMP, Match, Pad, WALK};
use crate::yard::{self, Stick, Yard};

fn hosted(is_host: bool) -> Match {
    let client = Client::builder(game::schema()).host(is_host);
    Match::between(Server::builder(game::schema()), client, "off")
}

/// How many of the server's ticks pass without an input that has been sent.
fn ticks_waited(mut game: Match) -> Option<usize> {
    game.play(1, WALK);
    (0..10).position(|_| {
        game.play(1, WALK);
        game.actual().x > 0.0
    })
}

#[test]
fn a_hosts_input_is_played_on_the_next_tick() {
    assert!(ticks_waited(hosted(false)) >= Some(2));
    assert_eq!(ticks_waited(hosted(true)), Some(0));
}

#[test]
fn a_host_draws_the_newest_tick_and_never_rolls_back() {
    let mut game = hosted(true);
    for _ in 0..60 {
        game.shove(0.3);
        let sent = game.actual().x;
        game.play(1, WALK);
        assert!((game.drawn_x(game.avatar) - sent).abs() < 0.01);
    }
    let (player, server) = (game.player, &game.harness.server);
    assert_eq!((game.rollbacks(), server.input_stats(player).unwrap().starved), (0, 0));
    let rewound_ticks = server.tick().0 as f64 - server.view_tick(player).unwrap();
    assert!((1.0..=2.0).contains(&rewound_ticks), "{rewound_ticks}");
}

#[test]
fn a_hosts_press_happens_once_at_any_frame_rate() {
    for frame_rate in [20, 60, 144] {
        let mut server = Server::builder(game::schema()).build().unwrap();
        let mut client = server.connect_local(Client::builder(game::schema()).host(true)).unwrap();
        let (avatar, mut presses) = (server.spawn(), 0);
        server.set(avatar, &Body::default()).unwrap();
        for frame in 0..5 * frame_rate {
            let now = Time::from(Duration::from_secs(frame) / frame_rate as u32);
            let presses_now = (frame_rate..4 * frame_rate).contains(&frame) && frame % 7 == 0;
            presses += u32::from(presses_now);
            client.receive(now);
            let pad = if presses_now { JUMP } else { IDLE };
            client.predict(&pad, |_| unreachable!("a host runs no step")).unwrap();
            client.send(now);
            while server.tick().0 <= frame * 60 / frame_rate {
                server.receive(now);
                server.set_owner(avatar, client.player()).unwrap();
                server.simulate(game::step).unwrap();
                server.send(now);
            }
        }
        assert_eq!(client.drawn::<Body>(avatar).unwrap().jumps, presses, "at {frame_rate} Hz");
        assert_eq!(server.input_stats(client.player().unwrap()).unwrap().starved, 0);
    }
}

#[test]
fn a_guest_predicts_a_host_who_pushes_them() {
    let mut yard = Yard::new(yard::relaying(), yard::client(), "off", &[0.0, 1.5]);
    let host = yard::client().host(true).resume(yard.harness.clients[0].ticket().unwrap());
    yard.harness.clients[0] = yard.harness.server.connect_local(host).unwrap();
    yard.harness.clients[1].set_link_simulation("rtt=150ms".parse().unwrap()).unwrap();
    yard.rest(400);
    assert_eq!(yard.rollbacks_in(300, |index| Stick::walking((index == 0).into())), 1);
    assert_eq!(yard.harness.clients[0].rollbacks().count(), 0);
    assert!(yard.actual(yard.walkers[1]) > 7.0);
}

#[test]
fn an_input_that_is_set_on_the_server_is_played_next_and_keeps_its_press() {
    let mut harness = Harness::new(Server::builder(game::schema()).build().unwrap(), 1);
    let player = game::join(&mut harness, Client::builder(game::schema()));
    let played = |server: &mut Server| server.simulate(|world| world.input_of(player)).unwrap();
    harness.server.set_input(player, &JUMP).unwrap();
    harness.server.set_input(player, &WALK).unwrap();
    assert_eq!(played(&mut harness.server), Some(Pad { jump: true, ..WALK }));
    harness.server.set_input(player, &FIRE).unwrap();
    harness.step();
    assert_eq!(played(&mut harness.server), Some(FIRE));
}
