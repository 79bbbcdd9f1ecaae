//! The thread that does everything with a reading that the game's thread should not wait for.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, SyncSender, TrySendError};

use tickwire_core::replication::KeptSnapshot;
use tickwire_core::tick::TickRing;
use tickwire_core::{Entity, PlayerId};

use crate::alerts::Alert;
use crate::analysis::Analysis;
use crate::capture::{CaptureError, CaptureWriter};
use crate::hub::Hub;
use crate::reading::{Reading, Snapshot, TableCutter};

/// The most records of a snapshot that a stream or a capture lists.
const MAX_LISTED_RECORDS: usize = 512;

/// What the game's thread hands over.
#[derive(Debug, Default)]
pub(crate) struct Sample {
    pub reading: Reading,
    pub ring: Option<TickRing>,
    pub kept: Option<(PlayerId, KeptSnapshot)>,
    pub entity_names: Vec<(Entity, String)>,
    /// A session's last reading is captured with every row of its tables.
    pub last: bool,
}

pub(crate) type OnAlert = Box<dyn FnMut(&Alert) + Send>;

pub(crate) enum Job {
    Take(Box<Sample>),
    Flush(SyncSender<Result<(), CaptureError>>),
    Stop,
}

pub(crate) struct Worker {
    hub: Arc<Hub>,
    session: u64,
    analysis: Analysis,
    cutter: TableCutter,
    capture: Option<CaptureWriter>,
    capture_error: Option<CaptureError>,
    on_alert: OnAlert,
    last_alert_id: u64,
}

impl Worker {
    pub fn new(hub: Arc<Hub>, capture: Option<CaptureWriter>, on_alert: OnAlert) -> Self {
        hub.signals.capturing.store(capture.is_some(), Relaxed);
        let (analysis, cutter) = (Analysis::default(), TableCutter::top_rows());
        Self {
            hub,
            session: 0,
            analysis,
            cutter,
            capture,
            capture_error: None,
            on_alert,
            last_alert_id: 0,
        }
    }

    pub fn run(mut self, jobs: &Receiver<Job>) {
        for job in jobs {
            match job {
                Job::Take(sample) => self.take(*sample),
                Job::Flush(reply) => {
                    drop(reply.send(self.capture_error.take().map_or(Ok(()), Err)))
                }
                Job::Stop => break,
            }
        }
        let mut state = self.hub.state();
        state.closed = true;
        state.subscribers.clear();
    }

    fn take(&mut self, sample: Sample) {
        let Sample { mut reading, ring, kept, entity_names, last } = sample;
        if std::mem::replace(&mut self.session, reading.session) != reading.session {
            self.analysis = Analysis::default();
            self.hub.state().alerts.sweep(tickwire_core::Time::ZERO);
        }
        reading.snapshot = kept.map(|(player, kept)| Snapshot::new(player, kept.decode()));
        self.analysis.entity_names.learn(entity_names);
        let (reading, watched) = {
            let state = &mut *self.hub.state();
            self.analysis.complete(&mut reading, &mut state.totals, &mut state.alerts);
            if reading.detailed && reading.snapshot.is_none() {
                reading.snapshot = state.latest.as_ref().and_then(|it| it.snapshot_for(&reading));
            }
            state.ring = ring;
            (state.latest.insert(Arc::new(reading)).clone(), !state.subscribers.is_empty())
        };
        self.hub.announce_reading();
        for alert in &reading.alerts.log {
            if alert.id > self.last_alert_id {
                self.last_alert_id = alert.id;
                (self.on_alert)(alert);
            }
        }
        if !watched && self.capture.is_none() {
            return;
        }
        let json = to_json(&reading, &mut self.cutter);
        match last {
            true => self.record(&to_json(&reading, &mut TableCutter::all_rows())),
            false => self.record(&json),
        }
        // A browser whose queue is full misses this reading, and that is all it costs.
        self.hub.state().subscribers.retain(|subscriber| {
            !matches!(subscriber.try_send(json.clone()), Err(TrySendError::Disconnected(_)))
        });
    }

    fn record(&mut self, json: &str) {
        if let Some(Err(error)) = self.capture.as_mut().map(|capture| capture.append(json)) {
            tracing::error!("{error}");
            self.hub.signals.capturing.store(false, Relaxed);
            (self.capture, self.capture_error) = (None, Some(error));
        }
    }
}

pub(crate) fn to_json(reading: &Reading, cutter: &mut TableCutter) -> Arc<str> {
    let mut reading = reading.clone();
    if let Some(ledger) = &mut reading.ledger {
        cutter.cut(ledger);
    }
    if let Some(snapshot) = &mut reading.snapshot {
        snapshot.records.truncate(MAX_LISTED_RECORDS);
    }
    serde_json::to_string(&reading).expect("a reading is plain data with string keys").into()
}
