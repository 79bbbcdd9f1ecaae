//! Arithmetic on the continuous fields of a value, for interpolation, rewind and smoothing.

use super::rotation::Precision;
use super::scalar::{Form, Scalar, round};
use super::shape::{Kind, Role, Shape};
use super::words::{WordReader, WordWriter};
use super::{FieldInfo, Layout, rotation};

/// `base + weight × (plus − minus)`. Floats move in a line, angles and rotations take the short
/// way, and all else is as in `base`.
#[derive(Clone, Copy)]
pub(super) struct Sum<'a> {
    base: WordReader<'a>,
    plus: WordReader<'a>,
    minus: WordReader<'a>,
    weight: f64,
    /// What is added stops this many steps short, so that it rounds toward `base`.
    short_steps: f64,
}

impl Layout {
    /// Appends the words of `base + weight × (plus − minus)`.
    pub(crate) fn shift(
        &self,
        base: &[i64],
        plus: &[i64],
        minus: &[i64],
        weight: f64,
        out: &mut Vec<i64>,
    ) {
        Sum::new(base, plus, minus, weight).write(&self.shape, &mut WordWriter::new(out));
    }

    /// As [`shift`](Self::shift), but it rounds toward `base`. So a difference that is faded again
    /// and again comes to nothing, however little each time takes off.
    pub(crate) fn fade(
        &self,
        base: &[i64],
        plus: &[i64],
        minus: &[i64],
        weight: f64,
        out: &mut Vec<i64>,
    ) {
        let mut sum = Sum { short_steps: 0.499, ..Sum::new(base, plus, minus, weight) };
        sum.write(&self.shape, &mut WordWriter::new(out));
    }

    /// Whether a number moves further than its `snap` between two values.
    pub(crate) fn jumps(&self, a: &[i64], b: &[i64]) -> bool {
        jumps(&self.shape, &mut WordReader::new(a), &mut WordReader::new(b))
    }
}

impl FieldInfo {
    pub(crate) fn is_number(&self) -> bool {
        matches!(&*self.shape.kind, Kind::Scalar(it) if it.is_float() || it.form == Form::Signed)
    }

    pub(crate) fn is_rotation(&self) -> bool {
        matches!(&*self.shape.kind, Kind::Record { role: Role::Rotation(_), .. })
    }

    /// How far apart two values of a number are, or of a rotation in radians.
    pub(crate) fn distance(&self, a: &[i64], b: &[i64]) -> Option<f64> {
        let (mut a, mut b) = (WordReader::new(a), WordReader::new(b));
        match &*self.shape.kind {
            Kind::Scalar(scalar) if self.is_number() => {
                Some(distance(scalar, a.word(), b.word()).abs())
            }
            Kind::Record { role: Role::Rotation(precision), .. } => {
                Some(rotation::radians_between(a.rotation(*precision), b.rotation(*precision)))
            }
            _ => None,
        }
    }
}

impl<'a> Sum<'a> {
    pub fn new(base: &'a [i64], plus: &'a [i64], minus: &'a [i64], weight: f64) -> Self {
        let [base, plus, minus] = [base, plus, minus].map(WordReader::new);
        let weight = if weight.is_finite() { weight } else { 0.0 };
        Self { base, plus, minus, weight, short_steps: 0.0 }
    }

    pub fn blend(from: &'a [i64], to: &'a [i64], fraction: f64) -> Self {
        if fraction >= 1.0 {
            Self::new(to, to, from, fraction - 1.0)
        } else {
            Self::new(from, to, from, fraction)
        }
    }

