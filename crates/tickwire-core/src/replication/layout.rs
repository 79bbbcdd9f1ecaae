//! How the schema's components are laid out for the codec.

use std::ops::Range;

use super::clearance::Clearance;
use super::error::WorldError;
use super::guides::{self, Guide};
use super::snapshots::Cadence;
use super::subfields::SubfieldLayout;
use crate::schema::{Audience, ComponentId, ComponentInfo, Schema};

/// The most lanes, or components, whose "changed" marks make one symbol.
pub(crate) const MASK_WIDTH: usize = 7;

/// One word of a flat component, as it is sent.
#[derive(Clone, Copy, Debug)]
pub(crate) struct WireLane {
    /// Among all the schema's fields.
    pub(crate) field: u32,
    /// Zero unless the word wraps.
    pub(crate) modulus: i64,
    /// The word is a line's value at snapshot 0, and the word before it is the line's slope.
    pub(crate) is_intercept: bool,
}

/// The short way round for a lane that wraps; otherwise `difference` itself.
#[inline(always)]
pub(crate) fn fold(difference: i64, modulus: i64) -> i64 {
    if modulus == 0 {
        difference
    } else if difference > modulus / 2 {
        difference.wrapping_sub(modulus)
    } else if difference < -(modulus / 2) {
        difference.wrapping_add(modulus)
    } else {
        difference
    }
}

/// Lanes of one component that share a change mask.
#[derive(Clone, Debug)]
pub(crate) struct Bundle {
    pub(crate) component: u16,
    /// Where its words start in the component.
    pub(crate) offset: usize,
    pub(crate) lanes: Range<usize>,
}

/// A lane with a tolerance, which is sent as a straight line through time.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Line {
    pub(crate) lane: usize,
    pub(crate) modulus: i64,
    pub(crate) tolerance_steps: i64,
}

#[derive(Clone, Debug)]
pub(crate) struct ComponentLayout {
    /// Who is sent it in snapshots.
    pub(crate) audience: Audience,
    /// On the server, who is sent it apart from those.
    pub(crate) apart: Option<Audience>,
    /// For a private component, each reason to be sent it.
    pub(crate) opened_by: Clearance,
    /// A sized component takes one word in a row, which names its blob.
    pub(crate) is_sized: bool,
    /// The words that the schema gives a flat value.
    pub(crate) value_width: usize,
    pub(crate) first_lane: usize,
    pub(crate) value_bundles: Range<usize>,
    pub(crate) line_bundles: Range<usize>,
    pub(crate) fields: Range<usize>,
    /// Each adds a slope and an intercept after the value's words.
    pub(crate) lines: Vec<Line>,
}

impl ComponentLayout {
    /// Whether a viewer is sent it, in snapshots or apart from them.
    pub(crate) fn is_sent_with(&self, clearance: Clearance) -> bool {
        self.apart.unwrap_or(self.audience) == Audience::Everyone || clearance.meets(self.opened_by)
    }

    pub(crate) fn row_width(&self) -> usize {
        if self.is_sized { 1 } else { self.value_width + 2 * self.lines.len() }
    }
}

/// The same on the server and its clients for every component that is sent.
#[derive(Clone, Debug)]
pub(crate) struct RowLayout {
    pub(crate) schema: Schema,
    pub(crate) components: Vec<ComponentLayout>,
    pub(crate) bundles: Vec<Bundle>,
    pub(crate) lanes: Vec<WireLane>,
    pub(crate) field_count: usize,
    pub(crate) subfields: SubfieldLayout,
    pub(crate) guides: Vec<Guide>,
}

impl RowLayout {
    pub(crate) fn new(schema: &Schema, cadence: Cadence) -> Self {
        let mut layout = Self {
            schema: schema.clone(),
            components: Vec::new(),
            bundles: Vec::new(),
            lanes: Vec::new(),
            field_count: 0,
            subfields: SubfieldLayout::default(),
            guides: Vec::new(),
        };
        schema.components().iter().for_each(|info| layout.add(info));
        let first_lane = |component: usize| layout.components[component].first_lane;
        layout.guides = guides::of_schema(schema, cadence.ticks_per_snapshot, first_lane);
        layout
    }

