//! What a recording holds.

use std::collections::BTreeMap;
use std::io::{self, Write};

use tickwire_core::replay::{MarkKind, Recordable, ReplayError};
use tickwire_core::session::Warning;
use tickwire_core::{Channel, Client, ClientEvent, Recipients, Replicate, Schema, Server, Time};

use crate::game::*;

#[test]
fn every_value_of_every_snapshot_is_played_back() {
    for ticks_per_snapshot in [1, 3] {
        let (mut game, writer) =
            Match::recorded(server().ticks_per_snapshot(ticks_per_snapshot), "4g");
        game.run(1200);
        let (mut seen, mut told) = (0, BTreeMap::new());
        each_snapshot(&mut play(writer.finish().unwrap()), |client, tick| {
            assert_eq!(of_client(client), game.truth[&tick].0, "at tick {tick}");
            follow_changes(client, &mut told);
            seen += 1;
        });
        assert_eq!(seen, game.truth.len());
    }
}

#[test]
fn a_players_view_is_what_their_client_had() {
    let (mut game, writer) = Match::recorded(server(), "off");
    let mut had = BTreeMap::new();
    for _ in 0..900 {
        game.tick();
        let worlds = game.harness.clients.iter().map(|it| without(of_client(it), &["Cloud"]));
        had.insert(game.harness.server.tick() - 1, Vec::from_iter(worlds));
    }
    assert!(had.values().any(|worlds| worlds[0].len() != worlds[2].len()), "there is no fog");
    let bytes = writer.finish().unwrap();
    for (at, &player) in game.players.iter().enumerate() {
        let mut client = play(bytes.clone());
        client.playback().unwrap().watch_as(Some(player));
        assert_eq!((client.player(), client.followed_player()), (Some(player), Some(player)));
        assert_eq!(client.owned().next(), Some(game.pawns[at]));
        each_snapshot(&mut client, |client, tick| {
            assert_eq!(without(of_client(client), &["Cloud"]), had[&tick][at], "at tick {tick}");
        });
    }
}

#[test]
fn a_client_records_what_reached_it_and_vouches_for_no_more() {
    let mut game = Match::new(server(), "rtt=100ms,jitter=30ms,loss=15%");
    let writer = game.harness.clients[2].record(Vec::new());
    game.run(300);
    game.say(game.players[2], "to you");
    game.harness.clients[2].bookmark("mine");
    game.run(300);
    let mut client = play(writer.finish().unwrap());
    assert_eq!(client.player(), Some(game.players[2]));
    let (mut whole, mut lost, mut heard) = (0, 0, Vec::new());
    each_snapshot(&mut client, |client, tick| {
        heard.extend(chat(client));
        if !game.truth.contains_key(&tick) || client.entities_at(tick).next().is_none() {
            return lost += 1;
        }
        let (shown, truth) = (of_client(client), game.public_view(2, tick));
        let (shown, truth) =
            (without(without(shown, PRIVATE), &["Cloud"]), without(truth, &["Cloud"]));
        client.entities_at(tick).for_each(|it| assert_eq!(shown[&Some(it)], truth[&Some(it)]));
        whole += 1;
    });
    assert!(whole > 420 && lost > 40, "{whole} and {lost}");
    assert_eq!(heard, ["to you"]);
    let marks = client.playback().unwrap().replay().survey().unwrap().marks;
    assert_eq!(marks[0].kind, MarkKind::Bookmark("mine".into()));
}

#[test]
fn each_view_has_the_messages_that_were_for_it() {
    let (mut game, writer) = Match::recorded(server(), "off");
    game.say(Recipients::All, "all");
    game.say(Recipients::Team(0), "team");
    game.say(Recipients::AllExcept(game.players[0]), "others");
    game.say(game.players[2], "one");
    game.say(Recipients::Observers(game.pawns[0]), "near");
    game.harness.clients[0].send_message(Channel::ReliableOrdered, &Chat("up".into())).unwrap();
    game.run(3);
    let bytes = writer.finish().unwrap();
    let heard = |player| {
        let mut client = play(bytes.clone());
        let mut playback = client.playback().unwrap();
        playback.watch_as(player);
        playback.seek(*playback.ticks().start());
        playback.step(3);
        chat(&mut client)
    };
    for (client, &player) in game.harness.clients.iter_mut().zip(&game.players) {
        assert_eq!(heard(Some(player)), chat(client));
    }
    assert_eq!(heard(Some(game.players[2])), ["all", "others", "one"]);
    assert_eq!(heard(None), ["all", "others", "near"]);
}

