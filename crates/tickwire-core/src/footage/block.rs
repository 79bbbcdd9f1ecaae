//! The checked runs of bytes that a replay or a feed is made of. `docs/look-up/file-formats.md` has the layout.

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::Tick;

pub(super) const SYNC: [u8; 4] = *b"\xa7TW1";
pub(super) const HEAD_BYTES: usize = 24;
pub(super) const MAX_PAYLOAD_BYTES: usize = 512 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum BlockKind {
    Header,
    /// One whole moment, which starts a segment.
    Key,
    Changes,
    Marks,
    /// The recording was finished in good order.
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Head {
    pub(super) kind: BlockKind,
    /// That of the last moment in it.
    pub(super) tick: Tick,
    pub(super) payload_bytes: usize,
    pub(super) hash: u32,
}

/// A block of changes can be read only after the block before, so its hash starts from that one's.
fn hash(kind: BlockKind, payload: &[u8], previous: u32) -> u32 {
    xxh3_64_with_seed(payload, if kind == BlockKind::Changes { previous.into() } else { 0 }) as u32
}

impl Head {
    /// Appends a block to `out`, and gives its hash.
    pub(super) fn write(
        (kind, tick): (BlockKind, Tick),
        payload: &[u8],
        previous: u32,
        out: &mut Vec<u8>,
    ) -> u32 {
        let (start, hash) = (out.len(), hash(kind, payload, previous));
        out.extend(SYNC);
        out.extend((tick.0 << 8 | kind as u64).to_le_bytes());
        out.extend((payload.len() as u32).to_le_bytes());
        out.extend(hash.to_le_bytes());
        out.extend((xxh3_64(&out[start..]) as u32).to_le_bytes());
        out.extend(payload);
        hash
    }

    /// `None` unless `bytes` start with a sound head.
    pub(super) fn read(bytes: &[u8]) -> Option<Self> {
        use BlockKind::*;
        let head = bytes.first_chunk::<HEAD_BYTES>().filter(|head| head.starts_with(&SYNC))?;
        let [_, low, high, length, hash, check] =
            std::array::from_fn(|at| u32::from_le_bytes(head.as_chunks().0[at]));
        let kind = *[Header, Key, Changes, Marks, End].get(low as usize & 0xff)?;
        let (tick, payload_bytes) =
            (Tick(u64::from(high) << 24 | u64::from(low >> 8)), length as usize);
        (check == xxh3_64(&head[..20]) as u32 && payload_bytes <= MAX_PAYLOAD_BYTES)
            .then_some(Self { kind, tick, payload_bytes, hash })
    }

    pub(super) fn vouches_for(&self, payload: &[u8], previous: u32) -> bool {
        hash(self.kind, payload, previous) == self.hash
    }

    pub(super) fn block_bytes(&self) -> usize {
        HEAD_BYTES + self.payload_bytes
    }
}

/// Makes each block's hash right, so that a fuzzer's changes reach what is behind it.
#[cfg(any(test, fuzzing))]
pub(crate) fn with_sound_blocks(mut bytes: &[u8]) -> Vec<u8> {
    let (mut out, mut previous) = (Vec::new(), 0);
    while let Some(&first) = bytes.first() {
        let Some(head) = Head::read(bytes).filter(|head| head.block_bytes() <= bytes.len()) else {
            out.push(first);
            bytes = &bytes[1..];
            continue;
        };
        let hash = Head::write(
            (head.kind, head.tick),
            &bytes[HEAD_BYTES..head.block_bytes()],
            previous,
            &mut out,
        );
        if matches!(head.kind, BlockKind::Key | BlockKind::Changes) {
            previous = hash;
        }
        bytes = &bytes[head.block_bytes()..];
    }
    out
}
