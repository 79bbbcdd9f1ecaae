//! Blocks back into moments. What follows a damaged block is passed over, up to the next key.

use super::block::{BlockKind, Head};
use super::codec::{Codec, Fault};
use super::{Moment, ReplayError};
use crate::schema::Schema;

#[derive(Debug)]
pub(crate) struct Unpacker {
    schema: Schema,
    /// With the hash of its last block.
    segment: Option<(Codec, u32)>,
    is_in_block: bool,
}

impl Unpacker {
    pub(crate) fn new(schema: &Schema) -> Self {
        Self { schema: schema.clone(), segment: None, is_in_block: false }
    }

    /// Starts on the next block, once the last has no more moments.
    pub(super) fn open(&mut self, head: Head, payload: &[u8]) {
        if head.kind == BlockKind::Key && head.vouches_for(payload, 0) {
            self.segment = Some((Codec::new(&self.schema), 0));
        }
        if let (BlockKind::Key | BlockKind::Changes, Some((codec, hash))) =
            (head.kind, &mut self.segment)
            && head.vouches_for(payload, *hash)
        {
            codec.open_block(payload);
            (*hash, self.is_in_block) = (head.hash, true);
        }
    }

    /// `false` when the next block is needed.
    pub(super) fn read(&mut self, out: &mut Moment) -> Result<bool, ReplayError> {
        let Some((codec, _)) = self.segment.as_mut().filter(|_| self.is_in_block) else {
            return Ok(false);
        };
        let result = codec.read(out);
        self.is_in_block = result == Ok(true);
        self.segment.take_if(|_| result.is_err());
        if result == Err(Fault::TooLarge) {
            Err(ReplayError::TooLarge)
        } else {
            Ok(self.is_in_block)
        }
    }
}
