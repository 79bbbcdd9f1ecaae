//! Another language's structs, which are described by their fields' offsets.

use super::field::described;
use super::limits::MAX_NAME_BYTES;
use super::options::Options;
use super::rotation::Precision;
use super::scalar::{Form, Scalar};
use super::scope::{Problem, Scope};
use super::shape::{Kind, Member, Role, Shape};
use super::words::{ValueRefusal, WordReader, WordWriter};
use super::{Layout, SchemaError};
use crate::Entity;

/// How a value lies in a struct.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Bool,
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
    /// Four `f32`s: x, y, z, w.
    Quaternion,
    /// [`Entity::to_bits`], or zero for none.
    Entity,
    /// UTF-8 that ends with a zero.
    Text,
    /// A `u32` length, then the bytes.
    Bytes,
}

impl Storage {
    /// `None` for those that fill their field.
    pub fn size_bytes(self) -> Option<usize> {
        Some(match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 | Self::Entity => 8,
            Self::Quaternion => 16,
            Self::Text | Self::Bytes => return None,
        })
    }
}

/// One member of a struct.
#[derive(Clone, Debug, PartialEq)]
pub struct StructField {
    /// Dots make nested structs, as in `position.x`.
    pub name: String,
    pub storage: Storage,
    pub offset: usize,
    /// With room for several values it is an array.
    pub size_bytes: usize,
    pub options: Options,
    /// In an input, that it happens once and is not held.
    pub is_press: bool,
    /// In an input, that it is not relayed.
    pub is_private: bool,
}

impl StructField {
    pub fn span(&self) -> std::ops::Range<usize> {
        self.offset..self.offset.saturating_add(self.size_bytes)
    }

    fn shape(&self, scope: &mut Scope, options: &Options) -> Result<Shape, Problem> {
        let mut integer = |min: i64, max: i64| scope.integer(options, min, max);
        let value = match self.storage {
            Storage::Bool => Shape::scalar(Scalar::BOOL),
            Storage::I8 => integer(i8::MIN.into(), i8::MAX.into())?,
            Storage::U8 => integer(0, u8::MAX.into())?,
            Storage::I16 => integer(i16::MIN.into(), i16::MAX.into())?,
            Storage::U16 => integer(0, u16::MAX.into())?,
            Storage::I32 => integer(i32::MIN.into(), i32::MAX.into())?,
            Storage::U32 => integer(0, u32::MAX.into())?,
            Storage::I64 => integer(i64::MIN, i64::MAX)?,
            Storage::U64 => <u64 as super::Replicate>::shape(options, scope)?,
            Storage::F32 | Storage::F64 => scope.float(options, self.storage == Storage::F32)?,
            Storage::Quaternion => scope.rotation(options, Precision::Exact32)?,
            Storage::Entity => Shape::entity(),
            Storage::Text | Storage::Bytes => {
                let is_text = self.storage == Storage::Text;
                let max_len = self.size_bytes.checked_sub(if is_text { 1 } else { 4 });
                return Ok(Shape::bytes(max_len.ok_or("has no room for its length")?, is_text));
            }
        };
        match self.storage.size_bytes().unwrap_or(1) {
            one if one == self.size_bytes => Ok(value),
            one if self.size_bytes > one && self.size_bytes.is_multiple_of(one) => {
                Shape::array(value, self.size_bytes / one)
            }
            one => {
                let Self { size_bytes, storage, .. } = self;
                Err(format!("takes {size_bytes} bytes, and one {storage:?} takes {one}").into())
            }
        }
    }
}

/// One value of a struct: a field, or an element of one.
#[derive(Clone, Copy, Debug)]
struct Slot {
    storage: Storage,
    offset: usize,
    size_bytes: usize,
    scalar: Scalar,
    precision: Precision,
}

/// Turns a struct's bytes into words, and back.
#[derive(Debug)]
pub struct StructLayout {
    pub(super) layout: Layout,
    pub(super) size_bytes: usize,
    pub(super) fields: Vec<StructField>,
    /// In the order of the words.
    slots: Vec<Slot>,
}

