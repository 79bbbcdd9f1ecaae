//! Mirroring's messages, apart from the objects, sketches and evidence inside them.

use super::id::Unit;
use super::options::MAX_HISTORY_TICKS;
use super::patch::read_class;
use super::simulation::MAX_REASON_BYTES;
use super::{DesyncReport, Difference, EditRefusal, ObjectName};
use crate::mirror::classes::ClassSet;
use crate::mirror::evidence::MAX_FOLLOWERS;
use crate::schema::Schema;
use crate::wire::{BitReader, BitWriter, WireError};
use crate::{PlayerId, Tick};

const KIND_BITS: u32 = 4;

/// Declares the kinds of message that go one way, each starting with its kind.
macro_rules! kinds {
    ($name:ident { $($(#[$doc:meta])* $kind:ident,)* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(super) enum $name { $($(#[$doc])* $kind,)* }

        impl $name {
            pub(super) fn start(self) -> BitWriter {
                let mut writer = BitWriter::default();
                writer.write(self as u64, KIND_BITS);
                writer
            }

            pub(super) fn read(reader: &mut BitReader<'_>) -> Result<Self, WireError> {
                let kind = [$(Self::$kind),*].get(reader.read(KIND_BITS)? as usize).copied();
                kind.ok_or(WireError::Invalid("an unknown kind of message"))
            }
        }
    };
}

kinds!(ToServer {
    /// A [`MirrorHello`].
    Hello,
    /// The edit's number, the tick that its author saw, and its bytes.
    Edit,
    /// The stream, a tick, whether this starts a desync, and a sketch.
    Sketch,
    /// The stream, and evidence.
    Evidence,
});

kinds!(ToClient {
    /// The server's simulation version and schema, when they are not the client's.
    Mismatch,
    /// [`Terms`], and a patch of everything.
    Copy,
    /// A tick, and its edits, each with its author.
    Edits,
    /// An edit's number and its verdict.
    Verdict,
    /// A tick, its digest, the units that differed, and a patch.
    Repair,
    /// The sketch was too small.
    Retry,
    /// A tick and a patch.
    Rota,
    /// A tick, a class, a period, and the desyncs that led to it.
    Fallback,
    /// A desync report.
    Report,
    /// An edit's number and the tick of its effect, when its verdict has to wait for the store.
    Applied,
});

pub(super) fn write_blob(bytes: &[u8], writer: &mut BitWriter) {
    writer.write_unsigned(bytes.len() as u64);
    writer.write_bytes(bytes);
}

pub(super) fn read_blob(reader: &mut BitReader<'_>, limit: usize) -> Result<Vec<u8>, WireError> {
    let limit = limit.min(reader.remaining_bits() / 8) as u64;
    let mut bytes = vec![0; reader.read_at_most(limit, "too long a run of bytes")? as usize];
    reader.read_bytes(&mut bytes)?;
    Ok(bytes)
}

fn write_text(text: &str, writer: &mut BitWriter) {
    write_blob(&text.as_bytes()[..text.floor_char_boundary(MAX_REASON_BYTES)], writer);
}

fn read_text(reader: &mut BitReader<'_>) -> Result<String, WireError> {
    Ok(String::from_utf8_lossy(&read_blob(reader, MAX_REASON_BYTES)?).into_owned())
}

pub(super) fn write_option(value: Option<u64>, writer: &mut BitWriter) {
    writer.write_bit(value.is_some());
    value.inspect(|&value| writer.write_unsigned(value));
}

pub(super) fn read_option(reader: &mut BitReader<'_>) -> Result<Option<u64>, WireError> {
    reader.read_bit()?.then(|| reader.read_unsigned()).transpose()
}

pub(super) fn read_u32(reader: &mut BitReader<'_>) -> Result<u32, WireError> {
    Ok(reader.read_at_most(u32::MAX.into(), "a number of more than 32 bits")? as u32)
}

pub(super) fn write_verdict(verdict: &Result<Tick, EditRefusal>, writer: &mut BitWriter) {
    write_option(verdict.as_ref().ok().map(|tick| tick.0), writer);
    if let Err(refusal) = verdict {
        write_text(refusal.reason(), writer);
    }
}

pub(super) fn read_verdict(
    reader: &mut BitReader<'_>,
) -> Result<Result<Tick, EditRefusal>, WireError> {
    Ok(match read_option(reader)? {
        Some(tick) => Ok(Tick(tick)),
        None => Err(EditRefusal::new(read_text(reader)?)),
    })
}

/// A client's request for a copy of the world, on a new stream.
#[derive(Clone, Copy, Debug)]
pub(super) struct MirrorHello {
    pub(super) stream: u8,
    pub(super) fingerprint: u64,
    /// The key that this client has made edits under, if it has one.
    pub(super) author_key: Option<u64>,
    /// The client's clock, which makes a new key hard for others to guess.
    pub(super) entropy: u64,
    /// The client has a world on this connection, and gives it up.
    pub(super) is_refresh: bool,
}

impl MirrorHello {
    pub(super) fn write(&self, writer: &mut BitWriter) {
        writer.write(self.stream.into(), 8);
        writer.write(self.fingerprint, 64);
        write_option(self.author_key, writer);
        writer.write_unsigned(self.entropy);
        writer.write_bit(self.is_refresh);
    }

    pub(super) fn read(reader: &mut BitReader<'_>) -> Result<Self, WireError> {
        Ok(Self {
            stream: reader.read(8)? as u8,
            fingerprint: reader.read(64)?,
            author_key: read_option(reader)?,
            entropy: reader.read_unsigned()?,
            is_refresh: reader.read_bit()?,
        })
    }
}

/// What a client must know to follow a world from its copy on.
#[derive(Clone, Debug)]
pub(super) struct Terms {
    pub(super) tick: Tick,
    pub(super) author_key: u64,
    pub(super) digest_ticks: u32,
    pub(super) history_ticks: u32,
    pub(super) unit: Unit,
    pub(super) streamed: ClassSet,
    pub(super) is_refresh: bool,
}

impl Terms {
    pub(super) fn write(&self, writer: &mut BitWriter) {
        writer.write_unsigned(self.tick.0);
        writer.write(self.author_key, 64);
        writer.write_unsigned(self.digest_ticks.into());
        writer.write_unsigned(self.history_ticks.into());
        writer.write_bit(self.unit == Unit::Group);
        writer.write_bit(self.is_refresh);
        for class in self.streamed.iter() {
            writer.write_bit(true);
            writer.write_unsigned(class.into());
        }
        writer.write_bit(false);
    }

    pub(super) fn read(reader: &mut BitReader<'_>, schema: &Schema) -> Result<Self, WireError> {
        let mut terms = Self {
            tick: Tick(reader.read_unsigned()?),
            author_key: reader.read(64)?,
            digest_ticks: read_u32(reader)?,
            history_ticks: read_u32(reader)?.min(MAX_HISTORY_TICKS),
            unit: if reader.read_bit()? { Unit::Group } else { Unit::Object },
            is_refresh: reader.read_bit()?,
            streamed: ClassSet::default(),
        };
        while reader.read_bit()? {
            terms.streamed.insert(read_class(reader, schema)?);
        }
        Ok(terms)
    }
}

impl ObjectName {
    fn write(&self, writer: &mut BitWriter) {
        write_text(&self.class, writer);
        writer.write_unsigned(self.id);
    }

    fn read(reader: &mut BitReader<'_>) -> Result<Self, WireError> {
        Ok(Self { class: read_text(reader)?, id: reader.read_unsigned()? })
    }
}

impl Difference {
    fn write(&self, writer: &mut BitWriter) {
        writer.write_unsigned(self.tick.0);
        self.object.write(writer);
        [&self.field, &self.expected, &self.found].iter().for_each(|text| write_text(text, writer));
    }

    fn read(reader: &mut BitReader<'_>) -> Result<Self, WireError> {
        Ok(Self {
            tick: Tick(reader.read_unsigned()?),
            object: ObjectName::read(reader)?,
            field: read_text(reader)?,
            expected: read_text(reader)?,
            found: read_text(reader)?,
        })
    }
}

impl DesyncReport {
    pub(super) fn write(&self, writer: &mut BitWriter) {
        let numbers = [self.player.0, self.agreed_tick.0, self.repair_tick.0, self.follower_count];
        numbers.into_iter().for_each(|number| writer.write_unsigned(number));
        writer.write_bit(self.cause.is_some());
        self.cause.iter().for_each(|cause| cause.write(writer));
        writer.write_unsigned(self.followers.len() as u64);
        self.followers.iter().for_each(|follower| follower.write(writer));
    }

    pub(super) fn read(reader: &mut BitReader<'_>) -> Result<Self, WireError> {
        Ok(Self {
            player: PlayerId(reader.read_unsigned()?),
            agreed_tick: Tick(reader.read_unsigned()?),
            repair_tick: Tick(reader.read_unsigned()?),
            follower_count: reader.read_unsigned()?,
            cause: reader.read_bit()?.then(|| Difference::read(reader)).transpose()?,
            followers: (0..reader.read_at_most(MAX_FOLLOWERS as u64, "too many followers")?)
                .map(|_| ObjectName::read(reader))
                .collect::<Result<_, _>>()?,
        })
    }
}
