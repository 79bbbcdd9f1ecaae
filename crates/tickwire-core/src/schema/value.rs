//! A field's value with no Rust type, for tools.

use std::fmt;
use std::sync::Arc;

use crate::Entity;

/// The value of one field, for code that has no Rust type for it.
///
/// A field that is written takes any number that it can hold: an `Integer` for a float, or a
/// whole `Float` for an integer.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// An empty option, or a reference to no entity. A full option is what it holds.
    Absent,
    /// True or false.
    Bool(bool),
    /// An integer.
    Integer(i64),
    /// An integer above `i64::MAX`.
    Unsigned(u64),
    /// A float, as it is after quantizing.
    Float(f64),
    /// A quaternion: x, y, z, w.
    Rotation([f64; 4]),
    /// A reference to an entity.
    Entity(Entity),
    /// A string.
    Text(String),
    /// A string of bytes.
    Bytes(Vec<u8>),
    /// A variant of an enum and what it holds, which is an empty struct for a plain variant.
    Variant(Arc<str>, Box<Value>),
    /// A struct or tuple inside an enum, option, list or map.
    Struct(Vec<(Arc<str>, Value)>),
    /// A list, array or set.
    List(Vec<Value>),
    /// A map's keys and values.
    Map(Vec<(Value, Value)>),
}

impl Value {
    /// The value of any number.
    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Self::Integer(number) => Some(number as f64),
            Self::Unsigned(number) => Some(number as f64),
            Self::Float(number) => Some(number),
            _ => None,
        }
    }

    /// The value of a whole number that an `i64` holds.
    pub fn as_i64(&self) -> Option<i64> {
        let fits = |number: f64| (i64::MIN as f64..i64::MAX as f64).contains(&number);
        match *self {
            Self::Integer(number) => Some(number),
            Self::Unsigned(number) => number.try_into().ok(),
            Self::Float(number) if number.fract() == 0.0 && fits(number) => Some(number as i64),
            _ => None,
        }
    }
}

macro_rules! conversions {
    ($($from:ty => $variant:ident),*) => {$(
        impl From<$from> for Value {
            fn from(value: $from) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

conversions!(bool => Bool, i32 => Integer, i64 => Integer, f32 => Float, f64 => Float);
conversions!(Entity => Entity, String => Text, &str => Text);

impl From<u64> for Value {
    fn from(value: u64) -> Self {
        value.try_into().map_or(Self::Unsigned(value), Self::Integer)
    }
}

/// Numbers are plain, strings are quoted, and the rest reads much as Rust writes it.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Absent => f.write_str("none"),
            Self::Bool(value) => value.fmt(f),
            Self::Integer(value) => value.fmt(f),
            Self::Unsigned(value) => value.fmt(f),
            Self::Float(value) => value.fmt(f),
            Self::Rotation(q) => enclose(f, "(", q, ")", |f, part| write!(f, "{}", *part as f32)),
            Self::Entity(entity) => entity.fmt(f),
            Self::Text(text) => write!(f, "{text:?}"),
            Self::Bytes(bytes) => {
                f.write_str("0x")?;
                bytes.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
            }
            Self::Variant(name, payload) => match &**payload {
                Self::Struct(members) if members.is_empty() => f.write_str(name),
                Self::Struct(_) => write!(f, "{name} {payload}"),
                _ => write!(f, "{name}({payload})"),
            },
            Self::Struct(members) => {
                enclose(f, "{", members, "}", |f, (name, value)| write!(f, "{name}: {value}"))
            }
            Self::List(elements) => enclose(f, "[", elements, "]", |f, value| value.fmt(f)),
            Self::Map(entries) => {
                enclose(f, "{", entries, "}", |f, (key, value)| write!(f, "{key}: {value}"))
            }
        }
    }
}

fn enclose<T>(
    f: &mut fmt::Formatter<'_>,
    open: &str,
    items: &[T],
    close: &str,
    show: impl Fn(&mut fmt::Formatter<'_>, &T) -> fmt::Result,
) -> fmt::Result {
    f.write_str(open)?;
    for (index, item) in items.iter().enumerate() {
        f.write_str(if index == 0 { "" } else { ", " })?;
        show(f, item)?;
    }
    f.write_str(close)
}
