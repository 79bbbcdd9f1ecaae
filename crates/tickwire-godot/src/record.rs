//! Godot's values as the fields of a struct.

use std::f64::consts::{PI, SQRT_2};
use std::ops::Range;

use godot::global::{bytes_to_var, type_string, var_to_bytes};
use godot::prelude::*;
use tickwire_engine::{FieldOptions, Role, Storage, StructField, TypeSpec};

/// How finely a value is sent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Precision {
    /// Zero for exact.
    pub(crate) step: f64,
    pub(crate) snap: f64,
    pub(crate) is_angle: bool,
    pub(crate) max_bytes: usize,
}

impl Precision {
    pub(crate) fn of_step(step: f64) -> Self {
        Self { step, snap: 0.0, is_angle: false, max_bytes: 256 }
    }

    fn options(self, storage: Storage) -> FieldOptions {
        let mut options = FieldOptions::NONE;
        if storage == Storage::Quaternion && self.step != 0.0 {
            return options.bits((SQRT_2 / self.step).log2().ceil().clamp(4.0, 16.0) as u32);
        }
        if let Storage::F32 | Storage::F64 = storage {
            options = if self.step == 0.0 { options } else { options.step(self.step) };
            options = if self.snap == 0.0 { options } else { options.snap(self.snap) };
            options =
                if self.is_angle && self.step != 0.0 { options.wrap(-PI, PI) } else { options };
        }
        options
    }
}

/// Where one value lies in a struct.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Slot {
    kind: VariantType,
    span: Range<usize>,
}

pub(crate) fn empty_struct(name: &str, role: Role) -> TypeSpec {
    TypeSpec { name: name.into(), role, size_bytes: 0, fields: Vec::new(), position: Vec::new() }
}

fn kind_name(kind: VariantType) -> GString {
    type_string(kind.ord().into())
}

impl Slot {
    /// Adds a value to a struct. With no name it is the whole struct.
    pub(crate) fn add(
        to: &mut TypeSpec,
        name: &str,
        kind: VariantType,
        precision: Precision,
    ) -> Result<Self, String> {
        const XYZW: [&str; 4] = ["x", "y", "z", "w"];
        let (storage, parts): (_, &[&str]) = match kind {
            VariantType::BOOL => (Storage::Bool, &[""]),
            VariantType::INT => (Storage::I64, &[""]),
            VariantType::FLOAT => (Storage::F64, &[""]),
            VariantType::VECTOR2 => (Storage::F32, &XYZW[..2]),
            VariantType::VECTOR3 => (Storage::F32, &XYZW[..3]),
            VariantType::VECTOR2I => (Storage::I32, &XYZW[..2]),
            VariantType::VECTOR3I => (Storage::I32, &XYZW[..3]),
            VariantType::COLOR => (Storage::F32, &["r", "g", "b", "a"]),
            VariantType::QUATERNION => (Storage::Quaternion, &[""]),
            VariantType::STRING | VariantType::STRING_NAME => (Storage::Text, &[""]),
            VariantType::NIL => return Err("does not exist, or is null".into()),
            VariantType::TRANSFORM2D | VariantType::TRANSFORM3D | VariantType::BASIS => {
                return Err(
                    "cannot be interpolated; send `position`, and `rotation` or `quaternion`"
                        .into(),
                );
            }
            VariantType::OBJECT
            | VariantType::CALLABLE
            | VariantType::SIGNAL
            | VariantType::RID => {
                return Err(format!("is of type {}, which cannot be sent", kind_name(kind)));
            }
            _ => (Storage::Bytes, &[""]),
        };
        let header_bytes = if storage == Storage::Text { 1 } else { 4 };
        let (start, size_bytes) =
            (to.size_bytes, storage.size_bytes().unwrap_or(precision.max_bytes + header_bytes));
        for part in parts {
            let name = match (name, *part) {
                ("", "") => "value".into(),
                ("", only) | (only, "") => only.into(),
                _ => format!("{name}.{part}"),
            };
            let (offset, options) = (to.size_bytes, precision.options(storage));
            to.fields.push(StructField {
                name,
                storage,
                offset,
                size_bytes,
                options,
                is_press: false,
                is_private: false,
            });
            to.size_bytes += size_bytes;
        }
        Ok(Self { kind, span: start..to.size_bytes })
    }

