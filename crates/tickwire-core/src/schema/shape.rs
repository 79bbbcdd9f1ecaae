//! What a run of words means.

use std::collections::HashSet;
use std::sync::Arc;

use super::limits::{MAX_DEPTH, MAX_FIELDS, MAX_LEN, MAX_NAME_BYTES, MAX_TYPE_WORDS};
use super::rotation::{self, Precision};
use super::scalar::{Form, Scalar};
use super::scope::Problem;
use super::words::{WordReader, WordWriter};

/// A checked tree. Every member of a record and element of a list takes at least one word, so
/// that the time to walk a value is bounded by its words times the depth.
#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct Shape {
    pub(super) kind: Arc<Kind>,
    /// How many words it takes while its strings, lists and maps are empty.
    pub(super) words: usize,
    pub(super) flat: bool,
    pub(super) has_references: bool,
    pub(super) subfields: u32,
    depth: usize,
    pub(super) relations: Vec<RelationAttribute>,
}

/// Relations say nothing of what the words mean.
impl PartialEq for Shape {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind
    }
}

/// What the derive says of a whole shape, for the schema to resolve once it has every component.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum RelationAttribute {
    UnitQuaternion,
    /// `path` starts in `component`, or without one, in the struct that holds this shape.
    RateOf {
        component: Option<String>,
        path: &'static str,
        scale: f64,
    },
}

#[derive(Debug, PartialEq)]
pub(super) enum Kind {
    Scalar(Scalar),
    Record {
        role: Role,
        members: Vec<Member>,
    },
    Choice(Choice),
    Array {
        element: Shape,
        len: usize,
    },
    /// A length and the elements. A map's are records of a key and, unless it is a set, a value.
    List {
        element: Shape,
        max_len: usize,
        is_map: bool,
    },
    /// A length, then eight bytes to a word.
    Bytes {
        max_len: usize,
        is_text: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Struct,
    Entity,
    Rotation(Precision),
}

/// A field of a struct, or a variant of an enum.
#[derive(Clone, Debug, PartialEq)]
#[doc(hidden)]
pub struct Member {
    pub(super) name: Arc<str>,
    pub(super) shape: Shape,
    /// The words that it takes when the other end does not have it; empty for zero.
    pub(super) default: Vec<i64>,
}

/// A tag, then the words of every variant, the inactive ones zero.
#[derive(Debug, PartialEq)]
pub(super) struct Choice {
    pub variants: Vec<Member>,
    /// The variant that stands for those that only another version has.
    pub fallback: Option<usize>,
    pub is_option: bool,
    /// Where each variant starts after the tag, and where the last ends.
    offsets: Vec<usize>,
}

impl Choice {
    /// How many zeros go before and after a variant.
    pub fn padding(&self, tag: usize) -> (usize, usize) {
        (self.offsets[tag], self.offsets[self.variants.len()] - self.offsets[tag + 1])
    }

    pub fn write(&self, tag: usize, out: &mut WordWriter, payload: impl FnOnce(&mut WordWriter)) {
        let (before, after) = self.padding(tag);
        out.word(tag as i64);
        out.zeros(before);
        payload(out);
        out.zeros(after);
    }
}

#[doc(hidden)]
impl Member {
    pub(super) fn new(name: &str, shape: Shape) -> Self {
        Self { name: name.into(), shape, default: Vec::new() }
    }

    pub fn with_default(mut self, write: impl FnOnce(&mut WordWriter)) -> Self {
        write(&mut WordWriter::new(&mut self.default));
        self
    }
}

pub(super) fn check_name(name: &str) -> Result<(), Problem> {
    if name.is_empty() || name.len() > MAX_NAME_BYTES {
        return Err("needs a name of 1 to 255 bytes".into());
    }
    Ok(())
}

fn check_members(members: &[Member]) -> Result<(), Problem> {
    if members.len() > MAX_FIELDS {
        return Err("has more than 4,096 fields or variants (split it up)".into());
    }
    let mut names = HashSet::new();
    for Member { name, shape, default } in members {
        check_name(name).map_err(|problem| problem.within(name))?;
        if !names.insert(name) {
            return Err(Problem::from("is named twice (rename one)").within(name));
        }
        let whole = default.len() >= shape.words && WordReader::new(default).take(shape) == default;
        if !default.is_empty() && !whole {
            return Err(Problem::from("has a default of another type").within(name));
        }
    }
    Ok(())
}

impl Kind {
    fn has_references(&self) -> bool {
        match self {
            Self::Record { role: Role::Entity, .. } => true,
            Self::Record { members, .. } | Self::Choice(Choice { variants: members, .. }) => {
                members.iter().any(|member| member.shape.has_references)
            }
            Self::Array { element, .. } | Self::List { element, .. } => element.has_references,
            Self::Scalar(_) | Self::Bytes { .. } => false,
        }
    }
}

#[doc(hidden)]
impl Shape {
    fn leaf(kind: Kind, words: usize, flat: bool) -> Self {
        let (has_references, subfields) = (kind.has_references(), kind.subfields());
        let relations = Vec::new();
        Self { has_references, subfields, kind: Arc::new(kind), words, flat, depth: 0, relations }
    }

