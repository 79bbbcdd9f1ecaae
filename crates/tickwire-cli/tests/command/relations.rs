//! Columns that are the rates of others, or a unit quaternion.

use std::fmt::Write;

use crate::desk::Desk;

const SCHEMA: &str = include_str!("../fixtures/schema-v3.toml");

/// Bodies that are pushed about at 20 ticks a second, and now and then teleported.
fn recording() -> String {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut bodies = [([0.0; 2], [1.0, 0.0, 0.0, 0.0], [0.0; 5]); 6];
    let mut csv = "tick,entity,x,y,qw,qx,qy,qz,vx,vy,wx,wy,wz,noise\n".to_owned();
    for tick in 0..150 {
        for (entity, (position, rotation, rates)) in bodies.iter_mut().enumerate() {
            *rates = rates.map(|rate: f64| 0.9 * rate + 2.0 * (rng.f64() - 0.5));
            let [vx, vy, wx, wy, wz] = *rates;
            let jump = if rng.u32(..50) == 0 { 100.0 } else { 0.0 };
            *position = [position[0] + 0.05 * vx + jump, position[1] + 0.05 * vy];
            let ([a, b, c], [w, x, y, z]) = ([wx, wy, wz].map(|it| it * 0.025), *rotation);
            let turned = [
                w - a * x - b * y - c * z,
                x + a * w + b * z - c * y,
                y - a * z + b * w + c * x,
                z + a * y - b * x + c * w,
            ];
            let length = turned.iter().map(|it| it * it).sum::<f64>().sqrt();
            *rotation = turned.map(|it| it / length);
            write!(csv, "{tick},{entity}").unwrap();
            for value in [&position[..], &rotation[..], &rates[..], &[rng.f64()]].concat() {
                write!(csv, ",{value:.4}").unwrap();
            }
            csv.push('\n');
        }
    }
    csv
}

fn components() -> &'static str {
    SCHEMA.split_once("\n[[rate]]").unwrap().0
}

/// What follows the components, with each scale to two digits.
fn relations(schema: &str) -> Vec<String> {
    let lines = schema.lines().skip_while(|line| !line.starts_with("[["));
    let round = |line: &str| match line.strip_prefix("scale = ") {
        Some(scale) => format!("{:.3}", scale.parse::<f64>().unwrap()),
        None => line.to_owned(),
    };
    lines.filter(|line| !line.is_empty()).map(round).collect()
}

#[test]
fn rates_are_found_with_their_scales_with_a_schema_or_without() {
    let desk = Desk::with(recording(), components());
    let expected = [
        ["[[rate]]", r#"columns = ["vx", "vy"]"#, r#"of = ["x", "y"]"#, "0.050"],
        [
            "[[rate]]",
            r#"columns = ["wx", "wy", "wz"]"#,
            r#"of = ["qx", "qy", "qz", "qw"]"#,
            "0.050",
        ],
    ];
    assert_eq!(relations(&desk.run("schema match.csv")), expected.concat());
    let extended = desk.run("schema match.csv --schema match.toml");
    assert!(extended.starts_with(components()), "{extended}");
    assert_eq!(relations(&extended), expected.concat());
    desk.write("match.toml", &extended);
    assert_eq!(desk.run("schema match.csv --schema match.toml"), extended);
}

#[test]
fn a_quaternion_is_found_without_its_angular_velocity_and_a_tolerance_is_kept() {
    let schema = components().split_once("\n[Motion]").unwrap().0;
    let schema = schema.replacen("0.01 }", "0.01, tolerance = 0.5 }", 1);
    let printed = Desk::with(recording(), &schema).run("schema match.csv --schema match.toml");
    assert_eq!(printed, schema + "\n[[quaternion]]\ncolumns = [\"qw\", \"qx\", \"qy\", \"qz\"]\n");
}

#[test]
fn the_third_version_gives_the_same_values_for_fewer_bits() {
    let [with, without] = [SCHEMA, components()].map(|schema| {
        let desk = Desk::with(recording(), schema);
        let report = desk.json("measure match.csv --schema match.toml --seen seen.csv");
        (desk.read("seen.csv"), report["snapshot_bits_per_tick"].as_f64().unwrap())
    });
    assert_eq!(with.0, without.0);
    assert!(with.1 < 0.9 * without.1, "{} against {}", with.1, without.1);
}

#[test]
fn a_bad_declaration_names_its_line_or_its_column() {
    let cases = [
        (
            "[[rate]]\ncolumns = 'vx'\nof = 'z'\nscale = 1",
            "line 22: no component has the column `z`",
        ),
        (
            "[[rate]]\ncolumns = 'vx'\nof = 'x'",
            "line 20: `[[rate]]` takes `columns`, `of`, `scale`, and lacks `scale`",
        ),
        (
            "[[rate]]\ncolumns = 'vx'\nof = 'x'\nscale = 0",
            "line 23: `scale` must be a number other",
        ),
        ("[[rate]]\ncolumns = []\nof = 'x'\nscale = 1", "line 21: expected columns"),
        ("[[quaternion]]\nof = 'x'", "line 21: `[[quaternion]]` takes `columns`, and not `of`"),
        ("[rate]\ncolumns = ['vx']", "line 20: write `[[rate]]`"),
        (
            "[[Rate]]\nColumns = ['VX', 'vy']\nof = 'x'\nscale = 1",
            "`Position.x` is one of 1 fields",
        ),
        ("[[quaternion]]\ncolumns = ['qx', 'qy', 'qz', 'x']", "`Position.x` needs the same `step`"),
    ];
    let desk = Desk::with(recording(), "");
    for (declaration, expected) in cases {
        desk.write("match.toml", format!("{}\n{declaration}", components()));
        let error = desk.error("measure match.csv --schema match.toml");
        assert!(error.contains(expected), "{error}");
    }
}
