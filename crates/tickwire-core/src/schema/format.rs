//! A schema as bytes. `docs/look-up/file-formats.md` specifies the format.

use super::limits::{
    MAX_DEPTH, MAX_FIELDS, MAX_LEN, MAX_NAME_BYTES, MAX_RELATED_FIELDS, MAX_SCHEMA_BYTES, MAX_TYPES,
};
use super::registry::{Declaration, check_words};
use super::relation::{FieldId, Relation};
use super::rotation::Precision;
use super::scalar::{Form, Scalar};
use super::scope::Problem;
use super::shape::{Kind, Member, Role, Shape};
use super::{Access, ComponentInfo, Layout, Schema, SchemaError};
use crate::wire::{BitReader, BitWriter, WireError};

/// The second adds relations and `Access::Team`. A schema without either is written in the first,
/// since saves and mirrored worlds know a schema by its bytes.
const VERSIONS: [u8; 2] = [1, 2];

/// A form's index is its kind of node.
const FORMS: [Form; 6] =
    [Form::Bool, Form::Signed, Form::Unsigned, Form::Exact32, Form::Exact64, Form::Stepped];
const STRUCT: u64 = 6;
const ENTITY: u64 = 7;
const ROTATION: u64 = 8;
const ENUM: u64 = 9;
const OPTION: u64 = 10;
const ARRAY: u64 = 11;
const LIST: u64 = 12;
const MAP: u64 = 13;
const TEXT: u64 = 14;
const BYTES: u64 = 15;

const ACCESSES: [Access; 4] =
    [Access::Everyone, Access::OwnerOnly, Access::OwnerWritable, Access::OwnerOnlyWritable];

impl From<WireError> for Problem {
    fn from(error: WireError) -> Self {
        error.to_string().into()
    }
}

impl Schema {
    /// The schema as a server sends it, which leaves out the server-only components.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = BitWriter::default();
        let is_for_team = |info: &ComponentInfo| info.access == Access::Team;
        let is_second = !self.relations().is_empty() || self.components().iter().any(is_for_team);
        out.write(VERSIONS[usize::from(is_second)].into(), 8);
        let sent = self.components().iter().filter_map(|info| {
            let written = if is_for_team(info) { Access::OwnerOnly } else { info.access };
            Some((info, ACCESSES.iter().position(|&access| access == written)?))
        });
        out.write_unsigned(sent.clone().count() as u64);
        for (info, access) in sent {
            out.write(access as u64, 2);
            if is_second && ACCESSES[access] == Access::OwnerOnly {
                out.write_bit(is_for_team(info));
            }
            write_layout(info, &mut out);
        }
        out.write_unsigned(self.messages().len() as u64);
        self.messages().iter().for_each(|info| write_layout(info, &mut out));
        write_text(self.annotation(), &mut out);
        if is_second {
            write_relations(self.relations(), &mut out);
        }
        out.as_bytes().to_vec()
    }

    /// Reads what [`to_bytes`](Self::to_bytes) gave. The result knows no Rust types: its
    /// components are found by name and read as [`Value`](super::Value)s.
    ///
    /// # Errors
    /// If the bytes are damaged, past a limit, or in a newer format.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, SchemaError> {
        read_all(bytes, |input, is_second| {
            let mut words = 0;
            let components = read_entries(input, |it| read_access(it, is_second), &mut words)?;
            let messages = read_entries(input, |_| Ok(Access::Everyone), &mut words)?;
            let annotation = read_text(input, MAX_SCHEMA_BYTES).map_err(damaged)?;
            Self::new(components, messages, annotation, &mut |components| match is_second {
                true => read_relations(input, components).map_err(damaged),
                false => Ok(Vec::new()),
            })
        })
    }
}

fn write_layout(layout: &Layout, out: &mut BitWriter) {
    write_text(layout.name(), out);
    write_shape(&layout.shape, out);
}

fn write_text(text: &str, out: &mut BitWriter) {
    out.write_unsigned(text.len() as u64);
    out.write_bytes(text.as_bytes());
}

