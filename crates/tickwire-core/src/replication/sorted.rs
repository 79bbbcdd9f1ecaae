//! Lists of entity indexes that are kept in order.

/// Merges two sorted lists that share nothing, from the back, so that it needs no third.
pub(crate) fn merge_into(list: &mut Vec<u32>, fresh: &[u32]) {
    let mut old = list.len();
    list.resize(old + fresh.len(), 0);
    for (smaller, &index) in fresh.iter().enumerate().rev() {
        while old > 0 && list[old - 1] > index {
            old -= 1;
            list[old + smaller + 1] = list[old];
        }
        list[old + smaller] = index;
    }
}
