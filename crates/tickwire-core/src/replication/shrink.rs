//! Keeps a burst from holding on to its memory.

/// Gives back a list's memory when it has room for far more than `needed` items.
pub(crate) fn shrink<T>(list: &mut Vec<T>, needed: usize) {
    let needed = needed.max(list.len());
    if list.capacity() > 3 * needed + 256 {
        list.shrink_to(needed + needed / 2);
    }
}
