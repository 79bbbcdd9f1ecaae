use std::f32::consts::{PI, TAU};
use std::time::Duration;

use fastrand::Rng;

use super::*;
use crate::schema::{Field, Value};
use crate::{PlayerId, Schema, Tick};

newtype!(Centimetres(f32), step = 0.01);
newtype!(Kilometre(f32), range = -1000.0..=1000.0, bits = 16);
newtype!(Share(f32), range = 0..=1, bits = 8);
newtype!(Lopsided(f32), range = -3.3..=71.9, bits = 7);
newtype!(Yaw(f32), wrap = TAU, bits = 10);
newtype!(Pitch(f32), wrap = -PI..PI, step = 0.001);

fn assert_within_half_a_step<T: Replicate>(
    make: fn(f32) -> T,
    get: fn(T) -> f32,
    low: f32,
    high: f32,
) {
    let (mut rng, layout) = (Rng::with_seed(1), layout::<T>());
    let (step, period) = (layout.fields()[0].step().unwrap(), layout.fields()[0].wrap());
    for value in (0..3000).map(|_| low + (high - low) * rng.f32()).chain([low, high]) {
        let (arrived, count) = counted(&make(value));
        assert_eq!((words(&arrived), count), (words(&make(value)), 0), "{value}");
        let arrived = get(arrived);
        let error = f64::from(arrived) - f64::from(value);
        let error = period.map_or(error, |period| error - (error / period).round() * period);
        let rounding = f64::from(arrived.abs() * f32::EPSILON);
        assert!(error.abs() <= step / 2.0 + rounding, "{value} arrived as {arrived}");
    }
    assert_eq!(get(arrives(&make(0.0))).to_bits(), 0);
}

#[test]
fn a_quantized_float_arrives_within_half_a_step_and_zero_exactly() {
    assert_within_half_a_step(Centimetres, |x| x.0, -5000.0, 5000.0);
    assert_within_half_a_step(Kilometre, |x| x.0, -1000.0, 1000.0);
    assert_within_half_a_step(Share, |x| x.0, 0.0, 1.0);
    assert_within_half_a_step(Lopsided, |x| x.0, -3.3, 71.9);
    assert_within_half_a_step(Yaw, |x| x.0, -50.0, 50.0);
    assert_within_half_a_step(Pitch, |x| x.0, -50.0, 50.0);
}

#[test]
fn any_f32_at_all_gives_words_that_survive_being_read_and_written() {
    newtype!(Fine(f32), step = 0.000_03, range = -900.1..=16_777.3);
    let (mut rng, mut out) = (Rng::with_seed(2), Vec::new());
    let layout = layout::<(Centimetres, Fine, Yaw, Pitch, f32)>();
    for _ in 0..20_000 {
        let x = if rng.bool() { f32::from_bits(rng.u32(..)) } else { rng.f32() * 300_000.0 };
        out.clear();
        layout.write(&(Centimetres(x), Fine(x), Yaw(x), Pitch(x), x), &mut out).unwrap();
        let read: (Centimetres, Fine, Yaw, Pitch, f32) = layout.read(&out, &|_| true);
        layout.write(&read, &mut out).unwrap();
        assert_eq!(out[..5], out[5..], "{x}");
    }
}

#[test]
fn a_range_with_bits_takes_those_bits_and_keeps_its_ends() {
    assert_eq!(whole_bits(&Kilometre(123.4)), 16);
    assert_eq!(whole_bits(&Lopsided(71.9)), 7);
    assert_eq!(whole_bits(&Yaw(1.0)), 10);
    assert_exact((Kilometre(1000.0), Kilometre(-1000.0), Share(1.0)));
}

#[test]
fn a_decimal_step_gives_back_decimal_values() {
    newtype!(Tenths(f64), step = 0.1);
    assert_exact([Tenths(0.3), Tenths(-1234.7)]);
}