    /// Takes these components out of snapshots.
    pub(crate) fn with_apart(mut self, components: &[ComponentId]) -> Self {
        for (at, it) in self.components.iter_mut().enumerate() {
            if components.iter().any(|id| id.index() == at) {
                it.apart = Some(std::mem::replace(&mut it.audience, Audience::Nobody));
            }
        }
        self
    }

    /// The clearance that opens this component alone, which it is given if it has none.
    pub(crate) fn make_revealable(&mut self, id: ComponentId) -> Result<Clearance, WorldError> {
        let unknown = || WorldError::UnknownComponent(format!("number {}", id.index()));
        let info = self.schema.components().get(id.index()).ok_or_else(unknown)?;
        if !info.is_private() {
            return Err(WorldError::NotPrivate(info.name().into()));
        }
        let free =
            || self.components.iter().fold(Clearance::REVEALED, |all, it| all & !it.opened_by);
        let old = self.components[id.index()].opened_by;
        let reason = (old & Clearance::REVEALED).first().or_else(|| free().first());
        let reason = reason.ok_or_else(|| WorldError::TooManyRevealed(info.name().into()))?;
        self.components[id.index()].opened_by = old | reason;
        Ok(reason)
    }

    pub(crate) fn info(&self, component: u16) -> &ComponentInfo {
        &self.schema.components()[usize::from(component)]
    }

    /// Whether any component that is sent has a tolerance.
    pub(crate) fn has_lines(&self) -> bool {
        self.components.iter().any(|component| !component.lines.is_empty())
    }

    pub(crate) fn id(&self, component: u16) -> ComponentId {
        self.info(component).id()
    }

    fn add(&mut self, info: &ComponentInfo) {
        let audience = info.access().audience();
        let opened_by = match audience {
            Audience::Team => Clearance::TEAM | Clearance::OWNER,
            Audience::Owner => Clearance::OWNER,
            Audience::Everyone | Audience::Nobody => Clearance::NONE,
        };
        let lanes = info.lanes().unwrap_or_default();
        let tolerant = lanes.iter().enumerate().filter(|(_, lane)| lane.tolerance_steps > 0);
        let lines: Vec<_> = tolerant
            .filter(|_| audience != Audience::Nobody)
            .map(|(lane, it)| Line {
                lane,
                modulus: it.modulus,
                tolerance_steps: it.tolerance_steps,
            })
            .collect();
        let (first_bundle, first_lane, first_field) =
            (self.bundles.len(), self.lanes.len(), self.field_count);
        let field = |lane: usize| (first_field + usize::from(lanes[lane].field)) as u32;
        let mut first_line_bundle = first_bundle;
        if audience != Audience::Nobody {
            let values = lanes.iter().enumerate().map(|(at, lane)| WireLane {
                field: field(at),
                modulus: lane.modulus,
                is_intercept: false,
            });
            self.add_bundles(first_lane, 1, values);
            first_line_bundle = self.bundles.len();
            let pairs = (0..2 * lines.len()).map(|at| WireLane {
                field: field(lines[at / 2].lane),
                modulus: 0,
                is_intercept: at % 2 == 1,
            });
            self.add_bundles(first_lane, 2, pairs);
        }
        self.subfields.add(info, lines.iter().map(|line| line.lane), self.lanes.len());
        self.field_count += info.fields().len();
        self.components.push(ComponentLayout {
            audience,
            apart: None,
            opened_by,
            is_sized: info.lanes().is_none(),
            value_width: lanes.len(),
            first_lane,
            value_bundles: first_bundle..first_line_bundle,
            line_bundles: first_line_bundle..self.bundles.len(),
            fields: first_field..self.field_count,
            lines,
        });
    }

    /// Splits `lanes` into bundles of about equal size, keeping each `unit` of them together.
    fn add_bundles(
        &mut self,
        first_lane: usize,
        unit: usize,
        lanes: impl Iterator<Item = WireLane>,
    ) {
        let mut start = self.lanes.len();
        self.lanes.extend(lanes);
        while start < self.lanes.len() {
            let units = (self.lanes.len() - start) / unit;
            let end = start + unit * units.div_ceil(units.div_ceil(MASK_WIDTH / unit));
            let component = self.components.len() as u16;
            self.bundles.push(Bundle { component, offset: start - first_lane, lanes: start..end });
            start = end;
        }
    }
}
