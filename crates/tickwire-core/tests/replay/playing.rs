//! A replay's controls.

use std::collections::BTreeMap;
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use tickwire_core::replay::{Recordable, Replay, ReplayError};
use tickwire_core::session::SendError;
use tickwire_core::{Channel, Client, Recipients, Replicate, Schema, Server, Tick, Time};

use crate::game::*;

fn recorded(ticks: u64) -> (Match, Client) {
    let (mut game, writer) = Match::recorded(server().ticks_per_snapshot(2), "off");
    game.run(ticks);
    (game, play(writer.finish().unwrap()))
}

fn position(client: &mut Client) -> f64 {
    client.playback().unwrap().position()
}

#[test]
fn a_seek_either_way_gives_that_ticks_world_and_tells_what_differs() {
    let (game, mut client) = recorded(3000);
    let (ticks, mut rng, mut told) =
        (Vec::from_iter(game.truth.keys()), fastrand::Rng::with_seed(2), BTreeMap::new());
    for _ in 0..150 {
        let tick = *ticks[rng.usize(..ticks.len())];
        client.playback().unwrap().seek(tick);
        assert_eq!(of_client(&client), game.truth[&tick].0);
        follow_changes(&mut client, &mut told);
    }
    for (wanted, reached) in [(Tick(0), ticks[0]), (Tick(u64::MAX), ticks[ticks.len() - 1])] {
        client.playback().unwrap().seek(wanted);
        assert_eq!(client.newest_tick(), Some(*reached));
    }
}

#[test]
fn it_is_drawn_between_its_snapshots_at_any_speed() {
    let (game, mut client) = recorded(1500);
    let x_at = |tick: f64| {
        game.truth[&Tick(tick as u64)].0[&Some(game.pawns[1])].2["Place"][0].as_f64().unwrap()
    };
    let mut millis = 0;
    client.receive(Time::ZERO);
    for speed in [1.0, 0.1, 8.0, -0.7, -3.0, 0.0, 700.0, -200.0] {
        let start = position(&mut client);
        client.playback().unwrap().set_speed(speed);
        for frame in 1..=if speed.abs() > 100.0 { 2 } else { 40 } {
            millis += 17;
            client.receive(Time::from_millis(millis));
            client.predict(&Steer::default(), |_| panic!("a replay is not predicted")).unwrap();
            client.send(Time::from_millis(millis));
            let at = position(&mut client);
            assert!((at - (start + speed * 0.017 * 30.0 * f64::from(frame))).abs() < 1e-6);
            let before = (at / 2.0).floor() * 2.0;
            let expected = x_at(before) + (x_at(before + 2.0) - x_at(before)) * (at - before) / 2.0;
            let drawn = client.drawn::<Place>(game.pawns[1]).unwrap().x;
            assert!((f64::from(drawn) - expected).abs() < 1e-3, "{drawn} for {expected} at {at}");
        }
    }
}

#[test]
fn it_pauses_steps_and_stays_at_its_end() {
    let (_, mut client) = recorded(60);
    let start = position(&mut client);
    client.receive(Time::ZERO);
    client.receive(Time::from_millis(110));
    client.playback().unwrap().step(1);
    client.receive(Time::from_millis(500));
    assert_eq!(position(&mut client), start + 4.0);
    client.playback().unwrap().step(-1);
    assert_eq!(client.newest_tick(), Some(Tick(start as u64 + 2)));
    client.playback().unwrap().set_paused(false);
    (1..5).for_each(|second| client.receive(Time::from_millis(1000 * second)));
    assert!(client.playback().unwrap().is_at_end() && client.is_connected() && client.has_world());
    let sent = client.send_message(Channel::Unreliable, &Chat(String::new()));
    assert_eq!(sent, Err(SendError::NotConnected));
}

