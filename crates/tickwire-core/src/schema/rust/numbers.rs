//! Numbers, and the ids and units that are numbers.

use std::time::Duration;

use super::{Options, Problem, Replicate, Scope, Shape, WordReader, WordWriter};
use crate::schema::scalar::Scalar;
use crate::{Entity, PlayerId, Tick};

impl Replicate for bool {
    const WORDS: usize = 1;

    fn shape(_: &Options, _: &mut Scope) -> Result<Shape, Problem> {
        Ok(Shape::scalar(Scalar::BOOL))
    }

    #[inline(always)]
    fn write_words(&self, _: &Options, out: &mut WordWriter) {
        out.word(i64::from(*self));
    }

    #[inline(always)]
    fn read_words(_: &Options, input: &mut WordReader) -> Self {
        input.word() > 0
    }
}

macro_rules! integers {
    ($($int:ty),*) => {$(
        impl Replicate for $int {
            const WORDS: usize = 1;

            fn shape(options: &Options, scope: &mut Scope) -> Result<Shape, Problem> {
                scope.integer(options, Self::MIN.into(), Self::MAX.into())
            }

            #[inline(always)]
            fn write_words(&self, options: &Options, out: &mut WordWriter) {
                out.integer(&options.integer(Self::MIN.into(), Self::MAX.into()), (*self).into());
            }

            #[inline(always)]
            fn read_words(options: &Options, input: &mut WordReader) -> Self {
                options.integer(Self::MIN.into(), Self::MAX.into()).count(input.word()) as Self
            }
        }
    )*};
}

integers!(i8, i16, i32, i64, u8, u16, u32);

impl Replicate for u64 {
    const WORDS: usize = 1;

    fn shape(options: &Options, scope: &mut Scope) -> Result<Shape, Problem> {
        let bounded = scope.integer(options, 0, i64::MAX)?;
        let tolerance_steps = options.integer(0, i64::MAX).tolerance_steps;
        let full = Shape::scalar(Scalar { tolerance_steps, ..Scalar::UNSIGNED });
        Ok(if options.bounds_integers() { bounded } else { full })
    }

    #[inline(always)]
    fn write_words(&self, options: &Options, out: &mut WordWriter) {
        if options.bounds_integers() {
            out.unsigned(&options.integer(0, i64::MAX), *self);
        } else {
            out.word(*self as i64);
        }
    }

    #[inline(always)]
    fn read_words(options: &Options, input: &mut WordReader) -> Self {
        let word = input.word();
        (if options.bounds_integers() { options.integer(0, i64::MAX).count(word) } else { word })
            as Self
    }
}

macro_rules! floats {
    ($($float:ty: $scalar:ident, $single:literal;)*) => {$(
        impl Replicate for $float {
            const WORDS: usize = 1;

            fn shape(options: &Options, scope: &mut Scope) -> Result<Shape, Problem> {
                scope.float(options, $single)
            }

            #[inline(always)]
            fn write_words(&self, options: &Options, out: &mut WordWriter) {
                out.float(&options.$scalar, (*self).into(), $single);
            }

            #[inline(always)]
            fn read_words(options: &Options, input: &mut WordReader) -> Self {
                input.float(&options.$scalar) as Self
            }
        }
    )*};
}

floats! {
    f32: single, true;
    f64: double, false;
}

/// Sends a type as another. `$options` maps the field's attributes to the other type's.
macro_rules! sent_as {
    ($($own:ty => $wire:ty, $options:expr, $to:expr, $from:expr;)*) => {$(
        impl Replicate for $own {
            const WORDS: usize = <$wire>::WORDS;

            fn shape(options: &Options, scope: &mut Scope) -> Result<Shape, Problem> {
                <$wire>::shape($options(options), scope)
            }

            #[inline(always)]
            fn write_words(&self, options: &Options, out: &mut WordWriter) {
                let convert: fn(&Self) -> $wire = $to;
                convert(self).write_words($options(options), out);
            }

            #[inline(always)]
            fn read_words(options: &Options, input: &mut WordReader) -> Self {
                let convert: fn($wire) -> Self = $from;
                convert(<$wire>::read_words($options(options), input))
            }
        }
    )*};
}

#[inline(always)]
fn passed(options: &Options) -> &Options {
    options
}

/// An id keeps every bit, whatever the attributes of the struct around it.
#[inline(always)]
fn ignored(_: &Options) -> &'static Options {
    &Options::NONE
}

sent_as! {
    usize => u64, passed, |&n| n as u64, |n| n.try_into().unwrap_or(Self::MAX);
    isize => i64, passed, |&n| n as i64, |n| n.clamp(Self::MIN as i64, Self::MAX as i64) as Self;
    u128 => (u64, u64), ignored, |&n| ((n >> 64) as u64, n as u64),
        |(high, low)| Self::from(high) << 64 | Self::from(low);
    i128 => (i64, u64), ignored, |&n| ((n >> 64) as i64, n as u64),
        |(high, low)| Self::from(high) << 64 | Self::from(low);
    char => u32, ignored, |&c| c.into(), |n| n.try_into().unwrap_or(Self::REPLACEMENT_CHARACTER);
    Duration => (u64, u32), ignored, |time| (time.as_secs(), time.subsec_nanos()),
        |(seconds, nanos)| Self::new(seconds, nanos.min(999_999_999));
    Tick => u64, ignored, |tick| tick.0, Self;
    PlayerId => u64, ignored, |player| player.0, Self;
}

impl Entity {
    /// What a field of type `Entity` reads as while this end lacks the entity that it names. No
    /// entity has this id. A field of type `Option<Entity>` reads as `None` instead.
    pub const ABSENT: Self = Self::from_bits(u64::MAX);
}

impl Replicate for Entity {
    const WORDS: usize = 2;
    const IS_ENTITY: bool = true;

    fn shape(_: &Options, _: &mut Scope) -> Result<Shape, Problem> {
        Ok(Shape::entity())
    }

    #[inline]
    fn write_words(&self, _: &Options, out: &mut WordWriter) {
        out.entity(*self);
    }

    #[inline]
    fn read_words(_: &Options, input: &mut WordReader) -> Self {
        input.entity()
    }
}
