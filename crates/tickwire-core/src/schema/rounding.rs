//! Whether a type's words hold less than its values can.

use super::Layout;
use super::scalar::Form;
use super::shape::{Kind, Role, Shape};

impl Layout {
    /// Whether a value that is in range can still change on its way to words and back.
    pub(crate) fn is_rounded(&self) -> bool {
        is_rounded(&self.shape)
    }
}

fn is_rounded(shape: &Shape) -> bool {
    match &*shape.kind {
        Kind::Scalar(scalar) => scalar.form == Form::Stepped || scalar.modulus != 0,
        Kind::Record { role: Role::Rotation(_), .. } => true,
        Kind::Record { members, .. } => members.iter().any(|member| is_rounded(&member.shape)),
        Kind::Choice(choice) => choice.variants.iter().any(|variant| is_rounded(&variant.shape)),
        Kind::Array { element, .. } | Kind::List { element, .. } => is_rounded(element),
        Kind::Bytes { .. } => false,
    }
}