fn write_shape(shape: &Shape, out: &mut BitWriter) {
    let mut node = |kind: u64, number: Option<usize>| {
        out.write(kind, 4);
        number.into_iter().for_each(|number| out.write_unsigned(number as u64));
    };
    match &*shape.kind {
        Kind::Scalar(scalar) => write_scalar(scalar, out),
        Kind::Record { role: Role::Struct, members } => {
            node(STRUCT, None);
            write_members(members, out);
        }
        Kind::Record { role: Role::Entity, .. } => node(ENTITY, None),
        Kind::Record { role: Role::Rotation(precision), members } => {
            let bits = match precision {
                Precision::Bits(bits) => *bits as usize,
                Precision::Exact32 => 32,
                Precision::Exact64 => 64,
            };
            node(ROTATION, Some(bits));
            if let Kind::Scalar(part) = &*members[1].shape.kind {
                out.write_unsigned(part.tolerance_steps as u64);
            }
        }
        Kind::Choice(choice) if choice.is_option => {
            node(OPTION, None);
            write_shape(&choice.variants[1].shape, out);
        }
        Kind::Choice(choice) => {
            node(ENUM, Some(choice.fallback.map_or(0, |tag| tag + 1)));
            write_members(&choice.variants, out);
        }
        Kind::Array { element, len } => {
            node(ARRAY, Some(*len));
            write_shape(element, out);
        }
        Kind::List { element, max_len, is_map: false } => {
            node(LIST, Some(*max_len));
            write_shape(element, out);
        }
        Kind::List { element, max_len, .. } => {
            node(MAP, Some(*max_len));
            write_shape(&element.members()[0].shape, out);
            write_shape(element.members().get(1).map_or(&Shape::unit(), |value| &value.shape), out);
        }
        Kind::Bytes { max_len, is_text } => {
            node(if *is_text { TEXT } else { BYTES }, Some(*max_len))
        }
    }
}

fn write_scalar(scalar: &Scalar, out: &mut BitWriter) {
    out.write(scalar.form as u64, 4);
    if scalar.form == Form::Bool {
        return;
    }
    out.write_signed(scalar.min);
    out.write_signed(scalar.max);
    out.write_bit(scalar.modulus != 0);
    out.write_unsigned(scalar.tolerance_steps as u64);
    out.write_unsigned(scalar.snap.to_bits());
    if scalar.form == Form::Stepped {
        out.write(scalar.step.to_bits(), 64);
    }
}

fn write_members(members: &[Member], out: &mut BitWriter) {
    out.write_unsigned(members.len() as u64);
    for member in members {
        write_text(&member.name, out);
        write_shape(&member.shape, out);
        out.write_unsigned(member.default.len() as u64);
        member.default.iter().for_each(|&word| out.write_signed(word));
    }
}

fn write_relations(relations: &[Relation], out: &mut BitWriter) {
    out.write_unsigned(relations.len() as u64);
    for Relation { fields, rates, scale } in relations {
        for ids in [fields, rates] {
            out.write_unsigned(ids.len() as u64);
            let numbers = ids.iter().flat_map(|id| [id.component, id.field]);
            numbers.for_each(|number| out.write_unsigned(number as u64));
        }
        out.write(scale.to_bits(), 64);
    }
}

fn damaged(problem: impl Into<Problem>) -> SchemaError {
    SchemaError::Damaged(problem.into().cause)
}

fn read_all<T>(
    bytes: &[u8],
    read: impl FnOnce(&mut BitReader, bool) -> Result<T, SchemaError>,
) -> Result<T, SchemaError> {
    if bytes.len() > MAX_SCHEMA_BYTES {
        return Err(SchemaError::TooLarge("takes more than 256 KiB to describe"));
    }
    let mut input = BitReader::new(bytes);
    let version = input.read(8).map_err(damaged)? as u8;
    if !VERSIONS.contains(&version) {
        return Err(SchemaError::UnknownFormat(version));
    }
    let result = read(&mut input, version == VERSIONS[1])?;
    if input.remaining_bits() >= 8 {
        return Err(damaged("bytes follow its end"));
    }
    Ok(result)
}

fn read_access(input: &mut BitReader, is_second: bool) -> Result<Access, WireError> {
    let access = ACCESSES[input.read(2)? as usize];
    let is_for_team = is_second && access == Access::OwnerOnly && input.read_bit()?;
    Ok(if is_for_team { Access::Team } else { access })
}

fn read_entries(
    input: &mut BitReader,
    read_access: impl Fn(&mut BitReader) -> Result<Access, WireError>,
    total_words: &mut usize,
) -> Result<Vec<Declaration>, SchemaError> {
    let count = read_count(input, MAX_TYPES).map_err(damaged)?;
    let entry = |_| {
        let access = read_access(input).map_err(damaged)?;
        let layout = read_layout(input)?;
        // A few bits can describe many words, so this cannot wait for the end.
        *total_words += layout.shape.words;
        check_words(*total_words)?;
        Ok(Declaration { layout, access, rust_type: None })
    };
    (0..count).map(entry).collect()
}

fn read_layout(input: &mut BitReader) -> Result<Layout, SchemaError> {
    let name = read_text(input, MAX_NAME_BYTES).map_err(damaged)?;
    Layout::new(&name, read_shape(input, 0).map_err(damaged)?)
}

