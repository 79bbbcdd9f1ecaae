//! Sets of up to seven lanes or components, as one symbol.

use super::model::Habits;
use crate::replication::archetype::{Part, differ};

#[inline(always)]
pub(super) fn mask(members: impl Iterator<Item = bool>) -> usize {
    members.enumerate().fold(0, |mask, (at, is_member)| mask | usize::from(is_member) << at)
}

#[inline(always)]
pub(super) fn set_bits(mut mask: usize) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let at = (mask != 0).then_some(mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(at)
    })
}

/// The lanes that have a residual without waking.
#[inline(always)]
pub(super) fn moving_lanes(base: &[i64], older: &[i64], habits: &[Habits]) -> usize {
    mask(
        base.iter()
            .zip(older)
            .zip(habits)
            .map(|((base, older), it)| (base != older) | it.is_restless),
    )
}

pub(super) fn moving_parts(parts: &[Part], base: &[i64], older: &[i64]) -> usize {
    mask(parts.iter().map(|part| differ(&base[part.predicted()], &older[part.predicted()])))
}
