//! Converts the words of one version of a type into those of another, matching by name.

use std::collections::HashMap;

use super::blend::copy;
use super::limits::MAX_VALUE_WORDS;
use super::rotation::IDENTITY;
use super::scalar::{Form, Scalar};
use super::scope::Problem;
use super::shape::{Choice, Kind, Member, Role, Shape};
use super::words::{ValueRefusal, WordReader, WordWriter};

/// Which way a plan converts. It decides what happens to a variant that the target lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Toward {
    /// Such a variant is a conflict, unless the enum has a default one.
    Local,
    /// A value of such a variant is refused when it is written.
    Server,
}

#[derive(Clone, Debug)]
pub(super) struct Plan {
    from: Shape,
    to: Shape,
    /// For each of the target's members, or each of the source's variants: its index on the
    /// other side and its plan. For an array or list: the plan of an element.
    parts: Vec<Option<(usize, Plan)>>,
    /// Where each of the source's members starts, if it is flat.
    offsets: Vec<usize>,
    /// The words mean the same on both sides.
    pub is_identity: bool,
}

impl Plan {
    pub fn new(from: &Shape, to: &Shape, toward: Toward) -> Result<Self, Problem> {
        let (server, local) = if toward == Toward::Local { (from, to) } else { (to, from) };
        let conflict = |there: &str, here: &str| {
            format!("is {there} on the server and {here} here (give the changed field a new name)")
        };
        if from.noun() != to.noun() {
            return Err(conflict(server.noun(), local.noun()).into());
        }
        if let (Kind::Scalar(there), Kind::Scalar(here)) = (&*server.kind, &*local.kind)
            && there.modulus != 0
            && here.modulus != 0
            && (there.period() / here.period() - 1.0).abs() > 1e-6
        {
            let angle = |scalar: &Scalar| format!("an angle that wraps at {}", scalar.period());
            return Err(conflict(&angle(there), &angle(here)).into());
        }
        let parts = Self::parts(from, to, toward)?;
        let in_place = |(index, part): (usize, &Option<(usize, Self)>)| {
            part.as_ref().is_some_and(|(other, plan)| *other == index && plan.is_identity)
        };
        let is_identity = is_same_node(from, to) && parts.iter().enumerate().all(in_place);
        let offsets = from.members().iter().scan(0, |offset, member| {
            Some(std::mem::replace(offset, *offset + member.shape.words))
        });
        Ok(Self {
            from: from.clone(),
            to: to.clone(),
            parts,
            offsets: offsets.collect(),
            is_identity,
        })
    }

    fn parts(
        from: &Shape,
        to: &Shape,
        toward: Toward,
    ) -> Result<Vec<Option<(usize, Self)>>, Problem> {
        match (&*from.kind, &*to.kind) {
            (Kind::Record { role: Role::Struct, members }, _) => {
                pair(to.members(), members, |to, from| Self::new(from, to, toward))
            }
            (Kind::Choice(from), Kind::Choice(to)) => {
                let parts =
                    pair(&from.variants, &to.variants, |from, to| Self::new(from, to, toward))?;
                match parts.iter().position(Option::is_none) {
                    Some(tag) if toward == Toward::Local && to.fallback.is_none() => Err(format!(
                        "has a variant `{}` on the server that is unknown here \
                         (add it, or mark another variant `#[replicate(default)]`)",
                        from.variants[tag].name
                    )
                    .into()),
                    _ => Ok(parts),
                }
            }
            (Kind::Array { element: from, .. }, Kind::Array { element: to, .. })
            | (Kind::List { element: from, .. }, Kind::List { element: to, .. }) => {
                Ok(vec![Some((0, Self::new(from, to, toward)?))])
            }
            _ => Ok(Vec::new()),
        }
    }

    /// Converts one value. Lists stop growing once the output is past `end` words.
    fn convert(&self, input: &mut WordReader, out: &mut WordWriter, end: usize) {
        match (&*self.from.kind, &*self.to.kind, self.parts.first()) {
            (Kind::Scalar(from), Kind::Scalar(to), _) => convert_number(from, to, input, out),
            (
                Kind::Record { role: Role::Rotation(from), .. },
                Kind::Record { role: Role::Rotation(to), .. },
                _,
            ) => out.rotation(*to, input.rotation(*from)),
            (Kind::Record { role: Role::Struct, .. }, ..) => self.convert_struct(input, out, end),
            (Kind::Choice(from), Kind::Choice(to), _) => {
                self.convert_variant(from, to, input, out, end)
            }
            (Kind::Array { len: given, .. }, Kind::Array { len, .. }, Some(Some((_, plan)))) => {
                (0..*len.min(given)).for_each(|_| plan.convert(input, out, end));
                (*given..*len).for_each(|_| write_default(&plan.to, out));
                input.take_many(&plan.from, given.saturating_sub(*len));
            }
            (
                Kind::List { max_len: given, .. },
                Kind::List { max_len, is_map, .. },
                Some(Some((_, plan))),
            ) => {
                let len = input.length(*given, plan.from.words);
                let mut elements = WordReader { words: input.take_many(&plan.from, len), ..*input };
                plan.convert_elements(&mut elements, len, (*max_len, *is_map), out, end);
            }
            (Kind::Bytes { max_len: given, .. }, Kind::Bytes { max_len, is_text }, _) => {
                match { *input }.word() > *max_len as i64 {
                    true if *is_text => out.text(&input.text(*given), *max_len),
                    true => out.bytes(&input.bytes(*given), *max_len),
                    false => copy(&self.from, input, out),
                }
            }
            _ => copy(&self.to, input, out),
        }
    }

