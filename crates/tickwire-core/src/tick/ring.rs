//! The last ticks, for one writer and any number of readers.
//!
//! Each slot is a sequence lock whose sequence is the tick's own number, which never repeats.
//! The writer clears the stamp, writes, and stamps; a reader that sees the same stamp before and
//! after its reads has a whole tick. Every word is an atomic, so no `unsafe` is needed.

#[cfg(loom)]
use loom::sync::atomic::{AtomicU64, fence};
use std::fmt;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
#[cfg(not(loom))]
use std::sync::atomic::{AtomicU64, fence};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::{OverloadLevel, SkipReason, SystemId, SystemRecord, TickRecord};
use crate::{Tick, Time};

/// The most systems that one ring records.
pub const MAX_SYSTEMS: usize = 256;

/// The most ticks that one ring holds.
pub(crate) const MAX_RING_TICKS: usize = 1 << 20;

/// The word for "no tick" and for "not measured".
const NONE: u64 = u64::MAX;

type RingSlot = [AtomicU64; 4];

/// Why a tick could not be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// No tick has ended yet.
    #[error("no tick has been recorded yet")]
    Empty,
    /// The tick has been overwritten, or has not ended yet.
    #[error("tick {tick} is outside the ring, which holds ticks {oldest} to {newest}")]
    #[non_exhaustive]
    OutsideWindow {
        /// The tick asked for.
        tick: Tick,
        /// The oldest that can be read.
        oldest: Tick,
        /// The newest that can be read.
        newest: Tick,
    },
}

/// A reader of the last ticks. Clone it to any thread: it never blocks the writer, never
/// allocates, and never gives half of one tick and half of another.
///
/// ```
/// # use tickwire_core::tick::{Telemetry, TelemetryOptions};
/// let mut telemetry = Telemetry::new(60, TelemetryOptions::default())?;
/// let ring = telemetry.ring().clone();
/// telemetry.begin_tick();
/// telemetry.end_tick();
///
/// let newest = ring.newest().expect("a tick has ended");
/// let overran = ring.read(newest)?.overrun_ratio().is_some_and(|ratio| ratio > 1.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct TickRing(Arc<Shared>);

struct Shared {
    base_interval: Duration,
    first: AtomicU64,
    newest: AtomicU64,
    ticks: Box<[RingSlot]>,
    /// A column is allocated when its system is added, so unused ones cost nothing per tick.
    columns: Box<[OnceLock<SystemColumn>]>,
}

struct SystemColumn {
    name: Box<str>,
    slots: Box<[RingSlot]>,
}

impl TickRing {
    /// `capacity` is a power of two.
    pub(super) fn new(base_interval: Duration, capacity: usize) -> Self {
        Self(Arc::new(Shared {
            base_interval,
            first: AtomicU64::new(NONE),
            newest: AtomicU64::new(NONE),
            ticks: slots(capacity),
            columns: (0..MAX_SYSTEMS).map(|_| OnceLock::new()).collect(),
        }))
    }

    pub(super) fn add_column(&self, system: SystemId, name: &str) {
        self.0.columns[system.index()]
            .get_or_init(|| SystemColumn { name: name.into(), slots: slots(self.capacity()) });
    }

    /// Only the ring's `Telemetry` calls this, with consecutive ticks.
    pub(super) fn write(&self, record: &TickRecord, systems: &[SystemRecord]) {
        let index = self.index(record.tick);
        let [stamp, started, duration, state] = &self.0.ticks[index];
        stamp.store(NONE, Relaxed);
        fence(Release);
        started.store(pack(record.started.map(Time::since_origin)), Relaxed);
        duration.store(pack(record.duration), Relaxed);
        let counts = (systems.len() as u64) << 16 | u64::from(record.multiplier) << 8;
        state.store(counts | record.level as u64, Relaxed);
        for (column, system) in self.columns().zip(systems) {
            write_system(&column.slots[index], system);
        }
        stamp.store(record.tick.0, Release);
        if self.0.first.load(Relaxed) == NONE {
            self.0.first.store(record.tick.0, Relaxed);
        }
        self.0.newest.store(record.tick.0, Release);
    }

    /// How many ticks it holds when full.
    pub fn capacity(&self) -> usize {
        self.0.ticks.len()
    }

    /// The interval between ticks when the multiplier is 1.
    pub fn base_interval(&self) -> Duration {
        self.0.base_interval
    }

    /// The last tick that ended.
    pub fn newest(&self) -> Option<Tick> {
        Some(self.0.newest.load(Acquire)).filter(|&tick| tick != NONE).map(Tick)
    }

    /// The first tick that has not been overwritten.
    pub fn oldest(&self) -> Option<Tick> {
        Some(self.oldest_beside(self.newest()?))
    }

