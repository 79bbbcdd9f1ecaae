//! A game that adds up its edits, and whose steps stir what they have added.

use std::path::Path;

use tickwire_core::mirror::{
    Classes, EditRefusal, MirrorError, MirrorEvent, MirrorOptions, MirrorServer, Simulation, Store,
    World,
};
use tickwire_core::{PlayerId, Replicate, Schema, Server};
use tickwire_save::SaveFile;

#[derive(Clone, Debug, Default, PartialEq, Replicate)]
pub struct Totals {
    pub edits: u64,
    pub stirred: u64,
    pub last_note: String,
}

#[derive(Replicate)]
pub struct Note(pub String);

pub struct Tally;

impl Simulation for Tally {
    type Edit = Note;

    fn classes(classes: Classes) -> Classes {
        classes.class::<Totals>()
    }

    fn step(&mut self, world: &mut World) {
        let bits = world.random().bits();
        let totals = world.global_mut::<Totals>().unwrap();
        totals.stirred = totals.stirred.rotate_left(7) ^ bits ^ totals.edits;
    }

    fn apply(
        &mut self,
        world: &mut World,
        note: &Note,
        _: Option<PlayerId>,
    ) -> Result<(), EditRefusal> {
        let totals = world.global_mut::<Totals>().unwrap();
        (totals.edits, totals.last_note) = (totals.edits + 1, note.0.clone());
        Ok(())
    }
}

pub struct Game {
    pub mirror: MirrorServer<Tally>,
    server: Server,
}

impl Game {
    pub fn open(path: &Path, checkpoint_ticks: u64) -> Result<Self, MirrorError> {
        Self::on(SaveFile::new(path), checkpoint_ticks)
    }

    pub fn on(store: impl Store, checkpoint_ticks: u64) -> Result<Self, MirrorError> {
        let options = MirrorOptions::default().checkpoint_every(checkpoint_ticks);
        let mirror = MirrorServer::open(Tally, store, options, |_| {
            let mut world = World::new::<Tally>(1)?;
            world.set_global(Totals::default());
            Ok::<_, MirrorError>(world)
        })?;
        let server = Server::builder(Schema::builder().build()?).build().unwrap();
        Ok(Self { mirror, server })
    }

    /// Runs three ticks, with an edit on the last. An error is the store's.
    pub fn edit(&mut self, note: &str) -> Result<(), String> {
        (0..2).for_each(|_| self.mirror.update(&mut self.server));
        self.mirror.submit(&Note(note.into())).unwrap();
        self.mirror.update(&mut self.server);
        match self.mirror.poll_event() {
            Some(MirrorEvent::Accepted(..)) => Ok(()),
            Some(MirrorEvent::Failed(error)) => Err(error.to_string()),
            other => panic!("{other:?}"),
        }
    }

    /// Runs a tick, with an edit if there is a note, and gives its events.
    pub fn tick(&mut self, note: Option<&str>) -> Vec<MirrorEvent> {
        note.map(|note| self.mirror.submit(&Note(note.into())).unwrap());
        self.mirror.update(&mut self.server);
        std::iter::from_fn(|| self.mirror.poll_event()).collect()
    }

    pub fn totals(&self) -> &Totals {
        self.mirror.world().global().unwrap()
    }
}
