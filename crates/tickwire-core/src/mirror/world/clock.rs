//! Ticks, steps, game speed and the random generator.

use super::World;
use crate::mirror::random::mix;
use crate::mirror::{ObjectId, Random};
use crate::{Replicate, Tick};

/// The highest game speed: 64 steps a tick.
pub const MAX_SPEED_PERCENT: u32 = 6400;

/// The global that every world has.
#[derive(Clone, Debug, Default, Replicate)]
pub(in crate::mirror) struct MirrorClock {
    seed: u64,
    random: u64,
    steps: u64,
    speed_percent: u32,
    /// The part of a step that earlier ticks left over.
    carry_percent: u32,
}

impl MirrorClock {
    pub(in crate::mirror) fn new(seed: u64) -> Self {
        Self { seed, random: mix(seed), speed_percent: 100, ..Self::default() }
    }
}

impl World {
    /// The tick being simulated, or between ticks the last one. It counts on during a pause, so
    /// that edits can take effect; game time is [`steps`](Self::steps).
    pub fn tick(&self) -> Tick {
        self.tick
    }

    /// How many steps the simulation has begun.
    pub fn steps(&self) -> u64 {
        self.clock().steps
    }

    /// Steps per hundred ticks.
    pub fn speed_percent(&self) -> u32 {
        self.clock().speed_percent.min(MAX_SPEED_PERCENT)
    }

    /// Sets the game's speed, up to [`MAX_SPEED_PERCENT`]. Zero pauses. Call it from an edit.
    pub fn set_speed_percent(&mut self, percent: u32) {
        self.change_clock(|clock| clock.speed_percent = percent.min(MAX_SPEED_PERCENT));
    }

    /// A new generator from the world's own. One call more or fewer on a client changes all later
    /// ones, so within a step prefer [`random_for`](Self::random_for).
    pub fn random(&mut self) -> Random {
        let state = Random::new(self.clock().random).bits();
        self.change_clock(|clock| clock.random = state);
        Random::new(mix(state))
    }

    /// A generator that depends only on the seed, the step and `subject`, so that a fault in one
    /// object leaves the luck of the others alone. Within a step it starts the same each time.
    pub fn random_for(&self, subject: ObjectId) -> Random {
        let clock = self.clock();
        Random::new(mix(mix(clock.seed ^ mix(clock.steps)) ^ subject.to_bits()))
    }

    pub(in crate::mirror) fn begin_tick(&mut self) {
        self.commit();
        self.tick = self.tick + 1;
        self.short_lived.clear();
        self.id_hints = [None; 2];
    }

    /// Calls `step` as many times as the game's speed gives this tick.
    pub(in crate::mirror) fn each_step(&mut self, mut step: impl FnMut(&mut Self)) {
        let carry_percent = self.clock().carry_percent;
        let percent = carry_percent % 100 + self.speed_percent();
        if percent % 100 != carry_percent {
            self.change_clock(|clock| clock.carry_percent = percent % 100);
        }
        for _ in 0..percent / 100 {
            self.change_clock(|clock| clock.steps = clock.steps.wrapping_add(1));
            step(self);
        }
    }

    /// A clock that a bad copy left out reads as stopped.
    fn clock(&self) -> MirrorClock {
        self.global().cloned().unwrap_or_default()
    }

    fn change_clock(&mut self, change: impl FnOnce(&mut MirrorClock)) {
        self.global_mut().map(change);
    }
}
