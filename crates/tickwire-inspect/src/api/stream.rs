//! The events that feed the page: each reading, and each change of status.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::Duration;

use serde_json::json;

use super::Answer;
use crate::hub::{Hub, Status};
use crate::reading::TableCutter;
use crate::web::Response;
use crate::worker::to_json;

const MAX_STREAMS: usize = 16;
/// Readings that wait for one browser. They are shared with the others.
const QUEUE_READINGS: usize = 8;
const STATUS_INTERVAL: Duration = Duration::from_millis(250);

struct Stream {
    hub: Arc<Hub>,
    readings: Receiver<Arc<str>>,
    told: Option<Status>,
}

pub(super) fn open(hub: &Arc<Hub>) -> Answer {
    let (sender, readings) = sync_channel(QUEUE_READINGS);
    let others = hub.signals.streams.fetch_add(1, Relaxed);
    let stream = Stream { hub: hub.clone(), readings, told: None };
    if others >= MAX_STREAMS {
        return Err(Response::error(503, format!("{MAX_STREAMS} pages are open: close one")));
    }
    let mut state = hub.state();
    if let Some(reading) = state.latest.as_ref().filter(|it| hub.signals.is_running(it.session)) {
        let _has_room = sender.try_send(to_json(reading, &mut TableCutter::top_rows()));
    }
    if !state.closed {
        state.subscribers.push(sender);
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
        let head = || format!(r#""status":{},"title":{}"#, json!(status), json!(self.hub.title));
        match reading {
            Ok(reading) => Some(format!(r#"{{{},"reading":{reading}}}"#, head())),
            Err(_) if changed => Some(format!("{{{}}}", head())),
            Err(RecvTimeoutError::Timeout) => Some(String::new()),
            Err(RecvTimeoutError::Disconnected) => None,
        }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        self.hub.signals.streams.fetch_sub(1, Relaxed);
    }
}
