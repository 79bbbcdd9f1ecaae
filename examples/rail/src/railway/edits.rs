//! What players can do.

use tickwire::Replicate;
use tickwire::mirror::{EditRefusal, ObjectId, World};

use super::laying::{self, End};
use super::money::{SIGNAL_CENTS, pay};
use super::{Junction, Point, Signal, Status, Track, Train};

const MAX_TAGS: usize = 8;
const MAX_TAG_BYTES: usize = 255;
const MAX_SPEED_PERCENT: u32 = 400;

pub(super) const CHANGED_MEANWHILE: &str = "another player has just changed it";

/// Which track an edit is about.
#[derive(Clone, Copy, Debug, Replicate)]
pub enum Way {
    /// The one with this id.
    Id(ObjectId),
    /// The newest from one place to another. A track that is still pending has no id to go by.
    Between(Point, Point),
}

impl Way {
    /// The track, if it is there.
    pub fn find(self, world: &World) -> Option<(ObjectId, &Track)> {
        match self {
            Self::Id(id) => Some((id, world.get(id)?)),
            Self::Between(from, to) => {
                world.iter::<Track>().rfind(|(_, track)| track.ends(world) == Some([from, to]))
            }
        }
    }
}

/// One atomic change to the railway.
#[derive(Clone, Debug, Replicate)]
pub enum Edit {
    /// Lays and pays for a track each way, with block signals. An end on a track joins it.
    LayTrack(End, End),
    /// Lifts one track, and any junction that then joins nothing.
    RemoveTrack(ObjectId),
    /// Puts up, changes or removes the signal at the start of a track.
    ChangeSignal {
        /// The track.
        track: Way,
        /// What the player saw there. If it is something else by now, the edit is refused.
        was: Signal,
        /// What is to be there.
        signal: Signal,
    },
    /// Replaces a train's tags.
    ChangeTags {
        /// The train.
        train: ObjectId,
        /// The tags that the player saw. If it has others by now, the edit is refused.
        was: Vec<String>,
        /// The tags that it is to have.
        tags: Vec<String>,
    },
    /// Sets the game's speed in percent; zero pauses.
    SetSpeed(u32),
    /// Lays a track that joins nothing at a point. Saves hold this and the next two, and must
    /// replay them exactly.
    AddTrack(ObjectId, End),
    /// Sets a signal, whatever was there.
    SetSignal(ObjectId, Signal),
    /// Sets a train's tags, whatever they were.
    TagTrain(ObjectId, Vec<String>),
}

impl Edit {
    pub(super) fn changes_the_map(&self) -> bool {
        !matches!(self, Self::ChangeTags { .. } | Self::TagTrain(..) | Self::SetSpeed(_))
    }

    /// The object whose setting this overwrites without saying what it was.
    pub(super) fn subject(&self) -> Option<ObjectId> {
        match self {
            Self::SetSignal(id, _) | Self::TagTrain(id, _) | Self::RemoveTrack(id) => Some(*id),
            _ => None,
        }
    }

    pub(super) fn apply(&self, world: &mut World) -> Result<(), EditRefusal> {
        match self {
            Self::LayTrack(from, to) => laying::lay(world, *from, *to),
            Self::RemoveTrack(id) => remove_track(world, *id),
            Self::ChangeSignal { track, was, signal } => {
                set_signal(world, *track, Some(was), signal)
            }
            Self::ChangeTags { train, was, tags } => set_tags(world, *train, Some(was), tags),
            Self::SetSpeed(percent @ ..=MAX_SPEED_PERCENT) => {
                world.set_speed_percent(*percent);
                Ok(())
            }
            Self::SetSpeed(_) => Err(format!("the highest speed is {MAX_SPEED_PERCENT}%").into()),
            Self::AddTrack(from, end) => laying::add_unjoined(world, *from, *end),
            Self::SetSignal(id, signal) => set_signal(world, Way::Id(*id), None, signal),
            Self::TagTrain(id, tags) => set_tags(world, *id, None, tags),
        }
    }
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

fn set_signal(
    world: &mut World,
    track: Way,
    was: Option<&Signal>,
    signal: &Signal,
) -> Result<(), EditRefusal> {
    let (signal, (id, track)) =
        (tidy_signal(signal)?, track.find(world).ok_or("that track is gone")?);
    if was.is_some_and(|was| tidy_signal(was).as_ref() != Ok(&track.signal)) {
        return Err(CHANGED_MEANWHILE.into());
    }
    if track.signal == Signal::None && signal != Signal::None {
        pay(world, SIGNAL_CENTS, |spending| &mut spending.signal_cents)?;
    }
    world.get_mut::<Track>(id).ok_or("that track is gone")?.signal = signal;
    Ok(())
}

fn set_tags(
    world: &mut World,
    id: ObjectId,
    was: Option<&[String]>,
    tags: &[String],
) -> Result<(), EditRefusal> {
    let train = world.get_mut::<Train>(id).filter(|train| train.status != Status::Finished);
    let train = train.ok_or("that train has finished its trip")?;
    if was.is_some_and(|was| tidy(was) != tidy(&train.tags)) {
        return Err(CHANGED_MEANWHILE.into());
    }
    train.tags = tidy(tags)?;
    Ok(())
}

fn tidy_signal(signal: &Signal) -> Result<Signal, EditRefusal> {
    let Signal::NoWay { having, lacking } = signal else { return Ok(signal.clone()) };
    Ok(Signal::NoWay { having: tidy(having)?, lacking: tidy(lacking)? })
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
