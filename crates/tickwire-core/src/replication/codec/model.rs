//! The code tables that a server has learned, and how they reach a client.

use std::ops::Range;
use std::sync::LazyLock;

use super::residual::{
    AGE_CLASSES, Favourites, Horizon, MAX_FAVOURITES, MOTION_CLASSES, PREDICTION_CLASSES,
    WEIGHT_SHIFT,
};
use crate::replication::layout::{MASK_WIDTH, RowLayout};
use crate::wire::{BitReader, BitWriter, Counts, PrefixCode, WireError};

/// The most contexts that get a table of their own. The rest keep a built-in one.
pub(super) const MAX_TABLES: usize = 2048;

const MASK_CONTEXTS: usize = 1 << MASK_WIDTH;
const PART_MASK_KINDS: usize = 16;

/// One for each class of prediction at each age, and one for the lane's value in a whole record.
const LANE_CONTEXTS: usize = PREDICTION_CLASSES * AGE_CLASSES + 1;

/// A step's symbols are one set of skips for a predicted record, one for any other, and the marks.
pub(super) const SKIP_SYMBOLS: usize = 40;
pub(super) const NEXT_MOVER: usize = SKIP_SYMBOLS - 1;
pub(super) const FIRST_MARK: usize = 2 * SKIP_SYMBOLS;

/// Which table codes a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Context(pub(super) usize);

impl Context {
    pub(crate) const STEP: Self = Self(0);
    pub(crate) const AGE: Self = Self(1);
    pub(crate) const GAP: Self = Self(2);
    pub(crate) const GENERATION: Self = Self(3);
    pub(crate) const SHAPE: Self = Self(4);
    pub(crate) const PACE: Self = Self(5);
    const FIRST_PART_MASK: usize = 6;
    const FIRST_LANE: usize = Self::FIRST_PART_MASK + PART_MASK_KINDS * MASK_CONTEXTS;

    /// For which components have a lane that woke, given which were `moving`.
    #[inline(always)]
    pub(crate) fn part_mask(kind: usize, moving: usize) -> Self {
        Self(Self::FIRST_PART_MASK + kind % PART_MASK_KINDS * MASK_CONTEXTS + moving)
    }

    #[inline(always)]
    pub(super) fn residual(lane: usize, class: usize, horizon: Horizon) -> Self {
        let age = horizon.age_snapshots.wrapping_sub(1).min(AGE_CLASSES as u64 - 1) as usize;
        Self(Self::FIRST_LANE + lane * LANE_CONTEXTS + class * AGE_CLASSES + age)
    }

    pub(crate) fn whole(lane: usize) -> Self {
        Self(Self::FIRST_LANE + (lane + 1) * LANE_CONTEXTS - 1)
    }

    /// If this is a residual's, the contexts that differ from it in age alone, and itself.
    fn at_each_age(self, lane_count: usize) -> Option<Range<usize>> {
        let at = self.0.checked_sub(Self::FIRST_LANE)?;
        let first = self.0 - at % LANE_CONTEXTS % AGE_CLASSES;
        let lane = at / LANE_CONTEXTS;
        (lane < lane_count && self != Self::whole(lane)).then_some(first..first + AGE_CLASSES)
    }

    /// For which lanes woke, given which were `moving`.
    #[inline(always)]
    pub(crate) fn lane_mask(layout: &RowLayout, bundle: usize, moving: usize) -> Self {
        Self(
            Self::FIRST_LANE + layout.lanes.len() * LANE_CONTEXTS + bundle * MASK_CONTEXTS + moving,
        )
    }

    pub(super) fn count(layout: &RowLayout) -> usize {
        Self::lane_mask(layout, layout.bundles.len(), 0).0
    }
}

/// The weight shares a cache line with the codes of the smallest residuals.
#[derive(Clone, Debug)]
#[repr(C, align(64))]
pub(crate) struct Table {
    /// For a residual, how much of the recent motion is expected to go on. For steps, the
    /// length of their guard.
    pub(crate) weight: u8,
    /// The version that last changed it. Zero for a built-in table.
    version: u32,
    pub(crate) code: PrefixCode,
    /// The one that it was learned for. `None` for a built-in table.
    context: Option<Context>,
}

