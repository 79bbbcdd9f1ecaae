//! Replays that are cut short or damaged, and bytes that are none.

use std::io::{Cursor, Write};
use std::sync::{Arc, Mutex};

use tickwire_core::replay::{Recordable, Replay};
use tickwire_core::{Client, Tick};

use crate::game::*;

#[derive(Clone, Default)]
struct Disk(Arc<Mutex<Vec<u8>>>);

impl Write for Disk {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

#[test]
fn a_crash_loses_at_most_half_a_second() {
    let (mut game, disk) = (Match::new(server(), "off"), Disk::default());
    let mut writer = game.harness.server.record(disk.clone());
    for _ in 0..100 {
        game.tick();
        writer.write().unwrap();
        let mut replay = open(disk.0.lock().unwrap().clone());
        assert!(*replay.ticks().end() + 15 >= game.harness.server.tick() - 1);
        assert!(replay.survey().unwrap().is_cut_short);
    }
}

/// Every tick that is played must be right.
fn ticks_played(game: &Match, client: &mut Client) -> Vec<Tick> {
    let mut played = Vec::new();
    each_snapshot(client, |client, tick| {
        assert_eq!(of_client(client), game.truth[&tick].0);
        played.push(tick);
    });
    played
}

#[test]
fn damage_costs_the_rest_of_its_segment_and_never_a_wrong_value() {
    let (mut game, writer) = Match::recorded(server().tick_rate(10), "off");
    game.run(1500);
    let (sound, mut rng) = (writer.finish().unwrap(), fastrand::Rng::with_seed(4));
    for case in 0..24 {
        let (mut bytes, at) =
            (sound.clone(), if case < 3 { 30 * case } else { rng.usize(..sound.len() - 100) });
        match case % 3 {
            0 => bytes[at] ^= 1 << rng.u8(..8),
            1 => bytes[at..at + 50].fill(0),
            _ => drop(bytes.drain(at..at + 50)),
        }
        let mut client = play(bytes);
        let (played, survey) = (
            ticks_played(&game, &mut client),
            client.playback().unwrap().replay().survey().unwrap(),
        );
        assert!(played.len() >= 1500 - 2 * 300, "{} after damage at {at}", played.len());
        assert!(case == 0 || survey.damaged_bytes > 0);
        let missing =
            game.truth.range(played[0]..).map(|it| it.0).filter(|it| !played.contains(it));
        assert!(
            missing
                .eq(game.truth.keys().filter(|it| survey.gaps.iter().any(|gap| gap.contains(it))))
        );
    }
}

#[test]
fn a_gap_can_be_stepped_over_both_ways() {
    let (mut game, writer) = Match::recorded(server().tick_rate(10), "off");
    game.run(900);
    let mut bytes = writer.finish().unwrap();
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    let mut client = play(bytes);
    let mut playback = client.playback().unwrap();
    let gap = playback.replay().survey().unwrap().gaps[0].clone();
    playback.seek(*gap.start() + 3);
    assert_eq!(playback.position(), (gap.end().0 + 1) as f64);
    playback.step(-1);
    assert_eq!(playback.position(), (gap.start().0 - 1) as f64);
}

#[test]
fn a_file_that_ends_anywhere_opens_up_to_there() {
    let (mut game, writer) = Match::recorded(server(), "off");
    game.run(200);
    let (bytes, mut longest) = (writer.finish().unwrap(), 0);
    for len in (0..bytes.len()).step_by(37) {
        if let Ok(replay) = Replay::new(Cursor::new(bytes[..len].to_vec())) {
            let played = ticks_played(&game, &mut Client::builder(schema()).play(replay).unwrap());
            assert!(played.len() >= longest);
            longest = played.len();
        }
    }
    assert!(longest >= 185);
}

#[test]
fn other_bytes_are_refused_with_the_cause() {
    let cause = |bytes: &[u8]| Replay::new(Cursor::new(bytes.to_vec())).unwrap_err().to_string();
    assert_eq!(cause(b""), "this is not a Tickwire replay");
    assert_eq!(cause(b"tick,entity,x\n0,0,1\n"), "this is not a Tickwire replay");
    assert!(
        cause(b"tickwire replay 7\nwhatever").contains("has version 7, and this build reads 1")
    );
    assert!(cause(b"tickwire replay 1\r\n").contains("copy it as binary"));
    assert!(cause(b"tickwire replay 1\n").contains("no whole tick"));
}
