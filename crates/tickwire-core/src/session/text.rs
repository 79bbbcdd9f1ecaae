//! Text and bytes within the session's own messages.

use super::limits::MAX_TEXT_BYTES;
use crate::wire::{BitReader, BitWriter, WireError};

pub(crate) fn write_blob(bytes: &[u8], out: &mut BitWriter) {
    out.write_unsigned(bytes.len() as u64);
    out.write_bytes(bytes);
}

pub(crate) fn read_blob(
    reader: &mut BitReader<'_>,
    limit_bytes: usize,
) -> Result<Vec<u8>, WireError> {
    let limit_bytes = limit_bytes.min(reader.remaining_bits() / 8);
    let mut bytes =
        vec![0; reader.read_at_most(limit_bytes as u64, "a length over its limit")? as usize];
    reader.read_bytes(&mut bytes)?;
    Ok(bytes)
}

/// Cuts text that is too long.
pub(super) fn write_text(text: &str, out: &mut BitWriter) {
    write_blob(&text.as_bytes()[..text.floor_char_boundary(MAX_TEXT_BYTES)], out);
}

pub(super) fn read_text(reader: &mut BitReader<'_>) -> Result<String, WireError> {
    String::from_utf8(read_blob(reader, MAX_TEXT_BYTES)?)
        .map_err(|_| WireError::Invalid("text that is not UTF-8"))
}