    pub fn unit_quaternion(mut self) -> Self {
        self.relations.push(RelationAttribute::UnitQuaternion);
        self
    }

    pub fn rate_of(mut self, component: Option<String>, path: &'static str, scale: f64) -> Self {
        self.relations.push(RelationAttribute::RateOf { component, path, scale });
        self
    }

    fn branch(kind: Kind, words: usize, flat: bool, inner_depth: usize) -> Result<Self, Problem> {
        if inner_depth >= MAX_DEPTH {
            return Err("is nested more than 16 deep (flatten it)".into());
        }
        if words > MAX_TYPE_WORDS {
            return Err("always holds more than 16,384 numbers (use a `Vec`)".into());
        }
        Ok(Self { depth: inner_depth + 1, ..Self::leaf(kind, words, flat) })
    }

    /// The words, flatness and depth of members side by side.
    fn measure(members: &[Member]) -> (usize, bool, usize) {
        members.iter().fold((0, true, 0), |(words, flat, depth), Member { shape, .. }| {
            (words + shape.words, flat && shape.flat, depth.max(shape.depth))
        })
    }

    pub(super) fn scalar(scalar: Scalar) -> Self {
        Self::leaf(Kind::Scalar(scalar), 1, true)
    }

    fn compound(role: Role, parts: &[(&str, Scalar)]) -> Self {
        let members = parts.iter().map(|&(name, part)| Member::new(name, Self::scalar(part)));
        Self::leaf(Kind::Record { role, members: members.collect() }, parts.len(), true)
    }

    pub(super) fn unit() -> Self {
        Self::compound(Role::Struct, &[])
    }

    pub(super) fn entity() -> Self {
        let up_to = |max| Scalar::new(Form::Signed, 0, max);
        let parts = [("index", up_to(1 << 32)), ("generation", up_to(u32::MAX.into()))];
        Self::compound(Role::Entity, &parts)
    }

    pub(super) fn rotation(precision: Precision, tolerance_steps: i64) -> Result<Self, Problem> {
        let exact = |part| [("x", part), ("y", part), ("z", part), ("w", part)];
        let parts = match precision {
            Precision::Exact32 => exact(Scalar::EXACT32),
            Precision::Exact64 => exact(Scalar::EXACT64),
            Precision::Bits(bits @ 4..=16) => {
                let max = rotation::max_word(bits);
                let part = Scalar { tolerance_steps, ..Scalar::new(Form::Signed, -max, max) };
                [
                    ("largest", Scalar::new(Form::Signed, 0, 3)),
                    ("a", part),
                    ("b", part),
                    ("c", part),
                ]
            }
            Precision::Bits(_) => return Err("is a rotation, which takes 4 to 16 `bits`".into()),
        };
        Ok(Self::compound(Role::Rotation(precision), &parts))
    }

    pub fn record(members: impl IntoIterator<Item = Member>) -> Result<Self, Problem> {
        let members: Vec<_> = members.into_iter().filter(|member| member.shape.words > 0).collect();
        check_members(&members)?;
        let (words, flat, depth) = Self::measure(&members);
        Self::branch(Kind::Record { role: Role::Struct, members }, words, flat, depth)
    }

    pub fn choice(
        variants: impl IntoIterator<Item = Member>,
        fallback: Option<usize>,
    ) -> Result<Self, Problem> {
        Self::tagged(variants.into_iter().collect(), fallback, false)
    }

    pub(super) fn option(inner: Self) -> Result<Self, Problem> {
        Self::tagged(
            vec![Member::new("None", Self::unit()), Member::new("Some", inner)],
            None,
            true,
        )
    }

    fn tagged(
        variants: Vec<Member>,
        fallback: Option<usize>,
        is_option: bool,
    ) -> Result<Self, Problem> {
        check_members(&variants)?;
        if fallback.unwrap_or(0) >= variants.len() {
            return Err("is an enum that lacks a variant".into());
        }
        let (words, flat, depth) = Self::measure(&variants);
        let mut offsets = vec![0];
        for (index, variant) in variants.iter().enumerate() {
            offsets.push(offsets[index] + variant.shape.words);
        }
        let choice = Choice { variants, fallback, is_option, offsets };
        Self::branch(Kind::Choice(choice), 1 + words, flat, depth)
    }