    pub(crate) fn encode(&self, value: &Variant, whole: &mut [u8]) -> Result<(), String> {
        let out = &mut whole[self.span.clone()];
        let encoded = match self.kind {
            VariantType::BOOL => value.try_to().map(|it: bool| put(out, [[it.into()]])).ok(),
            VariantType::INT => value.try_to().map(|it: i64| put(out, [it.to_ne_bytes()])).ok(),
            VariantType::FLOAT => {
                value.try_to_relaxed().map(|it: f64| put(out, [it.to_ne_bytes()])).ok()
            }
            VariantType::VECTOR2 => {
                value.try_to().map(|it: Vector2| floats(out, it.to_array())).ok()
            }
            VariantType::VECTOR3 => {
                value.try_to().map(|it: Vector3| floats(out, it.to_array())).ok()
            }
            VariantType::VECTOR2I => value
                .try_to()
                .map(|it: Vector2i| put(out, it.to_array().map(i32::to_ne_bytes)))
                .ok(),
            VariantType::VECTOR3I => value
                .try_to()
                .map(|it: Vector3i| put(out, it.to_array().map(i32::to_ne_bytes)))
                .ok(),
            VariantType::COLOR => {
                value.try_to().map(|it: Color| floats(out, [it.r, it.g, it.b, it.a])).ok()
            }
            VariantType::QUATERNION => {
                value.try_to().map(|it: Quaternion| floats(out, [it.x, it.y, it.z, it.w])).ok()
            }
            VariantType::STRING | VariantType::STRING_NAME => {
                match value.try_to_relaxed::<GString>() {
                    Ok(text) => Some(fill(out, 1, &[], text.to_string().as_bytes())?),
                    Err(_) => None,
                }
            }
            kind if kind != value.get_type() => None,
            kind => {
                let bytes = if kind == VariantType::PACKED_BYTE_ARRAY {
                    value.to()
                } else {
                    var_to_bytes(value)
                };
                Some(fill(out, 4, &(bytes.len() as u32).to_ne_bytes(), bytes.as_slice())?)
            }
        };
        encoded.ok_or_else(|| {
            format!(
                "is of type {}, and must be of type {}",
                kind_name(value.get_type()),
                kind_name(self.kind)
            )
        })
    }

    /// `None` for bytes that are no value of this type, which only another program sends.
    pub(crate) fn decode(&self, whole: &[u8]) -> Option<Variant> {
        let bytes = &whole[self.span.clone()];
        let word = |at: usize| bytes.as_chunks().0.get(at).copied().unwrap_or_default();
        let (float, int) = (|at| f32::from_ne_bytes(word(at)), |at| i32::from_ne_bytes(word(at)));
        let text = || {
            GString::from(&*String::from_utf8_lossy(
                bytes.split(|&it| it == 0).next().unwrap_or_default(),
            ))
        };
        let packed = || bytes[4..].get(..int(0) as usize).map(PackedByteArray::from);
        Some(match self.kind {
            VariantType::BOOL => (bytes[0] != 0).to_variant(),
            VariantType::INT => i64::from_ne_bytes(*bytes.first_chunk()?).to_variant(),
            VariantType::FLOAT => f64::from_ne_bytes(*bytes.first_chunk()?).to_variant(),
            VariantType::VECTOR2 => Vector2::new(float(0), float(1)).to_variant(),
            VariantType::VECTOR3 => Vector3::new(float(0), float(1), float(2)).to_variant(),
            VariantType::VECTOR2I => Vector2i::new(int(0), int(1)).to_variant(),
            VariantType::VECTOR3I => Vector3i::new(int(0), int(1), int(2)).to_variant(),
            VariantType::COLOR => {
                Color::from_rgba(float(0), float(1), float(2), float(3)).to_variant()
            }
            VariantType::QUATERNION => {
                Quaternion::new(float(0), float(1), float(2), float(3)).to_variant()
            }
            VariantType::STRING => text().to_variant(),
            VariantType::STRING_NAME => StringName::from(&text()).to_variant(),
            VariantType::PACKED_BYTE_ARRAY => packed()?.to_variant(),
            kind if int(0) == 0 => godot::global::type_convert(&Variant::nil(), kind.ord().into()),
            kind => Some(bytes_to_var(&packed()?)).filter(|it| it.get_type() == kind)?,
        })
    }
}

