//! A quick hash for small integer keys, with no randomness, so that runs repeat exactly.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

pub(crate) type IntMap<K, V> = HashMap<K, V, BuildHasherDefault<IntHasher>>;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct IntHasher(u64);

impl Hasher for IntHasher {
    #[inline]
    fn finish(&self) -> u64 {
        // A product's high bits are the well-mixed ones, and the table looks at the low.
        self.0.rotate_left(26)
    }

    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u32(byte.into()));
    }

    #[inline]
    fn write_u32(&mut self, value: u32) {
        self.0 = self.0.wrapping_add(value.into()).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }
}