    /// The name that a system was added under.
    pub fn system_name(&self, system: SystemId) -> Option<&str> {
        Some(&self.0.columns.get(system.index())?.get()?.name)
    }

    /// The systems' names, in the order of their indices.
    pub fn system_names(&self) -> impl Iterator<Item = &str> {
        self.columns().map(|column| &*column.name)
    }

    /// A tick's record.
    pub fn read(&self, tick: Tick) -> Result<TickRecord, ReadError> {
        self.read_whole(tick, |_| {})
    }

    /// A tick's record, with those of its systems in place of what `systems` held. It allocates
    /// only if `systems` is too small for them.
    pub fn read_systems(
        &self,
        tick: Tick,
        systems: &mut Vec<SystemRecord>,
    ) -> Result<TickRecord, ReadError> {
        systems.clear();
        let index = self.index(tick);
        self.read_whole(tick, |count| {
            let columns = self.columns().take(count).zip(0..);
            systems.extend(columns.map(|(column, id)| read_system(&column.slots[index], id)));
        })
        .inspect_err(|_| systems.clear())
    }

    fn read_whole(
        &self,
        tick: Tick,
        read_systems: impl FnOnce(usize),
    ) -> Result<TickRecord, ReadError> {
        let [stamp, started, duration, state] = &self.0.ticks[self.index(tick)];
        if tick.0 == NONE || stamp.load(Acquire) != tick.0 {
            return Err(self.miss(tick));
        }
        let [started, duration, state] = [started, duration, state].map(|word| word.load(Relaxed));
        read_systems((state >> 16) as usize);
        fence(Acquire);
        if stamp.load(Relaxed) != tick.0 {
            return Err(self.miss(tick));
        }
        let multiplier = (state >> 8) as u8;
        Ok(TickRecord {
            tick,
            started: unpack(started).map(Time::from),
            target: self.0.base_interval * u32::from(multiplier),
            duration: unpack(duration),
            level: OverloadLevel::ALL[usize::from(state as u8)],
            multiplier,
        })
    }

    fn miss(&self, tick: Tick) -> ReadError {
        let Some(newest) = self.newest() else { return ReadError::Empty };
        let oldest = self.oldest_beside(newest);
        // The window may have moved since the stamp was read: name one that the tick is not in.
        let (oldest, newest) = match tick {
            _ if tick == newest => (oldest, newest - 1),
            _ if (oldest..newest).contains(&tick) => (tick + 1, newest),
            _ => (oldest, newest),
        };
        ReadError::OutsideWindow { tick, oldest: oldest.min(newest), newest }
    }

    fn oldest_beside(&self, newest: Tick) -> Tick {
        (newest - (self.capacity() as u64 - 1)).max(Tick(self.0.first.load(Relaxed)))
    }

    fn index(&self, tick: Tick) -> usize {
        (tick.0 & (self.capacity() as u64 - 1)) as usize
    }

    fn columns(&self) -> impl Iterator<Item = &SystemColumn> {
        self.0.columns.iter().map_while(OnceLock::get)
    }
}

impl fmt::Debug for TickRing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TickRing")
            .field("oldest", &self.oldest())
            .field("newest", &self.newest())
            .finish_non_exhaustive()
    }
}

fn slots(capacity: usize) -> Box<[RingSlot]> {
    (0..capacity).map(|_| std::array::from_fn(|_| AtomicU64::new(NONE))).collect()
}

pub(super) fn pack(duration: Option<Duration>) -> u64 {
    duration.map_or(NONE, |duration| u64::try_from(duration.as_nanos()).unwrap_or(NONE - 1))
}

fn unpack(word: u64) -> Option<Duration> {
    (word != NONE).then(|| Duration::from_nanos(word))
}

fn write_system([started, duration, gap, state]: &RingSlot, system: &SystemRecord) {
    started.store(pack(system.started.map(Time::since_origin)), Relaxed);
    duration.store(pack(system.duration), Relaxed);
    gap.store(pack(system.finish_gap), Relaxed);
    let entities = system.entities.map_or(0, |count| u64::from(count) + 1);
    let skipped = system.skipped.map_or(u8::MAX, |reason| reason as u8);
    state.store(entities << 8 | u64::from(skipped), Relaxed);
}

fn read_system(slot: &RingSlot, id: u16) -> SystemRecord {
    let [started, duration, gap, state] = slot.each_ref().map(|word| word.load(Relaxed));
    SystemRecord {
        system: SystemId(id),
        started: unpack(started).map(Time::from),
        duration: unpack(duration),
        entities: (state >> 8).checked_sub(1).map(|count| count as u32),
        skipped: SkipReason::ALL.get(usize::from(state as u8)).copied(),
        finish_gap: unpack(gap),
    }
}