fn put<const N: usize, const M: usize>(out: &mut [u8], parts: [[u8; N]; M]) {
    out.copy_from_slice(parts.as_flattened());
}

fn floats<const N: usize>(out: &mut [u8], parts: [f32; N]) {
    put(out, parts.map(f32::to_ne_bytes));
}

/// `reserved` bytes of `out` are for the header, or for a closing zero.
fn fill(out: &mut [u8], reserved: usize, header: &[u8], data: &[u8]) -> Result<(), String> {
    let (len, limit) = (data.len(), out.len() - reserved);
    if len > limit {
        return Err(format!("takes {len} bytes; the limit is {limit}"));
    }
    out.fill(0);
    out.iter_mut().zip(header.iter().chain(data)).for_each(|(to, &byte)| *to = byte);
    Ok(())
}

/// An input or a message, which a script has as a dictionary.
pub(crate) struct Record {
    pub(crate) name: String,
    /// Its place among the types.
    pub(crate) index: usize,
    pub(crate) size_bytes: usize,
    slots: Vec<(Variant, Slot)>,
}

impl Record {
    /// Adds a struct with a field for each entry of `sample`, of that entry's type. A text takes
    /// up to 256 bytes.
    pub(crate) fn add(
        to: &mut Vec<TypeSpec>,
        (name, role): (&str, Role),
        sample: &AnyDictionary,
        precision: Precision,
    ) -> Result<Self, String> {
        let (mut spec, mut slots) = (empty_struct(name, role), Vec::new());
        for (key, value) in sample.iter_shared() {
            let is_text = value.get_type() == VariantType::STRING;
            let precision = if is_text { Precision::of_step(0.0) } else { precision };
            let slot = Slot::add(&mut spec, &key.to_string(), value.get_type(), precision);
            let slot = slot.map_err(|cause| format!("`{key}` of `{name}` {cause}"))?;
            slots.push((key, slot));
        }
        let record =
            Self { name: name.into(), index: to.len(), size_bytes: spec.size_bytes, slots };
        to.push(spec);
        Ok(record)
    }

    /// A key that is left out is sent as zero.
    pub(crate) fn encode(&self, values: &AnyDictionary) -> Result<Vec<u8>, String> {
        let mut bytes = vec![0; self.size_bytes];
        for (key, value) in values.iter_shared() {
            let slot = self.slots.iter().find(|slot| slot.0 == key).map(|slot| &slot.1);
            let slot = slot.ok_or_else(|| "was not declared when the session started".to_owned());
            slot.and_then(|it| it.encode(&value, &mut bytes))
                .map_err(|cause| format!("`{key}` of `{}` {cause}", self.name))?;
        }
        Ok(bytes)
    }

    pub(crate) fn decode(&self, bytes: &[u8]) -> Option<VarDictionary> {
        let mut values = VarDictionary::new();
        for (key, slot) in &self.slots {
            values.set(key, &slot.decode(bytes)?);
        }
        Some(values)
    }
}
