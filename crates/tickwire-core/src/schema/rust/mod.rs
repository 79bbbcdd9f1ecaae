//! Rust types as words.

mod adapter;
mod collections;
mod containers;
#[cfg(any(feature = "glam", feature = "mint"))]
mod math;
mod numbers;
mod opaque;

pub use adapter::{Adapted, Adapter};
pub use opaque::{Serde, SerdeField};

use super::info::Access;
use super::options::Options;
use super::scope::{Problem, Scope};
use super::shape::Shape;
use super::words::{WordReader, WordWriter};

/// A type that can be a component, a message, an input or a field of one.
///
/// Derive it; for another crate's type, write an [`Adapter`]. The derive's page lists the
/// attributes.
///
/// ```
/// use std::f32::consts::TAU;
/// # use tickwire_core::{Entity, Replicate};
///
/// #[derive(Replicate)]
/// struct Soldier {
///     #[replicate(step = 0.01)]
///     position: [f32; 3],
///     #[replicate(wrap = TAU, bits = 10)]
///     yaw: f32,
///     #[replicate(range = 0..=100)]
///     health: u8,
///     #[replicate(max_len = 24)]
///     name: String,
///     target: Option<Entity>,
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be replicated",
    note = "add `#[derive(Replicate)]` to it; for another crate's type, mark the field \
            `#[replicate(with = MyAdapter)]`, `#[replicate(serde)]` or `#[replicate(skip)]`",
    note = "`glam` and `mint` types need Tickwire's feature of that name"
)]
pub trait Replicate: Sized + 'static {
    /// How many words it takes while its strings, lists and maps are empty.
    #[doc(hidden)]
    const WORDS: usize;

    /// An `Option` of an entity needs no tag.
    #[doc(hidden)]
    const IS_ENTITY: bool = false;

    /// The name that it is matched by, where that is not the type's own.
    #[doc(hidden)]
    const NAME: Option<&'static str> = None;

    /// Who is sent it as a component.
    #[doc(hidden)]
    const ACCESS: Access = Access::Everyone;

    #[doc(hidden)]
    fn shape(options: &Options, scope: &mut Scope) -> Result<Shape, Problem>;

    #[doc(hidden)]
    fn write_words(&self, options: &Options, out: &mut WordWriter);

    #[doc(hidden)]
    fn read_words(options: &Options, input: &mut WordReader) -> Self;
}

/// The name of a type without its modules, as in `Vec<Item>`.
#[doc(hidden)]
pub fn name_of<T: Replicate>() -> String {
    let pieces = std::any::type_name::<T>().split_inclusive(['<', '>', ',', '(', ')', '[', ';']);
    let short = pieces.map(|piece| piece.rsplit("::").next().unwrap_or(piece).trim_start());
    T::NAME.map_or_else(|| short.collect(), str::to_owned)
}

/// Gives `make()` if `T` is `U`. The test is made at compile time.
#[inline(always)]
fn make_if_same<T: 'static, U: 'static>(make: impl FnOnce() -> U) -> Option<T> {
    let mut slot = None::<T>;
    *(&mut slot as &mut dyn std::any::Any).downcast_mut::<Option<U>>()? = Some(make());
    slot
}

#[inline(always)]
fn is_same<T: 'static, U: 'static>() -> bool {
    std::any::TypeId::of::<T>() == std::any::TypeId::of::<U>()
}
