//! What a client has heard from the server, read by tick.

use std::ops::Range;

use crate::replication::receiving::Receiver;
use crate::replication::snapshots::SnapshotId;
use crate::schema::{ComponentId, LayoutProjection, Projection, Replicate, Schema};
use crate::session::ClockSync;
use crate::{Entity, PlayerId, Tick};

/// Stands for the newest that is known.
pub(super) const NOW: SnapshotId = SnapshotId::MAX;

/// The parts of a joined client that prediction and interpolation read.
#[derive(Clone, Copy)]
pub(crate) struct Known<'a> {
    pub(crate) world: &'a Receiver,
    /// The server's.
    pub(crate) schema: &'a Schema,
    pub(crate) projection: &'a Projection,
    pub(crate) clock: &'a ClockSync,
    pub(crate) player: PlayerId,
    /// From the first tick of the level to the one by which its whole world had come.
    pub(crate) level_arrival: &'a Range<Tick>,
}

impl Known<'_> {
    pub(super) fn newest_tick(self) -> Option<Tick> {
        Some(self.world.cadence.tick_of(self.world.newest()?))
    }

    pub(super) fn is_current(self, entity: Entity) -> bool {
        self.world.confirmed(entity, NOW) == self.world.newest()
    }

    pub(super) fn confirmed_tick(self, entity: Entity) -> Option<Tick> {
        Some(self.world.cadence.tick_of(self.world.confirmed(entity, NOW)?))
    }

    /// Whether drawing has reached an entity that is not predicted.
    pub(super) fn is_drawn(self, entity: Entity) -> bool {
        let last = self.world.confirmed(entity, self.snapshot_at(self.clock.drawn_tick()));
        last.is_some_and(|last| !self.is_outdated(last))
    }

    /// Whether a state of `frame` is of the level before, and the entity may not be in this one.
    fn is_outdated(self, snapshot: SnapshotId) -> bool {
        self.world.cadence.tick_of(snapshot) < self.level_arrival.start
            && Tick(self.clock.drawn_tick() as u64) < self.level_arrival.end
    }

    /// The same for an entity's newest state, or for the world's if it is provisional.
    pub(super) fn is_of_old_level(self, entity: Entity) -> bool {
        self.is_outdated(
            self.world.confirmed(entity, NOW).or(self.world.newest()).unwrap_or(SnapshotId::NEVER),
        )
    }

    /// The last snapshot at or before a fractional tick.
    pub(super) fn snapshot_at(self, tick: f64) -> SnapshotId {
        self.world.cadence.snapshot_at(Tick(tick as u64))
    }

    fn ticks(self, snapshot: SnapshotId) -> f64 {
        self.world.cadence.tick_of(snapshot).0 as f64
    }

    pub(super) fn latest<T: Replicate>(self, entity: Entity) -> Option<T> {
        let (component, projection) = self.projection.component::<T>()?;
        let exists = |entity| self.world.exists(entity, NOW);
        self.world.with_words(entity, component.0, NOW, |words| projection.read(words, &exists))
    }

    pub(super) fn is_extrapolated(self, entity: Entity, tick: f64) -> bool {
        let snapshot = self.snapshot_at(tick);
        self.world.confirmed(entity, snapshot).is_some_and(|last| self.ticks(last) < tick)
            && self.world.confirmed_after(entity, snapshot).is_none()
    }

    /// A component between the two known states around `tick`. With none after, it continues from
    /// the last two for at most `max_extrapolation_ticks`.
    pub(super) fn interpolated<T: Replicate>(
        self,
        entity: Entity,
        tick: f64,
        max_extrapolation_ticks: f64,
    ) -> Option<T> {
        let (component, projection) = self.projection.component::<T>()?;
        let snapshot = self.snapshot_at(tick);
        let around = |snapshot| {
            let around = self.world.confirmed_around(entity, component.0, snapshot);
            around.filter(|&(last, _)| !self.is_outdated(last))
        };
        let (last, next) = around(snapshot)?;
        let (from, to, tick) = match next {
            Some(next) => (last, next, tick),
            None => {
                let before = around(last.saturating_sub(1)).map_or(last, |(before, _)| before);
                (before, last, tick.min(self.ticks(last) + max_extrapolation_ticks))
            }
        };
        let fraction = (tick - self.ticks(from)) / (self.ticks(to) - self.ticks(from)).max(1.0);
        let exists = |entity| self.world.exists(entity, snapshot);
        let blended = self.world.with_words(entity, component.0, from, |from| {
            self.world.with_words(entity, component.0, to, |to| {
                self.blend((component, projection), from, to, fraction, &exists)
            })
        });
        // One that has just come, or is about to go, stands still.
        blended.flatten().flatten().or_else(|| {
            self.world
                .with_words(entity, component.0, last, |words| projection.read(words, &exists))
        })
    }

    /// `None` across a teleport.
    pub(super) fn blend<T: Replicate>(
        self,
        (component, projection): (ComponentId, &LayoutProjection),
        from: &[i64],
        to: &[i64],
        fraction: f64,
        exists: &dyn Fn(Entity) -> bool,
    ) -> Option<T> {
        let jumps = self.schema.components()[component.index()].jumps(from, to);
        (!jumps).then(|| projection.read_blended(from, to, fraction, exists))
    }
}
