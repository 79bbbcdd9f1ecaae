//! Compiles and plays the code that the manual's pages on prediction show.

mod game;
mod sockets;

use tickwire::harness::Harness;

use crate::game::{Keys, Position, Runner, client_frame, new_server, server_tick};

#[test]
fn every_listing_in_the_tutorial_is_compiled_here() {
    let unix = |text: &str| text.replace("\r\n", "\n");
    let page = unix(include_str!("../../../../docs/learn/rust.md"));
    let code = unix(concat!(include_str!("game.rs"), include_str!("sockets.rs")));
    let listings: Vec<&str> =
        page.split("```rust\n").skip(1).filter_map(|rest| rest.split("```").next()).collect();
    assert!(listings.len() >= 8);
    for listing in listings {
        assert!(code.contains(listing), "this listing differs from the code:\n{listing}");
    }
}

#[test]
fn a_tag_counts_where_the_tagger_saw_the_runner_and_a_throw_is_heard_once() {
    let mut game = Harness::new(new_server().unwrap(), 1);
    game.set_link("rtt=200ms".parse().unwrap()).unwrap();
    let players = [game.join(), game.join()];
    server_tick(&mut game.server).unwrap();
    let [tagger, runner] = players.map(|player| game.server.owned_by(player).next().unwrap());
    let (mut sounds, mut has_tagged) = (Vec::new(), false);
    for tick in 0..200 {
        let is_level = game.clients[0].drawn(runner).is_some_and(|at: Position| at.x < 5.1);
        let tag = is_level && !std::mem::replace(&mut has_tagged, true);
        let keys = Keys { tag, throw: tick == 60, ..Keys::default() };
        sounds.extend(client_frame(&mut game.clients[0], keys).unwrap());
        client_frame(&mut game.clients[1], Keys { right: -1, ..Keys::default() }).unwrap();
        game.step();
        server_tick(&mut game.server).unwrap();
    }
    assert_eq!((game.server.get(tagger), sounds), (Some(Runner { tags: 1 }), vec!["whoosh"]));
}

#[test]
fn a_distant_runners_ball_does_not_give_it_away() {
    let mut game = Harness::new(new_server().unwrap(), 1);
    let thrower = [game.join(), game.join()][1];
    server_tick(&mut game.server).unwrap();
    let runner = game.server.owned_by(thrower).next().unwrap();
    game.server.set(runner, &Position { x: -100.0, y: 0.0 }).unwrap();
    for tick in 0..60 {
        game.step();
        client_frame(&mut game.clients[1], Keys { throw: tick == 30, ..Keys::default() }).unwrap();
        server_tick(&mut game.server).unwrap();
        assert!(game.clients[0].entities().all(|it| game.server.owner(it) != Some(thrower)));
    }
    assert_eq!(game.clients[1].entities().count(), 2);
}
