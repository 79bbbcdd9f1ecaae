//! What one client waits for: the world that its messages belong to, and that of a new level.

use crate::Entity;
use crate::replication::frames::Frame;

/// Further entities that messages name take their usual turn.
const MAX_NAMED: usize = 256;

#[derive(Clone, Copy, Debug)]
struct Level {
    first_frame: Frame,
    /// From this frame on, nothing has been held back that the client lacks since the first.
    whole_frame: Frame,
}

#[derive(Debug, Default)]
pub(super) struct Awaited {
    /// Even an empty world is sent until this frame is acknowledged.
    pub(super) frame: Frame,
    /// In order, the indexes that messages named, each with the frame that it is awaited in.
    named: Vec<(u32, Frame)>,
    level: Option<Level>,
}

impl Awaited {
    pub(super) fn add_message(&mut self, frame: Frame, named: &[Entity]) {
        self.frame = frame;
        for index in named.iter().map(|entity| entity.index()) {
            match self.named.binary_search_by_key(&index, |it| it.0) {
                Ok(at) => self.named[at].1 = frame,
                Err(at) if self.named.len() < MAX_NAMED => self.named.insert(at, (index, frame)),
                Err(_) => {}
            }
        }
    }

    pub(super) fn start_level(&mut self, frame: Frame) {
        self.level = Some(Level { first_frame: frame, whole_frame: frame });
    }

    /// Notes that the world is empty and the client knows it, so that no snapshot need come.
    pub(super) fn note_empty(&mut self) {
        self.level.iter_mut().for_each(|level| level.whole_frame = 0);
    }

    pub(super) fn named(&self) -> impl Iterator<Item = u32> {
        self.named.iter().map(|it| it.0)
    }

    pub(super) fn is_named(&self, index: u32) -> bool {
        self.named.binary_search_by_key(&index, |it| it.0).is_ok()
    }

    /// Notes that `frame` held back an entity, of which the client has the frame `known`.
    pub(super) fn note_held(&mut self, index: u32, known: Frame, frame: Frame) {
        if let Some(level) = self.level.as_mut().filter(|level| known < level.first_frame) {
            level.whole_frame = frame + 1;
        }
        if let Ok(at) = self.named.binary_search_by_key(&index, |it| it.0)
            && known < self.named[at].1
        {
            self.named[at].1 = frame + 1;
        }
    }

    pub(super) fn forget_named(&mut self, acknowledged: Frame, index_end: u32) {
        self.named.retain(|&(index, frame)| frame > acknowledged && index < index_end);
    }

    /// `true` once, when the client has all of the level that it may see.
    pub(super) fn take_level(&mut self, acknowledged: Frame) -> bool {
        self.level.take_if(|level| level.whole_frame <= acknowledged).is_some()
    }
}