impl StructLayout {
    pub fn new(
        name: &str,
        size_bytes: usize,
        fields: Vec<StructField>,
    ) -> Result<Self, SchemaError> {
        let mut slots = Vec::new();
        let paths = fields.iter().map(|field| (&field.name[..], field)).collect();
        let shape = check_spans(&fields, size_bytes).and_then(|()| nest(paths, &mut slots));
        let layout = Layout::new(name, shape.map_err(|problem| problem.in_type(name))?)?;
        Ok(Self { layout, size_bytes, fields, slots })
    }

    pub fn name(&self) -> &str {
        self.layout.name()
    }

    pub fn size_bytes(&self) -> usize {
        self.size_bytes
    }

    pub fn fields(&self) -> &[StructField] {
        &self.fields
    }

    #[inline]
    pub(super) fn write(&self, bytes: &[u8], out: &mut WordWriter) {
        for slot @ Slot { scalar, .. } in &self.slots {
            let bytes = &bytes[slot.offset..][..slot.size_bytes];
            match slot.storage {
                Storage::Bool => out.word((bytes[0] != 0).into()),
                Storage::I8 => out.integer(scalar, bytes[0].cast_signed().into()),
                Storage::U8 => out.integer(scalar, bytes[0].into()),
                Storage::I16 => out.integer(scalar, i16::from_ne_bytes(first(bytes)).into()),
                Storage::U16 => out.integer(scalar, u16::from_ne_bytes(first(bytes)).into()),
                Storage::I32 => out.integer(scalar, i32::from_ne_bytes(first(bytes)).into()),
                Storage::U32 => out.integer(scalar, u32::from_ne_bytes(first(bytes)).into()),
                Storage::U64 if scalar.form != Form::Unsigned => {
                    out.unsigned(scalar, u64::from_ne_bytes(first(bytes)));
                }
                Storage::I64 | Storage::U64 => {
                    out.integer(scalar, i64::from_ne_bytes(first(bytes)))
                }
                Storage::F32 => out.float(scalar, f32::from_ne_bytes(first(bytes)).into(), true),
                Storage::F64 => out.float(scalar, f64::from_ne_bytes(first(bytes)), false),
                Storage::Quaternion => {
                    let part = |at| f32::from_ne_bytes(first(&bytes[at..])).into();
                    out.rotation(slot.precision, [0, 4, 8, 12].map(part));
                }
                Storage::Entity => out.entity(match u64::from_ne_bytes(first(bytes)) {
                    0 => Entity::ABSENT,
                    bits => Entity::from_bits(bits),
                }),
                Storage::Text => {
                    let text = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
                    if str::from_utf8(text).is_err() {
                        out.refuse(out.words.len(), ValueRefusal::Other("is not UTF-8"));
                    }
                    out.bytes(text, bytes.len() - 1);
                }
                Storage::Bytes => {
                    let (len, data) = (u32::from_ne_bytes(first(bytes)) as usize, &bytes[4..]);
                    if len > data.len() {
                        out.refuse(
                            out.words.len(),
                            ValueRefusal::TooLong { len, limit: data.len() },
                        );
                    }
                    out.bytes(&data[..len.min(data.len())], data.len());
                }
            }
        }
    }