#[test]
fn joins_levels_and_bookmarks_are_marked() {
    let (mut game, writer) = Match::recorded(server(), "off");
    game.run(5);
    let late = game.harness.join();
    let tick = game.harness.server.tick();
    game.harness.server.bookmark(&"é".repeat(600));
    game.harness.server.change_level("docks").unwrap();
    game.run(5);
    game.harness.server.kick(late, "");
    game.run(5);
    let mut client = play(writer.finish().unwrap());
    let survey = client.playback().unwrap().replay().survey().unwrap();
    assert_eq!(survey.players(), [&game.players[..], &[late]].concat());
    let kinds = Vec::from_iter(survey.marks[4..].iter().map(|mark| mark.kind.clone()));
    assert_eq!(
        kinds,
        [
            MarkKind::Bookmark("é".repeat(512)),
            MarkKind::Level("docks".into()),
            MarkKind::Left(late)
        ]
    );
    assert_eq!((survey.marks[4].tick, survey.is_cut_short, survey.damaged_bytes), (tick, false, 0));

    assert!(matches!(client.poll_event(), Some(ClientEvent::Joined(_))));
    client.playback().unwrap().seek(tick);
    let events = Vec::from_iter(std::iter::from_fn(|| client.poll_event()));
    assert_eq!(events, [ClientEvent::LevelChanged("docks".into()), ClientEvent::WorldArrived]);
    client.playback().unwrap().step(-1);
    assert_eq!(client.level(), Some(""));
}

#[test]
fn a_second_recording_starts_in_the_middle_and_leaves_the_first_whole() {
    let (mut game, first) = Match::recorded(server().ticks_per_snapshot(2), "off");
    game.run(41);
    let second = game.harness.server.record(Vec::new());
    game.run(60);
    for (writer, least) in [(first, 50), (second, 28)] {
        let (mut client, mut seen) = (play(writer.finish().unwrap()), 0);
        each_snapshot(&mut client, |client, tick| {
            assert_eq!(of_client(client), game.truth[&tick].0);
            seen += 1;
        });
        let survey = client.playback().unwrap().replay().survey().unwrap();
        assert!(seen >= least && survey.gaps.is_empty(), "{seen}, {survey:?}");
        assert_eq!(survey.players(), game.players);
    }
}

#[test]
fn a_full_disk_is_reported_at_once_and_the_match_goes_on() {
    struct Full;
    impl Write for Full {
        fn write(&mut self, _: &[u8]) -> io::Result<usize> {
            Err(io::ErrorKind::StorageFull.into())
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let mut game = Match::new(server(), "off");
    let mut writer = game.harness.server.record(Full);
    game.tick();
    assert!(
        matches!(writer.write(), Err(ReplayError::Write(it)) if it.kind() == io::ErrorKind::StorageFull)
    );
    game.run(30);
    assert_eq!(game.harness.server.warnings().count(Warning::RecordingFailed), 1);
    assert_eq!(game.harness.clients[0].newest_tick(), Some(game.harness.server.tick() - 1));
    assert!(writer.finish().is_err());
}

#[test]
fn a_writer_that_stalls_costs_a_gap_and_bounded_memory() {
    #[derive(Replicate)]
    struct Map(Vec<u8>);
    let schema = Schema::builder().component::<Map>().build().unwrap();
    let mut server = Server::builder(schema).build().unwrap();
    let (mut writer, mut map) = (server.record(Vec::new()), Map(vec![0; 1 << 20]));
    for tick in 0..110 {
        map.0[0] = tick;
        server.set_singleton(&map).unwrap();
        server.send(Time::ZERO);
        if tick >= 100 {
            writer.write().unwrap();
        }
    }
    assert_eq!(server.warnings().count(Warning::RecordingBehind), 1);
    let mut replay = open(writer.finish().unwrap());
    let gaps = replay.survey().unwrap().gaps;
    assert_eq!(Vec::from_iter(gaps.iter().map(|it| (it.start().0, it.end().0))), [(64, 101)]);
    let mut client = Client::builder(server.schema().clone()).play(replay).unwrap();
    let mut firsts = Vec::new();
    each_snapshot(&mut client, |client, _| firsts.push(client.singleton::<Map>().unwrap().0[0]));
    assert!(firsts.into_iter().eq((0..64).chain(102..110)));
}

#[test]
fn a_steady_tick_of_recording_allocates_nothing_on_the_games_thread() {
    let mut server = Server::builder(schema()).build().unwrap();
    let (mut writer, entities) = (server.record(io::sink()), [(); 50].map(|()| server.spawn()));
    for tick in 0..400 {
        let measured = allocation_counter::measure(|| {
            let place = Place { x: tick as f32, heading: 0.0 };
            entities.iter().for_each(|&entity| server.set(entity, &place).unwrap());
            server.send(Time::ZERO);
        });
        assert!(tick < 300 || measured.count_total == 0, "at tick {tick}: {measured:?}");
        if tick % 4 == 0 {
            writer.write().unwrap();
        }
    }
}
