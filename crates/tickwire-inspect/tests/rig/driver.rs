//! Runs the test game one command at a time, for tests in other processes.
//!
//! It prints the panel's address, then `ok` after each line of standard input. With the argument
//! `capture FILE` it also records, and with `replay FILE` it only serves that capture. With
//! `match` it plays a short one, and serves its replay. It ends in good order when its input does.

mod forest;
mod game;

use std::io::Cursor;

use game::{Dial, Game};
use tickwire_core::link::Budget;
use tickwire_core::replay::{Recordable, Replay};
use tickwire_core::replication::{BaselineMode, ReplicationOptions, Visibility};
use tickwire_core::{Client, LedgerDetail, PlayerId};
use tickwire_inspect::alerts::Rule;
use tickwire_inspect::{Capture, Inspector, ReplayPage};

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let wall = Dial::default();
    let builder = Inspector::builder().listen(0).title("rig").clock(wall.clock());
    let builder = builder.alert(Rule::above("queue", 10.0));
    let inspector = match &arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["replay", file] => return replay(file),
        ["match"] => return recorded_match(),
        ["capture", file] => builder.capture(file),
        ["token", token] => builder.token(*token),
        ["listen", address] => builder.listen(address),
        _ => builder,
    };
    let inspector = inspector.start().unwrap();
    println!("{}", inspector.url().unwrap());
    let mut running = None;
    for line in std::io::stdin().lines().map(Result::unwrap) {
        match (&line.split(' ').collect::<Vec<_>>()[..], &mut running) {
            (["start", kind], _) => running = Some(start(&inspector, kind)),
            (["stop"], _) => running = None,
            (["wait", millis], _) => wall.turn(millis.parse().unwrap()),
            (command, Some(game)) => obey(game, &inspector, command),
            (command, None) => panic!("{command:?} needs a game"),
        }
        println!("ok");
    }
}

fn replay(file: &str) {
    let panel = Capture::open(file).unwrap().serve("0", None).unwrap();
    println!("{}", panel.url());
    std::io::stdin().lines().for_each(drop);
}

fn recorded_match() {
    let mut game = Game::new(LedgerDetail::Off);
    let (server, runner) = (&mut game.harness.server, game.entities[0]);
    let writer = server.record(Vec::new());
    server.set_visibility(game.entities[1], Visibility::OWNER).unwrap();
    for tick in 0..900 {
        if tick == 200 {
            game.harness.join();
        }
        if tick == 600 {
            game.harness.server.bookmark("<b>goal</b>");
            game.harness.server.despawn(runner);
            game.entities.remove(0);
        }
        game.tick();
    }
    let replay = Replay::new(Cursor::new(writer.finish().unwrap())).unwrap();
    let (ticks, client) = (replay.ticks(), Client::without_schema().play(replay).unwrap());
    let panel = ReplayPage::new(client, "match", ticks).unwrap().serve("0", None).unwrap();
    println!("{}", panel.url());
    std::io::stdin().lines().for_each(drop);
}

fn start(inspector: &Inspector, kind: &str) -> Game {
    let mut game = match kind {
        "ledger" => Game::new(LedgerDetail::WithEntities),
        // Every snapshot then has all that changed within a round trip.
        "acknowledged" => {
            let options = ReplicationOptions::default().baselines(BaselineMode::Acknowledged);
            Game::with(LedgerDetail::Off, options)
        }
        _ => Game::new(LedgerDetail::Off),
    };
    inspector.attach(&mut game.harness.server);
    game
}

fn obey(game: &mut Game, inspector: &Inspector, command: &[&str]) {
    let harness = &mut game.harness;
    let player = |id: &str| PlayerId(id.parse().unwrap());
    match command {
        ["play", readings] => game.play(inspector, readings.parse().unwrap()),
        ["play-until-capture-fails"] => while game.play_one(inspector).is_ok() {},
        ["untimed", millis] => game.untimed_ms = millis.parse().unwrap(),
        ["spawn", count] => game.spawn(count.parse().unwrap()),
        ["unplaced", count] => game.spawn_unplaced(count.parse().unwrap()),
        ["unpredicted"] => {
            game.despawn_unpredicted();
            inspector.observe_warnings(game.harness.clients[0].warnings());
        }
        ["idle"] => game.idle = true,
        ["trade"] => game.trading = true,
        ["physics", millis] => game.physics_ms = millis.parse().unwrap(),
        ["join"] => drop(harness.add_client(Client::builder(harness.server.schema().clone()))),
        ["kick", id] => assert!(harness.server.kick(player(id), "test")),
        ["predict"] => harness.server.set_owner(game.entities[11], Some(PlayerId(1))).unwrap(),
        ["desync"] => forest::desync(harness, inspector),
        ["attach-client"] => inspector.attach(&mut harness.clients[0]),
        ["server-link", spec] => harness.server.set_link_simulation(spec.parse().unwrap()).unwrap(),
        ["client-link", index, spec] => {
            let client = &mut harness.clients[index.parse::<usize>().unwrap()];
            client.set_link_simulation(spec.parse().unwrap()).unwrap();
        }
        ["budget", id, bytes] => {
            harness.server.set_budget(player(id), Budget::BytesPerSecond(bytes.parse().unwrap()));
        }
        ["name", index, name] => {
            inspector.name_entity(game.entities[index.parse::<usize>().unwrap()], name);
        }
        ["publish", name, subject, value] => inspector.publish(name, subject, value.parse().ok()),
        other => panic!("unknown command {other:?}"),
    }
}
