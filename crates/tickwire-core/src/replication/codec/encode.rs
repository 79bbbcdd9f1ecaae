//! Writes one entity's record.

use super::model::Context;
use super::residual::{Baseline, Motion, fold};
use super::sink::{Cost, Sink};
use super::step::Kind;
use crate::replication::archetype::{Archetype, Part, differ, generation_of};
use crate::replication::frames::Frame;
use crate::replication::layout::{MASK_WIDTH, WireLane};
use crate::replication::world::World;

/// An intercept is expected to move by up to four frames of its slope's change.
pub(super) const INTERCEPT_SCALE: u64 = 4 << 8;

/// Everything that a record's bits depend on, besides the world and the code tables. Viewers
/// who need the same recipe share the bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Recipe {
    pub(crate) baseline: Baseline,
    pub(crate) for_owner: bool,
}

/// A living entity's rows, ready to be written.
pub(crate) struct Record<'a> {
    pub(crate) kind: Kind,
    world: &'a World,
    shape: &'a Archetype,
    row: &'a [i64],
    /// For a whole record, these two are `row`.
    base: &'a [i64],
    older: &'a [i64],
    for_owner: bool,
    frame: Frame,
    scale: u64,
}

impl<'a> Record<'a> {
    #[inline(always)]
    pub(crate) fn new(
        world: &'a World,
        index: u32,
        Recipe { baseline, for_owner }: Recipe,
    ) -> Self {
        let (frame, row, born) =
            (world.open_frame(), world.row_now(index), world.marks[index as usize].born);
        let seen_as = |row: &[i64]| world.archetypes.of(row).seen_as[usize::from(for_owner)];
        let shape_id = seen_as(row);
        let has_shape = |other: &[i64]| other[0] == row[0] || seen_as(other) == shape_id;
        let shape = world.archetypes.get(shape_id);
        let mut record = Self {
            kind: Kind::Whole,
            world,
            shape,
            row,
            base: row,
            older: row,
            for_owner,
            frame,
            scale: 0,
        };
        if baseline.frame < born {
            return record;
        }
        record.base = world.row_in(index, baseline.frame);
        record.older = record.base;
        record.kind = if !has_shape(record.base) {
            Kind::Reshaped
        } else if baseline.gap == 0 {
            Kind::Difference
        } else if baseline.older() >= born
            && let older = world.row_in(index, baseline.older())
            && has_shape(older)
        {
            (record.older, record.scale) = (older, baseline.scale(frame));
            Kind::Difference
        } else {
            Kind::Unpredicted
        };
        record
    }

    #[inline(always)]
    pub(crate) fn write(&self, sink: &mut impl Sink) {
        match self.kind {
            Kind::Difference | Kind::Unpredicted => self.write_difference(sink),
            _ => self.write_with_shape(sink),
        }
    }

    #[inline(always)]
    fn write_difference(&self, sink: &mut impl Sink) {
        for (chunk, parts) in self.shape.parts.chunks(MASK_WIDTH).enumerate() {
            let mut changed = 1;
            // A lone component has no mask: the record would hardly be here if it were unchanged.
            if self.shape.parts.len() > 1 {
                let mut moving = 0;
                changed = 0;
                for (at, part) in parts.iter().enumerate() {
                    let base = &self.base[part.words()];
                    changed |= usize::from(differ(&self.row[part.words()], base)) << at;
                    moving |=
                        usize::from(!part.is_sized && differ(base, &self.older[part.words()]))
                            << at;
                }
                sink.symbol(Context::part_mask(self.shape.fingerprint + chunk, moving), changed);
                sink.charge(Cost::Header);
            }
            while changed != 0 {
                let part = &parts[changed.trailing_zeros() as usize];
                self.write_changed(part, &self.base[part.words()], &self.older[part.words()], sink);
                changed &= changed - 1;
            }
        }
    }

    #[cold]
    fn write_with_shape(&self, sink: &mut impl Sink) {
        let out = sink.raw();
        if self.kind == Kind::Whole {
            out.write_unsigned(u64::from(generation_of(self.row)));
            out.write_unsigned(self.row[1] as u64);
        }
        out.write_unsigned(self.shape.parts.len() as u64);
        let mut next = 0;
        for part in &self.shape.parts {
            out.write_signed(i64::from(part.component) - next);
            next = i64::from(part.component) + 1;
        }
        sink.charge(Cost::Header);

        let archetypes = &self.world.archetypes;
        let old_shape =
            archetypes.get(archetypes.of(self.base).seen_as[usize::from(self.for_owner)]);
        for part in &self.shape.parts {
            let Some(old) = old_shape.part(part.component).filter(|_| self.kind == Kind::Reshaped)
            else {
                self.write_whole(part, sink);
                continue;
            };
            let base = &self.base[old.words()];
            let is_changed = differ(&self.row[part.words()], base);
            sink.raw().write_bit(is_changed);
            sink.charge(Cost::Header);
            if is_changed {
                self.write_changed(part, base, base, sink);
            }
        }
    }