fn read_count(input: &mut BitReader, limit: usize) -> Result<usize, WireError> {
    Ok(input.read_at_most(limit as u64, "a count past its limit")? as usize)
}

fn read_tolerance(input: &mut BitReader) -> Result<i64, WireError> {
    Ok(input.read_at_most(i64::MAX as u64, "a tolerance past its limit")? as i64)
}

fn read_text(input: &mut BitReader, max_bytes: usize) -> Result<String, WireError> {
    let mut bytes = vec![0; read_count(input, max_bytes)?];
    input.read_bytes(&mut bytes)?;
    String::from_utf8(bytes).map_err(|_| WireError::Invalid("text that is not UTF-8"))
}

fn read_shape(input: &mut BitReader, depth: usize) -> Result<Shape, Problem> {
    if depth > MAX_DEPTH {
        return Err("a type is nested more than 16 deep".into());
    }
    let kind = input.read(4)?;
    let number =
        if matches!(kind, ROTATION | ENUM | ARRAY..) { read_count(input, MAX_LEN)? } else { 0 };
    match kind {
        STRUCT => Shape::record(read_members(input, depth)?),
        ENTITY => Ok(Shape::entity()),
        ROTATION => {
            let precision = match number {
                32 => Precision::Exact32,
                64 => Precision::Exact64,
                bits => Precision::Bits(bits as u32),
            };
            Shape::rotation(precision, read_tolerance(input)?)
        }
        ENUM => Shape::choice(read_members(input, depth)?, number.checked_sub(1)),
        OPTION => Shape::option(read_shape(input, depth + 1)?),
        ARRAY => Shape::array(read_shape(input, depth + 1)?, number),
        LIST => Shape::list(read_shape(input, depth + 1)?, number),
        MAP => Shape::map(read_shape(input, depth + 1)?, read_shape(input, depth + 1)?, number),
        TEXT | BYTES => Ok(Shape::bytes(number, kind == TEXT)),
        form => Ok(Shape::scalar(read_scalar(input, FORMS[form as usize])?)),
    }
}

fn read_scalar(input: &mut BitReader, form: Form) -> Result<Scalar, WireError> {
    if form == Form::Bool {
        return Ok(Scalar::BOOL);
    }
    let (min, max, wraps) = (input.read_signed()?, input.read_signed()?, input.read_bit()?);
    let (tolerance_steps, snap) = (read_tolerance(input)?, f64::from_bits(input.read_unsigned()?));
    let plain = match form {
        Form::Stepped => Scalar::stepped(f64::from_bits(input.read(64)?), min, max),
        _ => Scalar::new(form, min, max),
    };
    // Any modulus will do for the check, which comes before the real one is worked out.
    let scalar = Scalar { tolerance_steps, snap, modulus: wraps.into(), ..plain };
    if !scalar.is_sound() {
        return Err(WireError::Invalid("a number with an impossible range or step"));
    }
    Ok(if wraps { scalar.wrapping() } else { scalar })
}

fn read_members(input: &mut BitReader, depth: usize) -> Result<Vec<Member>, Problem> {
    let count = read_count(input, MAX_FIELDS)?;
    let member = |_| {
        let mut member =
            Member::new(&read_text(input, MAX_NAME_BYTES)?, read_shape(input, depth + 1)?);
        for _ in 0..read_count(input, MAX_LEN)? {
            member.default.push(input.read_signed()?);
        }
        Ok(member)
    };
    (0..count).map(member).collect()
}

fn read_relations(
    input: &mut BitReader,
    components: &[ComponentInfo],
) -> Result<Vec<Relation>, WireError> {
    let read_id = |input: &mut BitReader| {
        let (component, field) = (read_count(input, MAX_TYPES)?, read_count(input, MAX_FIELDS)?);
        let is_known = components.get(component).is_some_and(|it| field < it.fields().len());
        let unknown = WireError::Invalid("a rate or quaternion of a field that is not there");
        is_known.then_some(FieldId { component, field }).ok_or(unknown)
    };
    let read_ids = |input: &mut BitReader| -> Result<Vec<_>, _> {
        (0..read_count(input, MAX_RELATED_FIELDS)?).map(|_| read_id(input)).collect()
    };
    let count = read_count(input, MAX_RELATED_FIELDS)?;
    let relation = |_| {
        let (fields, rates) = (read_ids(input)?, read_ids(input)?);
        Ok(Relation { fields, rates, scale: f64::from_bits(input.read(64)?) })
    };
    (0..count).map(relation).collect()
}
