//! What a client has heard from the server, read by tick.

use crate::replication::frames::Frame;
use crate::replication::receiving::Receiver;
use crate::schema::{ComponentId, LayoutProjection, Projection, Replicate, Schema};
use crate::session::ClockSync;
use crate::{Entity, PlayerId, Tick};

/// Stands for the newest that is known.
pub(super) const NOW: Frame = Frame::MAX;

/// The parts of a joined client that prediction and interpolation read.
#[derive(Clone, Copy)]
pub(crate) struct Known<'a> {
    pub(crate) world: &'a Receiver,
    /// The server's.
    pub(crate) schema: &'a Schema,
    pub(crate) projection: &'a Projection,
    pub(crate) clock: &'a ClockSync,
    pub(crate) player: PlayerId,
}

impl Known<'_> {
    pub(super) fn newest_tick(self) -> Option<Tick> {
        Some(self.world.cadence.tick_of(self.world.newest()?))
    }

    pub(super) fn is_current(self, entity: Entity) -> bool {
        self.world.confirmed(entity, NOW) == self.world.newest()
    }

    /// The last snapshot at or before a fractional tick.
    pub(super) fn frame_at(self, tick: f64) -> Frame {
        self.world.cadence.frame_at(Tick(tick as u64))
    }

    fn ticks(self, frame: Frame) -> f64 {
        self.world.cadence.tick_of(frame).0 as f64
    }

    pub(super) fn latest<T: Replicate>(self, entity: Entity) -> Option<T> {
        let (component, projection) = self.projection.component::<T>()?;
        let exists = |entity| self.world.exists(entity, NOW);
        self.world.with_words(entity, component.0, NOW, |words| projection.read(words, &exists))
    }

    pub(super) fn is_extrapolated(self, entity: Entity, tick: f64) -> bool {
        let frame = self.frame_at(tick);
        self.world.confirmed(entity, frame).is_some_and(|last| self.ticks(last) < tick)
            && self.world.confirmed_after(entity, frame).is_none()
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
        let frame = self.frame_at(tick);
        let last = self.world.confirmed(entity, frame)?;
        let (from, to, tick) = match self.world.confirmed_after(entity, frame) {
            Some(next) => (last, next, tick),
            None => {
                let before = self.world.confirmed(entity, last.saturating_sub(1)).unwrap_or(last);
                (before, last, tick.min(self.ticks(last) + max_extrapolation_ticks))
            }
        };
        let fraction = (tick - self.ticks(from)) / (self.ticks(to) - self.ticks(from)).max(1.0);
        let exists = |entity| self.world.exists(entity, frame);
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
