//! The session's own messages: joining, loading and leaving.

use std::time::Duration;

use super::limits::{
    MAX_CREDENTIAL_BYTES, MAX_MESSAGE_BYTES, MAX_TICKS_PER_SNAPSHOT, TICK_RATES_HZ,
};
use super::text::{read_blob, read_text, write_blob, write_text};
use super::{DisconnectReason, ReconnectTicket};
use crate::Tick;
use crate::ledger::Overhead;
use crate::link::{Account, Channel, Link, Postage, Stream};
use crate::wire::{BitReader, BitWriter, WireError};

pub(crate) const PROTOCOL_VERSION: u32 = 3;

#[derive(Clone, Debug, Default)]
pub(crate) struct Hello {
    /// `None` from a tool, which has no build to compare.
    pub(crate) build_id: Option<String>,
    pub(crate) credentials: Vec<u8>,
    pub(crate) ticket: Option<ReconnectTicket>,
    /// The client may go silent to load as soon as it is welcomed.
    pub(crate) loads_manually: bool,
    pub(crate) is_spectator: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Welcome {
    pub(crate) ticket: ReconnectTicket,
    pub(crate) tick: Tick,
    pub(crate) tick_rate_hz: f64,
    pub(crate) ticks_per_snapshot: u32,
    pub(crate) max_message_bytes: usize,
    pub(crate) reconnect_grace: Duration,
    pub(crate) level_number: u64,
    pub(crate) level: String,
    pub(crate) schema: Vec<u8>,
}

#[derive(Clone, Debug)]
pub(crate) enum Control {
    Hello(Hello),
    /// A hello in another protocol, of which only the version can be read.
    ForeignHello {
        version: u32,
    },
    Goodbye(DisconnectReason),
    Welcome(Welcome),
    /// The client accepts the welcome.
    Ready,
    Loaded {
        level_number: u64,
    },
    Level {
        level_number: u64,
        level: String,
        /// The first that belongs to it.
        tick: Tick,
    },
    /// The client has acknowledged all of the level's world that it may see.
    WorldSent {
        level_number: u64,
    },
    /// Whether the client now predicts entities that it does not own.
    PredictsOthers(bool),
}

impl Control {
    pub(crate) const STREAM: Stream = Stream(0);

    /// `false` when the queue is full, which takes a peer that has stopped acknowledging.
    pub(crate) fn send(&self, link: &mut Link) -> bool {
        let mut out = BitWriter::default();
        self.write(&mut out);
        let account = Account::Overhead(Overhead::Messages);
        let postage = Postage {
            stream: Self::STREAM,
            channel: Channel::ReliableOrdered,
            account,
            token: None,
        };
        link.queue(postage, out.as_bytes()).is_ok()
    }

    fn write(&self, out: &mut BitWriter) {
        match self {
            Self::Hello(hello) => {
                Self::ForeignHello { version: PROTOCOL_VERSION }.write(out);
                hello.write(out);
            }
            Self::ForeignHello { version } => {
                out.write(0, 8);
                out.write(u64::from(*version), 32);
            }
            Self::Goodbye(reason) => {
                out.write(1, 8);
                reason.write(out);
            }
            Self::Welcome(welcome) => {
                out.write(2, 8);
                welcome.write(out);
            }
            Self::Ready => out.write(3, 8),
            Self::Loaded { level_number } => {
                out.write(4, 8);
                out.write_unsigned(*level_number);
            }
            Self::Level { level_number, level, tick } => {
                out.write(5, 8);
                out.write_unsigned(*level_number);
                write_text(level, out);
                out.write_unsigned(tick.0);
            }
            Self::WorldSent { level_number } => {
                out.write(6, 8);
                out.write_unsigned(*level_number);
            }
            Self::PredictsOthers(predicts) => out.write(7 | u64::from(*predicts) << 8, 9),
        }
    }