    pub fn run(&self, input: &mut WordReader, out: &mut WordWriter) {
        self.convert(input, out, out.words.len() + MAX_VALUE_WORDS);
    }

    fn convert_struct(&self, input: &mut WordReader, out: &mut WordWriter, end: usize) {
        let whole = input.split(&self.from);
        let (mut cursor, mut next) = (whole, 0);
        for (member, part) in self.to.members().iter().zip(&self.parts) {
            let Some((index, plan)) = part else {
                write_member_default(member, out);
                continue;
            };
            if self.from.flat {
                cursor = whole;
                cursor.skip(self.offsets[*index]);
            } else {
                if *index < next {
                    (cursor, next) = (whole, 0);
                }
                self.from.members()[next..*index].iter().for_each(|m| _ = cursor.take(&m.shape));
            }
            plan.convert(&mut cursor, out, end);
            next = index + 1;
        }
    }

    fn convert_variant(
        &self,
        from: &Choice,
        to: &Choice,
        input: &mut WordReader,
        out: &mut WordWriter,
        end: usize,
    ) {
        let (tag, mut payload) = input.variant(from);
        if let Some((tag, plan)) = &self.parts[tag] {
            return to.write(*tag, out, |out| plan.convert(&mut payload, out, end));
        }
        if to.fallback.is_none() {
            out.refuse(
                out.words.len(),
                ValueRefusal::Other("holds a variant that the server lacks"),
            );
        }
        write_default(&self.to, out);
    }

    /// Called on the plan of an element.
    fn convert_elements(
        &self,
        elements: &mut WordReader,
        len: usize,
        (max_len, is_map): (usize, bool),
        out: &mut WordWriter,
        end: usize,
    ) {
        let room = |out: &WordWriter| end.saturating_sub(out.words.len()) / self.to.words;
        let limit = max_len.min(room(out));
        if len > limit {
            out.refuse(out.words.len(), ValueRefusal::TooLong { len, limit });
        }
        let len = len.min(limit);
        if is_map {
            return out.map(0..len, len, |out, _| self.convert(elements, out, end));
        }
        out.word(len as i64);
        (0..len).for_each(|_| self.convert(elements, out, end));
    }
}

/// For each of `members`, the index of its namesake among `others` and the plan for the two.
fn pair(
    members: &[Member],
    others: &[Member],
    plan: impl Fn(&Shape, &Shape) -> Result<Plan, Problem>,
) -> Result<Vec<Option<(usize, Plan)>>, Problem> {
    let indices: HashMap<_, _> = others.iter().map(|other| &other.name).zip(0..).collect();
    let part = |member: &Member| {
        let Some(&index) = indices.get(&member.name) else { return Ok(None) };
        let other: &Member = &others[index];
        let plan = plan(&member.shape, &other.shape).map_err(|cause| cause.within(&member.name))?;
        Ok(Some((index, plan)))
    };
    members.iter().map(part).collect()
}

/// Whether two shapes agree, apart from what they contain.
fn is_same_node(a: &Shape, b: &Shape) -> bool {
    match (&*a.kind, &*b.kind) {
        (Kind::Scalar(a), Kind::Scalar(b)) => {
            Scalar { tolerance_steps: b.tolerance_steps, snap: b.snap, ..*a } == *b
        }
        (Kind::Record { role, members }, Kind::Record { role: other, .. }) => {
            role == other && members.len() == b.members().len()
        }
        (Kind::Choice(a), Kind::Choice(b)) => a.variants.len() == b.variants.len(),
        (Kind::Array { len: a, .. }, Kind::Array { len: b, .. })
        | (Kind::List { max_len: a, .. }, Kind::List { max_len: b, .. })
        | (Kind::Bytes { max_len: a, .. }, Kind::Bytes { max_len: b, .. }) => a == b,
        _ => false,
    }
}

fn convert_number(from: &Scalar, to: &Scalar, input: &mut WordReader, out: &mut WordWriter) {
    match (from.form, to.form) {
        _ if from.is_float() => out.float(to, input.float(from), false),
        (Form::Unsigned, Form::Unsigned) => out.word(input.word()),
        (Form::Unsigned, _) => out.unsigned(to, input.word() as u64),
        (_, Form::Unsigned) => {
            out.integer(&Scalar { min: 0, ..Scalar::SIGNED }, from.count(input.word()));
        }
        _ => out.integer(to, from.count(input.word())),
    }
}

fn write_member_default(member: &Member, out: &mut WordWriter) {
    if member.default.is_empty() {
        write_default(&member.shape, out);
    } else {
        copy(&member.shape, &mut WordReader::new(&member.default), out);
    }
}

/// Zero, empty, the identity or the default variant, with each field's own default.
fn write_default(shape: &Shape, out: &mut WordWriter) {
    match &*shape.kind {
        Kind::Scalar(scalar) if scalar.is_float() => {
            out.float(scalar, scalar.dequantize(0), false);
        }
        Kind::Scalar(scalar) => out.word(scalar.fit(0)),
        Kind::Record { role: Role::Rotation(precision), .. } => {
            out.rotation(*precision, IDENTITY);
        }
        Kind::Record { members, .. } => members.iter().for_each(|m| write_member_default(m, out)),
        Kind::Choice(choice) => {
            let tag = choice.fallback.unwrap_or(0);
            choice.write(tag, out, |out| write_default(&choice.variants[tag].shape, out));
        }
        Kind::Array { element, len } => (0..*len).for_each(|_| write_default(element, out)),
        Kind::List { .. } | Kind::Bytes { .. } => out.word(0),
    }
}
