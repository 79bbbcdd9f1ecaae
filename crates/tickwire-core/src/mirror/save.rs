//! What a mirror keeps in a store: a checkpoint of the world, and the edits since.
//!
//! The simulation is deterministic, so those give back every tick up to the last edit.

use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::authors::Authors;
use super::classes::Catalog;
use super::limits::{MAX_EDIT_BYTES, MAX_REPLAY_TICKS};
use super::patch::{Patch, PatchScope};
use super::protocol::{read_blob, read_option, write_blob, write_option};
use super::{MirrorError, MirrorOptions, Simulation, World};
use crate::footage::Draft;
use crate::schema::{Layout, LayoutProjection, Schema};
use crate::wire::{BitReader, BitWriter, WireError};
use crate::{PlayerId, Replicate, Tick};

const FORMAT_VERSION: u64 = 1;

/// Durable storage for one world. `tickwire::save::SaveFile` is one that uses a file.
///
/// A write that fails must change nothing. One that returns `Ok` must survive a crash, unless
/// [`unfinished_writes`](Self::unfinished_writes) counts it.
pub trait Store: Send + Sync + 'static {
    /// What is stored, or `None` if nothing ever was.
    fn load(&mut self) -> io::Result<Option<Stored>>;

    /// Adds an edit after the others.
    fn append(&mut self, edit: &[u8]) -> io::Result<()>;

    /// Replaces the checkpoint and removes all edits, as one step.
    fn replace(&mut self, checkpoint: &[u8]) -> io::Result<()>;

    /// For a store that writes in the background: how many of its newest writes a crash would
    /// still lose. An error reports one that failed, which the store must keep and try again.
    fn unfinished_writes(&mut self) -> io::Result<usize> {
        Ok(0)
    }

    /// Waits until no write is unfinished.
    fn finish_writes(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The content of a [`Store`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stored {
    /// The bytes last given to [`Store::replace`].
    pub checkpoint: Vec<u8>,
    /// Those given to [`Store::append`] since, in order.
    pub edits: Vec<Vec<u8>>,
}

impl Stored {
    /// A checkpoint and the edits after it.
    pub fn new(checkpoint: Vec<u8>, edits: Vec<Vec<u8>>) -> Self {
        Self { checkpoint, edits }
    }
}

/// A [`Store`] for tests. Its clones share their content, so one outlives a "crashed" server.
#[derive(Clone, Debug, Default)]
pub struct MemoryStore(Arc<Mutex<Option<Stored>>>);

impl MemoryStore {
    fn content(&self) -> MutexGuard<'_, Option<Stored>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Store for MemoryStore {
    fn load(&mut self) -> io::Result<Option<Stored>> {
        Ok(self.content().clone())
    }

    fn append(&mut self, edit: &[u8]) -> io::Result<()> {
        self.content().get_or_insert_default().edits.push(edit.to_vec());
        Ok(())
    }

    fn replace(&mut self, checkpoint: &[u8]) -> io::Result<()> {
        *self.content() = Some(Stored::new(checkpoint.to_vec(), Vec::new()));
        Ok(())
    }
}

#[derive(Debug)]
pub(super) struct LoggedEdit {
    pub(super) tick: Tick,
    /// The player and their author key.
    pub(super) author: Option<(PlayerId, u64)>,
    pub(super) number: u64,
    pub(super) bytes: Vec<u8>,
}

impl LoggedEdit {
    /// As a replay has it: with no author key, which is a secret of the player's.
    pub(super) fn recorded(tick: Tick, author: Option<PlayerId>, bytes: &[u8]) -> Vec<u8> {
        Self { tick, author: author.map(|it| (it, 0)), number: 0, bytes: bytes.into() }.to_bytes()
    }

    pub(super) fn to_bytes(&self) -> Vec<u8> {
        let mut writer = BitWriter::default();
        writer.write_unsigned(self.tick.0);
        write_option(self.author.map(|author| author.0.0), &mut writer);
        write_option(self.author.map(|author| author.1), &mut writer);
        writer.write_unsigned(self.number);
        write_blob(&self.bytes, &mut writer);
        writer.as_bytes().to_vec()
    }

    pub(super) fn from_bytes(bytes: &[u8]) -> Result<Self, WireError> {
        let reader = &mut BitReader::new(bytes);
        Ok(Self {
            tick: Tick(reader.read_unsigned()?),
            author: read_option(reader)?.map(PlayerId).zip(read_option(reader)?),
            number: reader.read_unsigned()?,
            bytes: read_blob(reader, MAX_EDIT_BYTES)?,
        })
    }
}

/// It carries its schema, so that a later build can match fields by name.
pub(super) fn checkpoint(world: &World, authors: &Authors, runs: u64) -> Vec<u8> {
    let mut writer = BitWriter::default();
    writer.write(FORMAT_VERSION, 16);
    write_blob(&world.catalog.schema.to_bytes(), &mut writer);
    writer.write_unsigned(world.tick().0);
    writer.write_unsigned(runs);
    authors.write(&mut writer);
    Patch::write(world, &PatchScope::Everything, &mut writer);
    writer.as_bytes().to_vec()
}

/// Has a recording follow the world.
pub(super) fn record(world: &World, tick_rate_hz: f64, draft: &mut Draft) {
    draft.note_mirror((world.tick(), tick_rate_hz), || checkpoint(world, &Authors::default(), 0));
}

pub(super) struct Restored {
    pub(super) world: World,
    pub(super) authors: Authors,
    pub(super) runs: u64,
}

pub(super) fn bad(cause: impl ToString) -> MirrorError {
    MirrorError::BadSave(cause.to_string())
}

pub(super) fn restore<S: Simulation>(
    simulation: &mut S,
    stored: &Stored,
    options: &MirrorOptions,
) -> Result<Restored, MirrorError> {
    let (mut restored, edits) = open_checkpoint(simulation, &stored.checkpoint, options)?;
    if !stored.edits.is_empty() {
        let saved = SavedEdits::new(edits.as_ref(), &restored.world.catalog)?;
        restored.replay(simulation, &stored.edits, &saved)?;
    }
    Ok(restored)
}

/// Reads edits as an earlier build wrote them.
pub(super) struct SavedEdits {
    layout: Layout,
    projection: LayoutProjection,
}

impl SavedEdits {
    pub(super) fn new(saved: Option<&Layout>, catalog: &Catalog) -> Result<Self, MirrorError> {
        let layout = saved.ok_or_else(|| bad("it has no edit type"))?.clone();
        let projection = LayoutProjection::new(&layout, catalog.edit_layout()).map_err(bad)?;
        Ok(Self { layout, projection })
    }

    pub(super) fn read<E: Replicate>(&self, bytes: &[u8]) -> Result<E, MirrorError> {
        let mut words = Vec::new();
        self.layout
            .decode(None, &mut BitReader::new(bytes), &mut words, &mut |_, _| {})
            .map_err(bad)?;
        Ok(self.projection.read(&words, &|_| true))
    }
}

/// Also gives the type that the edits after it have.
pub(super) fn open_checkpoint<S: Simulation>(
    simulation: &mut S,
    checkpoint: &[u8],
    options: &MirrorOptions,
) -> Result<(Restored, Option<Layout>), MirrorError> {
    let reader = &mut BitReader::new(checkpoint);
    let version = reader.read(16).map_err(bad)?;
    if version != FORMAT_VERSION {
        return Err(bad(format!(
            "its format is version {version}; this build reads {FORMAT_VERSION}"
        )));
    }
    let schema = Schema::from_bytes(&read_blob(reader, usize::MAX).map_err(bad)?).map_err(bad)?;
    let tick = Tick(reader.read_unsigned().map_err(bad)?);
    let runs = reader.read_unsigned().map_err(bad)?;
    let authors = Authors::read(reader).map_err(bad)?;
    let patch = Patch::read(reader, &schema, options.max_world_bytes).map_err(bad)?;
    let mut world = World::empty(Arc::new(Catalog::of::<S>()?), tick);
    fill(&mut world, &patch, &schema)?;
    world.settle(0);
    world.catalog.everything().tell(simulation);
    Ok((Restored { world, authors, runs }, schema.messages().first().map(|it| Layout::clone(it))))
}

/// Objects of a class that the game has dropped are left out.
fn fill(world: &mut World, patch: &Patch, saved: &Schema) -> Result<(), MirrorError> {
    let catalog = Arc::clone(&world.catalog);
    let mut projections = Vec::new();
    for info in saved.components() {
        let project = |class: u16| {
            let local = &catalog.schema.components()[usize::from(class)];
            LayoutProjection::new(info, local).map(|projection| (class, projection))
        };
        projections.push(catalog.class_named(info.name()).map(project).transpose().map_err(bad)?);
    }
    let (clock, others) = projections.split_first().ok_or_else(|| bad("it has no classes"))?;
    if clock.is_none() || (!others.is_empty() && others.iter().all(Option::is_none)) {
        return Err(bad("it is another game's, as it has none of this one's classes"));
    }
    let mut words = Vec::new();
    for record in &patch.records {
        let Some((class, projection)) = &projections[usize::from(record.class)] else { continue };
        words.clear();
        projection.to_local_words(&patch.words[record.words.clone()], &mut words);
        world.put(record.id, *class, record.group, &words);
    }
    Ok(())
}

impl Restored {
    fn replay<S: Simulation>(
        &mut self,
        simulation: &mut S,
        log: &[Vec<u8>],
        saved: &SavedEdits,
    ) -> Result<(), MirrorError> {
        let log: Result<Vec<_>, _> =
            log.iter().map(|bytes| LoggedEdit::from_bytes(bytes)).collect();
        for edits in log.map_err(bad)?.chunk_by(|a, b| a.tick == b.tick) {
            let tick = edits[0].tick;
            if tick <= self.world.tick() || tick > self.world.tick() + MAX_REPLAY_TICKS {
                return Err(bad(format!("its edit at tick {tick} is out of order")));
            }
            while self.world.tick() + 1 < tick {
                self.world.run_tick(simulation, &[]);
            }
            self.world.begin_tick();
            for LoggedEdit { author, number, bytes, .. } in edits {
                let edit: S::Edit = saved.read(bytes)?;
                let verdict =
                    self.world.apply_edit(simulation, &edit, author.map(|author| author.0));
                verdict
                    .map_err(|refusal| MirrorError::Replay { tick, reason: refusal.to_string() })?;
                author.inspect(|&(_, key)| self.authors.record(key, *number, Ok(tick), tick));
            }
            self.world.run_steps(simulation);
            self.world.seal();
        }
        Ok(())
    }
}
