//! A client's world, the work that the server has laid out for its coming ticks, and its pace.

use std::collections::VecDeque;
use std::time::Duration;

use crate::footage::Draft;
use crate::mirror::patch::Patch;
use crate::mirror::protocol::Terms;
use crate::mirror::save::LoggedEdit;
use crate::mirror::{MirrorOptions, MirrorStats, Simulation, World};
use crate::{PlayerId, Tick, Time};

/// What a piece of work is taken to need besides its content.
const WORK_OVERHEAD_BYTES: usize = 128;

/// More digests than this are not kept for ticks to come. They only confirm one another.
const MAX_DIGESTS: usize = 4096;

/// Kept capacity for work, between bursts.
const IDLE_WORK: usize = 64;

#[derive(Debug)]
pub(super) enum Work {
    /// Comes before the tick's steps; the others come after.
    Edit(Option<PlayerId>, Vec<u8>),
    Patch(Patch),
    StopHashing(u16),
}

impl Work {
    fn size_bytes(&self) -> usize {
        WORK_OVERHEAD_BYTES
            + match self {
                Self::Edit(_, bytes) => bytes.len(),
                Self::Patch(patch) => patch.size_bytes(),
                Self::StopHashing(_) => 0,
            }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stage {
    OwesSketch,
    Asked(Tick),
    RepairDue(Tick),
}

/// From a digest that differs until a repair leaves one that agrees.
#[derive(Debug)]
pub(super) struct Desync {
    pub(super) stage: Stage,
    pub(super) agreed_tick: Tick,
    pub(super) level: u8,
    pub(super) sketches: u64,
    pub(super) rounds: u32,
}

#[derive(Debug)]
pub(super) struct MirroredCopy {
    pub(super) world: World,
    pub(super) terms: Terms,
    /// All work up to this tick is known.
    pub(super) confirmed_tick: Tick,
    pub(super) agreed_tick: Tick,
    pub(super) desync: Option<Desync>,
    work: VecDeque<(Tick, Work)>,
    work_bytes: usize,
    digests: VecDeque<(Tick, u32)>,
    paced_at: Option<Time>,
    unspent: Duration,
    /// The lag that came with the copy, and is no sign of slowness.
    excused_lag_ticks: u64,
}

impl MirroredCopy {
    pub(super) fn new(world: World, terms: Terms) -> Self {
        Self {
            confirmed_tick: world.tick(),
            agreed_tick: world.tick(),
            world,
            terms,
            desync: None,
            work: VecDeque::new(),
            work_bytes: 0,
            digests: VecDeque::new(),
            paced_at: None,
            unspent: Duration::ZERO,
            excused_lag_ticks: u64::MAX,
        }
    }

    pub(super) fn plan(&mut self, tick: Tick, work: Work) {
        self.work_bytes += work.size_bytes();
        self.work.push_back((tick, work));
    }

    pub(super) fn is_overfull(&self, options: &MirrorOptions) -> bool {
        self.work_bytes > options.max_world_bytes
    }

    pub(super) fn confirm(&mut self, tick: Tick, digest: u32) {
        if tick > self.confirmed_tick {
            self.confirmed_tick = tick;
            self.digests.truncate(MAX_DIGESTS);
            self.digests.push_back((tick, digest));
        }
    }

    pub(super) fn ready_ticks(&self) -> u64 {
        self.confirmed_tick.0.saturating_sub(self.world.tick().0)
    }

    /// One tick per interval. Running dry adds to the delay, until beats come in time; a delay of
    /// more than two beats is made up at once, and so is all of it while the world is wrong.
    pub(super) fn due_ticks(&mut self, now: Time, interval: Duration) -> u64 {
        self.unspent += self.paced_at.replace(now).map_or(Duration::ZERO, |then| now - then);
        let interval = interval.max(Duration::from_nanos(1));
        let on_time =
            u64::try_from(self.unspent.as_nanos() / interval.as_nanos()).unwrap_or(u64::MAX);
        let ready = self.ready_ticks();
        if on_time > ready || self.desync.is_some() {
            self.unspent = Duration::ZERO;
            return ready;
        }
        self.unspent = self.unspent.saturating_sub(interval.saturating_mul(on_time as u32));
        on_time.max(ready.saturating_sub(2 * u64::from(self.terms.digest_ticks)))
    }

    pub(super) fn step<S: Simulation>(
        &mut self,
        simulation: &mut S,
        options: &MirrorOptions,
        stats: &mut MirrorStats,
        mut draft: Option<&mut Draft>,
    ) {
        self.world.begin_tick();
        while let Some(work) = self.take_work(|work| matches!(work, Work::Edit(..))) {
            if let (Work::Edit(author, bytes), Some(draft)) = (&work, &mut draft) {
                draft.note_edit(LoggedEdit::recorded(self.world.tick(), *author, bytes));
            }
            self.perform(work, simulation, stats);
        }
        options.run_steps(&mut self.world, simulation, stats);
        while let Some(work) = self.take_work(|_| true) {
            self.perform(work, simulation, stats);
        }
        self.world.seal();
        let tick = self.world.tick();
        if let Some((_, digest)) = self.digests.pop_front_if(|digest| digest.0 == tick) {
            stats.digests += 1;
            let agrees = self.world.digest_without(&self.terms.streamed) as u32 == digest;
            self.note_digest(agrees, stats);
        }
    }

    fn take_work(&mut self, is_wanted: impl Fn(&Work) -> bool) -> Option<Work> {
        if self.work.is_empty() {
            self.work.shrink_to(IDLE_WORK);
        }
        let now = self.world.tick();
        let (_, work) = self.work.pop_front_if(|(tick, work)| *tick <= now && is_wanted(work))?;
        self.work_bytes -= work.size_bytes();
        Some(work)
    }

    fn perform<S: Simulation>(&mut self, work: Work, simulation: &mut S, stats: &mut MirrorStats) {
        match work {
            Work::Edit(author, bytes) => {
                stats.edits_accepted += 1;
                // An edit that fails here alone is a desync like any other, and the digest shows it.
                if let Ok(edit) = self.world.catalog.decode_edit::<S::Edit>(&bytes) {
                    self.world.apply_edit(simulation, &edit, author).ok();
                }
            }
            Work::Patch(patch) => patch.apply(&mut self.world).tell(simulation),
            Work::StopHashing(class) => self.terms.streamed.insert(class),
        }
    }

    /// The ticks left to simulate, if this client is losing ground beyond hope.
    pub(super) fn hopeless_lag(
        &mut self,
        newest_tick: Tick,
        options: &MirrorOptions,
    ) -> Option<u64> {
        let lag_ticks = newest_tick.0.saturating_sub(self.world.tick().0);
        self.excused_lag_ticks = self.excused_lag_ticks.min(lag_ticks);
        let is_late =
            self.ready_ticks() > self.excused_lag_ticks.saturating_add(options.max_lag_ticks);
        (is_late || self.is_overfull(options)).then(|| self.ready_ticks())
    }
}
