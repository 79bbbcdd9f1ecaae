//! What the page can ask its client to do.

use std::time::Duration;

use anyhow::{Result, ensure};
use serde::Deserialize;
use tickwire::Channel;
use tickwire::inspect::alerts::Setting;
use tickwire::mirror::ObjectId;

use crate::alerts::{SIGNAL_WAIT, signal_subject};
use crate::cursors::Pointing;
use crate::player::Player;
use crate::railway::{Edit, End, Point, Signal};

/// An id as it is displayed, since a JavaScript number cannot hold every one.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Id(ObjectId);

impl TryFrom<String> for Id {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let bits = u64::from_str_radix(text.trim_start_matches('#'), 16);
        bits.map(|bits| Self(ObjectId::from_bits(bits)))
            .map_err(|_| format!("{text:?} is not an id"))
    }
}

#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "snake_case")]
pub(super) enum Command {
    Join { from: Id, to: Id },
    Extend { from: Id, at: Point },
    RemoveTrack { track: Id },
    SetSignal { track: Id, signal: Signal },
    TagTrain { train: Id, tags: Vec<String> },
    SetSpeed { percent: u32 },
    Point { at: Point },
    SetAlert { rule: String, signal: Option<Id>, enabled: bool, seconds: f64 },
    ResetAlert { signal: Id },
}

pub(super) fn obey(player: &mut Player, command: Command) -> Result<()> {
    let alerts = &mut player.watch.alerts;
    match command {
        Command::Join { from, to } => player.submit(&Edit::AddTrack(from.0, End::Node(to.0))),
        Command::Extend { from, at } => player.submit(&Edit::AddTrack(from.0, End::Point(at))),
        Command::RemoveTrack { track } => player.submit(&Edit::RemoveTrack(track.0)),
        Command::SetSignal { track, signal } => player.submit(&Edit::SetSignal(track.0, signal)),
        Command::TagTrain { train, tags } => player.submit(&Edit::TagTrain(train.0, tags)),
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
            Ok(alerts.configure(
                &rule,
                signal.map(|track| signal_subject(track.0)).as_deref(),
                setting,
            )?)
        }
        Command::ResetAlert { signal } => {
            Ok(alerts.remove_override(SIGNAL_WAIT, &signal_subject(signal.0))?)
        }
    }
}
