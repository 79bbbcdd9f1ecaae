//! Laying track, and joining it to the track that is there.

use tickwire::Replicate;
use tickwire::mirror::{EditRefusal, ObjectId, World};

use super::money::{TRACK_CENTS_PER_M, pay};
use super::{Junction, Point, Signal, Station, Status, Track, Train, now_s, position};

const SPEED_M_PER_S: u64 = 15;
const TRACK_LENGTHS_M: std::ops::RangeInclusive<u64> = 20..=50_000;

/// An end joins whatever is nearer than this.
const REACH_M: u64 = 20;

/// Where a new track ends.
#[derive(Clone, Copy, Debug, Replicate)]
pub enum End {
    /// At a station or a junction.
    Node(ObjectId),
    /// At a place on the map.
    Point(Point),
}

/// What laying a track would come to.
#[derive(Clone, Copy, Debug)]
pub struct Quote {
    /// Its length.
    pub length_m: u64,
    /// Its price, for the directions that have no track yet.
    pub cents: i64,
    /// Each end's place, and its station if it has one.
    ends: [(Point, Option<ObjectId>); 2],
    /// Whether to lay it there, and back.
    ways: [bool; 2],
}

impl Quote {
    /// Refuses a track that cannot be laid, whatever the treasury holds.
    pub fn new(world: &World, from: End, to: End) -> Result<Self, EditRefusal> {
        let ends = locate(world, from).zip(locate(world, to)).ok_or(END_IS_GONE)?;
        let (a, b) = (ends.0.0, ends.1.0);
        Self::of(ends.into(), [!is_laid(world, a, b), !is_laid(world, b, a)])
    }

    fn of(ends: [(Point, Option<ObjectId>); 2], ways: [bool; 2]) -> Result<Self, EditRefusal> {
        let length_m = ends[0].0.distance_m(ends[1].0);
        if !TRACK_LENGTHS_M.contains(&length_m) {
            return Err(format!("it is {length_m} m long; a track is from 20 m to 50 km").into());
        }
        match ways.iter().filter(|&&is_laid| is_laid).count() as i64 {
            0 => Err("there is a track there already".into()),
            count => Ok(Self {
                length_m,
                cents: count * length_m as i64 * TRACK_CENTS_PER_M,
                ends,
                ways,
            }),
        }
    }

    fn build(self, world: &mut World, [a, b]: [ObjectId; 2]) -> Result<(), EditRefusal> {
        let run_s = self.length_m.div_ceil(SPEED_M_PER_S) as u32;
        for ((from, to), _) in [(a, b), (b, a)].into_iter().zip(self.ways).filter(|way| way.1) {
            world.spawn(Track { from, to, run_s, signal: Signal::Block, train: None });
        }
        pay(world, self.cents, |spending| &mut spending.track_cents)
    }
}

const END_IS_GONE: &str = "one of its ends is no longer there";

pub(super) fn lay(world: &mut World, from: End, to: End) -> Result<(), EditRefusal> {
    let quote = Quote::new(world, from, to)?;
    let nodes = quote.ends.map(|(at, station)| station.unwrap_or_else(|| join(world, at)));
    quote.build(world, nodes)
}

pub(super) fn add_unjoined(world: &mut World, from: ObjectId, end: End) -> Result<(), EditRefusal> {
    let to = match end {
        End::Node(node) => node,
        End::Point(at) => world.spawn(Junction { at }),
    };
    let (a, b) = position(world, from).zip(position(world, to)).ok_or(END_IS_GONE)?;
    let is_missing = |ends| world.iter::<Track>().all(|(_, track)| (track.from, track.to) != ends);
    Quote::of([(a, None), (b, None)], [(from, to), (to, from)].map(is_missing))?
        .build(world, [from, to])
}

/// A place snaps to a station, or else to a junction, or else onto a track.
fn locate(world: &World, end: End) -> Option<(Point, Option<ObjectId>)> {
    let at = match end {
        End::Node(node) => {
            return Some((position(world, node)?, world.get::<Station>(node).map(|_| node)));
        }
        End::Point(at) => at,
    };
    let nearest = |places: &mut dyn Iterator<Item = (Point, Option<ObjectId>)>| {
        let place = places.min_by_key(|place| place.0.distance_m(at));
        place.filter(|place| place.0.distance_m(at) < REACH_M)
    };
    nearest(&mut world.iter::<Station>().map(|(id, station)| (station.at, Some(id))))
        .or_else(|| nearest(&mut world.iter::<Junction>().map(|(_, one)| (one.at, None))))
        .or_else(|| nearest(&mut passing(world, at).map(|(_, _, on)| (on, None))))
        .or(Some((at, None)))
}

