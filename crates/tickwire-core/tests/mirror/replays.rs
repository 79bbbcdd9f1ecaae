//! A mirrored world in replays and for spectators.

use std::collections::BTreeMap;
use std::io::Cursor;
use std::time::Duration;

use tickwire_core::mirror::{MirrorClient, MirrorOptions, World};
use tickwire_core::replay::{Recordable, Replay, Spectating};
use tickwire_core::{Client, Schema, Tick};

use crate::rig::{LOSSY, Rig};
use crate::town::{Edit, Town};

fn summary(world: &World) -> (Tick, u64) {
    (world.tick(), world.digest())
}

/// Plays with an edit now and then, and gives the server's world on each of its ticks.
fn play(rig: &mut Rig, ticks: u64) -> BTreeMap<Tick, u64> {
    let step = |tick: u64| {
        if tick.is_multiple_of(97) {
            rig.server.submit(&Edit::Speed(100 + (tick % 3) as u32 * 100)).unwrap();
        }
        rig.step();
        summary(rig.server.world())
    };
    (0..ticks).map(step).collect()
}

fn caught_up(mirror: &mut MirrorClient<Town>, client: &mut Client) -> (Tick, u64) {
    mirror.update(client);
    while mirror.lag_ticks().unwrap() > 0 {
        mirror.update(client);
    }
    summary(mirror.world().unwrap())
}

#[test]
fn a_replay_has_the_world_on_every_tick_from_its_copies_and_edits() {
    let mut rig = Rig::new(LOSSY);
    let writers =
        [rig.harness.server.record(Vec::new()), rig.harness.clients[0].record(Vec::new())];
    let first = rig.harness.server.tick();
    let truth = play(&mut rig, 4000);
    for writer in writers {
        let replay = Replay::new(Cursor::new(writer.finish().unwrap())).unwrap();
        let mut client = Client::builder(Schema::builder().build().unwrap()).play(replay).unwrap();
        let mut mirror = MirrorClient::new(Town::default(), MirrorOptions::default()).unwrap();
        for start in [3500, 40, 1790] {
            client.playback().unwrap().seek(first + start);
            for _ in 0..120 {
                let (tick, digest) = caught_up(&mut mirror, &mut client);
                assert_eq!(truth[&tick], digest);
                let shown = client.newest_tick().unwrap().0 - first.0;
                assert!((truth.first_key_value().unwrap().0.0 + shown).abs_diff(tick.0) < 40);
                client.playback().unwrap().step(1);
            }
        }
    }
}

#[test]
fn a_spectators_mirror_is_as_late_as_its_feed_and_then_live_again() {
    let mut rig = Rig::new(LOSSY);
    let player = rig.harness.clients[0].player().unwrap();
    rig.harness.server.spectate(player, Spectating::public().delay(Duration::from_secs(2)));
    let truth = play(&mut rig, 600);
    let (tick, digest) = summary(rig.clients[0].world().unwrap());
    assert_eq!(truth[&tick], digest);
    assert!((120..160).contains(&(rig.server.world().tick().0 - tick.0)));
    rig.harness.server.spectate(player, None);
    rig.run(60);
    rig.assert_equal();
}

/// The file is never changed. `.ci/same-bytes` compares what this prints on each platform.
#[test]
fn version_1_has_the_same_bytes_of_a_world_as_a_run_today() {
    let truth = play(&mut Rig::new("off"), 300);
    let replay = Replay::new(Cursor::new(include_bytes!("version_1.replay"))).unwrap();
    let mut client = Client::without_schema().play(replay).unwrap();
    let mut mirror = MirrorClient::new(Town::default(), MirrorOptions::default()).unwrap();
    client.playback().unwrap().seek(Tick(u64::MAX));
    let last = caught_up(&mut mirror, &mut client);
    assert_eq!(truth.last_key_value(), Some((&last.0, &last.1)));
    println!("hashes of the mirrored world: {:x}", last.1);
}
