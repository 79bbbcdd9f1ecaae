//! Containers with a fixed number of parts.

use std::any::Any;
use std::marker::PhantomData;

use super::{
    Options, Problem, Replicate, Scope, Shape, WordReader, WordWriter, is_same, make_if_same,
};
use crate::Entity;
use crate::schema::rotation::Precision;

impl<T: Replicate> Replicate for Option<T> {
    const WORDS: usize = T::WORDS + !T::IS_ENTITY as usize;

    fn shape(options: &Options, scope: &mut Scope) -> Result<Shape, Problem> {
        let inner = T::shape(options, scope)?;
        if T::IS_ENTITY { Ok(inner) } else { Shape::option(inner) }
    }

    #[inline(always)]
    fn write_words(&self, options: &Options, out: &mut WordWriter) {
        let Some(value) = self else { return out.zeros(Self::WORDS) };
        if !T::IS_ENTITY {
            out.word(1);
        }
        value.write_words(options, out);
    }

    #[inline]
    fn read_words(options: &Options, input: &mut WordReader) -> Self {
        let present =
            if T::IS_ENTITY { { *input }.entity() != Entity::ABSENT } else { input.tag(2) == 1 };
        if !present {
            input.skip(T::WORDS);
        }
        present.then(|| T::read_words(options, input))
    }
}

impl<T: Replicate> Replicate for Box<T> {
    const WORDS: usize = T::WORDS;

    fn shape(options: &Options, scope: &mut Scope) -> Result<Shape, Problem> {
        T::shape(options, scope)
    }

    #[inline]
    fn write_words(&self, options: &Options, out: &mut WordWriter) {
        T::write_words(self, options, out);
    }

    fn read_words(options: &Options, input: &mut WordReader) -> Self {
        Self::new(T::read_words(options, input))
    }
}

/// `exact` is the rotation's precision without `bits`.
#[inline(always)]
pub(super) fn precision(options: &Options, exact: Precision) -> Precision {
    options.rotation_bits().map_or(exact, Precision::Bits)
}

impl<T: Replicate, const N: usize> Replicate for [T; N] {
    const WORDS: usize = T::WORDS * N;

    fn shape(options: &Options, scope: &mut Scope) -> Result<Shape, Problem> {
        if options.quaternion && is_same::<Self, [f32; 4]>() {
            scope.rotation(options, Precision::Exact32)
        } else if options.quaternion && is_same::<Self, [f64; 4]>() {
            scope.rotation(options, Precision::Exact64)
        } else {
            Shape::array(T::shape(options, scope)?, N)
        }
    }

    #[inline(always)]
    fn write_words(&self, options: &Options, out: &mut WordWriter) {
        if options.quaternion {
            if let Some(q) = (self as &dyn Any).downcast_ref::<[f32; 4]>() {
                return out.rotation(precision(options, Precision::Exact32), q.map(f64::from));
            }
            if let Some(q) = (self as &dyn Any).downcast_ref::<[f64; 4]>() {
                return out.rotation(precision(options, Precision::Exact64), *q);
            }
        }
        for element in self {
            element.write_words(options, out);
        }
    }

    #[inline(always)]
    fn read_words(options: &Options, input: &mut WordReader) -> Self {
        if options.quaternion {
            let mut read = |exact| input.rotation(precision(options, exact));
            let single = make_if_same(|| read(Precision::Exact32).map(|part| part as f32));
            if let Some(q) = single.or_else(|| make_if_same(|| read(Precision::Exact64))) {
                return q;
            }
        }
        std::array::from_fn(|_| T::read_words(options, input))
    }
}

macro_rules! empty {
    ($([$($generics:tt)*] $empty:ty = $value:expr;)*) => {$(
        impl<$($generics)*> Replicate for $empty {
            const WORDS: usize = 0;

            fn shape(_: &Options, _: &mut Scope) -> Result<Shape, Problem> {
                Ok(Shape::unit())
            }

            fn write_words(&self, _: &Options, _: &mut WordWriter) {}

            fn read_words(_: &Options, _: &mut WordReader) -> Self {
                $value
            }
        }
    )*};
}

empty! {
    [] () = ();
    [T: ?Sized + 'static] PhantomData<T> = Self;
}

macro_rules! tuples {
    ($(($($part:ident $index:tt),*))*) => {$(
        impl<$($part: Replicate),*> Replicate for ($($part,)*) {
            const WORDS: usize = 0 $(+ $part::WORDS)*;

            fn shape(options: &Options, scope: &mut Scope) -> Result<Shape, Problem> {
                Shape::record([$(
                    scope.member(stringify!($index), &[], |scope| $part::shape(options, scope))?
                ),*])
            }

            #[inline(always)]
            fn write_words(&self, options: &Options, out: &mut WordWriter) {
                $(self.$index.write_words(options, out);)*
            }

            #[inline]
            fn read_words(options: &Options, input: &mut WordReader) -> Self {
                ($($part::read_words(options, input),)*)
            }
        }
    )*};
}

tuples! {
    (A 0)
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7)
}

impl<T: Replicate, E: Replicate> Replicate for Result<T, E> {
    const WORDS: usize = 1 + T::WORDS + E::WORDS;

    fn shape(options: &Options, scope: &mut Scope) -> Result<Shape, Problem> {
        let ok = scope.member("Ok", &[], |scope| T::shape(options, scope))?;
        Shape::choice([ok, scope.member("Err", &[], |scope| E::shape(options, scope))?], None)
    }

    fn write_words(&self, options: &Options, out: &mut WordWriter) {
        out.word(self.is_err().into());
        match self {
            Ok(value) => {
                value.write_words(options, out);
                out.zeros(E::WORDS);
            }
            Err(error) => {
                out.zeros(T::WORDS);
                error.write_words(options, out);
            }
        }
    }

    fn read_words(options: &Options, input: &mut WordReader) -> Self {
        if input.tag(2) == 1 {
            input.skip(T::WORDS);
            return Err(E::read_words(options, input));
        }
        let value = T::read_words(options, input);
        input.skip(E::WORDS);
        Ok(value)
    }
}
