//! What the server tells a client about its inputs.

use crate::wire::{BitReader, BitWriter, WireError};
use crate::{Entity, Tick};

/// The most spawns that one message names.
const MAX_SPAWNS: usize = 32;

/// The entity that the server made where the client's step made a provisional one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SpawnMatch {
    pub(crate) tick: Tick,
    /// How many entities the step had already spawned for this player in that tick.
    pub(crate) ordinal: u16,
    pub(crate) entity: Entity,
    pub(crate) is_alive: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Feedback {
    /// The tick that the server had just simulated.
    pub(crate) tick: Tick,
    /// How much further ahead the client should run, in sixteenths of a tick.
    pub(crate) shortfall_sixteenths: i16,
    /// Bit `n` is set when the server lacked the input of the tick `n` before `tick`.
    pub(crate) missed: u64,
    /// The same for the inputs that it still lacks, and whose presses it would yet play.
    pub(crate) awaited: u64,
    /// The recent spawns, oldest first.
    pub(crate) spawns: Vec<SpawnMatch>,
}

impl Feedback {
    pub(crate) fn write(&self, out: &mut BitWriter) {
        out.write_unsigned(self.tick.0);
        out.write_signed(self.shortfall_sixteenths.into());
        out.write_unsigned(self.missed);
        out.write_unsigned(self.awaited);
        let spawns = &self.spawns[self.spawns.len().saturating_sub(MAX_SPAWNS)..];
        out.write_unsigned(spawns.len() as u64);
        for spawn in spawns {
            out.write_unsigned(self.tick.0.saturating_sub(spawn.tick.0));
            out.write_unsigned(spawn.ordinal.into());
            out.write_unsigned(spawn.entity.index().into());
            out.write_unsigned(spawn.entity.generation().into());
            out.write_bit(spawn.is_alive);
        }
    }

    pub(crate) fn read(&mut self, reader: &mut BitReader<'_>) -> Result<(), WireError> {
        self.tick = Tick(reader.read_unsigned()?);
        self.shortfall_sixteenths = reader.read_signed()?.clamp(-1024, 1024) as i16;
        self.missed = reader.read_unsigned()?;
        self.awaited = reader.read_unsigned()?;
        self.spawns.clear();
        for _ in 0..reader.read_at_most(MAX_SPAWNS as u64, "too many spawns")? {
            let tick = self.tick - reader.read_unsigned()?;
            let ordinal = reader.read_at_most(u16::MAX.into(), "a spawn out of range")? as u16;
            let mut half = || reader.read_at_most(u32::MAX.into(), "an entity out of range");
            let entity = Entity::new(half()? as u32, half()? as u32);
            self.spawns.push(SpawnMatch { tick, ordinal, entity, is_alive: reader.read_bit()? });
        }
        Ok(())
    }
}
