//! Unit quaternions, `[x, y, z, w]`, as their three smallest components.

use std::f64::consts::FRAC_1_SQRT_2;

use super::scalar::round;

pub(super) const IDENTITY: [f64; 4] = [0.0, 0.0, 0.0, 1.0];

/// How far a component moves when it is read as an `f32` and normalized again.
const NARROWING_ERROR: f64 = 3e-7;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Precision {
    /// Four words: which component is left out, counting from `w` so that all zeros are the
    /// identity, then the three that follow it.
    Bits(u32),
    Exact32,
    Exact64,
}

#[inline(always)]
pub(super) fn max_word(bits: u32) -> i64 {
    (1 << (bits - 1)) - 1
}

#[inline(always)]
pub(super) fn step(bits: u32) -> f64 {
    FRAC_1_SQRT_2 / max_word(bits) as f64
}

#[inline(always)]
fn dot(a: [f64; 4], b: [f64; 4]) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3]
}

/// `None` for what is no rotation: zero, infinite or NaN.
#[inline(always)]
fn normalize(q: [f64; 4]) -> Option<[f64; 4]> {
    let square = dot(q, q);
    if (square - 1.0).abs() < 1e-6 {
        return Some(q);
    }
    let length = square.sqrt();
    (1e-12..1e30).contains(&length).then(|| q.map(|part| part / length))
}

#[inline(always)]
pub(super) fn quantize(q: [f64; 4], bits: u32) -> Option<[i64; 4]> {
    let q = normalize(q)?;
    let [x, y, z, w] = q.map(f64::abs);
    let (low, high) = (usize::from(y > x), 2 + usize::from(w >= z));
    let largest = if q[high].abs() >= q[low].abs() { high } else { low };
    let near = q[largest].abs() - 8.0 * step(bits);
    let rivals = u8::from(x > near) + u8::from(y > near) + u8::from(z > near) + u8::from(w > near);
    let words = leave_out(q, largest, bits);
    Some(if rivals > 1 { settle_tie(q, words, bits) } else { words })
}

#[inline(always)]
fn leave_out(q: [f64; 4], index: usize, bits: u32) -> [i64; 4] {
    let (scale, max) = ((1.0 / step(bits)).copysign(q[index]), max_word(bits));
    let word = |after: usize| round(q[(index + after) % 4] * scale).clamp(-max, max);
    [((index + 1) % 4) as i64, word(1), word(2), word(3)]
}

/// Near a tie, rounding can make another component the largest. So that quantizing a dequantized
/// rotation gives its words back, one that already lies on a grid keeps that grid, and of
/// several such grids the first wins.
#[cold]
fn settle_tie(q: [f64; 4], nearest: [i64; 4], bits: u32) -> [i64; 4] {
    let mut words = on_grid(q, bits).unwrap_or(nearest);
    for _ in 0..4 {
        match on_grid(dequantize(words, bits), bits) {
            Some(earlier) if earlier != words => words = earlier,
            _ => break,
        }
    }
    words
}

fn on_grid(q: [f64; 4], bits: u32) -> Option<[i64; 4]> {
    // Between two grids the gap is whole steps, so the margin must not be.
    let near = q.iter().fold(0.0, |most, part| part.abs().max(most)) - 4.5 * step(bits);
    (0..4).filter(|&index| q[index].abs() > near).find_map(|index| {
        let words = leave_out(q, index, bits);
        let signed_step = step(bits).copysign(q[index]);
        let error = |after: usize| q[(index + after) % 4] - words[after] as f64 * signed_step;
        (1..4).all(|after| error(after).abs() < NARROWING_ERROR).then_some(words)
    })
}

/// The components are `f32`s, so that every float type reads the same rotation.
#[inline]
pub(super) fn dequantize(words: [i64; 4], bits: u32) -> [f64; 4] {
    let (index, max) = (((words[0] & 3) as usize + 3) % 4, max_word(bits));
    let mut q = [0.0; 4];
    for after in 1..4 {
        q[(index + after) % 4] = words[after].clamp(-max, max) as f64 * step(bits);
    }
    q[index] = (1.0 - dot(q, q)).max(0.0).sqrt();
    normalize(q).unwrap_or(IDENTITY).map(|part| f64::from(part as f32))
}

fn multiply([ax, ay, az, aw]: [f64; 4], [bx, by, bz, bw]: [f64; 4]) -> [f64; 4] {
    [
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
        aw * bw - ax * bx - ay * by - az * bz,
    ]
}

/// The short way.
pub(super) fn radians_between(a: [f64; 4], b: [f64; 4]) -> f64 {
    let cosine = dot(a, b).abs() / (dot(a, a) * dot(b, b)).sqrt();
    2.0 * cosine.clamp(0.0, 1.0).acos()
}

/// Turns `base` by a share of the short way from `from` to `to`. With `from` as the base, this is
/// a slerp.
pub(super) fn turn(base: [f64; 4], from: [f64; 4], to: [f64; 4], share: f64) -> [f64; 4] {
    let [base, from, to] = [base, from, to].map(|q| normalize(q).unwrap_or(IDENTITY));
    let [x, y, z, w] = multiply(to, [-from[0], -from[1], -from[2], from[3]]);
    let sine = (x * x + y * y + z * z).sqrt();
    let half_angle = sine.atan2(w.abs()) * share;
    let scale = half_angle.sin() / sine.copysign(w);
    normalize(multiply([x * scale, y * scale, z * scale, half_angle.cos()], base)).unwrap_or(base)
}
