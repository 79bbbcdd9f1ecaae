//! A match as it stands, for another server to go on from.
//!
//! ```
//! # use tickwire_core::{Schema, Server, checkpoint::Checkpoint};
//! # let schema = Schema::builder().build()?;
//! let mut old = Server::builder(schema.clone()).build()?;
//! let flag = old.spawn();
//! let bytes = old.checkpoint().to_bytes()?;
//!
//! let new = Server::builder(schema).restore(&Checkpoint::from_bytes(&bytes)?)?;
//! assert!(new.contains(flag));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod updates;

use std::fmt;
use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_64;

pub(crate) use self::updates::{UpdateReader, UpdateWriter};
use crate::footage::{Header, Moment, ReplayError, State};
use crate::replay::puppet::Puppet;
use crate::schema::SchemaConflict;
use crate::server::{MirrorLog, Notes, Subject};
use crate::session::ConfigError;
use crate::{Server, ServerBuilder, Tick};

const MAGIC: &str = "tickwire checkpoint ";
const VERSION: &str = "1";

/// Why a checkpoint could not be written, read or gone on from.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CheckpointError {
    /// The bytes do not start as one does.
    #[error("this is not a Tickwire checkpoint")]
    NotCheckpoint,
    /// It is of this version, which is not one that this build knows.
    #[error("the checkpoint's format is version {0:?}, and this build reads version {VERSION}")]
    Version(String),
    /// It was cut short or changed.
    #[error("the checkpoint is damaged or cut short")]
    Damaged,
    /// It does not fit this server, for the cause given.
    #[error("the checkpoint cannot be used: {0}")]
    Unusable(String),
    /// A type has changed in a way that cannot be matched.
    #[error(transparent)]
    Conflict(#[from] SchemaConflict),
    /// An option of the server is out of range.
    #[error(transparent)]
    Config(#[from] ConfigError),
}

impl From<ReplayError> for CheckpointError {
    fn from(error: ReplayError) -> Self {
        match error {
            ReplayError::Conflict(conflict) => conflict.into(),
            ReplayError::TooLarge => {
                Self::Unusable("its world is over the limit of 512 MiB".into())
            }
            ReplayError::Impossible(_) => Self::Damaged,
            other => Self::Unusable(other.to_string()),
        }
    }
}

/// Every entity with its id, owner, parent, visibility and components; the tick and the level; and
/// each player's seat, team, rooms and view.
///
/// It has all that is hidden from players, so keep it from them. It has only hashes of their tickets.
#[derive(Clone)]
pub struct Checkpoint {
    header: Header,
    tick: Tick,
    world: Arc<Moment>,
    pub(crate) notes: Notes,
}

/// # Restarts
impl Server {
    /// The match as it stands. Take it after [`send`](Self::send), and before the next tick's work.
    ///
    /// With a mirrored world, call [`MirrorServer::checkpoint`](crate::mirror::MirrorServer::checkpoint) instead.
    pub fn checkpoint(&self) -> Checkpoint {
        let (header, world) = (self.header().clone(), Arc::new(self.copy_world()));
        let mut checkpoint = Checkpoint { header, tick: self.tick(), world, notes: self.notes() };
        self.extras.mirror.iter().for_each(|log| checkpoint.set_mirror(log));
        checkpoint
    }
}

impl ServerBuilder {
    /// Makes a server that goes on from a checkpoint. Types are matched by name.
    ///
    /// Each seat is held as if its connection had just broken, so the game hears `Reconnected` or
    /// `Left` for each player, and no `Joined`. Closures, such as a visibility filter, must be set again.
    pub fn restore(self, checkpoint: &Checkpoint) -> Result<Server, CheckpointError> {
        let mut server = self.first_tick(checkpoint.tick).build()?;
        let (puppet, mut state) =
            (Puppet::new(&checkpoint.header.schema, server.schema())?, State::default());
        if !puppet.components.is_empty() && puppet.components.iter().all(Option::is_none) {
            return Err(CheckpointError::Unusable("it has none of this game's components".into()));
        }
        state.apply(&checkpoint.world);
        let indexes = Vec::from_iter(checkpoint.world.all_records().map(|record| record.index));
        puppet.pose(&mut server, (&state, &indexes), |player| player)?;
        let taken = server
            .take_notes(&checkpoint.notes, |at| Some(puppet.components.get(at)?.as_ref()?.id));
        taken.map(|()| server).map_err(|cause| CheckpointError::Unusable(cause.into()))
    }
}

impl Checkpoint {
    /// The next tick to be played.
    pub fn tick(&self) -> Tick {
        self.tick
    }

    /// What the game last gave to [`Server::set_game_bytes`].
    pub fn game_bytes(&self) -> &[u8] {
        self.notes.get(&(Subject::GAME, 0)).map_or(&[], |bytes| bytes)
    }

    /// For a file. Every later release reads it.
    pub fn to_bytes(&self) -> Result<Vec<u8>, CheckpointError> {
        Ok(seal(&UpdateWriter::default().write(self)?))
    }

    /// The inverse of [`to_bytes`](Self::to_bytes).
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, CheckpointError> {
        let rest = bytes.strip_prefix(MAGIC.as_bytes()).ok_or(CheckpointError::NotCheckpoint)?;
        let end =
            rest.iter().take(16).position(|&it| it == b'\n').ok_or(CheckpointError::Damaged)?;
        let version = String::from_utf8_lossy(rest[..end].trim_ascii());
        if version != VERSION {
            return Err(CheckpointError::Version(version.into()));
        }
        let (hash, body) = rest[end + 1..].split_first_chunk().ok_or(CheckpointError::Damaged)?;
        let reader = (xxh3_64(body).to_le_bytes() == *hash).then(|| UpdateReader::read(None, body));
        Ok(reader.flatten().ok_or(CheckpointError::Damaged)?.checkpoint())
    }

    pub(crate) fn set_mirror(&mut self, log: &MirrorLog) {
        self.notes.retain(|key, _| key.0 != Subject::MIRROR);
        self.notes.extend(
            (0..).zip(&log.parts).map(|(at, part)| ((Subject::MIRROR, at), part.shared_bytes())),
        );
        self.notes.insert((Subject::MIRROR_TICK, 0), log.tick.0.to_le_bytes().into());
    }

    /// A mirrored world's copy and the edits since, and the tick that it had reached.
    pub(crate) fn mirror(&self) -> Option<(Vec<u8>, Vec<Vec<u8>>, Tick)> {
        let mut parts = self.notes_on(Subject::MIRROR).map(|(_, bytes)| bytes.to_vec());
        let tick = self.notes.get(&(Subject::MIRROR_TICK, 0))?.first_chunk()?;
        Some((parts.next()?, parts.collect(), Tick(u64::from_le_bytes(*tick))))
    }

    fn notes_on(&self, subject: u8) -> impl Iterator<Item = (u64, &[u8])> {
        self.notes.range((subject, 0)..=(subject, u64::MAX)).map(|(key, bytes)| (key.1, &**bytes))
    }
}

fn seal(body: &[u8]) -> Vec<u8> {
    [format!("{MAGIC}{VERSION}\n").as_bytes(), &xxh3_64(body).to_le_bytes(), body].concat()
}

impl fmt::Debug for Checkpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Checkpoint").field("tick", &self.tick).finish_non_exhaustive()
    }
}

/// Takes any bytes as what follows a checkpoint's hash, and runs a server from them.
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub fn fuzz_checkpoint(body: &[u8]) {
    let Ok(checkpoint) = Checkpoint::from_bytes(&seal(body)) else { return };
    if let Ok(mut server) = Server::builder(checkpoint.header.schema.clone()).restore(&checkpoint) {
        server.connect_local(crate::Client::without_schema()).ok();
        for now in [0, 20, 40].map(crate::Time::from_millis) {
            server.receive(now);
            server.spawn();
            server.send(now);
        }
        server.checkpoint().to_bytes().ok();
    }
}

#[test]
fn no_change_to_a_checkpoint_causes_a_panic() {
    let sound = &include_bytes!("../../tests/migration/version_1.checkpoint")[MAGIC.len() + 10..];
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let mut body = sound.to_vec();
        body[rng.usize(..sound.len())] ^= 1 << rng.u8(..8);
        fuzz_checkpoint(&body);
    }
}