    fn write_whole(&self, part: &Part, sink: &mut impl Sink) {
        sink.charge(Cost::Whole(part.component));
        let layout = &self.world.layout;
        let (component, words) =
            (&layout.components[usize::from(part.component)], &self.row[part.words()]);
        if part.is_sized {
            self.write_by_schema(part, None, self.world.blobs.get(words[0]), sink);
        } else if component.lines.is_empty() {
            self.write_by_schema(part, None, words, sink);
        } else {
            let first_lane = layout.bundles[component.bundles.start].lanes.start;
            for (at, lane) in layout.lanes[first_lane..][..words.len()].iter().enumerate() {
                let slope = if lane.is_intercept { words[at - 1] } else { 0 };
                sink.raw()
                    .write_signed(words[at].wrapping_add(slope.wrapping_mul(self.frame as i64)));
                sink.charge(Cost::Field(lane.field));
            }
        }
    }

    fn write_by_schema(
        &self,
        part: &Part,
        base: Option<&[i64]>,
        words: &[i64],
        sink: &mut impl Sink,
    ) {
        let layout = &self.world.layout;
        let first_field = layout.components[usize::from(part.component)].fields.start;
        // The schema's codec needs the writer while the sink takes its charges.
        let mut out = std::mem::take(sink.raw());
        layout.info(part.component).encode(base, words, &mut out, &mut |field, bits| {
            sink.charge_bits(Cost::Field((first_field + field) as u32), bits);
        });
        *sink.raw() = out;
    }

    #[inline(always)]
    fn write_changed(&self, part: &Part, base: &[i64], older: &[i64], sink: &mut impl Sink) {
        sink.charge(Cost::Difference(part.component));
        let (layout, words) = (&self.world.layout, &self.row[part.words()]);
        if part.is_sized {
            let blobs = &self.world.blobs;
            return self.write_by_schema(part, Some(blobs.get(base[0])), blobs.get(words[0]), sink);
        }
        for bundle in layout.components[usize::from(part.component)].bundles.clone() {
            let offset = layout.bundles[bundle].offset;
            let rows = [&words[offset..], &base[offset..], &older[offset..]];
            // A known width lets the compiler unroll the lanes and keep them in registers.
            match layout.bundles[bundle].lanes.len() {
                1 => self.write_bundle::<1>(bundle, rows, sink),
                2 => self.write_bundle::<2>(bundle, rows, sink),
                3 => self.write_bundle::<3>(bundle, rows, sink),
                4 => self.write_bundle::<4>(bundle, rows, sink),
                5 => self.write_bundle::<5>(bundle, rows, sink),
                _ => self.write_bundle::<MASK_WIDTH>(bundle, rows, sink),
            }
        }
    }

    #[inline(always)]
    fn write_bundle<const N: usize>(&self, bundle: usize, rows: [&[i64]; 3], sink: &mut impl Sink) {
        let layout = &self.world.layout;
        let first = layout.bundles[bundle].lanes.start;
        let lanes: &[WireLane] = &layout.lanes[first..][..N];
        let (words, base, older) = (&rows[0][..N], &rows[1][..N], &rows[2][..N]);
        let (mut moving, mut missed) = (0, 0);
        let mut pending = [(Motion::new(0, 0), 0); N];
        for at in 0..N {
            let change = fold(words[at].wrapping_sub(base[at]), lanes[at].modulus);
            let (motion, change) = if at % 2 == 1 && lanes[at].is_intercept {
                // Coded as the distance between the two lines at this frame, which is small.
                let turn = words[at - 1].wrapping_sub(base[at - 1]);
                let distance = change.wrapping_add(turn.wrapping_mul(self.frame as i64));
                (Motion::new(turn, INTERCEPT_SCALE), distance)
            } else if change == 0 && base[at] == older[at] {
                continue;
            } else {
                let recent = fold(base[at].wrapping_sub(older[at]), lanes[at].modulus);
                moving |= usize::from(recent != 0) << at;
                (Motion::new(recent, self.scale), change)
            };
            let residual = sink.predict(first + at, motion, change);
            missed |= usize::from(residual != 0) << at;
            pending[at] = (motion, residual);
        }
        sink.symbol(Context::lane_mask(layout, bundle, moving), missed);
        sink.charge(Cost::Mask(bundle as u32));
        while missed != 0 {
            let at = missed.trailing_zeros() as usize;
            sink.residual(first + at, pending[at].0, pending[at].1);
            sink.charge(Cost::Field(lanes[at].field));
            missed &= missed - 1;
        }
    }
}