    pub(crate) fn read(channel: Channel, bytes: &[u8]) -> Result<Self, WireError> {
        if channel != Channel::ReliableOrdered {
            return Err(WireError::Invalid("a session message on the wrong channel"));
        }
        let reader = &mut BitReader::new(bytes);
        Ok(match reader.read(8)? {
            0 => match reader.read(32)? as u32 {
                PROTOCOL_VERSION => Self::Hello(Hello::read(reader)?),
                version => Self::ForeignHello { version },
            },
            1 => Self::Goodbye(DisconnectReason::read(reader)?),
            2 => Self::Welcome(Welcome::read(reader)?),
            3 => Self::Ready,
            4 => Self::Loaded { level_number: reader.read_unsigned()? },
            5 => Self::Level {
                level_number: reader.read_unsigned()?,
                level: read_text(reader)?,
                tick: Tick(reader.read_unsigned()?),
            },
            6 => Self::WorldSent { level_number: reader.read_unsigned()? },
            7 => Self::PredictsOthers(reader.read_bit()?),
            _ => return Err(WireError::Invalid("an unknown session message")),
        })
    }
}

impl Hello {
    fn write(&self, out: &mut BitWriter) {
        out.write_bit(self.loads_manually);
        out.write_bit(self.is_spectator);
        out.write_bit(self.build_id.is_some());
        self.build_id.iter().for_each(|id| write_text(id, out));
        out.write_bit(self.ticket.is_some());
        self.ticket.iter().for_each(|ticket| out.write_bytes(&ticket.to_wire()));
        write_blob(&self.credentials, out);
    }

    fn read(reader: &mut BitReader<'_>) -> Result<Self, WireError> {
        Ok(Self {
            loads_manually: reader.read_bit()?,
            is_spectator: reader.read_bit()?,
            build_id: reader.read_bit()?.then(|| read_text(reader)).transpose()?,
            ticket: reader.read_bit()?.then(|| read_ticket(reader)).transpose()?,
            credentials: read_blob(reader, MAX_CREDENTIAL_BYTES)?,
        })
    }
}

impl Welcome {
    fn write(&self, out: &mut BitWriter) {
        out.write_bytes(&self.ticket.to_wire());
        out.write(self.tick_rate_hz.to_bits(), 64);
        out.write_unsigned(self.tick.0);
        out.write_unsigned(u64::from(self.ticks_per_snapshot - 1));
        out.write_unsigned(self.max_message_bytes as u64);
        out.write_unsigned(u64::try_from(self.reconnect_grace.as_millis()).unwrap_or(u64::MAX));
        out.write_unsigned(self.level_number);
        write_text(&self.level, out);
        write_blob(&self.schema, out);
    }

    fn read(reader: &mut BitReader<'_>) -> Result<Self, WireError> {
        let ticket = read_ticket(reader)?;
        let tick_rate_hz = f64::from_bits(reader.read(64)?);
        if !TICK_RATES_HZ.contains(&tick_rate_hz) {
            return Err(WireError::Invalid("a tick rate out of range"));
        }
        let most_ticks = u64::from(MAX_TICKS_PER_SNAPSHOT - 1);
        Ok(Self {
            ticket,
            tick_rate_hz,
            tick: Tick(reader.read_unsigned()?),
            ticks_per_snapshot: reader.read_at_most(most_ticks, "a snapshot rate out of range")?
                as u32
                + 1,
            max_message_bytes: reader
                .read_at_most(MAX_MESSAGE_BYTES as u64, "a message limit out of range")?
                as usize,
            reconnect_grace: Duration::from_millis(reader.read_unsigned()?),
            level_number: reader.read_unsigned()?,
            level: read_text(reader)?,
            schema: read_blob(reader, usize::MAX)?,
        })
    }
}

fn read_ticket(reader: &mut BitReader<'_>) -> Result<ReconnectTicket, WireError> {
    let mut bytes = [0; _];
    reader.read_bytes(&mut bytes)?;
    Ok(ReconnectTicket::from_wire(bytes))
}
