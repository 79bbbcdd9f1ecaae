//! Turns bytes into text: UTF-16 for a whole file, and UTF-8 or Windows-1252 for each cell.

use std::borrow::Cow;
use std::io::{self, Chain, Cursor, Read};

use encoding_rs::{UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

pub(crate) type Narrowed<R> = DecodeReaderBytes<Chain<Cursor<Vec<u8>>, R>, Vec<u8>>;

/// A file without its byte order mark, as UTF-8 if it was UTF-16, and otherwise as it is.
pub(crate) fn narrow<R: Read>(mut bytes: R) -> io::Result<Narrowed<R>> {
    let mut start = Vec::new();
    bytes.by_ref().take(4).read_to_end(&mut start)?;
    let unmarked = match start[..] {
        [1..=255, 0, 1..=255, 0] => Some(UTF_16LE),
        [0, 1..=255, 0, 1..=255] => Some(UTF_16BE),
        _ => None,
    };
    let mut builder = DecodeReaderBytesBuilder::new();
    builder.encoding(unmarked).bom_override(true).utf8_passthru(true).strip_bom(true);
    Ok(builder.build(Cursor::new(start).chain(bytes)))
}

/// Windows-1252 has all of Latin-1's letters. It is never weighed against other code pages, since
/// one word is too little to go by: a detector reads "Liège" as "Ličge".
pub(crate) fn text(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes)
        .map_or_else(|_| WINDOWS_1252.decode_without_bom_handling(bytes).0, Cow::from)
}
