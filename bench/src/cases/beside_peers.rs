//! The cases that the peers run too.

use std::path::Path;
use std::rc::Rc;

use anyhow::Result;

use super::{TICKS, WARM_UP_TICKS};
use crate::ours::games::circling::CirclingGame;
use crate::ours::games::recording::RecordingGame;
use crate::ours::games::skirmish::SkirmishGame;
use crate::ours::{Links, Match};
#[cfg(feature = "lightyear")]
use crate::peers::lightyear::Lightyear;
#[cfg(feature = "replicon")]
use crate::peers::{self, Apps, replicon::Replicon};
use crate::race::{Contender, race};
use crate::report::{Row, rounded};
use crate::worlds::circling::{Circling, Movers};
use crate::worlds::recording::Recording;
use crate::worlds::skirmish::PLAYERS;

/// As many as played in the largest of the recorded matches.
const RECORDING_CLIENTS: usize = 8;

/// The circling world, which every client sees whole.
pub struct Duel {
    pub entities: usize,
    pub moving: usize,
    pub links: Links,
    /// The goal, against the faster peer.
    pub speedup: f64,
}

impl Duel {
    /// lightyear is bevy_replicon with more layers, so the smallest case is enough to place it.
    #[cfg(feature = "lightyear")]
    fn with_lightyear(&self) -> bool {
        self.entities <= 1000
    }

    pub fn run(self, ticks: Option<usize>) -> Result<Row> {
        let world = Circling::new(self.entities, self.moving, Movers::Interleaved);
        let peers = vec![
            #[cfg(feature = "replicon")]
            Apps::<Replicon, _>::named(peers::CirclingGame::new(world.clone()), self.links.clients),
        ];
        #[cfg(feature = "lightyear")]
        let peers = {
            let game = self.with_lightyear().then(|| peers::CirclingGame::new(world.clone()));
            let lightyear = game.map(|it| Apps::<Lightyear, _>::named(it, self.links.clients));
            peers.into_iter().chain(lightyear).collect()
        };
        let ours = Match::new(CirclingGame::new(world), self.links)?;
        let mut row = against(ours, peers, WARM_UP_TICKS, ticks.unwrap_or(TICKS))?;
        if let Some((peer_ms, peer_bytes)) = row.peer_ms.zip(row.peer_bytes) {
            let (speedup, share) = (peer_ms / row.ours_ms, row.ours_bytes / peer_bytes);
            let goal = format!("{}×", self.speedup);
            row.judge(format!("{speedup:.1}× as fast"), goal, speedup >= self.speedup);
            row.judge(format!("{share:.2} of the bytes"), "0.25", share <= 0.25);
        }
        Ok(row)
    }
}

pub fn game(ticks: Option<usize>) -> Result<Row> {
    let ours = Match::new(SkirmishGame::new(), Links::spread(PLAYERS))?;
    against(ours, Vec::new(), WARM_UP_TICKS, ticks.unwrap_or(TICKS))
}

pub fn recording(folder: &Path, name: &str, ticks: Option<usize>) -> Result<Row> {
    let recording = Rc::new(Recording::read(folder, name, ticks.unwrap_or(usize::MAX))?);
    let peers = vec![
        #[cfg(feature = "replicon")]
        Apps::<Replicon, _>::named(
            peers::RecordingGame::new(recording.clone())?,
            RECORDING_CLIENTS,
        ),
    ];
    let ours = Match::new(RecordingGame::new(recording.clone()), Links::spread(RECORDING_CLIENTS))?;
    let mut row = against(ours, peers, 0, recording.ticks.len())?;
    let client_us = |side| row.details[&format!("{side}_client_ms")] * 1e3;
    let (ours_us, peer_us) = (client_us("ours"), row.peer.map(client_us));
    let Some((peer_ms, peer_us)) = row.peer_ms.zip(peer_us) else {
        row.note(format!("client {} µs", rounded(ours_us)));
        return Ok(row);
    };
    let (server, client) = (peer_ms / row.ours_ms, peer_us / ours_us);
    row.judge(format!("server {server:.1}× as fast"), "1×", server > 1.0);
    // A median misses what happens on few ticks, such as learning code tables.
    let means = row.details["bevy_replicon_mean_ms"] / row.details["ours_mean_ms"];
    row.judge(format!("{means:.1}× by the means"), "1×", means > 1.0);
    let times = format!("{} against {} µs", rounded(ours_us), rounded(peer_us));
    row.judge(format!("client {client:.1}× as fast, {times}"), "1×", client > 1.0);
    Ok(row)
}

fn against(
    ours: Box<dyn Contender>,
    peers: Vec<(&'static str, Box<dyn Contender>)>,
    warm_up_ticks: usize,
    ticks: usize,
) -> Result<Row> {
    let (names, mut contenders): (Vec<_>, Vec<_>) = peers.into_iter().unzip();
    contenders.insert(0, ours);
    let figures = race(contenders, warm_up_ticks, ticks)?;
    let mut row = Row::new(&figures[0]);
    names.iter().zip(&figures[1..]).for_each(|(name, peer)| row.add_peer(name, peer));
    for (name, peer) in names.iter().zip(&figures[1..]) {
        if row.peer != Some(name) {
            row.note(format!(
                "{name}: {} ms, {} bytes",
                rounded(peer.server_ms),
                rounded(peer.bytes)
            ));
        }
    }
    Ok(row)
}
