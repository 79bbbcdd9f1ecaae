//! Orders a hierarchy's records when they do not all fit.
//!
//! A client withholds a child whose parent it lacks. So a parent that is arriving goes before its
//! children, and a child that changes parent goes before the removal of the old one.

use super::exception::Exception;
use crate::replication::world::EntityStore;

/// `queue` has a priority and a position among `exceptions` for each record, in order of index.
pub(super) fn rank(world: &EntityStore, exceptions: &[Exception], queue: &mut [(f32, usize)]) {
    let removals = queue.iter().filter(|it| exceptions[it.1].removal.is_some());
    let above_removals = removals.fold(0.0, |most, it| it.0.next_up().max(most));
    for at in 0..queue.len() {
        let Exception { index, removal: None, known, .. } = exceptions[queue[at].1] else {
            continue;
        };
        if world.has_left_parent(index, known) {
            queue[at].0 = queue[at].0.max(above_removals);
        }
        let mut priority = queue[at].0;
        for ancestor in world.ancestors(index) {
            if let Ok(at) = queue.binary_search_by_key(&ancestor, |it| exceptions[it.1].index)
                && !exceptions[queue[at].1].has_entity
            {
                priority = priority.next_up();
                queue[at].0 = queue[at].0.max(priority);
            }
        }
    }
}
