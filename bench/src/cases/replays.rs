//! What recording adds to a tick, and how long a seek takes.

use std::fs::File;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;
use tickwire::replay::{Recorder, Replay};
use tickwire::{Client, Tick, Time};

use super::on_our_own::ratio;
use crate::ours::games::circling::CirclingGame;
use crate::ours::games::skirmish::SkirmishGame;
use crate::ours::{Game, Host, Links, Match, run_client};
use crate::race::timed;
use crate::report::{Row, rounded};
use crate::worlds::circling::{Circling, Movers};
use crate::worlds::skirmish::PLAYERS;

const SEEKS: usize = 100;

/// A recorder that had left ticks out would have been timed doing less.
fn open_whole(path: &Path) -> Result<Replay> {
    let mut replay = Replay::new(File::open(path)?)?;
    ensure!(replay.survey()?.gaps.is_empty(), "the recorder fell behind");
    Ok(replay)
}

pub fn recorded_game(ticks: Option<usize>) -> Result<Row> {
    let game = || Match::new(SkirmishGame::new(), Links::spread(PLAYERS));
    let (plain, mut recorded, file) = (game()?, game()?, NamedTempFile::new()?);
    let recorder = Recorder::start(&mut recorded.host, &file)?;
    let mut row = ratio(plain, recorded, "with no recorder", 1.15, ticks)?;
    recorder.finish()?;
    let (first, last) = open_whole(file.path())?.ticks().into_inner();
    let bytes = file.as_file().metadata()?.len() / (last.0 - first.0);
    row.note(format!("{bytes} bytes a tick in the file"));
    Ok(row)
}

pub fn seeks(ticks: Option<usize>) -> Result<Row> {
    let (world, file) = (Circling::new(1000, 1000, Movers::First), NamedTempFile::new()?);
    let (rate_hz, mut game) = (world.rate_hz, CirclingGame::new(world));
    let time = |tick: u64| Time::from(Duration::from_secs_f64(tick as f64 / rate_hz));
    let played_ticks = (5.0 * rate_hz) as u64;
    let ticks = ticks.map_or((3600.0 * rate_hz) as u64, |it| it as u64).max(2 * played_ticks);
    let mut server = game.server()?.build()?;
    let recorder = Recorder::start(&mut server, &file)?;
    game.start(&mut server, &[])?;
    for tick in 0..ticks {
        game.advance();
        server.run_tick(time(tick), |server| game.write(server))?;
        recorder.catch_up();
    }
    recorder.finish()?;

    let mut client = Client::builder(server.schema().clone()).play(open_whole(file.path())?)?;
    let (mut rng, mut seeks, mut plays) = (fastrand::Rng::with_seed(3), Vec::new(), Vec::new());
    let mut frames = (0..).map(time);
    for _ in 0..SEEKS {
        let tick = Tick(rng.u64(..ticks - played_ticks));
        let (took, sought) = timed(|| {
            client.playback()?.seek(tick);
            CirclingGame::read(&mut client);
            client.newest_tick()
        });
        ensure!(sought == Some(tick), "a seek to {tick} ended at {sought:?}");
        let frames = frames.by_ref().take(played_ticks as usize);
        seeks.push(took);
        plays.push(
            timed(|| frames.for_each(|now| run_client(&mut client, now, CirclingGame::read))).0,
        );
    }
    client.playback().context("the replay ended")?.seek(Tick(ticks));
    game.check(&server, 0, &client)?;

    let [[median, longest], [play, _]] = [seeks, plays].map(|mut times| {
        times.sort();
        [SEEKS / 2, SEEKS - 1].map(|at| times[at].as_secs_f64() * 1e3)
    });
    let bytes = file.as_file().metadata()?.len() as f64 / ticks as f64;
    let mut row = Row { ours_ms: median, ours_bytes: bytes, ..Row::default() };
    row.detail("longest_ms", longest);
    row.detail("play_ms", play);
    let times = format!("{} ms against {} ms", rounded(longest), rounded(play));
    let measured = format!("the longest seek is {:.2}× playing 5 s, {times}", longest / play);
    row.judge(measured, "1×", longest <= play);
    Ok(row)
}