fn nearest_between(start: Point, end: Point, to: Point) -> Point {
    let offset = |point: Point| {
        [
            i128::from(point.x_m) - i128::from(start.x_m),
            i128::from(point.y_m) - i128::from(start.y_m),
        ]
    };
    let ([dx, dy], [x, y]) = (offset(end), offset(to));
    let whole = (dx * dx + dy * dy).max(1);
    let part = (x * dx + y * dy).clamp(0, whole);
    let along = |start: i32, by: i128| (i128::from(start) + by * part / whole) as i32;
    Point { x_m: along(start.x_m, dx), y_m: along(start.y_m, dy) }
}

/// The tracks within reach of a place, each with its ends and its point nearest to there.
fn passing(world: &World, at: Point) -> impl Iterator<Item = (ObjectId, [Point; 2], Point)> {
    world.iter::<Track>().filter_map(move |(id, track)| {
        let [start, end] = track.ends(world)?;
        let on = nearest_between(start, end, at);
        (on.distance_m(at) < REACH_M).then_some((id, [start, end], on))
    })
}

/// Whether tracks already run straight from one place to another.
fn is_laid(world: &World, from: Point, to: Point) -> bool {
    let onward = |&at: &Point| {
        let ahead = passing(world, at).filter_map(|(_, [start, end], on)| {
            let next = nearest_between(start, end, to);
            let is_in_line = nearest_between(from, to, next).distance_m(next) < REACH_M;
            (is_in_line && start.distance_m(on) < start.distance_m(next)).then_some(next)
        });
        let furthest = ahead.min_by_key(|next| next.distance_m(to));
        furthest.filter(|next| next.distance_m(to) < at.distance_m(to))
    };
    std::iter::successors(Some(from), onward).any(|at| at.distance_m(to) < REACH_M)
}

/// The one junction at a place, through which every track there then runs.
fn join(world: &mut World, at: Point) -> ObjectId {
    let near = world.iter::<Junction>().filter(|(_, one)| one.at.distance_m(at) < REACH_M);
    let mut near: Vec<_> = near.map(|(id, one)| (one.at.distance_m(at), id)).collect();
    near.sort_unstable();
    let junction = near.first().map_or_else(|| world.spawn(Junction { at }), |nearest| nearest.1);
    near.iter().skip(1).for_each(|&(_, other)| merge(world, other, junction));
    for (id, [start, end], on) in passing(world, at).collect::<Vec<_>>() {
        split(world, id, junction, (start.distance_m(on), start.distance_m(end)));
    }
    junction
}

/// A line's two directions each have their own junctions, in the same places.
fn merge(world: &mut World, old: ObjectId, new: ObjectId) {
    let tracks = world.iter::<Track>().filter(|(_, one)| one.from == old || one.to == old);
    let trains = world.iter::<Train>().filter(|(_, one)| one.node == old);
    for id in tracks.map(|one| one.0).chain(trains.map(|one| one.0)).collect::<Vec<_>>() {
        let rename = |node: &mut ObjectId| *node = if *node == old { new } else { *node };
        if let Some(track) = world.get_mut::<Track>(id) {
            [&mut track.from, &mut track.to].into_iter().for_each(rename);
        } else if let Some(train) = world.get_mut::<Train>(id) {
            rename(&mut train.node);
        }
    }
    world.despawn(old);
}

/// The first part keeps the track's id and signal. A train goes on in the part that it is in.
fn split(
    world: &mut World,
    id: ObjectId,
    junction: ObjectId,
    (part_m, whole_m): (u64, u64),
) -> Option<()> {
    let whole = world.get::<Track>(id).filter(|one| one.from != junction && one.to != junction)?;
    let Track { to, run_s, train, .. } = *whole;
    let first_s = ((u64::from(run_s) * part_m / whole_m.max(1)) as u32).max(1);
    let run_s = run_s.saturating_sub(first_s).max(1);
    let rest = world.spawn(Track { from: junction, to, run_s, signal: Signal::Block, train: None });
    let first = world.get_mut::<Track>(id)?;
    (first.to, first.run_s) = (junction, first_s);
    let now_s = now_s(world);
    let moved = world.get_mut::<Train>(train?)?;
    let there_s = moved.since_s + i64::from(first_s);
    if moved.status == Status::Running {
        if now_s < there_s {
            (moved.node, moved.ready_s) = (junction, there_s);
            return Some(());
        }
        moved.since_s = there_s;
    }
    moved.track = Some(rest);
    world.get_mut::<Track>(rest)?.train = world.get_mut::<Track>(id)?.train.take();
    Some(())
}
