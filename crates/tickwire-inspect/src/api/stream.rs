//! The events that feed the page: each reading, and the status while none comes.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::Duration;

use serde::Serialize;
use serde_json::json;

use super::Answer;
use crate::hub::{Hub, Status, Subscriber};
use crate::reading::TableCutter;
use crate::web::Response;
use crate::worker::to_json;

const MAX_STREAMS: usize = 16;
/// Readings that wait for one browser. They are shared with the others.
const QUEUE_READINGS: usize = 8;
/// The status is repeated, so that a page can tell a quiet game from a paused process.
const STATUS_INTERVAL: Duration = Duration::from_millis(500);

/// What every event says. One that brings a reading has it under the key `reading`.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Heading {
    pub status: Status,
    pub title: String,
    /// Tells this inspector from an earlier one at the same address.
    pub run: u32,
    /// The newest session.
    pub session: u64,
    /// Why capturing has stopped.
    pub capture_error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub capture: Option<CaptureSummary>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct CaptureSummary {
    pub readings: usize,
    pub duration_ms: u64,
    pub cut_short: bool,
    /// The reading to show first.
    pub opening: usize,
}

struct Stream {
    hub: Arc<Hub>,
    readings: Receiver<Arc<str>>,
    told: Option<Status>,
}

/// Its readings hold the snapshot of `player`, if that is given and connected.
pub(super) fn open(hub: &Arc<Hub>, player: Option<u64>) -> Answer {
    let (sender, readings) = sync_channel(QUEUE_READINGS);
    let others = hub.signals.streams.fetch_add(1, Relaxed);
    let stream = Stream { hub: hub.clone(), readings, told: None };
    if others >= MAX_STREAMS {
        return Err(Response::error(503, format!("{MAX_STREAMS} pages are open: close one")));
    }
    player.into_iter().for_each(|player| hub.signals.watch_snapshots(player));
    let mut state = hub.state();
    if let Some(reading) = state.latest.as_ref().filter(|it| hub.signals.is_running(it.session)) {
        let _has_room = sender.try_send(to_json(reading, player, &mut TableCutter::top_rows()));
    }
    if !state.closed {
        state.subscribers.push(Subscriber { readings: sender, player });
    }
    Ok(Response::events(stream))
}

impl Iterator for Stream {
    type Item = String;

    fn next(&mut self) -> Option<String> {
        let wait = if self.told.is_some() { STATUS_INTERVAL } else { Duration::ZERO };
        let reading = self.readings.recv_timeout(wait);
        let status = self.hub.signals.status();
        let changed = self.told.replace(status) != Some(status);
        let heading = json!(Heading {
            status,
            title: self.hub.title.clone(),
            run: self.hub.run,
            session: self.hub.signals.session(),
            capture_error: self.hub.capture_error.get().cloned(),
            capture: None,
        });
        let heading = heading.to_string();
        match reading {
            // The reading is JSON already, which all streams share.
            Ok(reading) => Some(format!(r#"{},"reading":{reading}}}"#, heading.strip_suffix('}')?)),
            Err(RecvTimeoutError::Disconnected) if !changed => None,
            Err(_) => Some(heading),
        }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        self.hub.signals.streams.fetch_sub(1, Relaxed);
    }
}
