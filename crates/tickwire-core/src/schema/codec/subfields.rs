//! What is inside a field, numbered so that each of its bits can be charged to something.
//!
//! Every shape is a subfield, and what it holds follows it: a record's members, a list's element,
//! or an enum's variants and then the payload of each. A shape's own subfield takes the bits that
//! are none of theirs, such as a list's length and the mark that says whether it changed.

use std::cell::Cell;

use crate::schema::Layout;
use crate::schema::shape::{Choice, Kind, Member, Shape};
use crate::wire::BitWriter;

/// The subfield that is being written. `()` measures nothing, and compiles to nothing.
pub(super) trait Meter: Copy {
    fn skip(self, subfields: impl FnOnce() -> usize) -> Self;

    /// Takes the bits written since the last charge, as `count` values.
    fn charge(self, out: &BitWriter, count: u32);

    /// A list's element, or a record's first member.
    fn inner(self) -> Self {
        self.skip(|| 1)
    }

    fn variant(self, tag: usize) -> Self {
        self.skip(|| 1 + tag)
    }

    fn payload(self, choice: &Choice, tag: usize) -> Self {
        self.skip(|| 1 + choice.variants.len() + sum(&choice.variants[..tag]))
    }

    /// Pairs shapes that lie side by side with their meters, of which this is the first.
    fn along<'a>(
        self,
        shapes: impl Iterator<Item = &'a Shape>,
    ) -> impl Iterator<Item = (&'a Shape, Self)> {
        shapes.scan(self, |next, shape| {
            let after = next.skip(|| shape.subfields as usize);
            Some((shape, std::mem::replace(next, after)))
        })
    }

    fn members(self, members: &[Member]) -> impl Iterator<Item = (&Shape, Self)> {
        self.inner().along(members.iter().map(|member| &member.shape))
    }
}

impl Meter for () {
    fn skip(self, _: impl FnOnce() -> usize) {}

    fn charge(self, _: &BitWriter, _: u32) {}
}

/// An index alone, for a walk that writes nothing.
impl Meter for usize {
    fn skip(self, subfields: impl FnOnce() -> usize) -> Self {
        self + subfields()
    }

    fn charge(self, _: &BitWriter, _: u32) {}
}

#[derive(Clone, Copy)]
pub(super) struct Charging<'a> {
    pub subfield: usize,
    pub charged_bits: &'a Cell<usize>,
    pub on_subfield: &'a dyn Fn(usize, u32, u32),
}

impl Meter for Charging<'_> {
    fn skip(self, subfields: impl FnOnce() -> usize) -> Self {
        Self { subfield: self.subfield + subfields(), ..self }
    }

    fn charge(self, out: &BitWriter, count: u32) {
        let bits = out.len_bits() - self.charged_bits.replace(out.len_bits());
        (self.on_subfield)(self.subfield, bits as u32, count);
    }
}

/// The subfield of one word of a flat type.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LaneSubfield {
    /// For a tag, the enum's own.
    pub index: usize,
    is_tag: bool,
}

impl LaneSubfield {
    /// What pays for the lane when it holds `word`: for a tag, the variant.
    pub(crate) fn holding(self, word: i64) -> usize {
        if self.is_tag { self.index.variant(word as usize) } else { self.index }
    }
}

impl Kind {
    /// How many subfields a shape is, itself included.
    pub(in crate::schema) fn subfields(&self) -> u32 {
        let inner = match self {
            Self::Scalar(_) | Self::Bytes { .. } => 0,
            Self::Record { members, .. } => sum(members),
            Self::Choice(choice) => choice.variants.len() + sum(&choice.variants),
            Self::Array { element, .. } | Self::List { element, .. } => element.subfields as usize,
        };
        u32::try_from(1 + inner).unwrap_or(u32::MAX)
    }

    /// Whether a field of this kind hides values that a game would tell apart.
    fn is_compound(&self) -> bool {
        matches!(self, Self::Choice(_) | Self::Array { .. } | Self::List { .. })
    }
}

fn sum(members: &[Member]) -> usize {
    members.iter().map(|member| member.shape.subfields as usize).sum()
}

impl Layout {
    pub(crate) fn subfield_count(&self) -> usize {
        self.fields().iter().map(|field| field.shape.subfields as usize).sum()
    }

    /// Whether any field is a list, map, enum, option or long array.
    pub(crate) fn has_compound_field(&self) -> bool {
        self.fields().iter().any(|field| field.shape.kind.is_compound())
    }

    /// Each subfield's path, and whether it is of a compound field.
    pub(crate) fn subfield_names(&self) -> impl Iterator<Item = (String, bool)> {
        self.fields().iter().flat_map(|field| {
            let mut names = Vec::new();
            list_names(&format!("{}.{}", self.name(), field.name()), &field.shape, &mut names);
            names.into_iter().map(|name| (name, field.shape.kind.is_compound()))
        })
    }

    /// For each of its [lanes](Self::lanes), the subfield if it is of a compound field.
    pub(crate) fn lane_subfields(&self) -> Vec<Option<LaneSubfield>> {
        let mut lanes = Vec::new();
        let shapes = self.fields().iter().map(|field| &field.shape);
        for (shape, index) in 0.along(shapes).filter(|_| self.lanes().is_some()) {
            list_lanes(shape, index, &mut |lane| {
                lanes.push(shape.kind.is_compound().then_some(lane));
            });
        }
        lanes
    }
}

fn list_names(path: &str, shape: &Shape, names: &mut Vec<String>) {
    match &*shape.kind {
        Kind::Scalar(_) | Kind::Bytes { .. } => names.push(path.into()),
        Kind::Record { members, .. } => {
            names.push(format!("{path} (marks)"));
            members.iter().for_each(|m| list_names(&format!("{path}.{}", m.name), &m.shape, names));
        }
        Kind::Choice(Choice { variants, .. }) => {
            names.push(format!("{path} (marks)"));
            names.extend(variants.iter().map(|variant| format!("{path}::{}", variant.name)));
            for Member { name, shape, .. } in variants {
                let position = if shape.is_struct() { "" } else { ".0" };
                list_names(&format!("{path}::{name}{position}"), shape, names);
            }
        }
        Kind::Array { element, .. } | Kind::List { element, .. } => {
            names.push(format!("{path} (edits)"));
            list_names(&format!("{path}[]"), element, names);
        }
    }
}

fn list_lanes(shape: &Shape, index: usize, on_lane: &mut dyn FnMut(LaneSubfield)) {
    match &*shape.kind {
        Kind::Scalar(_) => on_lane(LaneSubfield { index, is_tag: false }),
        Kind::Record { members, .. } => {
            index.members(members).for_each(|(shape, index)| list_lanes(shape, index, on_lane));
        }
        Kind::Choice(choice) => {
            on_lane(LaneSubfield { index, is_tag: true });
            let payloads = index.payload(choice, 0).along(choice.variants.iter().map(|v| &v.shape));
            payloads.for_each(|(shape, index)| list_lanes(shape, index, on_lane));
        }
        Kind::Array { element, len } => {
            (0..*len).for_each(|_| list_lanes(element, index.inner(), on_lane));
        }
        Kind::List { .. } | Kind::Bytes { .. } => {}
    }
}
