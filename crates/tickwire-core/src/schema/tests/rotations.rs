use fastrand::Rng;

use super::*;
use crate::schema::rotation::{IDENTITY, dequantize, quantize, step};

newtype!(Rotation([f32; 4]), quaternion, bits = 10);
newtype!(Exact([f32; 4]), quaternion);

/// Mostly at or near a tie between two to four components.
fn awkward(rng: &mut Rng, bits: u32) -> [f64; 4] {
    let spread = rng.choice([0.0, step(bits), 5.0 * step(bits), 20.0 * step(bits)]).unwrap();
    let q = [(); 4].map(|()| {
        let size =
            rng.choice([1.0, 1.0, 1.0, 0.0, rng.clone().f64()]).unwrap() + spread * rng.f64();
        if rng.bool() { size } else { -size }
    });
    let length = q.iter().map(|part| part * part).sum::<f64>().sqrt();
    if length == 0.0 { IDENTITY } else { q.map(|part| part / length) }
}

#[test]
fn quantizing_a_dequantized_rotation_gives_it_back_ties_included() {
    let mut rng = Rng::with_seed(1);
    for bits in 4..=16 {
        for _ in 0..4000 {
            let q = awkward(&mut rng, bits);
            let words = quantize(q, bits).unwrap();
            let arrived = dequantize(words, bits);
            assert_eq!(quantize(arrived, bits), Some(words), "{q:?} in {bits} bits");
            assert_eq!(quantize(q.map(|part| -part), bits), Some(words), "{q:?} in {bits} bits");
            let sign = q.iter().zip(arrived).map(|(a, b)| a * b).sum::<f64>().signum();
            let near = |index: usize, steps: f64| {
                (q[index] * sign - arrived[index]).abs() <= steps * step(bits) + 2e-6
            };
            assert!((0..4).filter(|&index| near(index, 0.5)).count() >= 3, "{q:?} in {bits} bits");
            assert!((0..4).all(|index| near(index, 2.0)), "{q:?} in {bits} bits");
        }
    }
}

#[test]
fn a_rotation_that_lies_on_two_grids_settles_on_one() {
    let q = [-0.474_834_035_593, -0.507_987_116_774, -0.508_244_941_259, -0.508_103_146_534];
    let words = quantize(q, 14).unwrap();
    assert_eq!(quantize(dequantize(words, 14), 14), Some(words));
}

#[test]
fn the_identity_is_exact_and_a_rotation_takes_32_bits() {
    assert_exact(Rotation([0.0, 0.0, 0.0, 1.0]));
    assert_eq!(words(&Rotation([0.0, 0.0, 0.0, -3.0])), [0; 4]);
    assert_eq!(whole_bits(&Rotation([0.1, 0.2, 0.3, 0.9])), 32);
    assert_exact(Exact([0.1, 0.2, -0.3, 0.9]));
}

#[test]
fn what_is_no_rotation_becomes_the_identity_and_is_counted() {
    let identity = [0.0, 0.0, 0.0, 1.0];
    for q in [[0.0; 4], [f32::NAN, 0.0, 0.0, 1.0], [f32::INFINITY; 4]] {
        assert_eq!(counted(&Rotation(q)), (Rotation(identity), 1));
    }
    assert_eq!(counted(&Exact([f32::NAN; 4])), (Exact(identity), 1));
}
