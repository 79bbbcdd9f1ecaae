//! The quickest way from a node to a station, around the signals that bar a train.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, HashMap};

use tickwire::mirror::{ObjectId, World};

use super::{Track, Train};

/// Paths by start and goal; `None` where there is none.
type Found = HashMap<(ObjectId, ObjectId), Option<Vec<ObjectId>>>;

/// Past this many sets of tags, all paths are forgotten.
const MAX_TAG_SETS: usize = 1024;

/// Paths found since the map last changed. The maps are only looked up, never walked, so their
/// order cannot reach the world.
#[derive(Debug, Default)]
pub(super) struct Paths {
    exits: HashMap<ObjectId, Vec<ObjectId>>,
    by_tags: HashMap<Vec<String>, Found>,
}

impl Paths {
    /// The tracks to take, in order.
    pub(super) fn find(
        &mut self,
        world: &World,
        from: ObjectId,
        to: ObjectId,
        tags: &[String],
    ) -> Option<&[ObjectId]> {
        if self.exits.is_empty() {
            for (id, track) in world.iter::<Track>() {
                self.exits.entry(track.from).or_default().push(id);
            }
        }
        if !self.by_tags.contains_key(tags) {
            if self.by_tags.len() == MAX_TAG_SETS {
                self.by_tags.clear();
            }
            self.by_tags.insert(tags.to_vec(), Found::new());
        }
        let found = self.by_tags.get_mut(tags)?.entry((from, to));
        found.or_insert_with(|| search(world, &self.exits, from, to, tags)).as_deref()
    }
}

/// The tracks that a train is on and would take from there, as far as it has a path.
pub fn route(world: &World, train: &Train) -> Vec<ObjectId> {
    let (mut paths, mut node, mut tracks) =
        (Paths::default(), train.node, Vec::from_iter(train.track));
    for stop in train.stops(world).iter().skip(train.stop as usize) {
        let Some(path) = paths.find(world, node, stop.station, &train.tags) else { break };
        tracks.extend(path);
        node = stop.station;
    }
    tracks
}

/// Dijkstra's search. Ties go to the lower id, so that every machine finds the same path.
fn search(
    world: &World,
    exits: &HashMap<ObjectId, Vec<ObjectId>>,
    from: ObjectId,
    to: ObjectId,
    tags: &[String],
) -> Option<Vec<ObjectId>> {
    let mut reached_by = BTreeMap::new();
    let mut frontier = BinaryHeap::from([Reverse((0u64, from, None))]);
    while !reached_by.contains_key(&to) {
        let Reverse((time_s, node, step)) = frontier.pop()?;
        if reached_by.contains_key(&node) {
            continue;
        }
        reached_by.insert(node, step);
        for &id in exits.get(&node).into_iter().flatten() {
            if let Some(track) = world.get::<Track>(id).filter(|track| !track.signal.bars(tags)) {
                frontier.push(Reverse((
                    time_s + u64::from(track.run_s),
                    track.to,
                    Some((id, node)),
                )));
            }
        }
    }
    let steps = std::iter::successors(reached_by[&to], |(_, node)| reached_by[node]);
    let mut path: Vec<ObjectId> = steps.map(|(track, _)| track).collect();
    path.reverse();
    Some(path)
}