#[test]
fn a_message_plays_once_when_its_tick_is_drawn_and_not_across_a_seek() {
    let (mut game, writer) = Match::recorded(server(), "off");
    game.run(10);
    let tick = game.harness.server.tick();
    game.say(Recipients::All, "now");
    game.run(10);
    let (mut client, mut heard_at) = (play(writer.finish().unwrap()), Vec::new());
    for frame in 0..100 {
        client.receive(Time::from_millis(7 * frame));
        heard_at
            .extend(client.poll_drawn_message::<Chat>().map(|it| (it.tick, client.drawn_tick())));
    }
    assert_eq!(heard_at, [(tick, Some(tick))]);
    client.playback().unwrap().seek(Tick(0));
    client.playback().unwrap().seek(tick + 1);
    assert_eq!(chat(&mut client), [""; 0]);
}

#[test]
fn a_newer_build_plays_it_by_name() {
    #[derive(Replicate)]
    #[replicate(rename = "Place")]
    struct NewPlace {
        #[replicate(default = 2.5)]
        height: f32,
        x: f64,
    }
    #[derive(Replicate)]
    #[replicate(rename = "Shot")]
    struct NewShot(String);

    let (mut game, writer) = Match::recorded(server(), "off");
    game.run(50);
    let bytes = writer.finish().unwrap();
    let play = |schema: tickwire_core::schema::SchemaBuilder| {
        Client::builder(schema.build().unwrap()).play(open(bytes.clone()))
    };
    let mut client = play(Schema::builder().component::<NewPlace>()).unwrap();
    client.playback().unwrap().seek(Tick(u64::MAX));
    let (new, old) = (
        client.get::<NewPlace>(game.pawns[0]).unwrap(),
        game.harness.server.get::<Place>(game.pawns[0]),
    );
    assert_eq!((new.height, new.x as f32), (2.5, old.unwrap().x));
    let refusal = play(Schema::builder().component::<NewShot>()).unwrap_err();
    assert!(
        matches!(&refusal, ReplayError::Conflict(it) if it.field().starts_with("Shot")),
        "{refusal}"
    );
}

/// Counts the bytes that are read, and fails once there is a count of `usize::MAX`.
struct Metered(Cursor<Vec<u8>>, Arc<AtomicUsize>);

impl Read for Metered {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let add = |count: usize| count.checked_add(buffer.len());
        let counted = self.1.fetch_update(Ordering::Relaxed, Ordering::Relaxed, add);
        counted.map_err(|_| io::Error::other("the disk is gone")).and(self.0.read(buffer))
    }
}

impl Seek for Metered {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }
}

fn crowd(seconds: u32) -> (Client, Arc<AtomicUsize>) {
    let mut server = Server::builder(schema()).tick_rate(30).build().unwrap();
    let (mut writer, mut rng) = (server.record(Vec::new()), fastrand::Rng::with_seed(1));
    let crowd = [(); 100].map(|()| server.spawn());
    for _ in 0..30 * seconds {
        crowd.iter().for_each(|&it| server.set(it, &Place { x: rng.f32(), heading: 0.0 }).unwrap());
        server.send(Time::ZERO);
        writer.write().unwrap();
    }
    let read_bytes = Arc::new(AtomicUsize::new(0));
    let replay = Replay::new(Metered(Cursor::new(writer.finish().unwrap()), read_bytes.clone()));
    (Client::builder(schema()).play(replay.unwrap()).unwrap(), read_bytes)
}

#[test]
fn a_seek_reads_and_keeps_little_however_long_the_replay_is() {
    let [short, long] = [20, 320].map(|seconds| {
        let (mut client, read_bytes) = crowd(seconds);
        let memory = allocation_counter::measure(|| {
            (0..20).for_each(|it| {
                client.playback().unwrap().seek(Tick(u64::from(seconds) * it * 3 / 2))
            })
        });
        (read_bytes.load(Ordering::Relaxed), memory.bytes_max)
    });
    assert!(long.0 < 3 * short.0 && long.1 < short.1 * 5 / 4, "{short:?} and {long:?}");
}

#[test]
fn a_replay_that_can_no_longer_be_read_ends_with_the_cause() {
    let (mut client, read_bytes) = crowd(2);
    read_bytes.store(usize::MAX, Ordering::Relaxed);
    client.playback().unwrap().seek(Tick(40));
    let reason = client.disconnect_reason().unwrap().to_string();
    assert!(reason.ends_with("cannot read the replay: the disk is gone"), "{reason}");
}
