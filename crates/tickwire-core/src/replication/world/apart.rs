//! The values of components that are sent apart from their entities' snapshots.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::replication::indexes::{Bitmap, Index, IndexSet};

/// As of the last commit. Viewers who were sent a value share it, as their baseline for the next.
#[derive(Debug, Default)]
pub(crate) struct ApartValues {
    /// By entity index and component.
    pub(crate) values: BTreeMap<(Index, u16), Arc<[i64]>>,
    /// The indexes that have had such a value.
    pub(crate) holders: Bitmap,
    /// Those whose values, life or owner changed in this snapshot.
    pub(crate) changed: IndexSet,
}

impl ApartValues {
    /// Makes `present` the values of an index, and keeps those that have not changed.
    pub(super) fn update<'a>(
        &mut self,
        index: Index,
        present: impl Iterator<Item = (u16, &'a [i64])>,
    ) {
        let old: Vec<_> = self.values.extract_if(index.component_keys(), |_, _| true).collect();
        for (component, words) in present {
            let same = old.iter().find(|it| it.0.1 == component && *it.1 == *words);
            let value = same.map_or_else(|| words.into(), |it| Arc::clone(&it.1));
            self.values.insert((index, component), value);
        }
    }
}
