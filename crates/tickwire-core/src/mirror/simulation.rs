//! What a game writes to be mirrored.

use std::any::TypeId;

use super::{Classes, ObjectId, World};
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

/// The classes of the objects that changed behind a simulation's back.
#[derive(Clone, Debug, Default)]
pub struct Changed {
    classes: Vec<TypeId>,
}

impl Changed {
    /// Whether an object of class `T` appeared, changed or went.
    pub fn includes<T: 'static>(&self) -> bool {
        self.classes.contains(&TypeId::of::<T>())
    }

    pub(super) fn add(&mut self, class: TypeId) {
        if !self.classes.contains(&class) {
            self.classes.push(class);
        }
    }

    pub(super) fn tell(&self, simulation: &mut impl Simulation) {
        if !self.classes.is_empty() {
            simulation.drop_caches(self);
        }
    }
}
