//! Finding a capture's blocks, in a file that may be damaged.
//!
//! A length has no checksum, but the zlib stream behind it has one, and knows its own end. To
//! unpack every block would make a long capture slow to open, so only those in doubt are.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};

use miniz_oxide::inflate::stream::{InflateState, inflate};
use miniz_oxide::{DataFormat, MZFlush, MZStatus};

use super::{Cause, MAGIC, MAX_READING_BYTES, MAX_READINGS, VERSION};

const LENGTH_BYTES: u64 = 4;
/// Once this much has been unpacked in vain, the rest of the file is left out.
const MAX_WASTED_BYTES: usize = 4 * MAX_READING_BYTES;

/// Where a reading's zlib stream is.
#[derive(Clone, Copy, Debug)]
pub(super) struct Block {
    pub offset: u64,
    pub length: u32,
}

/// The file's blocks, and whether anything follows them. A damaged stretch counts as one block.
pub(super) fn index(file: &File) -> Result<(Vec<Block>, bool), Cause> {
    let length = file.metadata()?.len();
    let mut file = BufReader::new(file);
    let mut start = read_header(&mut file)?;
    let mut scan = Scan { file, position: start, length, wasted_bytes: 0 };
    let (mut blocks, mut usual_length) = (Vec::new(), 0);
    while start + LENGTH_BYTES < length {
        let offset = start + LENGTH_BYTES;
        let end = match scan.end_of_block(start, usual_length)? {
            Some(end) => Some(end),
            None => scan.next_block(offset)?,
        };
        let Some(end) = end else { break };
        if blocks.len() == MAX_READINGS {
            return Err(Cause::TooLarge);
        }
        usual_length = (end - offset).min(MAX_READING_BYTES as u64);
        blocks.push(Block { offset, length: usual_length as u32 });
        start = end;
    }
    Ok((blocks, start < length))
}

/// Gives the header's length.
fn read_header(file: &mut BufReader<&File>) -> Result<u64, Cause> {
    let start = file.fill_buf()?;
    let line = start.split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default();
    let line = String::from_utf8_lossy(line);
    let expected = format!("{MAGIC}{VERSION}\n");
    let flipped_bits = start.iter().zip(expected.bytes()).map(|(a, b)| (a ^ b).count_ones());
    let is_near = start.len() >= expected.len() && flipped_bits.sum::<u32>() <= 1;
    match line.strip_prefix(MAGIC).and_then(|version| version.trim_end().parse().ok()) {
        Some(other) if other != VERSION => return Err(Cause::Version(other)),
        _ if is_near => file.consume(expected.len()),
        Some(_) if line.contains('\r') => return Err(Cause::TextMode),
        Some(_) => return Err(Cause::Empty),
        None => return Err(Cause::NotCapture),
    }
    Ok(expected.len() as u64)
}

struct Scan<'a> {
    file: BufReader<&'a File>,
    position: u64,
    length: u64,
    wasted_bytes: usize,
}

impl Scan<'_> {
    /// A wrong length leads to no block, or else leaps a whole one and is about twice the usual.
    fn end_of_block(&mut self, start: u64, usual_length: u64) -> io::Result<Option<u64>> {
        let offset = start + LENGTH_BYTES;
        if let Some(end) = self.stated_end(start)?
            && end - offset <= usual_length + usual_length / 4
            && (end == self.length || self.stated_end(end)?.is_some())
        {
            return Ok(Some(end));
        }
        self.end_of_stream(offset)
    }

    /// The first place from `from` on where a whole block starts.
    fn next_block(&mut self, from: u64) -> io::Result<Option<u64>> {
        for start in from..self.length {
            if self.wasted_bytes > MAX_WASTED_BYTES {
                break;
            }
            if let Some(end) = self.stated_end(start)?
                && self.end_of_stream(start + LENGTH_BYTES)? == Some(end)
            {
                return Ok(Some(start));
            }
        }
        Ok(None)
    }

    /// Where the block at `start` says that it ends, if it looks like a block.
    fn stated_end(&mut self, start: u64) -> io::Result<Option<u64>> {
        let mut head = [0; 6];
        if start + head.len() as u64 > self.length {
            return Ok(None);
        }
        self.go_to(start)?;
        self.file.read_exact(&mut head)?;
        self.position += head.len() as u64;
        let [length @ .., method, flags] = head;
        let length = u32::from_le_bytes(length);
        let end = start + LENGTH_BYTES + u64::from(length);
        // RFC 1950, section 2.2.
        let is_zlib = method & 0x8f == 8 && u16::from_be_bytes([method, flags]).is_multiple_of(31);
        let fits = (1..=MAX_READING_BYTES).contains(&(length as usize)) && end <= self.length;
        Ok((is_zlib && fits).then_some(end))
    }

    /// Where the zlib stream at `offset` ends, if it is whole.
    fn end_of_stream(&mut self, offset: u64) -> io::Result<Option<u64>> {
        self.go_to(offset)?;
        let mut state = InflateState::new_boxed(DataFormat::Zlib);
        let (mut unpacked, mut work_bytes) = ([0; 1 << 14], size_of::<InflateState>());
        while work_bytes <= 2 * MAX_READING_BYTES {
            let step = inflate(&mut state, self.file.fill_buf()?, &mut unpacked, MZFlush::None);
            self.file.consume(step.bytes_consumed);
            self.position += step.bytes_consumed as u64;
            work_bytes += step.bytes_consumed + step.bytes_written;
            match step.status {
                Ok(MZStatus::StreamEnd) => return Ok(Some(self.position)),
                Ok(MZStatus::Ok) if step.bytes_consumed + step.bytes_written > 0 => {}
                _ => break,
            }
        }
        self.wasted_bytes += work_bytes;
        Ok(None)
    }

    fn go_to(&mut self, position: u64) -> io::Result<()> {
        let from = std::mem::replace(&mut self.position, position);
        self.file.seek_relative(position as i64 - from as i64)
    }
}
