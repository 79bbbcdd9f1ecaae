//! A schema's rates and quaternions, as the lanes that they guide.

use rustc_hash::FxHashSet;

use crate::schema::{FieldId, Relation, Schema};

/// How many bits of a [`Slot::factor`] lie below the point.
pub(crate) const FACTOR_SHIFT: u32 = 32;

/// A rotation's factors have this many more, since it turns by a small part of a radian.
pub(crate) const ANGLE_SHIFT: u32 = 8;

/// One lane in a guide.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slot {
    pub(crate) component: u16,
    /// Among all the schema's lanes.
    pub(crate) lane: usize,
    /// In the component; for an archetype's guide, in the row.
    pub(crate) word: usize,
    /// For a rate, what one step of it comes to in a snapshot: steps of the lane that it guides, or
    /// half the angle in radians.
    pub(crate) factor: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    /// Each lane has a rate of its own.
    Linear,
    /// The lanes are x, y, z and w, and their squares add up to `norm` 256ths.
    Quaternion { norm: i64 },
    /// The lanes are a rotation's three smallest components, and the word before them says which
    /// those are.
    SmallestThree { norm: i64 },
}

/// Lanes that are predicted from other lanes of the same record, and so come at its end.
#[derive(Clone, Debug)]
pub(crate) struct Guide {
    pub(crate) form: Form,
    pub(crate) lanes: Vec<Slot>,
    /// For a rotation, its angular velocity or nothing.
    pub(crate) rates: Vec<Slot>,
}

/// The schema's guides, in the order in which they are to apply. `first_lane` is a component's.
pub(crate) fn of_schema(
    schema: &Schema,
    ticks_per_snapshot: u64,
    first_lane: impl Fn(usize) -> usize,
) -> Vec<Guide> {
    let components = schema.components();
    let unit = |id: FieldId| id.info(components).unit();
    // The word of a lane with a tolerance is not its value, so it neither guides nor is guided.
    let slot = |id: FieldId, offset: usize, factor: f64| {
        let lanes = components[id.component].lanes()?;
        let word = lanes.partition_point(|lane| usize::from(lane.field) < id.field) + offset;
        (lanes[word].tolerance_steps == 0).then(|| Slot {
            component: id.component as u16,
            lane: first_lane(id.component) + word,
            word,
            factor: (factor * (1_u64 << FACTOR_SHIFT) as f64) as i64,
        })
    };
    let guide = |relation: &Relation| {
        let Relation { fields, rates, scale } = relation;
        let rate = |id, per_unit: f64| {
            slot(id, 0, unit(id) * scale * ticks_per_snapshot as f64 / per_unit)
        };
        if !relation.is_rotation() {
            let pairs = fields.iter().zip(rates);
            let (lanes, rates): (Vec<_>, _) =
                pairs.filter_map(|(&of, &id)| slot(of, 0, 0.0).zip(rate(id, unit(of)))).unzip();
            return (!lanes.is_empty()).then_some(Guide { form: Form::Linear, lanes, rates });
        }
        let norm = (256.0 / unit(fields[0]) / unit(fields[0])) as i64;
        let (form, lanes): (_, Option<_>) = match fields[..] {
            [id] => (Form::SmallestThree { norm }, (1..4).map(|at| slot(id, at, 0.0)).collect()),
            _ => (Form::Quaternion { norm }, fields.iter().map(|&id| slot(id, 0, 0.0)).collect()),
        };
        let rates = rates.iter().map(|&id| rate(id, 2.0 / f64::from(1 << ANGLE_SHIFT)));
        Some(Guide { form, lanes: lanes?, rates: rates.collect::<Option<_>>()? })
    };
    let mut guides: Vec<_> = schema.relations().iter().filter_map(guide).collect();
    // A velocity that has a rate of its own comes before the position that it guides, and a
    // quaternion goes by its norm alone only where the entity has no angular velocity.
    let rates: FxHashSet<_> = guides.iter().flat_map(|it| &it.rates).map(|it| it.lane).collect();
    guides.sort_by_key(|it| {
        (it.lanes.iter().all(|slot| !rates.contains(&slot.lane)), it.rates.is_empty())
    });
    guides
}

/// Those of the schema's guides that apply to one archetype.
#[derive(Clone, Debug, Default)]
pub(crate) struct Guides {
    pub(crate) all: Vec<Guide>,
    /// By word of the row, up to the last that is.
    pub(crate) is_guided: Vec<bool>,
}

impl Guides {
    /// `start_of` says where a component's words start in the row, if the archetype has it.
    pub(crate) fn place(guides: &[Guide], start_of: impl Fn(u16) -> Option<usize>) -> Self {
        let (mut placed, mut used) = (Self::default(), FxHashSet::default());
        let place = |slots: &[Slot]| -> Option<Vec<_>> {
            let moved = |it: &Slot| Some(Slot { word: start_of(it.component)? + it.word, ..*it });
            slots.iter().map(moved).collect()
        };
        for guide in guides {
            // A reader must have a lane by the time that it guides another, whatever was declared.
            if guide.lanes.iter().all(|slot| !used.contains(&slot.lane))
                && let Some(lanes) = place(&guide.lanes)
                && let Some(rates) = place(&guide.rates)
            {
                used.extend(lanes.iter().chain(&rates).map(|slot| slot.lane));
                for slot in &lanes {
                    placed.is_guided.resize(placed.is_guided.len().max(slot.word + 1), false);
                    placed.is_guided[slot.word] = true;
                }
                placed.all.push(Guide { form: guide.form, lanes, rates });
            }
        }
        placed
    }

    /// About how much memory these take.
    pub(crate) fn size_words(&self) -> usize {
        let slots = self.all.iter().map(|it| 8 + 4 * (it.lanes.len() + it.rates.len()));
        slots.sum::<usize>() + self.is_guided.len() / 8
    }
}