    pub(super) fn array(element: Self, len: usize) -> Result<Self, Problem> {
        let (words, flat, depth) = (element.words.saturating_mul(len), element.flat, element.depth);
        if words == 0 {
            return Ok(Self::unit());
        }
        Self::branch(Kind::Array { element, len }, words, flat, depth)
    }

    pub(super) fn list(element: Self, max_len: usize) -> Result<Self, Problem> {
        Self::sequence(element, max_len, false)
    }

    pub(super) fn map(key: Self, value: Self, max_len: usize) -> Result<Self, Problem> {
        if key.words == 0 {
            return Err("is a map whose keys hold nothing (use an `Option`)".into());
        }
        let entry = Self::record([Member::new("key", key), Member::new("value", value)])?;
        Self::sequence(entry, max_len, true)
    }

    fn sequence(element: Self, max_len: usize, is_map: bool) -> Result<Self, Problem> {
        if element.words == 0 {
            return Err("is a list whose elements hold nothing (use a count)".into());
        }
        let depth = element.depth;
        Self::branch(Kind::List { element, max_len: max_len.min(MAX_LEN), is_map }, 1, false, depth)
    }

    pub(super) fn bytes(max_len: usize, is_text: bool) -> Self {
        Self::leaf(Kind::Bytes { max_len: max_len.min(MAX_LEN), is_text }, 1, false)
    }

    pub(super) fn is_struct(&self) -> bool {
        matches!(*self.kind, Kind::Record { role: Role::Struct, .. })
    }

    /// The members of a record; none for anything else.
    pub(super) fn members(&self) -> &[Member] {
        match &*self.kind {
            Kind::Record { members, .. } => members,
            _ => &[],
        }
    }

    /// What it is, for an error message.
    pub(super) fn noun(&self) -> &'static str {
        match &*self.kind {
            Kind::Scalar(Scalar { form: Form::Bool, .. }) => "a bool",
            Kind::Scalar(scalar) if scalar.is_float() => "a float",
            Kind::Scalar(_) => "an integer",
            Kind::Record { role: Role::Struct, .. } => "a struct",
            Kind::Record { role: Role::Entity, .. } => "an entity",
            Kind::Record { role: Role::Rotation(_), .. } => "a rotation",
            Kind::Choice(choice) if choice.is_option => "an option",
            Kind::Choice(_) => "an enum",
            Kind::Array { .. } => "an array",
            Kind::List { is_map: true, .. } => "a map",
            Kind::List { .. } => "a list",
            Kind::Bytes { is_text: true, .. } => "a string",
            Kind::Bytes { .. } => "a string of bytes",
        }
    }
}

impl<'a> WordReader<'a> {
    /// The words of the next value.
    #[inline]
    pub(super) fn take(&mut self, shape: &Shape) -> &'a [i64] {
        if shape.flat {
            return self.skip(shape.words);
        }
        let before = self.words;
        self.pass(shape);
        &before[..before.len() - self.words.len()]
    }

    fn pass(&mut self, shape: &Shape) {
        match &*shape.kind {
            Kind::Record { members, .. } => members.iter().for_each(|m| _ = self.take(&m.shape)),
            Kind::Choice(choice) => _ = self.variant(choice),
            Kind::Array { element, len } => (0..*len).for_each(|_| _ = self.take(element)),
            Kind::List { element, max_len, .. } => {
                let len = self.length(*max_len, element.words);
                self.take_many(element, len);
            }
            Kind::Bytes { max_len, .. } => _ = self.packed(*max_len),
            Kind::Scalar(_) => _ = self.word(),
        }
    }

    pub(super) fn take_many(&mut self, element: &Shape, count: usize) -> &'a [i64] {
        if element.flat {
            return self.skip(element.words.saturating_mul(count));
        }
        let before = self.words;
        (0..count).for_each(|_| self.pass(element));
        &before[..before.len() - self.words.len()]
    }

    /// A reader of the next value alone.
    pub(super) fn split(&mut self, shape: &Shape) -> Self {
        Self { words: self.take(shape), ..*self }
    }

    /// Takes a whole enum, and gives its tag and a reader of that variant.
    pub(super) fn variant(&mut self, choice: &Choice) -> (usize, Self) {
        let tag = self.tag(choice.variants.len());
        let (before, after) = choice.padding(tag);
        self.skip(before);
        let payload = self.split(&choice.variants[tag].shape);
        self.skip(after);
        (tag, payload)
    }
}
