//! The vectors and quaternions of `glam` and `mint`.

use super::containers::precision;
use super::{Options, Problem, Replicate, Scope, Shape, WordReader, WordWriter};
use crate::schema::rotation::Precision;

macro_rules! vectors {
    ($([$($generics:tt)*] $vector:ty: [$part:ty; $len:literal] = $($axis:ident)*;)*) => {$(
        impl<$($generics)*> Replicate for $vector {
            const WORDS: usize = $len * <$part>::WORDS;

            fn shape(options: &Options, scope: &mut Scope) -> Result<Shape, Problem> {
                Shape::record([$(
                    scope.member(stringify!($axis), &[], |scope| <$part>::shape(options, scope))?
                ),*])
            }

            #[inline(always)]
            fn write_words(&self, options: &Options, out: &mut WordWriter) {
                $(self.$axis.write_words(options, out);)*
            }

            #[inline(always)]
            fn read_words(options: &Options, input: &mut WordReader) -> Self {
                $(let $axis = <$part>::read_words(options, input);)*
                [$($axis),*].into()
            }
        }
    )*};
}

macro_rules! quaternions {
    ($($quaternion:ty: $part:ty, $exact:ident, $make:expr;)*) => {$(
        impl Replicate for $quaternion {
            const WORDS: usize = 4;

            fn shape(options: &Options, scope: &mut Scope) -> Result<Shape, Problem> {
                scope.rotation(options, Precision::$exact)
            }

            #[inline(always)]
            fn write_words(&self, options: &Options, out: &mut WordWriter) {
                let parts: [$part; 4] = (*self).into();
                out.rotation(precision(options, Precision::$exact), parts.map(f64::from));
            }

            #[inline(always)]
            fn read_words(options: &Options, input: &mut WordReader) -> Self {
                let parts = input.rotation(precision(options, Precision::$exact));
                $make(parts.map(|part| part as $part))
            }
        }
    )*};
}

#[cfg(feature = "glam")]
vectors! {
    [] glam::Vec2: [f32; 2] = x y;
    [] glam::Vec3: [f32; 3] = x y z;
    [] glam::Vec3A: [f32; 3] = x y z;
    [] glam::Vec4: [f32; 4] = x y z w;
    [] glam::DVec2: [f64; 2] = x y;
    [] glam::DVec3: [f64; 3] = x y z;
    [] glam::DVec4: [f64; 4] = x y z w;
    [] glam::IVec2: [i32; 2] = x y;
    [] glam::IVec3: [i32; 3] = x y z;
    [] glam::IVec4: [i32; 4] = x y z w;
    [] glam::UVec2: [u32; 2] = x y;
    [] glam::UVec3: [u32; 3] = x y z;
    [] glam::UVec4: [u32; 4] = x y z w;
}

#[cfg(feature = "glam")]
quaternions! {
    glam::Quat: f32, Exact32, glam::Quat::from_array;
    glam::DQuat: f64, Exact64, glam::DQuat::from_array;
}

#[cfg(feature = "mint")]
vectors! {
    [T: Replicate] mint::Vector2<T>: [T; 2] = x y;
    [T: Replicate] mint::Vector3<T>: [T; 3] = x y z;
    [T: Replicate] mint::Vector4<T>: [T; 4] = x y z w;
    [T: Replicate] mint::Point2<T>: [T; 2] = x y;
    [T: Replicate] mint::Point3<T>: [T; 3] = x y z;
}

#[cfg(feature = "mint")]
quaternions! {
    mint::Quaternion<f32>: f32, Exact32, mint::Quaternion::from;
    mint::Quaternion<f64>: f64, Exact64, mint::Quaternion::from;
}
