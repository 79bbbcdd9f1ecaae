//! What players can do.

use tickwire::Replicate;
use tickwire::mirror::{EditRefusal, ObjectId, World};

use super::{Junction, Point, Signal, Status, Track, Train, Treasury, position};

const TRACK_CENTS_PER_M: i64 = 20_000;
const SIGNAL_CENTS: i64 = 500_000;
const SPEED_M_PER_S: u64 = 15;
const TRACK_LENGTHS_M: std::ops::RangeInclusive<u64> = 20..=50_000;
const MAX_TAGS: usize = 8;
const MAX_TAG_BYTES: usize = 255;
const MAX_SPEED_PERCENT: u32 = 400;

/// Where a new track ends.
#[derive(Clone, Copy, Debug, Replicate)]
pub enum End {
    /// At a station or a junction.
    Node(ObjectId),
    /// At a new junction.
    Point(Point),
}

/// One atomic change to the railway.
#[derive(Clone, Debug, Replicate)]
pub enum Edit {
    /// Lays and pays for a track each way, with block signals.
    AddTrack(ObjectId, End),
    /// Lifts one track, and any junction that then joins nothing.
    RemoveTrack(ObjectId),
    /// Puts up, changes or removes the signal at the start of a track.
    SetSignal(ObjectId, Signal),
    /// Replaces a train's tags.
    TagTrain(ObjectId, Vec<String>),
    /// Sets the game's speed in percent; zero pauses.
    SetSpeed(u32),
}

impl Edit {
    pub(super) fn changes_the_map(&self) -> bool {
        matches!(self, Self::AddTrack(..) | Self::RemoveTrack(_) | Self::SetSignal(..))
    }

    /// The object whose setting this overwrites.
    pub(super) fn subject(&self) -> Option<ObjectId> {
        match self {
            Self::SetSignal(id, _) | Self::TagTrain(id, _) | Self::RemoveTrack(id) => Some(*id),
            _ => None,
        }
    }

    pub(super) fn apply(&self, world: &mut World) -> Result<(), EditRefusal> {
        match self {
            Self::AddTrack(from, end) => add_track(world, *from, *end),
            Self::RemoveTrack(id) => remove_track(world, *id),
            Self::SetSignal(id, signal) => set_signal(world, *id, signal),
            Self::TagTrain(id, tags) => {
                let train =
                    world.get_mut::<Train>(*id).filter(|train| train.status != Status::Finished);
                train.ok_or("that train has finished its trip")?.tags = tidy(tags)?;
                Ok(())
            }
            Self::SetSpeed(percent @ ..=MAX_SPEED_PERCENT) => {
                world.set_speed_percent(*percent);
                Ok(())
            }
            Self::SetSpeed(_) => Err(format!("the highest speed is {MAX_SPEED_PERCENT}%").into()),
        }
    }
}

fn pay(world: &mut World, cents: i64) -> Result<(), EditRefusal> {
    let treasury = world.global_mut::<Treasury>().ok_or("there is no treasury")?;
    if treasury.funds_cents < cents {
        let (cost, funds) = (cents / 100, treasury.funds_cents / 100);
        return Err(format!("it costs ${cost}, and the treasury has ${funds}").into());
    }
    treasury.funds_cents -= cents;
    Ok(())
}

fn add_track(world: &mut World, from: ObjectId, end: End) -> Result<(), EditRefusal> {
    let to = match end {
        End::Node(node) => node,
        End::Point(at) => world.spawn(Junction { at }),
    };
    let ends = position(world, from).zip(position(world, to));
    let length_m =
        ends.map(|(a, b)| a.distance_m(b)).ok_or("one of its ends is no longer there")?;
    if !TRACK_LENGTHS_M.contains(&length_m) {
        return Err(format!("it is {length_m} m long; a track is from 20 m to 50 km").into());
    }
    let is_missing =
        |ends: &(_, _)| world.iter::<Track>().all(|(_, track)| (track.from, track.to) != *ends);
    let missing: Vec<_> = [(from, to), (to, from)].into_iter().filter(is_missing).collect();
    if missing.is_empty() {
        return Err("there is a track there already".into());
    }
    let run_s = length_m.div_ceil(SPEED_M_PER_S) as u32;
    for (from, to) in missing {
        world.spawn(Track { from, to, run_s, signal: Signal::Block, train: None });
        pay(world, length_m as i64 * TRACK_CENTS_PER_M)?;
    }
    Ok(())
}

fn remove_track(world: &mut World, id: ObjectId) -> Result<(), EditRefusal> {
    let Track { from, to, train, .. } = *world.get(id).ok_or("that track is gone")?;
    if train.is_some() {
        return Err("a train is on it".into());
    }
    world.despawn(id);
    for node in [from, to] {
        let is_joined =
            world.iter::<Track>().any(|(_, track)| track.from == node || track.to == node);
        if !is_joined && world.get::<Junction>(node).is_some() {
            world.despawn(node);
        }
    }
    Ok(())
}

fn set_signal(world: &mut World, id: ObjectId, signal: &Signal) -> Result<(), EditRefusal> {
    let signal = match signal {
        Signal::NoWay { having, lacking } => {
            Signal::NoWay { having: tidy(having)?, lacking: tidy(lacking)? }
        }
        other => other.clone(),
    };
    let is_removal = signal == Signal::None;
    let track = world.get_mut::<Track>(id).ok_or("that track is gone")?;
    let was_bare = std::mem::replace(&mut track.signal, signal) == Signal::None;
    if was_bare && !is_removal { pay(world, SIGNAL_CENTS) } else { Ok(()) }
}

/// Sorted and without blanks or repeats, so that equal sets share their paths.
fn tidy(tags: &[String]) -> Result<Vec<String>, EditRefusal> {
    let mut tags: Vec<String> = tags.iter().map(|tag| tag.trim_ascii().into()).collect();
    tags.retain(|tag| !tag.is_empty());
    tags.sort();
    tags.dedup();
    if tags.len() > MAX_TAGS || tags.iter().any(|tag| tag.len() > MAX_TAG_BYTES) {
        return Err(format!("the limit is {MAX_TAGS} tags of {MAX_TAG_BYTES} bytes each").into());
    }
    Ok(tags)
}
