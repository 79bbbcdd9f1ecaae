//! The thread that does everything with a reading that the game's thread should not wait for.

use std::collections::HashMap;
use std::io::{Write, stderr};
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
    /// The players whose snapshots are wanted, the default one first, each with any new one.
    pub kept: Vec<(PlayerId, Option<KeptSnapshot>)>,
    pub entity_names: Vec<(Entity, String)>,
    /// A session's last reading goes out with every row of its tables.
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
        self.analysis.entity_names.learn(entity_names);
        self.add_snapshots(&mut reading, kept);
        let reading = {
            let state = &mut *self.hub.state();
            self.analysis.complete(&mut reading, &mut state.totals, &mut state.alerts);
            state.ring = ring;
            state.latest.insert(Arc::new(reading)).clone()
        };
        self.hub.announce_reading();
        for alert in &reading.alerts.log {
            if alert.id > self.last_alert_id {
                self.last_alert_id = alert.id;
                (self.on_alert)(alert);
            }
        }
        self.publish(&reading, last);
    }

    /// An idle world sends nothing, so a player's snapshot stands until there is another.
    fn add_snapshots(&self, reading: &mut Reading, kept: Vec<(PlayerId, Option<KeptSnapshot>)>) {
        let before = self.hub.state().latest.clone().filter(|it| it.session == reading.session);
        let mut snapshots = kept.into_iter().map(|(player, kept)| match kept {
            Some(kept) => {
                let mut snapshot = Snapshot::new(player, kept.decode());
                self.analysis.entity_names.apply_to_snapshot(&mut snapshot);
                Some(Arc::new(snapshot))
            }
            None => before.as_ref()?.snapshot_of(Some(player.0)).cloned(),
        });
        reading.snapshot = snapshots.next().flatten();
        reading.watched_snapshots = snapshots.flatten().collect();
    }

    /// Gives a reading to the capture and to every stream.
    fn publish(&mut self, reading: &Reading, last: bool) {
        let mut players: Vec<_> = self.hub.state().subscribers.iter().map(|it| it.player).collect();
        players.iter().flatten().for_each(|&player| self.hub.signals.watch_snapshots(player));
        players.extend(self.capture.is_some().then_some(None));
        let cutter = if last { &mut TableCutter::all_rows() } else { &mut self.cutter };
        let mut json = HashMap::new();
        for player in players {
            json.entry(player).or_insert_with(|| to_json(reading, player, cutter));
        }
        if let Some(Err(error)) = self.capture.as_mut().map(|it| it.append(&json[&None])) {
            self.stop_capturing(error);
        }
        // A browser whose queue is full misses this reading, and that is all it costs.
        self.hub.state().subscribers.retain(|subscriber| {
            let json = json.get(&subscriber.player).cloned();
            let sent = json.map(|json| subscriber.readings.try_send(json));
            !matches!(sent, Some(Err(TrySendError::Disconnected(_))))
        });
    }

    fn stop_capturing(&mut self, error: CaptureError) {
        let sentence = self.hub.capture_error.get_or_init(|| error.to_string());
        if tracing::enabled!(tracing::Level::ERROR) {
            tracing::error!("capturing has stopped: {sentence}");
        } else {
            let _closed = writeln!(stderr(), "capturing has stopped: {sentence}");
        }
        self.hub.signals.capturing.store(false, Relaxed);
        (self.capture, self.capture_error) = (None, Some(error));
    }
}

/// With the snapshot of `player` in place of the default one, if there is one.
pub(crate) fn to_json(
    reading: &Reading,
    player: Option<u64>,
    cutter: &mut TableCutter,
) -> Arc<str> {
    let snapshot = reading.snapshot_of(player).or(reading.snapshot.as_ref()).cloned();
    let mut reading = Reading { snapshot, ..reading.clone() };
    if let Some(ledger) = &mut reading.ledger {
        cutter.cut(ledger);
    }
    if let Some(long) = reading.snapshot.as_mut().filter(|it| it.records.len() > MAX_LISTED_RECORDS)
    {
        Arc::make_mut(long).records.truncate(MAX_LISTED_RECORDS);
    }
    serde_json::to_string(&reading).expect("a reading is plain data with string keys").into()
}
