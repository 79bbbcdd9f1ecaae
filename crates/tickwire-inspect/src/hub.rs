//! What the game's thread, the worker and the HTTP threads share.
//!
//! The game's thread touches only [`Signals`], and never waits: it uses atomics and `try_lock`.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, AtomicUsize};
use std::sync::mpsc::SyncSender;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use serde::Serialize;
use tickwire_core::link::LinkSimulation;
use tickwire_core::tick::{Clock, TickRing};

use crate::alerts::Alerts;
use crate::analysis::Totals;
use crate::reading::Reading;

/// A game whose reading is this much overdue has stopped answering.
const SILENCE: Duration = Duration::from_secs(3);
/// After a request for detail, this many readings have it.
pub(crate) const DETAILED_READINGS: u32 = 20;
/// The most players whose snapshots are kept at once.
pub(crate) const MAX_WATCHED_PLAYERS: usize = 32;
/// How long a request waits for a reading with detail, before it takes what there is.
const DETAIL_WAIT: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub(crate) enum Status {
    NoSession,
    NotRunning,
    Running,
    NotAnswering,
    Capture,
}

#[derive(Debug)]
pub(crate) struct Hub {
    pub title: String,
    /// Chosen at random.
    pub run: u32,
    pub capture_error: OnceLock<String>,
    pub signals: Signals,
    state: Mutex<State>,
    new_reading: Condvar,
}

#[derive(Debug, Default)]
pub(crate) struct Signals {
    clock: Clock,
    sessions: AtomicU64,
    /// Zero for none.
    running_session: AtomicU64,
    silent_from_ms: AtomicU64,
    detailed_readings: AtomicU32,
    pub readings: AtomicU64,
    pub dropped_readings: AtomicU64,
    pub streams: AtomicUsize,
    pub capturing: AtomicBool,
    pub wishes: Mutex<Wishes>,
}

/// What the page has asked of the game.
#[derive(Debug, Default)]
pub(crate) struct Wishes {
    pub simulation: Option<LinkSimulation>,
    /// Whose snapshots go to a capture, and to anyone who names no player.
    pub default_player: Option<u64>,
    /// Whose snapshots someone has just asked for.
    pub watched_players: BTreeSet<u64>,
}

/// An open stream.
#[derive(Debug)]
pub(crate) struct Subscriber {
    pub readings: SyncSender<Arc<str>>,
    pub player: Option<u64>,
}

#[derive(Debug, Default)]
pub(crate) struct State {
    /// With whole, unsorted tables.
    pub latest: Option<Arc<Reading>>,
    pub ring: Option<TickRing>,
    pub alerts: Alerts,
    pub totals: Totals,
    pub subscribers: Vec<Subscriber>,
    pub closed: bool,
}

/// A panic elsewhere leaves plain data behind, which is still worth showing.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Hub {
    pub fn new(title: String, clock: Clock, alerts: Alerts) -> Self {
        Self {
            title,
            run: RandomState::new().hash_one(()) as u32,
            capture_error: OnceLock::new(),
            signals: Signals { clock, ..Signals::default() },
            state: Mutex::new(State { alerts, ..State::default() }),
            new_reading: Condvar::new(),
        }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    pub fn announce_reading(&self) {
        self.new_reading.notify_all();
    }

    /// The newest reading of the session that is running.
    pub fn latest(&self) -> Option<Arc<Reading>> {
        self.state().latest.clone().filter(|reading| self.signals.is_running(reading.session))
    }

    /// Asks the game for detail, and waits a moment for a reading that `is_enough`.
    pub fn detailed(&self, is_enough: impl Fn(&Reading) -> bool) -> Option<Arc<Reading>> {
        self.signals.detailed_readings.store(DETAILED_READINGS, Relaxed);
        let lacking = |state: &mut State| {
            self.signals.status() == Status::Running
                && !state.latest.as_deref().is_some_and(&is_enough)
        };
        drop(self.new_reading.wait_timeout_while(self.state(), DETAIL_WAIT, lacking));
        self.latest()
    }
}

impl Signals {
    pub fn status(&self) -> Status {
        let silent = self.now_ms() > self.silent_from_ms.load(Relaxed);
        match self.running_session.load(Relaxed) {
            0 if self.sessions.load(Relaxed) == 0 => Status::NoSession,
            0 => Status::NotRunning,
            _ if silent => Status::NotAnswering,
            _ => Status::Running,
        }
    }

    pub fn session(&self) -> u64 {
        self.sessions.load(Relaxed)
    }

    pub fn begin_session(&self, tick_interval: Duration) -> u64 {
        self.hear_game(tick_interval);
        let session = self.sessions.fetch_add(1, Relaxed) + 1;
        self.running_session.store(session, Relaxed);
        session
    }

    pub fn end_session(&self, session: u64) {
        let _already_replaced = self.running_session.compare_exchange(session, 0, Relaxed, Relaxed);
    }

    pub fn is_running(&self, session: u64) -> bool {
        self.running_session.load(Relaxed) == session
    }

    /// A game gives readings only as it ticks, however seldom that is.
    pub fn hear_game(&self, tick_interval: Duration) {
        let patience_ms = (tick_interval + SILENCE).as_millis() as u64;
        self.silent_from_ms.store(self.now_ms() + patience_ms, Relaxed);
    }

    /// Asks for a player's snapshots in the next readings.
    pub fn watch_snapshots(&self, player: u64) {
        let watched = &mut lock(&self.wishes).watched_players;
        if watched.len() < MAX_WATCHED_PLAYERS {
            watched.insert(player);
        }
    }

    /// Whether anyone would see the detail of the reading about to be taken.
    pub fn take_detail(&self) -> bool {
        let asked = self.detailed_readings.fetch_update(Relaxed, Relaxed, |n| n.checked_sub(1));
        asked.is_ok() || self.capturing.load(Relaxed) || self.streams.load(Relaxed) > 0
    }

    fn now_ms(&self) -> u64 {
        self.clock.now().map_or(0, |now| now.since_origin().as_millis() as u64)
    }
}
