//! Derives a Tickwire schema from a Rust type. Use it through the `tickwire` crate.

mod attributes;
mod body;
mod expand;

use proc_macro::TokenStream;

/// Lets a struct or enum be a component, a message, an input or a field of one.
///
/// These go in `#[replicate(...)]` on a field, or on the type for all of its fields. They pass
/// through options, arrays, lists, the values of maps, and nested types whose fields have none.
///
/// | Attribute | Meaning |
/// |---|---|
/// | `step = 0.01` | Quantizes a float, which arrives within half a step. |
/// | `range = -10.0..=10.0` | Clamps a float or an integer. |
/// | `wrap = TAU`, `wrap = -PI..PI` | An angle. A float needs `step` or `bits` too. |
/// | `bits = 10` | The size of an integer, of a float with `range` or `wrap`, or of each of a rotation's three smallest components. |
/// | `quaternion` | A `[f32; 4]` or `[f64; 4]` is a rotation: x, y, z, w. |
/// | `tolerance = 0.05` | How far a client's extrapolation may be off before the value is sent. |
/// | `snap = 4.0` | A larger change of a float is a jump, which is drawn at once and does not slide. |
/// | `max_len = 32` | The most bytes of a string, or elements of a list or map. |
/// | `item_max_len = 32` | The same for the strings, lists and maps inside a list or map. |
///
/// The others apply where they stand.
///
/// | Attribute | On | Meaning |
/// |---|---|---|
/// | `rename = "name"` | type, field, variant | The name that versions are matched by. |
/// | `default`, `default = 100` | field | Its value when the other end lacks it; without this, zero. |
/// | `default` | struct | Every field's default comes from the struct's `Default`. |
/// | `default` | variant | Stands for the variants that only the other end has. |
/// | `skip` | field | Is not sent, and reads as its default. |
/// | `with = MyAdapter` | field | Sends another crate's type through an `Adapter`. |
/// | `serde` | field | Sends it as bytes through serde, with the feature `serde`. |
/// | `rate_of = position`, `scale = 1.0 / 60.0` | field, struct | It is how fast another field changes, which then costs fewer bits. That is a field beside it, a component such as `Position`, or a field of one such as `Body.rotation`. `scale` is how far that moves, or how many radians it turns, in a tick at a rate of 1. |
/// | `unit_quaternion` | field, struct | Its four floats, which have a `step`, are a unit quaternion. |
/// | `access = Team` | type | Who is sent it as a component: a variant of `Access`. |
/// | `crate = path` | type | Where Tickwire is, if another crate re-exports it. |
#[proc_macro_derive(Replicate, attributes(replicate))]
pub fn derive_replicate(input: TokenStream) -> TokenStream {
    let derived = syn::parse(input).and_then(|input| expand::expand(&input));
    derived.unwrap_or_else(syn::Error::into_compile_error).into()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_mistake_is_answered_with_the_way_out() {
        let cases = [
            ("struct A(#[replicate(precision = 0.1)] f32);", "write `step = 0.01`"),
            ("struct A(#[replicate(stpe = 0.1)] f32);", "a field: it takes step, range"),
            ("#[replicate(skip)] struct A;", "`skip` is not an attribute of a struct"),
            ("struct A(#[replicate(step)] f32);", "`step` needs a value"),
            ("struct A(#[replicate(skip = true)] f32);", "`skip` takes no value"),
            ("struct A(#[replicate(step = \"1\")] f32);", "without the quotes"),
            ("struct A(#[replicate(step = 1, step = 2)] f32);", "given twice"),
            ("struct A(#[replicate(step = 1, bits = 2)] f32);", "both set the precision"),
            ("struct A(#[replicate(range = 5)] f32);", "write `range = low..=high`"),
            ("struct A(#[replicate(wrap = 0..=5)] u8);", "write `wrap = low..high`"),
            ("struct A(#[replicate(skip, step = 1)] f32);", "no effect on a field with `skip`"),
            ("struct A { a: u8, #[replicate(rename = \"a\")] b: u8 }", "two fields are named `a`"),
            ("enum A { B, #[replicate(rename = \"B\")] C }", "two variants are named `B`"),
            ("enum A { #[replicate(default)] B, #[replicate(default)] C }", "only one variant"),
            ("struct A(#[replicate(rate_of = B)] f32);", "`rate_of` needs a `scale`"),
            ("struct A(#[replicate(scale = 1)] f32);", "for a field with `rate_of`"),
            ("struct A(#[replicate(rate_of = \"B\", scale = 1)] f32);", "without the quotes"),
            ("enum A { B(#[replicate(unit_quaternion)] [f32; 4]) }", "use a struct"),
            ("#[replicate(access = \"team\")] struct A;", "as in `access = Team`"),
            ("struct A(#[replicate(access = Team)] u8);", "not an attribute of a field"),
            ("enum A {}", "needs a variant"),
            ("union A { b: u8 }", "use an enum"),
            ("struct A<'a>(&'a str);", "must own its data"),
        ];
        for (source, expected) in cases {
            let error = crate::expand::expand(&syn::parse_str(source).unwrap()).unwrap_err();
            assert!(error.to_string().contains(expected), "{source} gave: {error}");
        }
    }
}
