//! What a game writes to be mirrored, and how a world runs it.

use std::sync::Arc;

use super::classes::Catalog;
use super::world::MirrorClock;
use super::{Changed, Classes, MirrorError, ObjectId, World};
use crate::{PlayerId, Replicate, Tick};

/// A reason for refusal is cut to this length on the wire.
pub(super) const MAX_REASON_BYTES: usize = 256;

/// A simulation that the server and every client run alike.
///
/// All state that matters lives in the [`World`]. The implementing type may hold caches, as long
/// as a full cache and an empty one give the same results.
pub trait Simulation {
    /// What players change the world with, usually an enum.
    type Edit: Replicate;

    /// Raise this when the rules change. Both ends must have the same.
    const VERSION: u32 = 0;

    /// Lists the types of the world's objects and globals.
    fn classes(classes: Classes) -> Classes;

    /// Advances the world by one step. A tick has one step at normal speed and none when paused.
    fn step(&mut self, world: &mut World);

    /// Checks an edit and applies it. On a refusal, whatever it changed is undone.
    ///
    /// `author` is `None` for the server's own edits.
    fn apply(
        &mut self,
        world: &mut World,
        edit: &Self::Edit,
        author: Option<PlayerId>,
    ) -> Result<(), EditRefusal>;

    /// Says whether a player may make an edit. Runs on the server only, before
    /// [`apply`](Self::apply), so it may use what clients do not know.
    fn permit(&mut self, _edit: &Self::Edit, _author: PlayerId) -> Result<(), EditRefusal> {
        Ok(())
    }

    /// The conflict rule. Runs on the server for each object that an edit changed and that
    /// another author had changed without this one having seen it.
    ///
    /// By default the later edit stands, since [`apply`](Self::apply) has accepted it on top of
    /// the earlier. Refuse here to let the first writer win.
    fn resolve(&mut self, _edit: &Self::Edit, _conflict: &Conflict) -> Result<(), EditRefusal> {
        Ok(())
    }

    /// Called when objects changed behind the simulation's back: by a repair, a rota, a copy, or
    /// the undoing of an edit.
    fn drop_caches(&mut self, _changed: &Changed) {}
}

/// Why an edit did not take effect, in words for its author.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{reason}")]
pub struct EditRefusal {
    reason: String,
}

impl EditRefusal {
    /// A refusal for `reason`, of which the first 256 bytes are kept.
    pub fn new(reason: impl Into<String>) -> Self {
        let mut reason = reason.into();
        reason.truncate(reason.floor_char_boundary(MAX_REASON_BYTES));
        Self { reason }
    }

    /// The reason.
    pub fn reason(&self) -> &str {
        &self.reason
    }
}

impl From<&str> for EditRefusal {
    fn from(reason: &str) -> Self {
        Self::new(reason)
    }
}

impl From<String> for EditRefusal {
    fn from(reason: String) -> Self {
        Self::new(reason)
    }
}

/// Two edits that changed one object, the later made without sight of the earlier.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Conflict {
    /// What both changed.
    pub object: ObjectId,
    /// Who made the later edit.
    pub author: PlayerId,
    /// Who made the earlier one; `None` for the server.
    pub earlier_author: Option<PlayerId>,
    /// When the earlier one took effect.
    pub earlier_tick: Tick,
}

impl Catalog {
    pub(super) fn of<S: Simulation>() -> Result<Self, MirrorError> {
        Self::new::<S::Edit>(S::classes(Classes::empty().class::<MirrorClock>()), S::VERSION)
    }
}

impl Changed {
    pub(super) fn tell(&self, simulation: &mut impl Simulation) {
        if !self.is_empty() {
            simulation.drop_caches(self);
        }
    }
}

impl World {
    /// A world for `S` with no objects, at tick 0. `seed` starts its random generator.
    pub fn new<S: Simulation>(seed: u64) -> Result<Self, MirrorError> {
        let mut world = Self::empty(Arc::new(Catalog::of::<S>()?), Tick(0));
        world.set_global(MirrorClock::new(seed));
        Ok(world)
    }

    /// Runs one tick with no server, as for a single player or to warm a world up, and returns
    /// what became of each edit.
    pub fn run_tick<S: Simulation>(
        &mut self,
        simulation: &mut S,
        edits: &[S::Edit],
    ) -> Vec<Result<(), EditRefusal>> {
        self.begin_tick();
        let verdicts = edits.iter().map(|edit| self.apply_edit(simulation, edit, None)).collect();
        self.run_steps(simulation);
        self.seal();
        verdicts
    }

    /// Applies the whole edit or none of it.
    pub(super) fn apply_edit<S: Simulation>(
        &mut self,
        simulation: &mut S,
        edit: &S::Edit,
        author: Option<PlayerId>,
    ) -> Result<(), EditRefusal> {
        let verdict = simulation.apply(self, edit, author);
        match verdict {
            Ok(()) => self.commit(),
            Err(_) => self.roll_back().tell(simulation),
        }
        verdict
    }

    pub(super) fn run_steps(&mut self, simulation: &mut impl Simulation) {
        self.each_step(|world| simulation.step(world));
    }
}
