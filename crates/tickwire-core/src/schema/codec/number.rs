//! The bits of one number.

use crate::schema::scalar::{Form, Scalar};
use crate::wire::{BitReader, BitWriter, WireError, bit_length, unzigzag, zigzag};

/// A number of up to this many bits is always sent whole: a difference would save nothing.
const SMALL_BITS: u32 = 6;

const OUT_OF_RANGE: WireError = WireError::Invalid("a number outside its range");

/// How a whole number is written.
enum Code {
    /// The distance from the lowest word, in so many bits.
    Fixed(u32),
    /// An exact float: the same, after a bit that is clear for zero.
    ZeroOrFixed(u32),
    /// Numbers of a wide type are mostly small.
    Unsigned,
    Signed,
}

fn code(scalar: &Scalar) -> Code {
    let (min, max) = scalar.word_range();
    let bits = bit_length(max.abs_diff(min));
    match scalar.form {
        Form::Exact32 | Form::Exact64 => Code::ZeroOrFixed(bits),
        _ if bits < 32 => Code::Fixed(bits),
        _ if min >= 0 || scalar.form == Form::Unsigned => Code::Unsigned,
        _ => Code::Signed,
    }
}

/// What [`BitWriter::write_unsigned`] takes.
fn unsigned_bits(value: u64) -> u32 {
    let length = bit_length(value);
    2 * bit_length(u64::from(length) + 1) - 1 + length.saturating_sub(1)
}

pub(super) fn write_whole(scalar: &Scalar, word: i64, out: &mut BitWriter) {
    let word = scalar.fit(word);
    let offset = word.abs_diff(scalar.word_range().0);
    match code(scalar) {
        Code::Fixed(bits) => out.write(offset, bits),
        Code::ZeroOrFixed(_) if word == 0 => out.write_bit(false),
        Code::ZeroOrFixed(bits) => {
            out.write_bit(true);
            out.write(offset, bits);
        }
        Code::Unsigned => out.write_unsigned(word as u64),
        Code::Signed => out.write_signed(word),
    }
}

pub(super) fn read_whole(scalar: &Scalar, input: &mut BitReader) -> Result<i64, WireError> {
    let min = scalar.word_range().0;
    let word = match code(scalar) {
        Code::ZeroOrFixed(_) if !input.read_bit()? => 0,
        Code::Fixed(bits) | Code::ZeroOrFixed(bits) => min.wrapping_add_unsigned(input.read(bits)?),
        Code::Unsigned => input.read_unsigned()? as i64,
        Code::Signed => input.read_signed()?,
    };
    if scalar.fit(word) == word { Ok(word) } else { Err(OUT_OF_RANGE) }
}

/// Writes the difference or the whole number, whichever is shorter.
pub(super) fn write_changed(scalar: &Scalar, old: i64, new: i64, out: &mut BitWriter) {
    let (old, new) = (scalar.fit(old), scalar.fit(new));
    let whole_bits = match code(scalar) {
        Code::Fixed(..=SMALL_BITS) => return write_whole(scalar, new, out),
        Code::ZeroOrFixed(_) if new == 0 => 1,
        Code::Fixed(bits) | Code::ZeroOrFixed(bits) => bits,
        Code::Unsigned => unsigned_bits(new as u64),
        Code::Signed => unsigned_bits(zigzag(new)),
    };
    let difference = match scalar.modulus {
        0 => new.wrapping_sub(old),
        modulus => (new - old + modulus / 2).rem_euclid(modulus) - modulus / 2,
    };
    // The difference is not zero, so that code goes to the next.
    let symbol = zigzag(difference).wrapping_sub(1);
    let is_difference = unsigned_bits(symbol) < whole_bits;
    out.write_bit(is_difference);
    if is_difference { out.write_unsigned(symbol) } else { write_whole(scalar, new, out) }
}

pub(super) fn read_changed(
    scalar: &Scalar,
    old: i64,
    input: &mut BitReader,
) -> Result<i64, WireError> {
    if matches!(code(scalar), Code::Fixed(..=SMALL_BITS)) || !input.read_bit()? {
        return read_whole(scalar, input);
    }
    let word = scalar.fit(old).wrapping_add(unzigzag(input.read_unsigned()?.wrapping_add(1)));
    if scalar.modulus != 0 || scalar.fit(word) == word {
        Ok(scalar.fit(word))
    } else {
        Err(OUT_OF_RANGE)
    }
}

/// The width of the tag of an enum with `variants` variants.
pub(super) fn tag_bits(variants: usize) -> u32 {
    bit_length(variants as u64 - 1)
}

/// How many bits of the word at `index` belong to a string of `len` bytes.
pub(super) fn packed_bits(len: usize, index: usize) -> u32 {
    (len - index * 8).min(8) as u32 * 8
}

pub(super) fn low_bits(word: i64, bits: u32) -> u64 {
    word as u64 & u64::MAX >> (64 - bits)
}
