//! What a replay's moments cannot be read without.

use super::ReplayError;
use super::block::{BlockKind, Head};
use crate::Tick;
use crate::schema::Schema;
use crate::session::{MAX_TICKS_PER_SNAPSHOT, TICK_RATES_HZ};

pub(super) const MAGIC: &str = "tickwire replay ";
pub(super) const VERSION: u32 = 1;

#[derive(Clone, Debug)]
pub(crate) struct Header {
    /// With its server-only components.
    pub(crate) schema: Schema,
    pub(crate) tick_rate_hz: f64,
    pub(crate) ticks_per_snapshot: u32,
}

impl Header {
    /// The ticks that cover this time.
    pub(crate) fn ticks_in(&self, seconds: f64) -> u64 {
        (seconds * self.tick_rate_hz).ceil() as u64
    }

    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        let parts = |it: &Self| (it.schema.to_bytes(), it.tick_rate_hz, it.ticks_per_snapshot);
        parts(self) == parts(other)
    }

    /// How a replay starts.
    pub(crate) fn to_opening(&self) -> Result<Vec<u8>, ReplayError> {
        let mut bytes = format!("{MAGIC}{VERSION}\n").into_bytes();
        self.write_block(&mut bytes).map(|()| bytes)
    }

    pub(super) fn write_block(&self, out: &mut Vec<u8>) -> Result<(), ReplayError> {
        Head::write((BlockKind::Header, Tick(0)), &self.to_payload()?, 0, out);
        Ok(())
    }

    pub(crate) fn to_payload(&self) -> Result<Vec<u8>, ReplayError> {
        let sent = self.schema.to_bytes();
        let mut payload = self.tick_rate_hz.to_le_bytes().to_vec();
        payload.extend(self.ticks_per_snapshot.to_le_bytes());
        payload.extend((sent.len() as u32).to_le_bytes());
        payload.extend(sent);
        payload.extend(self.schema.server_only_to_bytes().map_err(ReplayError::Schema)?);
        Ok(payload)
    }

    pub(crate) fn read(payload: &[u8]) -> Result<Self, ReplayError> {
        let split = || {
            let (rate, rest) = payload.split_first_chunk()?;
            let (ticks, rest) = rest.split_first_chunk()?;
            let (length, rest) = rest.split_first_chunk()?;
            let schemas = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
            let (rate, ticks) = (f64::from_le_bytes(*rate), u32::from_le_bytes(*ticks));
            (TICK_RATES_HZ.contains(&rate) && (1..=MAX_TICKS_PER_SNAPSHOT).contains(&ticks))
                .then_some((rate, ticks, schemas))
        };
        let (tick_rate_hz, ticks_per_snapshot, (sent, kept)) = split().ok_or(ReplayError::Empty)?;
        let schema = Schema::from_bytes(sent).and_then(|schema| schema.with_server_only(kept));
        Ok(Self { schema: schema.map_err(ReplayError::Schema)?, tick_rate_hz, ticks_per_snapshot })
    }
}
