//! Which of an entity's private components one viewer is sent.

use std::ops::{BitAnd, BitOr, Not};

/// A set of reasons to be sent private components. A component has the set of those that will do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Clearance(u16);

impl Clearance {
    pub(crate) const NONE: Self = Self(0);
    pub(crate) const TEAM: Self = Self(1);
    /// It opens every private component, so a viewer has no other beside it.
    pub(crate) const OWNER: Self = Self(2);

    /// Those that need no component to have been revealed.
    pub(crate) const USUAL: [Self; 3] = [Self::NONE, Self::TEAM, Self::OWNER];

    /// Each other reason is that one certain component was revealed to the viewer.
    pub(crate) const REVEALED: Self = Self(!3);

    /// Its place in [`USUAL`](Self::USUAL), or one past the end of that.
    #[inline(always)]
    pub(crate) fn slot(self) -> usize {
        self.0.into()
    }

    #[inline(always)]
    pub(crate) fn meets(self, other: Self) -> bool {
        self & other != Self::NONE
    }

    /// One of the reasons, if there is any.
    pub(crate) fn first(self) -> Option<Self> {
        (self != Self::NONE).then(|| Self(1 << self.0.trailing_zeros()))
    }
}

impl BitAnd for Clearance {
    type Output = Self;

    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for Clearance {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Not for Clearance {
    type Output = Self;

    fn not(self) -> Self {
        Self(!self.0)
    }
}
