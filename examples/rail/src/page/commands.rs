//! What the page can ask its client to do.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use tickwire::Channel;
use tickwire::inspect::alerts::Setting;

use super::ids::{Id, Place, TrackId};
use crate::alerts::settings::Change;
use crate::alerts::{SIGNAL_WAIT, signal_subject};
use crate::cursors::Pointing;
use crate::player::Player;
use crate::railway::{Edit, Point, Signal, Train, Way};

/// `was` is what the player saw on starting to type. Without it, it is what they see now.
#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "snake_case")]
pub(super) enum Command {
    #[serde(alias = "join", alias = "extend")]
    Lay(Ends),
    RemoveTrack {
        track: TrackId,
    },
    SetSignal {
        track: TrackId,
        was: Option<Signal>,
        signal: Signal,
    },
    TagTrain {
        train: Id,
        was: Option<Vec<String>>,
        tags: Vec<String>,
    },
    SetSpeed {
        percent: u32,
    },
    Point {
        at: Point,
    },
    SetAlert {
        rule: String,
        signal: Option<TrackId>,
        enabled: bool,
        seconds: f64,
    },
    ResetAlert {
        signal: TrackId,
    },
    Desync,
}

#[derive(Deserialize)]
pub(super) struct Ends {
    pub(super) from: Place,
    #[serde(alias = "at")]
    pub(super) to: Place,
}

pub(super) fn obey(player: &mut Player, command: Command) -> Result<()> {
    match command {
        Command::Lay(Ends { from, to }) => player.submit(&Edit::LayTrack(from.into(), to.into())),
        Command::RemoveTrack { track } => player.submit(&Edit::RemoveTrack(laid(track)?)),
        Command::SetSignal { track: TrackId(track), was, signal } => {
            let seen =
                || player.mirror.preview(|world| Some(track.find(world)?.1.signal.clone()))?;
            let was = was.or_else(seen).unwrap_or_default();
            player.submit(&Edit::ChangeSignal { track, was, signal })
        }
        Command::TagTrain { train: Id(train), was, tags } => {
            let seen =
                || player.mirror.preview(|world| Some(world.get::<Train>(train)?.tags.clone()))?;
            let was = was.or_else(seen).unwrap_or_default();
            player.submit(&Edit::ChangeTags { train, was, tags })
        }
        Command::SetSpeed { percent } => player.submit(&Edit::SetSpeed(percent)),
        Command::Point { at } => {
            // While the link is down there is nobody to point for.
            player.client.send_message(Channel::Sequenced, &Pointing(at)).ok();
            Ok(())
        }
        Command::SetAlert { rule, signal, enabled, seconds } => {
            ensure!(seconds >= 0.0, "an alert's time cannot be negative");
            let mut setting = Setting::new(seconds, Duration::ZERO);
            setting.enabled = enabled;
            let Some(track) = signal else { return configure(player, Change::Rule(rule, setting)) };
            ensure!(rule == SIGNAL_WAIT, "a signal has no `{rule}` alert");
            configure(player, Change::Signal(signal_subject(laid(track)?), Some(setting)))
        }
        Command::ResetAlert { signal } => {
            configure(player, Change::Signal(signal_subject(laid(signal)?), None))
        }
        Command::Desync => player.cause_desync(),
    }
}

fn laid(track: TrackId) -> Result<tickwire::mirror::ObjectId> {
    let Way::Id(id) = track.0 else { bail!("that track is still pending: try again in a moment") };
    Ok(id)
}

fn configure(player: &mut Player, change: Change) -> Result<()> {
    let world = player.mirror.world().context("the world has yet to arrive")?;
    player.settings.change(&mut player.watch, world, change)
}
