//! One named piece of a tick, and when it runs.

use std::fmt;

use super::{OverloadLevel, SkipReason, SystemId, SystemTimer};
use crate::Tick;

/// Under overload, a system of low priority runs one time in this many.
const THROTTLE: u64 = 4;

/// What a system gives up under overload.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Priority {
    /// Always runs.
    #[default]
    Essential,
    /// Runs a quarter as often.
    Low,
    /// Does not run.
    Idle,
}

type SystemFn<H, G> = Box<dyn FnMut(&mut H, &mut G, &SystemTimer) + Send>;
type Condition<H, G> = Box<dyn FnMut(&H, &G) -> bool + Send>;

/// A system of a [`TickLoop`](super::TickLoop) with host `H` and game state `G`.
pub struct System<H, G> {
    pub(super) id: SystemId,
    pub(super) run: SystemFn<H, G>,
    condition: Option<Condition<H, G>>,
    priority: Priority,
    every_ticks: u64,
}

impl<H, G> System<H, G> {
    pub(super) fn new(id: SystemId, run: SystemFn<H, G>) -> Self {
        Self { id, run, condition: None, priority: Priority::default(), every_ticks: 1 }
    }

    /// Its id in the ring.
    pub fn id(&self) -> SystemId {
        self.id
    }

    /// Sets what it gives up under overload.
    pub fn priority(&mut self, priority: Priority) -> &mut Self {
        self.priority = priority;
        self
    }

    /// Runs it only on ticks whose number `ticks` divides.
    pub fn every_ticks(&mut self, ticks: u32) -> &mut Self {
        self.every_ticks = ticks.max(1).into();
        self
    }

    /// Runs it only while `condition` holds.
    pub fn run_if(&mut self, condition: impl FnMut(&H, &G) -> bool + Send + 'static) -> &mut Self {
        self.condition = Some(Box::new(condition));
        self
    }

    pub(super) fn skip_reason(
        &mut self,
        tick: Tick,
        level: OverloadLevel,
        host: &H,
        game: &G,
    ) -> Option<SkipReason> {
        if !tick.0.is_multiple_of(self.every_ticks) {
            return Some(SkipReason::NotDue);
        }
        if self.condition.as_mut().is_some_and(|holds| !holds(host, game)) {
            return Some(SkipReason::Condition);
        }
        // The index staggers throttled systems, so that they do not all land on one tick.
        let turn = tick.0 / self.every_ticks + self.id.index() as u64;
        let throttled = match self.priority {
            Priority::Essential => false,
            Priority::Low => !turn.is_multiple_of(THROTTLE),
            Priority::Idle => true,
        };
        (throttled && level >= OverloadLevel::Throttling).then_some(SkipReason::Throttled)
    }
}

impl<H, G> fmt::Debug for System<H, G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("System")
            .field("id", &self.id)
            .field("priority", &self.priority)
            .finish_non_exhaustive()
    }
}