#[test]
fn nan_becomes_zero_and_what_is_out_of_range_is_clamped_and_both_are_counted() {
    newtype!(Positive(f32), range = 2.0..=4.0, step = 0.5);
    newtype!(Percent(i32), range = 0..100);
    newtype!(Clamped(f64), range = 0.0..);
    newtype!(Count(u64), range = 1..=5_000_000_000);
    assert_eq!(counted(&Centimetres(f32::NAN)), (Centimetres(0.0), 1));
    assert_eq!(counted(&Positive(f32::NAN)), (Positive(2.0), 1));
    assert_eq!(counted(&[f32::NAN, f32::INFINITY]), ([0.0, f32::INFINITY], 1));
    assert_eq!(counted(&Kilometre(f32::NEG_INFINITY)), (Kilometre(-1000.0), 1));
    assert_eq!(counted(&Kilometre(1000.1)), (Kilometre(1000.0), 1));
    assert_eq!(counted(&Yaw(f32::INFINITY)), (Yaw(0.0), 1));
    assert_eq!(counted(&[Percent(100), Percent(-1)]), ([Percent(99), Percent(0)], 2));
    assert_eq!(counted(&[Clamped(-0.1), Clamped(1e300)]), ([Clamped(0.0), Clamped(1e300)], 1));
    assert_eq!(counted(&Count(u64::MAX)), (Count(5_000_000_000), 1));
}

#[test]
fn an_angle_reads_back_in_its_own_turn() {
    newtype!(Signed(i16), wrap = -180..180);
    assert!((arrives(&Yaw(-0.5)).0 - (TAU - 0.5)).abs() < 0.01);
    assert!((arrives(&Pitch(TAU - 0.5)).0 + 0.5).abs() < 0.001);
    assert_eq!(counted(&[Signed(190), Signed(-180)]), ([Signed(-170), Signed(-180)], 0));
    assert_eq!(words(&Signed(-1)), [359]);
    assert_eq!(layout::<Signed>().lanes().unwrap()[0].modulus, 360);
}

#[test]
fn plain_numbers_are_exact_to_their_ends() {
    assert_exact((u8::MAX, u16::MAX, u32::MAX, u64::MAX, usize::MAX, u128::MAX - 1));
    assert_exact((i8::MIN, i16::MIN, i32::MIN, i64::MIN, isize::MIN, i128::MIN + 1));
    assert_exact((f32::MIN_POSITIVE, f32::MIN, f64::NEG_INFINITY, 0.1_f64, '語', true, ()));
    assert_exact((Tick(u64::MAX), PlayerId(3), Duration::MAX, Box::new(1_u8)));
    assert_eq!(arrives(&-0.0_f32).to_bits(), (-0.0_f32).to_bits());
    assert!(change_bits(&i64::MIN, &i64::MAX) < 5);
}

#[test]
fn a_schema_built_at_run_time_takes_any_number_that_fits() {
    let fields = [
        Field::float("x").step(0.2).tolerance(0.6),
        Field::float("yaw").wrap(360.0).step(0.7),
        Field::integer("pitch").wrap(65536.0),
        Field::integer("score"),
    ];
    let schema = Schema::builder().dynamic_component("Body", fields).build().unwrap();
    let (body, mut words) = (&schema.components()[0], Vec::new());
    let values = [Value::Integer(1 << 45), (-360.0).into(), (-1.0).into(), i64::MIN.into()];
    assert_eq!(body.write_values(&values, &mut words), Ok(0));
    let arrived = [((1_u64 << 45) as f64).into(), 0.0.into(), 65535.into(), i64::MIN.into()];
    assert_eq!(body.values(&words), arrived);
    assert_eq!(body.fields()[1].step(), Some(360.0 / 515.0));
    assert_eq!(body.lanes().unwrap()[0].tolerance_steps, 2, "half a step goes on rounding");

    let half = [0.into(), 0.into(), 0.5.into(), 0.into()];
    let error = body.write_values(&half, &mut words).unwrap_err();
    assert_eq!(error.to_string(), "`Body.pitch` is an integer, which cannot hold 0.5");
    assert_eq!(words.len(), 4);
}
