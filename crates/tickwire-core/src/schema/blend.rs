//! A value between two others, for interpolation and rewind.

use super::scalar::{Form, Scalar, round};
use super::shape::{Kind, Role, Shape};
use super::words::{WordReader, WordWriter};
use super::{Layout, rotation};

impl Layout {
    /// Appends the words of the value at `fraction` of the way from one to the other; past 1 it
    /// extrapolates. Floats move in a line, angles and rotations take the short way, and all else
    /// keeps its first value until the fraction is 1.
    pub(crate) fn blend(&self, from: &[i64], to: &[i64], fraction: f64, out: &mut Vec<i64>) {
        self.blend_into(from, to, fraction, &mut WordWriter::new(out));
    }

    pub(super) fn blend_into(&self, from: &[i64], to: &[i64], fraction: f64, out: &mut WordWriter) {
        let fraction = if fraction.is_finite() { fraction } else { 0.0 };
        blend(&self.shape, &mut WordReader::new(from), &mut WordReader::new(to), fraction, out);
    }
}

fn blend(
    shape: &Shape,
    from: &mut WordReader,
    to: &mut WordReader,
    fraction: f64,
    out: &mut WordWriter,
) {
    let (mut from, mut to) = (from.split(shape), to.split(shape));
    let mut held = if fraction < 1.0 { from } else { to };
    match &*shape.kind {
        _ if from.words == to.words => copy(shape, &mut held, out),
        Kind::Record { role: Role::Struct, members } => {
            members.iter().for_each(|m| blend(&m.shape, &mut from, &mut to, fraction, out));
        }
        Kind::Array { element, len } => {
            (0..*len).for_each(|_| blend(element, &mut from, &mut to, fraction, out));
        }
        _ if fraction == 0.0 || fraction == 1.0 => copy(shape, &mut held, out),
        Kind::Scalar(scalar) if scalar.is_float() || scalar.modulus != 0 => {
            blend_number(scalar, from.word(), to.word(), fraction, out);
        }
        Kind::Record { role: Role::Rotation(precision), .. } => {
            let (from, to) = (from.rotation(*precision), to.rotation(*precision));
            out.rotation(*precision, rotation::slerp(from, to, fraction));
        }
        Kind::Choice(choice) if from.words.first() == to.words.first() => {
            let ((tag, mut from), (_, mut to)) = (from.variant(choice), to.variant(choice));
            let shape = &choice.variants[tag].shape;
            choice.write(tag, out, |out| blend(shape, &mut from, &mut to, fraction, out));
        }
        _ => copy(shape, &mut held, out),
    }
}

fn blend_number(scalar: &Scalar, from: i64, to: i64, fraction: f64, out: &mut WordWriter) {
    let (start, end) = (scalar.dequantize(from), scalar.dequantize(to));
    let value = if scalar.modulus != 0 {
        let (period, lowest) = (scalar.period(), scalar.min as f64 * scalar.step);
        let turn = (end - start + period / 2.0).rem_euclid(period) - period / 2.0;
        lowest + (start + turn * fraction - lowest).rem_euclid(period)
    } else if (end - start).is_finite() {
        let (low, high) = (scalar.dequantize(scalar.min), scalar.dequantize(scalar.max));
        (start + (end - start) * fraction).max(low).min(high)
    } else if fraction < 1.0 {
        start
    } else {
        end
    };
    match scalar.form {
        Form::Signed => out.integer(scalar, round(value)),
        _ => out.float(scalar, value, false),
    }
}

/// Copies one value, also between a loose cursor and one that is not.
pub(super) fn copy(shape: &Shape, input: &mut WordReader, out: &mut WordWriter) {
    match &*shape.kind {
        Kind::Scalar(scalar) if scalar.is_float() && input.loose != out.loose => {
            out.float(scalar, input.float(scalar), false);
        }
        Kind::Scalar(_) => out.word(input.word()),
        Kind::Record { role: Role::Rotation(precision), .. } if input.loose != out.loose => {
            out.rotation(*precision, input.rotation(*precision));
        }
        Kind::Record { members, .. } => members.iter().for_each(|m| copy(&m.shape, input, out)),
        Kind::Choice(choice) => {
            let (tag, mut payload) = input.variant(choice);
            choice.write(tag, out, |out| copy(&choice.variants[tag].shape, &mut payload, out));
        }
        Kind::Array { element, len } => (0..*len).for_each(|_| copy(element, input, out)),
        Kind::List { element, max_len, .. } => {
            let len = out.length(input.length(*max_len, element.words), *max_len);
            (0..len).for_each(|_| copy(element, input, out));
        }
        Kind::Bytes { max_len, .. } => {
            let (len, words) = input.packed(*max_len);
            out.word(len as i64);
            out.words.extend_from_slice(words);
        }
    }
}