    fn each(&mut self, mut next: impl FnMut(&mut WordReader<'a>) -> WordReader<'a>) -> Self {
        let [base, plus, minus] = [&mut self.base, &mut self.plus, &mut self.minus].map(&mut next);
        Self { base, plus, minus, ..*self }
    }

    /// Takes one value from each term and writes their sum.
    pub fn write(&mut self, shape: &Shape, out: &mut WordWriter) {
        let mut sum = self.each(|term| term.split(shape));
        let tags = [sum.base, sum.plus, sum.minus].map(|term| term.words.first());
        match &*shape.kind {
            _ if sum.weight == 0.0 || sum.plus.words == sum.minus.words => {
                copy(shape, &mut sum.base, out);
            }
            Kind::Scalar(scalar) if scalar.is_float() || scalar.modulus != 0 => {
                sum.write_number(scalar, out);
            }
            Kind::Record { role: Role::Struct, members } => {
                members.iter().for_each(|member| sum.write(&member.shape, out));
            }
            Kind::Record { role: Role::Rotation(precision), .. } => {
                let [base, plus, minus] =
                    [sum.base, sum.plus, sum.minus].map(|mut term| term.rotation(*precision));
                if let (Precision::Bits(bits), true) = (*precision, sum.short_steps > 0.0) {
                    // Rounding all three components can turn it by four times what one is off.
                    let short = 4.0 * sum.short_steps * rotation::step(bits);
                    sum.weight -= sum.weight.min(short / rotation::radians_between(minus, plus));
                }
                out.rotation(*precision, rotation::turn(base, minus, plus, sum.weight));
            }
            Kind::Array { element, len } => (0..*len).for_each(|_| sum.write(element, out)),
            Kind::Choice(choice) if tags == [tags[0]; 3] => {
                let tag = { sum.base }.tag(choice.variants.len());
                let mut payloads = sum.each(|term| term.variant(choice).1);
                choice.write(tag, out, |out| payloads.write(&choice.variants[tag].shape, out));
            }
            _ => copy(shape, &mut sum.base, out),
        }
    }

    fn write_number(&mut self, scalar: &Scalar, out: &mut WordWriter) {
        let base = self.base.float(scalar);
        let added = self.weight * distance(scalar, self.minus.word(), self.plus.word());
        let is_exact = matches!(scalar.form, Form::Exact32 | Form::Exact64);
        let short = if is_exact { 0.0 } else { self.short_steps * scalar.step };
        let moved = base + (added.abs() - short).max(0.0).copysign(added);
        let value = if !moved.is_finite() {
            base
        } else if scalar.modulus == 0 {
            moved.max(scalar.dequantize(scalar.min)).min(scalar.dequantize(scalar.max))
        } else {
            let lowest = scalar.min as f64 * scalar.step;
            lowest + (moved - lowest).rem_euclid(scalar.period())
        };
        match scalar.form {
            Form::Signed => out.integer(scalar, round(value)),
            _ => out.float(scalar, value, false),
        }
    }
}

/// Signed, and the short way round for an angle.
fn distance(scalar: &Scalar, from: i64, to: i64) -> f64 {
    let (straight, period) = (scalar.dequantize(to) - scalar.dequantize(from), scalar.period());
    match scalar.modulus {
        0 => straight,
        _ => (straight + period / 2.0).rem_euclid(period) - period / 2.0,
    }
}

fn jumps(shape: &Shape, a: &mut WordReader, b: &mut WordReader) -> bool {
    let (mut a, mut b) = (a.split(shape), b.split(shape));
    match &*shape.kind {
        _ if a.words == b.words => false,
        Kind::Scalar(scalar) => {
            scalar.snap > 0.0 && distance(scalar, a.word(), b.word()).abs() > scalar.snap
        }
        Kind::Record { members, .. } => members.iter().any(|m| jumps(&m.shape, &mut a, &mut b)),
        Kind::Array { element, len } => (0..*len).any(|_| jumps(element, &mut a, &mut b)),
        Kind::Choice(choice) => {
            let ((tag, mut a), (other_tag, mut b)) = (a.variant(choice), b.variant(choice));
            tag == other_tag && jumps(&choice.variants[tag].shape, &mut a, &mut b)
        }
        Kind::List { .. } | Kind::Bytes { .. } => false,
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
