//! Reads any bytes as a replay, in every way that one can be used.

use std::io::Cursor;

use super::{Replay, Rerun};
use crate::footage::with_sound_blocks;
use crate::schema::Schema;
use crate::{Client, PlayerId, Server, Tick, Time};

const MAX_SNAPSHOTS: usize = 300;

/// Takes the bytes as they are, and again with their blocks' hashes made right.
pub fn fuzz_replay(schema: &Schema, bytes: &[u8]) {
    for bytes in [bytes.to_vec(), with_sound_blocks(bytes)] {
        let open = || Replay::new(Cursor::new(bytes.clone()));
        let builders = [Client::without_schema(), Client::builder(schema.clone())];
        for builder in builders.map(|it| it.max_world_bytes(64 << 20)) {
            open().and_then(|replay| builder.play(replay)).map(play).ok();
        }
        open().map(rerun).ok();
    }
}

fn play(mut client: Client) {
    for turn in 0..MAX_SNAPSHOTS {
        let Some(mut playback) = client.playback() else { return };
        match turn {
            0 => drop(playback.replay().survey()),
            100 => playback.watch_as(Some(PlayerId(1))),
            200 => playback.seek(Tick(playback.ticks().end().0 / 2)),
            _ => playback.step(1),
        }
        while client.poll_change().is_some() {}
        for entity in client.entities().take(16) {
            client.components(entity).for_each(|it| drop(client.values(entity, it)));
        }
    }
}

fn rerun(replay: Replay) -> Option<()> {
    let schema = replay.schema().clone();
    let (mut rerun, mut server) =
        (Rerun::new(replay, &schema).ok()?, Server::builder(schema).build().ok()?);
    let mut client = server.connect_local(Client::without_schema()).ok()?;
    rerun.cast(PlayerId(1), PlayerId(1));
    for turn in 0..MAX_SNAPSHOTS as u64 {
        let now = Time::from_millis(16 * turn);
        server.receive(now);
        rerun.play_tick(&mut server).ok()??;
        server.send(now);
        client.receive(now);
        client.send(now);
    }
    Some(())
}

#[test]
fn no_change_to_a_replay_causes_a_panic() {
    let (sound, schema) =
        (include_bytes!("../../tests/replay/version_1.replay"), Schema::default());
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..150 {
        let mut bytes = sound[..rng.usize(400..1500)].to_vec();
        let at = rng.usize(..bytes.len());
        bytes[at] = rng.u8(..);
        fuzz_replay(&schema, &bytes);
    }
}
