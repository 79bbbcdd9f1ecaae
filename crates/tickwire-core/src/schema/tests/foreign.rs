//! Other crates' types.

use std::time::Duration;

use super::*;
use crate::schema::Adapter;

struct Seconds;

impl Adapter<Duration> for Seconds {
    type Wire = f32;

    fn to_wire(time: &Duration) -> f32 {
        time.as_secs_f32()
    }

    fn from_wire(seconds: f32) -> Duration {
        Duration::try_from_secs_f32(seconds).unwrap_or_default()
    }
}

#[test]
fn an_adapter_takes_the_fields_attributes_also_inside_containers() {
    newtype!(Laps(Vec<Option<[Duration; 1]>>), with = Vec<Option<[Seconds; 1]>>, step = 0.5);
    let laps = |millis| Laps(vec![None, Some([Duration::from_millis(millis)])]);
    assert_eq!(arrives(&laps(1400)), laps(1500));
}

#[cfg(feature = "glam")]
#[test]
fn glam_vectors_have_named_fields_and_quaternions_are_rotations() {
    use glam::{DQuat, IVec2, Quat, Vec3, Vec3A};
    newtype!(Position(Vec3), step = 0.5);
    newtype!(Rotation(Quat), bits = 10);
    assert_eq!(field_names::<(Position, Rotation)>(), ["0.x", "0.y", "0.z", "1"]);
    assert_eq!(arrives(&Position(Vec3::new(0.4, 1.0, -2.2))).0, Vec3::new(0.5, 1.0, -2.0));
    let turn = Quat::from_rotation_y(2.0) * Quat::from_rotation_x(-0.4);
    assert!(arrives(&Rotation(turn)).0.angle_between(turn) < 0.005);
    assert_eq!(whole_bits(&Rotation(turn)), 32);
    assert_exact((Rotation(Quat::IDENTITY), turn, DQuat::from_rotation_z(1.0)));
    assert_exact((IVec2::new(-1, 7), Vec3A::new(0.1, 0.2, 0.3)));
}

#[cfg(feature = "mint")]
#[test]
fn mint_vectors_have_named_fields_and_quaternions_are_rotations() {
    newtype!(Position(mint::Point2<f32>), step = 0.5);
    newtype!(Rotation(mint::Quaternion<f32>), bits = 10);
    assert_eq!(field_names::<Position>(), ["x", "y"]);
    assert_eq!(arrives(&Position([0.4, 3.0].into())), Position([0.5, 3.0].into()));
    assert_eq!(words(&Rotation([0.0, 0.0, 0.0, 1.0].into())), [0; 4]);
    assert_exact(mint::Quaternion::from([0.1_f64, 0.2, 0.3, 0.9]));
}

#[cfg(feature = "serde")]
#[test]
fn a_serde_field_is_bounded_and_bad_bytes_give_its_default() {
    type Pairs = Option<(std::num::NonZeroU8, [u32; 4])>;
    newtype!(Extra(Pairs), serde, max_len = 12);
    let pairs = |number| Extra(Some((std::num::NonZeroU8::MAX, [number; 4])));
    assert_exact((pairs(300), 7_u8));
    assert!(refusal(&pairs(u32::MAX)).contains("length of 22; the limit is 12"));
    assert_eq!(layout::<Extra>().read::<Extra>(&[2, 1], &|_| true), Extra(None));
}
