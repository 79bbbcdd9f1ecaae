use super::*;

#[derive(Replicate, Clone, Debug, PartialEq)]
struct Body {
    #[replicate(step = 0.5, snap = 20)]
    position: Option<[f32; 2]>,
    #[replicate(wrap = 360, step = 1)]
    yaw: f32,
    #[replicate(quaternion, bits = 16)]
    rotation: [f32; 4],
    health: u8,
    name: String,
}

fn body(x: f32, yaw: f32, health: u8) -> Body {
    let (sine, cosine) = (yaw.to_radians() / 2.0).sin_cos();
    let rotation = [0.0, 0.0, sine, cosine];
    Body { position: Some([x, 1.0]), yaw, rotation, health, name: health.to_string() }
}

fn blend(from: &Body, to: &Body, fraction: f64) -> Body {
    layout::<Body>().read_blended(&words(from), &words(to), fraction, &|_| true)
}

#[track_caller]
fn assert_near(actual: Body, expected: Body) {
    let dot: f32 = actual.rotation.iter().zip(expected.rotation).map(|(a, b)| a * b).sum();
    assert!(dot.abs() > 0.999_999, "{actual:?} is turned from {expected:?}");
    assert_eq!(Body { rotation: expected.rotation, ..actual }, expected);
}

#[test]
fn floats_move_in_a_line_angles_take_the_short_way_and_the_rest_steps() {
    let (from, to) = (body(0.0, 340.0, 100), body(1.0, 60.0, 50));
    assert_near(blend(&from, &to, 0.0), from.clone());
    assert_near(blend(&from, &to, 0.125), body(0.125, 350.0, 100));
    assert_near(blend(&from, &to, 0.75), body(0.75, 40.0, 100));
    assert_near(blend(&from, &to, 1.0), to.clone());
    assert_near(blend(&from, &to, 1.5), body(1.5, 100.0, 50));
    assert_near(blend(&from, &to, f64::NAN), from);
}

#[test]
fn an_option_that_appears_does_not_slide_in_from_zero() {
    let (from, to) = (Body { position: None, ..body(0.0, 0.0, 1) }, body(9.0, 0.0, 1));
    assert_eq!(blend(&from, &to, 0.9).position, None);
    assert_eq!(blend(&to, &from, 0.9).position, to.position);
}

#[test]
fn a_shift_fades_a_correction_out_on_top_of_the_newest_value() {
    let layout = layout::<Body>();
    let [base, shown, corrected] =
        [body(10.0, 90.0, 3), body(4.0, 350.0, 1), body(2.0, 30.0, 2)].map(|b| words(&b));
    let mut shifted = Vec::new();
    layout.shift(&base, &shown, &corrected, 0.25, &mut shifted);
    assert_near(layout.read(&shifted, &|_| true), body(10.5, 80.0, 3));
}

#[test]
fn only_a_move_past_the_snap_distance_is_a_jump() {
    let jumps = |to| layout::<Body>().jumps(&words(&body(0.0, 0.0, 1)), &words(&to));
    assert!(!jumps(body(20.0, 170.0, 200)));
    assert!(jumps(body(-20.5, 0.0, 1)));
}

#[test]
fn the_first_differing_field_is_named_with_its_value() {
    let (layout, a) = (layout::<Body>(), words(&body(0.0, 0.0, 1)));
    let b = words(&Body { name: "a \"long\" name".into(), ..body(0.1, 0.0, 1) });
    let index = layout.first_difference(&a, &b).unwrap();
    assert_eq!(layout.fields()[index].name(), "name");
    assert_eq!(layout.value(&b, index).to_string(), r#""a \"long\" name""#);
    assert_eq!(layout.first_difference(&a, &a), None);
}
