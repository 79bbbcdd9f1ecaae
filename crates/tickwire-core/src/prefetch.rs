//! Asks for memory before it is needed, so that the waits for it overlap.
//!
//! With a thousand players, a tick goes through more memory than the processor's caches hold.
//!
//! Emptying these functions turns it all off. Each caller is here because the benchmark is slower
//! without it:
//!
//! | Asked for | Pays in | By about |
//! |---|---|--:|
//! | The rows about to be encoded | `game-5000x100` | 7% |
//! | The next viewers | `sockets-1000` | 7% |
//! | The records about to be packed | `sockets-1000` | 5% |
//! | The next connections, and their links | `sockets-1000` | 8% |
//! | A client's baseline rows | The clients of `sockets-1000` | 25% |

use std::collections::VecDeque;

const LINE_BYTES: usize = 64;

/// Further on, the processor follows a long run by itself.
const MAX_BYTES: usize = 4096;

/// Asks for the cache line in which `value` starts.
#[inline(always)]
pub(crate) fn start_of<T: ?Sized>(value: &T) {
    branches::prefetch_read_data::<u8, 0>(std::ptr::from_ref(value).cast());
}

#[inline(always)]
pub(crate) fn all_of<T: ?Sized>(value: &T) {
    let start = std::ptr::from_ref(value).cast::<u8>();
    let end = start.addr() + size_of_val(value).min(MAX_BYTES);
    let mut line = start.with_addr(start.addr() & !(LINE_BYTES - 1));
    while line.addr() < end {
        branches::prefetch_read_data::<u8, 0>(line);
        line = line.wrapping_add(LINE_BYTES);
    }
}

/// Asks for a queue's first and last items.
#[inline(always)]
pub(crate) fn ends_of<T>(queue: &VecDeque<T>) {
    queue.front().into_iter().chain(queue.back()).for_each(all_of);
}
