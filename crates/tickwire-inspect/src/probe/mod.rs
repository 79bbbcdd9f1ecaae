//! The part that runs on the game's thread: it copies what it must, and hands it over.

mod client;
mod replication;
mod server;
pub(crate) mod world;

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::TrySendError;
use std::time::Duration;

use tickwire_core::link::{LinkSimulation, LinkSimulationError};
use tickwire_core::tick::AfterSend;
use tickwire_core::{PlayerId, Time};

use self::replication::ReplicationCounter;
use self::sealed::End;
use crate::hub::{DETAILED_READINGS, MAX_WATCHED_PLAYERS, lock};
use crate::inspector::{Inspector, Shared};
use crate::reading::Ledger;
use crate::worker::{Job, Sample};

const READING_INTERVAL_MS: u64 = 250;

/// What an inspector can be attached to: a `Server` or a `Client`.
pub trait Inspectable: End {}

// The trait cannot be named outside the crate, so its signatures expose nothing.
#[expect(private_interfaces)]
mod sealed {
    use super::*;

    pub trait End: Sized + 'static {
        fn set_hook(&mut self, hook: Option<AfterSend<Self>>);
        /// Zero if it is not known.
        fn interval(&self) -> Duration;
        fn simulate(&mut self, simulation: LinkSimulation) -> Result<(), LinkSimulationError>;
        /// Fills in what this kind of end has. `sample.reading.detailed` says how much is wanted.
        fn read(&mut self, probe: &mut Probe, sample: &mut Sample);
    }
}

/// What is carried from one reading of a session to the next.
#[derive(Debug, Default)]
pub(crate) struct Probe {
    session: u64,
    at_ms: u64,
    next_tick: u64,
    ledger: Option<Ledger>,
    replication: ReplicationCounter,
    default_player: Option<u64>,
    /// Whose snapshots are wanted too, and for how many more readings.
    watched_players: BTreeMap<u64, u32>,
    /// Whose snapshots the server was last asked to keep.
    kept_players: Vec<PlayerId>,
}

/// Lives in the end's hook, so the session ends when the end is dropped.
struct Attachment {
    inspector: Inspector,
    session: u64,
    origin: Option<Time>,
    due: Time,
}

pub(crate) fn attach(inspector: &Inspector, end: &mut impl End) {
    let session = inspector.0.hub.signals.begin_session(end.interval());
    *lock(&inspector.0.probe) = Probe { session, ..Probe::default() };
    let mut attachment =
        Attachment { inspector: inspector.clone(), session, origin: None, due: Time::ZERO };
    end.set_hook(Some(Box::new(move |end, now| attachment.after_send(end, now))));
}

pub(crate) fn detach(shared: &Shared, end: &mut impl End) {
    let probe = &mut *lock(&shared.probe);
    let is_running = || shared.hub.signals.is_running(probe.session);
    let was_running = is_running();
    end.set_hook(None);
    // Dropping the hook ends the session only if this is the end that was being shown.
    if was_running && !is_running() {
        let sample = probe.sample(shared, end, true);
        let _worker_gone = shared.jobs.send(Job::Take(sample));
    }
}

impl Attachment {
    fn after_send(&mut self, end: &mut impl End, now: Time) {
        let shared = &*self.inspector.0;
        if !shared.hub.signals.is_running(self.session) {
            return;
        }
        let origin = *self.origin.get_or_insert(now);
        let probe = &mut *lock(&shared.probe);
        probe.at_ms = (now - origin).as_millis() as u64;
        if now >= self.due {
            let next_ms = (probe.at_ms / READING_INTERVAL_MS + 1) * READING_INTERVAL_MS;
            self.due = origin + Duration::from_millis(next_ms);
            probe.hand_over(shared, end);
        }
    }
}

impl Drop for Attachment {
    fn drop(&mut self) {
        self.inspector.0.hub.signals.end_session(self.session);
    }
}

impl Probe {
    fn hand_over(&mut self, shared: &Shared, end: &mut impl End) {
        let signals = &shared.hub.signals;
        signals.hear_game(end.interval());
        let wishes = signals.wishes.try_lock().map(|mut wishes| std::mem::take(&mut *wishes));
        let wishes = wishes.unwrap_or_default();
        self.default_player = wishes.default_player.or(self.default_player);
        self.watch(wishes.watched_players);
        if let Some(Err(error)) = wishes.simulation.map(|simulation| end.simulate(simulation)) {
            tracing::warn!("{error}");
        }
        let first_tick = self.next_tick;
        let job = Job::Take(self.sample(shared, end, false));
        if let Err(TrySendError::Full(Job::Take(sample))) = shared.jobs.try_send(job) {
            // Totals lose nothing by a dropped reading, and the next one brings the rest.
            signals.dropped_readings.fetch_add(1, Relaxed);
            self.next_tick = first_tick;
            lock(&shared.notes).entity_names = sample.entity_names;
        }
    }

    /// Past the limit, those that were asked for longest ago make way.
    fn watch(&mut self, players: impl IntoIterator<Item = u64>) {
        let watched = &mut self.watched_players;
        watched.extend(players.into_iter().map(|player| (player, DETAILED_READINGS)));
        watched.values_mut().for_each(|readings| *readings -= 1);
        while let Some((&player, &readings)) = watched.iter().min_by_key(|&(_, readings)| readings)
            && (readings == 0 || watched.len() > MAX_WATCHED_PLAYERS)
        {
            watched.remove(&player);
        }
    }

    fn sample(&mut self, shared: &Shared, end: &mut impl End, last: bool) -> Box<Sample> {
        let signals = &shared.hub.signals;
        let mut sample = Box::new(Sample { last, ..Sample::default() });
        let reading = &mut sample.reading;
        reading.index = signals.readings.fetch_add(1, Relaxed);
        reading.dropped_readings = signals.dropped_readings.load(Relaxed);
        reading.detailed = signals.take_detail();
        (reading.session, reading.at_ms) = (self.session, self.at_ms);
        lock(&shared.notes).add_to(&mut sample);
        end.read(self, &mut sample);
        sample
    }
}
