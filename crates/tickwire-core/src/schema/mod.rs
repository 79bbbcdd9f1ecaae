//! Components, fields and messages, described once and matched by name.
//!
//! Derive [`Replicate`] on a type and list it in a [`Schema`]. That one description drives the
//! codec, prediction's comparison, the state hash, the ledger and the inspector.

// Inside the crate a value is a run of `i64` words: its quantized integers, in field order. A
// `Shape` says what the words mean. Everything that reads words is total, as a peer chooses them.

mod blend;
mod builder;
mod codec;
mod error;
mod field;
mod format;
#[cfg(fuzzing)]
mod fuzzing;
mod info;
mod layout;
mod limits;
mod options;
mod plan;
mod projection;
mod references;
mod registry;
mod relation;
mod rotation;
mod rounding;
mod rust;
mod scalar;
mod scope;
mod shape;
#[doc(hidden)]
mod stand_in;
#[doc(hidden)]
mod structs;
#[cfg(test)]
mod tests;
mod value;
mod value_words;
mod variants;
mod words;

pub use builder::SchemaBuilder;
pub(crate) use codec::LaneSubfield;
pub use error::{SchemaConflict, SchemaError, ValueError};
pub use field::Field;
#[cfg(fuzzing)]
pub use fuzzing::fuzz_records;
pub(crate) use info::Audience;
pub use info::{Access, ComponentId, ComponentInfo, MessageId, MessageInfo};
pub use layout::{FieldInfo, Layout};
pub(crate) use projection::{LayoutProjection, Projection};
pub use registry::Schema;
pub(crate) use relation::{FieldId, Relation};
pub use rust::{Adapter, Replicate};
pub use tickwire_derive::Replicate;
pub use value::Value;

/// What the derive's output and `tickwire-engine` call. It is no part of the API and may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use super::options::Options;
    pub use super::rust::{Adapted, Serde, SerdeField, name_of};
    pub use super::scope::{Problem, Scope};
    pub use super::shape::{Member, Shape};
    pub use super::stand_in::{StandIn, Struct, StructInput, StructType};
    pub use super::structs::{Storage, StructField, StructLayout};
    pub use super::words::{WordReader, WordWriter};
}
