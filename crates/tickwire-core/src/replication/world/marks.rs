//! What deciding whether to send an entity needs, kept apart from its row for the cache's sake.

use std::num::NonZeroU8;

use super::World;
use crate::PlayerId;
use crate::replication::archetype::owner_of;
use crate::replication::frames::Frame;

#[derive(Clone, Copy, Debug, Default)]
#[repr(align(32))]
pub(crate) struct Marks {
    /// The last change for a viewer who does not own the entity, and for one who does.
    pub(crate) changed: [Frame; 2],
    /// The last change for a viewer who sees only what everyone sees.
    pub(crate) listed: Frame,
    /// Zero outside a group.
    pub(crate) group: u32,
    /// Alive and visible to everyone, as of the last commit.
    pub(crate) is_public: bool,
    pub(crate) is_restricted: bool,
    /// For this many frames up to its last change, it had only corrections of lines.
    pub(crate) line_frames: u8,
    /// A few bits of the owner, which rule out most players without a look at the row.
    owner_tag: Option<NonZeroU8>,
}

fn tag(player: PlayerId) -> NonZeroU8 {
    NonZeroU8::new(player.0 as u8).unwrap_or(NonZeroU8::MAX)
}

impl Marks {
    pub(super) fn set_owner(&mut self, owner: Option<PlayerId>) {
        self.owner_tag = owner.map(tag);
    }

    #[inline(always)]
    pub(crate) fn is_owned(&self) -> bool {
        self.owner_tag.is_some()
    }
}

impl World {
    /// How many frames ago the entity changed, when that is all that its marks would add.
    #[inline(always)]
    pub(super) fn age_without_marks(&self, index: u32) -> Option<u8> {
        self.lately.usual_age(index).filter(|_| self.groups.is_empty())
    }

    /// The marks of a living entity but for `listed`, which mostly need not be looked up.
    #[inline(always)]
    pub(crate) fn glance(&self, index: u32) -> Marks {
        match self.age_without_marks(index) {
            Some(age) => {
                let changed = [self.open - u64::from(age); 2];
                Marks { changed, is_restricted: true, ..Marks::default() }
            }
            None => self.marks[index as usize],
        }
    }

    #[inline(always)]
    pub(crate) fn is_owned_by(&self, index: u32, marks: &Marks, player: PlayerId) -> bool {
        marks.owner_tag == Some(tag(player)) && owner_of(self.row_now(index)) == Some(player)
    }
}