/// Masks of 1 to 7 bits, steps, ages, gaps, generations, shapes, paces, and then a lane's classes.
static BUILT_IN: LazyLock<Vec<Table>> = LazyLock::new(|| {
    let table = |counts: Counts| {
        let code = PrefixCode::for_counts(&counts);
        Table { code, weight: 3 << (WEIGHT_SHIFT - 2), version: 0, context: None }
    };
    let falling = |peak: usize, per_halving: usize| {
        std::array::from_fn(|symbol| 1 << 10 >> (symbol.abs_diff(peak) / per_halving).min(11))
    };
    let masks =
        (1..=MASK_WIDTH).map(|bits| std::array::from_fn(|mask| u32::from(mask >> bits == 0) << 8));
    let others = [(4, 4), (1, 1), (0, 3), (0, 3), (64, 8)].map(|(peak, per)| falling(peak, per));
    let residuals = (0..PREDICTION_CLASSES)
        .map(|class| falling((7 * (class % MOTION_CLASSES)).clamp(4, 50), 8))
        .chain([falling(0, 24)]);
    let all = masks.chain([expected_steps()]).chain(others).chain(residuals);
    let mut tables: Vec<_> = all.map(table).collect();
    tables[MASK_WIDTH + Context::STEP.0].weight = 0;
    tables
});

fn expected_steps() -> Counts {
    let mut counts = [0; _];
    for skips in counts[..FIRST_MARK].chunks_mut(SKIP_SYMBOLS) {
        skips[..24].fill(4);
        skips[NEXT_MOVER] = 128;
        skips[..3].copy_from_slice(&[128, 32, 16]);
    }
    let marks = [32, 4, 2, 64, 4, 2, 4, 2, 2, 1];
    counts[FIRST_MARK..][..marks.len()].copy_from_slice(&marks);
    counts
}

/// What a lane has been seen to do, as far as that decides which symbols a record has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Habits {
    /// It is seldom still for long, so it has a residual in every difference and never wakes.
    pub(crate) is_restless: bool,
    /// The ticks in which its rate carries it differ in length, so records say their pace.
    pub(crate) is_uneven: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Model {
    /// Zero until something is learned.
    pub(crate) version: u32,
    /// By context, its position in `tables`.
    positions: Vec<u16>,
    tables: Vec<Table>,
    /// By lane, with the version that last changed them or the lane's habits.
    favourites: Vec<(Favourites, u32)>,
    habits: Vec<Habits>,
}

impl Clone for Model {
    fn clone(&self) -> Self {
        let mut copy = Self::default();
        copy.clone_from(self);
        copy
    }

    fn clone_from(&mut self, source: &Self) {
        self.version = source.version;
        self.positions.clone_from(&source.positions);
        self.tables.clear();
        self.tables.reserve_exact(source.tables.capacity());
        self.tables.extend_from_slice(&source.tables);
        self.favourites.clone_from(&source.favourites);
        self.habits.clone_from(&source.habits);
    }
}

impl Model {
    pub(crate) fn built_in(layout: &RowLayout) -> Self {
        let mut positions = Vec::with_capacity(Context::count(layout));
        let [steps, first_residual] =
            [MASK_WIDTH, MASK_WIDTH + Context::FIRST_PART_MASK].map(|at| at as u16);
        positions.extend(steps..first_residual);
        positions.resize(Context::FIRST_LANE, MASK_WIDTH as u16 - 1);
        for _ in &layout.lanes {
            positions
                .extend((0..LANE_CONTEXTS).map(|at| first_residual + (at / AGE_CLASSES) as u16));
        }
        for bundle in &layout.bundles {
            positions.extend([bundle.lanes.len() as u16 - 1; MASK_CONTEXTS]);
        }
        // Room for the tables that a schema of this size usually learns, so that learning them
        // allocates nothing.
        let expected = (32 + 8 * layout.lanes.len()).min(MAX_TABLES);
        let mut tables = Vec::with_capacity(BUILT_IN.len() + expected);
        tables.extend_from_slice(&BUILT_IN);
        let favourites = vec![Default::default(); layout.lanes.len()];
        let habits = vec![Habits::default(); layout.lanes.len()];
        Self { version: 0, positions, tables, favourites, habits }
    }

    #[inline(always)]
    pub(crate) fn table(&self, context: Context) -> &Table {
        &self.tables[usize::from(self.positions[context.0])]
    }

    pub(crate) fn has_learned(&self, context: Context) -> bool {
        self.table(context).context == Some(context)
    }

    #[inline(always)]
    pub(crate) fn favourites(&self, lane: usize) -> &Favourites {
        &self.favourites[lane].0
    }

    /// By lane.
    #[inline(always)]
    pub(crate) fn habits(&self) -> &[Habits] {
        &self.habits
    }