    /// `bytes` must be zeros.
    #[inline]
    pub(super) fn read(&self, input: &mut WordReader, bytes: &mut [u8]) {
        for slot @ Slot { scalar, .. } in &self.slots {
            let bytes = &mut bytes[slot.offset..][..slot.size_bytes];
            let mut count = || scalar.count(input.word());
            match slot.storage {
                Storage::Bool | Storage::I8 | Storage::U8 => bytes[0] = count() as u8,
                Storage::I16 | Storage::U16 => put(bytes, (count() as u16).to_ne_bytes()),
                Storage::I32 | Storage::U32 => put(bytes, (count() as u32).to_ne_bytes()),
                Storage::I64 | Storage::U64 => put(bytes, count().to_ne_bytes()),
                Storage::F32 => put(bytes, (input.float(scalar) as f32).to_ne_bytes()),
                Storage::F64 => put(bytes, input.float(scalar).to_ne_bytes()),
                Storage::Quaternion => {
                    for (bytes, part) in bytes.chunks_mut(4).zip(input.rotation(slot.precision)) {
                        put(bytes, (part as f32).to_ne_bytes());
                    }
                }
                Storage::Entity => match input.entity() {
                    Entity::ABSENT => {}
                    entity => put(bytes, entity.to_bits().to_ne_bytes()),
                },
                Storage::Text => {
                    let room = bytes.len() - 1;
                    let len = unpack(input, &mut bytes[..room]);
                    if let Err(error) = str::from_utf8(&bytes[..len]) {
                        bytes[error.valid_up_to()..].fill(0);
                    }
                }
                Storage::Bytes => {
                    let len = unpack(input, &mut bytes[4..]);
                    put(bytes, (len as u32).to_ne_bytes());
                }
            }
        }
    }
}

#[inline(always)]
fn first<const N: usize>(bytes: &[u8]) -> [u8; N] {
    bytes.first_chunk().copied().unwrap_or([0; N])
}

#[inline(always)]
fn put<const N: usize>(bytes: &mut [u8], value: [u8; N]) {
    bytes[..N].copy_from_slice(&value);
}

fn unpack(input: &mut WordReader, room: &mut [u8]) -> usize {
    let (len, words) = input.packed(room.len());
    let unpacked = words.iter().flat_map(|word| word.to_le_bytes());
    room[..len].iter_mut().zip(unpacked).for_each(|(to, byte)| *to = byte);
    len
}

fn check_spans(fields: &[StructField], size_bytes: usize) -> Result<(), Problem> {
    let mut ordered: Vec<_> = fields.iter().collect();
    ordered.sort_by_key(|field| field.offset);
    let before = [None].into_iter().chain(ordered.iter().map(Some));
    for (field, before) in ordered.iter().zip(before) {
        let cause = match before.filter(|before| before.span().end > field.offset) {
            _ if field.name.len() > MAX_NAME_BYTES => "needs a name of 1 to 255 bytes".into(),
            _ if field.span().end > size_bytes => {
                format!("ends past the struct's {size_bytes} bytes")
            }
            Some(before) => format!("overlaps `{}`", before.name),
            None => continue,
        };
        return Err(Problem::from(cause).within(&field.name));
    }
    Ok(())
}

/// The struct of these fields, each of which comes with the rest of its name.
fn nest(mut fields: Vec<(&str, &StructField)>, slots: &mut Vec<Slot>) -> Result<Shape, Problem> {
    let mut members = Vec::new();
    while let Some(&(path, field)) = fields.first() {
        if let Some((name, _)) = path.split_once('.') {
            let is_inside =
                |it: &mut (&str, _)| it.0.split_once('.').is_some_and(|it| it.0 == name);
            let inside = fields.extract_if(.., is_inside);
            let inside = inside.map(|(path, field)| (&path[name.len() + 1..], field)).collect();
            members.push(Member::new(name, nest(inside, slots).map_err(|it| it.within(name))?));
            continue;
        }
        let member = described(path, &field.options, |scope, options| field.shape(scope, options))?;
        let value = match &*member.shape.kind {
            Kind::Array { element, .. } => &*element.kind,
            kind => kind,
        };
        let (scalar, precision) = match *value {
            Kind::Scalar(scalar) => (scalar, Precision::Exact32),
            Kind::Record { role: Role::Rotation(precision), .. } => (Scalar::BOOL, precision),
            _ => (Scalar::BOOL, Precision::Exact32),
        };
        let (storage, size_bytes) =
            (field.storage, field.storage.size_bytes().unwrap_or(field.size_bytes));
        let slot = |offset| Slot { storage, offset, size_bytes, scalar, precision };
        slots.extend(field.span().step_by(size_bytes).map(slot));
        members.push(member);
        fields.remove(0);
    }
    Shape::record(members)
}
