//! Fields whose types belong to another crate.

use std::marker::PhantomData;

use super::{Options, Problem, Replicate, Scope, Shape, WordReader, WordWriter};

/// Sends a `T`, which cannot derive [`Replicate`], as a type that can.
///
/// The field's other attributes apply to the wire type. `Option<A>`, `Vec<A>` and `[A; N]` adapt
/// the same containers of `T`.
///
/// ```
/// # use tickwire_core::{Replicate, schema::Adapter};
/// use std::net::Ipv4Addr;
///
/// struct Octets;
///
/// impl Adapter<Ipv4Addr> for Octets {
///     type Wire = [u8; 4];
///
///     fn to_wire(address: &Ipv4Addr) -> [u8; 4] {
///         address.octets()
///     }
///
///     fn from_wire(octets: [u8; 4]) -> Ipv4Addr {
///         octets.into()
///     }
/// }
///
/// #[derive(Replicate)]
/// struct Portal {
///     #[replicate(with = Octets)]
///     host: Ipv4Addr,
///     #[replicate(with = Option<Octets>)]
///     backup: Option<Ipv4Addr>,
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an adapter for `{T}`",
    note = "for a field of type `Option<T>` or `Vec<T>`, write `with = Option<MyAdapter>` or \
            `with = Vec<MyAdapter>`"
)]
pub trait Adapter<T> {
    /// What is sent.
    type Wire: Replicate;

    /// Converts a value to be sent. Equal values must give equal results.
    fn to_wire(value: &T) -> Self::Wire;

    /// Converts what arrived. A peer can send any value of the wire type, so this must not panic.
    fn from_wire(wire: Self::Wire) -> T;
}

impl<T, A: Adapter<T>> Adapter<Option<T>> for Option<A> {
    type Wire = Option<A::Wire>;

    fn to_wire(value: &Option<T>) -> Self::Wire {
        value.as_ref().map(A::to_wire)
    }

    fn from_wire(wire: Self::Wire) -> Option<T> {
        wire.map(A::from_wire)
    }
}

impl<T, A: Adapter<T>> Adapter<Vec<T>> for Vec<A> {
    type Wire = Vec<A::Wire>;

    fn to_wire(value: &Vec<T>) -> Self::Wire {
        value.iter().map(A::to_wire).collect()
    }

    fn from_wire(wire: Self::Wire) -> Vec<T> {
        wire.into_iter().map(A::from_wire).collect()
    }
}

impl<T, A: Adapter<T>, const N: usize> Adapter<[T; N]> for [A; N] {
    type Wire = [A::Wire; N];

    fn to_wire(value: &[T; N]) -> Self::Wire {
        value.each_ref().map(A::to_wire)
    }

    fn from_wire(wire: Self::Wire) -> [T; N] {
        wire.map(A::from_wire)
    }
}

/// Stands where the derive would name a field's own `Replicate`.
#[derive(Debug)]
#[doc(hidden)]
pub struct Adapted<A, T>(PhantomData<(A, T)>);

#[doc(hidden)]
impl<T, A: Adapter<T>> Adapted<A, T> {
    pub const WORDS: usize = A::Wire::WORDS;
    pub const IS_ENTITY: bool = A::Wire::IS_ENTITY;

    pub fn shape(options: &Options, scope: &mut Scope) -> Result<Shape, Problem> {
        A::Wire::shape(options, scope)
    }

    #[inline(always)]
    pub fn write_words(value: &T, options: &Options, out: &mut WordWriter) {
        A::to_wire(value).write_words(options, out);
    }

    #[inline(always)]
    pub fn read_words(options: &Options, input: &mut WordReader) -> T {
        A::from_wire(A::Wire::read_words(options, input))
    }
}
