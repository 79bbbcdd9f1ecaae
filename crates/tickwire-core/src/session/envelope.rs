//! What travels in front of a game's message.

use super::Refusal;
use crate::wire::{BitReader, BitWriter, WireError};
use crate::{Entity, Tick};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    Message,
    /// Each of these names a call by the caller's number for it.
    Call(u64),
    Reply(u64),
    Refusal(u64, Refusal),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Envelope {
    pub(crate) purpose: Purpose,
    /// In the server's schema.
    pub(crate) message_index: usize,
    pub(crate) tick: Tick,
    pub(crate) entity: Option<Entity>,
}

impl Envelope {
    pub(super) fn write(&self, out: &mut BitWriter) {
        let (kind, call) = match self.purpose {
            Purpose::Message => (0, None),
            Purpose::Call(call) => (1, Some(call)),
            Purpose::Reply(call) => (2, Some(call)),
            Purpose::Refusal(call, _) => (3, Some(call)),
        };
        out.write(kind, 2);
        call.into_iter().for_each(|call| out.write_unsigned(call));
        if let Purpose::Refusal(_, reason) = self.purpose {
            out.write_unsigned(reason as u64);
        }
        out.write_unsigned(self.message_index as u64);
        out.write_unsigned(self.tick.0);
        out.write_bit(self.entity.is_some());
        if let Some(entity) = self.entity {
            out.write_unsigned(entity.index().into());
            out.write_unsigned(entity.generation().into());
        }
    }

    /// The envelope at the start of a message.
    pub(crate) fn of(bytes: &[u8]) -> Result<Self, WireError> {
        Self::read(&mut BitReader::new(bytes))
    }

    pub(super) fn read(reader: &mut BitReader<'_>) -> Result<Self, WireError> {
        let purpose = match reader.read(2)? {
            0 => Purpose::Message,
            1 => Purpose::Call(reader.read_unsigned()?),
            2 => Purpose::Reply(reader.read_unsigned()?),
            _ => Purpose::Refusal(reader.read_unsigned()?, read_refusal(reader)?),
        };
        Ok(Self {
            purpose,
            message_index: reader.read_at_most(u16::MAX.into(), "an unknown message")? as usize,
            tick: Tick(reader.read_unsigned()?),
            entity: reader.read_bit()?.then(|| read_entity(reader)).transpose()?,
        })
    }

    /// The caller's number, if this is the reply to a call or its refusal.
    pub(crate) fn answers(&self) -> Option<u64> {
        match self.purpose {
            Purpose::Reply(call) | Purpose::Refusal(call, _) => Some(call),
            _ => None,
        }
    }

    /// The caller's number, if a reply is awaited.
    pub(crate) fn call(&self) -> Option<u64> {
        match self.purpose {
            Purpose::Call(call) => Some(call),
            _ => None,
        }
    }
}

fn read_refusal(reader: &mut BitReader<'_>) -> Result<Refusal, WireError> {
    let last = Refusal::ALL.len() as u64 - 1;
    Ok(Refusal::ALL[reader.read_at_most(last, "an unknown refusal")? as usize])
}

fn read_entity(reader: &mut BitReader<'_>) -> Result<Entity, WireError> {
    let mut half = || reader.read_at_most(u32::MAX.into(), "an entity id out of range");
    Ok(Entity::new(half()? as u32, half()? as u32))
}