    /// How many ones come before a step's symbols, so that the usual step can be left out.
    #[inline(always)]
    pub(crate) fn guard_bits(&self) -> u32 {
        self.table(Context::STEP).weight.into()
    }

    /// `false` when there is no room for another table.
    pub(super) fn set_table(&mut self, context: Context, code: PrefixCode, weight: u8) -> bool {
        let table = Table { code, weight, version: self.version, context: Some(context) };
        if self.has_learned(context) {
            self.tables[usize::from(self.positions[context.0])] = table;
        } else if self.tables.len() < BUILT_IN.len() + MAX_TABLES {
            self.positions[context.0] = self.tables.len() as u16;
            self.tables.push(table);
            context.at_each_age(self.habits.len()).into_iter().for_each(|ages| self.lend(ages));
        } else {
            return false;
        }
        true
    }

    /// Gives each of `ages` the table of the nearest that has learned one, which beats a built-in
    /// table. The outcome must not depend on the order in which they were learned.
    fn lend(&mut self, ages: Range<usize>) {
        for at in ages.clone() {
            let learned = ages.clone().rev().filter(|&it| self.has_learned(Context(it)));
            let nearest = learned.min_by_key(|it| it.abs_diff(at)).unwrap_or(at);
            self.positions[at] = self.positions[nearest];
        }
    }

    pub(super) fn set_lane(&mut self, lane: usize, favourites: Favourites, habits: Habits) {
        self.habits[lane] = habits;
        self.favourites[lane] = (favourites, self.version);
    }

    /// Writes what has changed since the model of version `since`.
    pub(crate) fn write_update(&self, since: u32, out: &mut BitWriter) {
        let learned = (0..self.positions.len()).filter(|&at| self.has_learned(Context(at)));
        let tables = learned.map(|at| (at, self.table(Context(at))));
        write_sparse(out, tables.filter(|(_, table)| table.version > since), |table, out| {
            out.write(u64::from(table.weight), WEIGHT_SHIFT + 1);
            table.code.write(out);
        });
        let lanes = self.favourites.iter().zip(&self.habits).enumerate();
        let lanes = lanes.filter(|(_, ((_, version), _))| *version > since);
        write_sparse(out, lanes, |((favourites, _), habits), out| {
            out.write_bit(habits.is_restless);
            out.write_bit(habits.is_uneven);
            out.write_unsigned(u64::from(favourites.len));
            favourites.as_slice().iter().for_each(|&it| out.write_unsigned(u64::from(it)));
        });
    }

    pub(crate) fn read_update(&mut self, reader: &mut BitReader<'_>) -> Result<(), WireError> {
        read_sparse(reader, self.positions.len(), |at, reader| {
            let weight = reader.read(WEIGHT_SHIFT + 1)? as u8;
            let has_room = self.set_table(Context(at), PrefixCode::read(reader)?, weight);
            has_room.then_some(()).ok_or(WireError::Invalid("more code tables than the limit"))
        })?;
        read_sparse(reader, self.favourites.len(), |lane, reader| {
            let habits = Habits { is_restless: reader.read_bit()?, is_uneven: reader.read_bit()? };
            let len = reader.read_at_most(MAX_FAVOURITES as u64, "too many frequent values")? as u8;
            let mut favourites = Favourites { len, ..Favourites::default() };
            for magnitude in &mut favourites.magnitudes[..usize::from(len)] {
                *magnitude = reader.read_unsigned()? as u32;
            }
            self.set_lane(lane, favourites, habits);
            Ok(())
        })
    }
}

/// Each item follows its distance from the one before, and a zero ends the list.
fn write_sparse<T>(
    out: &mut BitWriter,
    items: impl Iterator<Item = (usize, T)>,
    write: impl Fn(T, &mut BitWriter),
) {
    let mut next = 0;
    for (at, item) in items {
        out.write_unsigned((at + 1 - next) as u64);
        write(item, out);
        next = at + 1;
    }
    out.write_unsigned(0);
}

fn read_sparse(
    reader: &mut BitReader<'_>,
    len: usize,
    mut read: impl FnMut(usize, &mut BitReader<'_>) -> Result<(), WireError>,
) -> Result<(), WireError> {
    let mut next = 0;
    loop {
        match reader.read_at_most((len - next) as u64, "a code table for nothing")? {
            0 => return Ok(()),
            distance => next += distance as usize,
        }
        read(next - 1, reader)?;
    }
}
