//! The cases that the peers run too.

use std::path::Path;
use std::rc::Rc;

use anyhow::Result;

use super::{TICKS, WARM_UP_TICKS};
use crate::ours::games::circling::CirclingGame;
use crate::ours::games::recording::RecordingGame;
use crate::ours::games::skirmish::SkirmishGame;
#[cfg(feature = "replicon")]
use crate::ours::plugin::{CirclingApp, SkirmishApp};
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

type Peer = (&'static str, Box<dyn Contender>);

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
        let mut row = duel(ours, peers, self.speedup, ticks)?;
        if let Some(share) = row.peer_bytes.map(|peer_bytes| row.ours_bytes / peer_bytes) {
            row.judge(format!("{share:.2} of the bytes"), "0.25", share <= 0.25);
        }
        Ok(row)
    }
}

pub fn game(ticks: Option<usize>) -> Result<Row> {
    duel(Match::new(SkirmishGame::new(), Links::spread(PLAYERS))?, game_peers(), 15.0, ticks)
}

#[cfg(feature = "replicon")]
pub fn game_through_plugin(ticks: Option<usize>) -> Result<Row> {
    duel(Match::new(SkirmishApp::new(), Links::spread(PLAYERS))?, game_peers(), 8.0, ticks)
}

fn game_peers() -> Vec<Peer> {
    vec![
        #[cfg(feature = "replicon")]
        Apps::<Replicon, _>::named(peers::SkirmishGame::new(), PLAYERS),
    ]
}

#[cfg(feature = "replicon")]
pub fn circling_through_plugin(ticks: Option<usize>) -> Result<Row> {
    let (world, links) = (Circling::new(5000, 1000, Movers::Interleaved), Links::spread(100));
    let peer = Apps::<Replicon, _>::named(peers::CirclingGame::new(world.clone()), links.clients);
    duel(Match::new(CirclingApp::new(world), links)?, vec![peer], 25.0, ticks)
}

/// The goal is a speedup against the faster peer.
fn duel(
    ours: Box<dyn Contender>,
    peers: Vec<Peer>,
    goal: f64,
    ticks: Option<usize>,
) -> Result<Row> {
    let mut row = against(ours, peers, WARM_UP_TICKS, ticks.unwrap_or(TICKS))?;
    if let Some(speedup) = row.peer_ms.map(|peer_ms| peer_ms / row.ours_ms) {
        row.judge(format!("{speedup:.1}× as fast"), format!("{goal}×"), speedup >= goal);
    }
    Ok(row)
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
    let classic_bits = crate::classic::bits_per_tick(&recording);
    row.detail("classic_bits", classic_bits);
    row.note(format!("the classic scheme spends {classic_bits:.0} bits a tick"));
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
    peers: Vec<Peer>,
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
