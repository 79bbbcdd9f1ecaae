//! Generated recordings, and the comparison with what was seen of them.

use std::collections::BTreeMap;
use std::fmt::Write;

pub const SCHEMA: &str = "\
[Position]
x = { step = 0.2 }
y = { step = 0.125 }

[Facing]
yaw = { wrap = 65536 }

[Status]
health = {}
";
const HALF_STEPS: [f64; 4] = [0.1, 0.0625, 0.0, 0.0];

/// Entities wander, leave, and come back under the same sparse ids.
pub fn generate(seed: u64, entities: u64, ticks: std::ops::Range<i64>) -> String {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut states: Vec<_> = (0..entities).map(|_| (true, rng.f64() * 900.0, 0.0, 100)).collect();
    let mut csv = "tick,entity,x,y,yaw,health\n".to_owned();
    for tick in ticks {
        for (index, (is_present, x, y, health)) in states.iter_mut().enumerate() {
            *is_present ^= index > 0 && rng.u8(..30) == 0;
            (*x, *y) = (*x + rng.f64() * 3.0, *y - rng.f64());
            *health -= i32::from(rng.u8(..10) == 0);
            let (id, yaw) = (index * 1009 + 3, (tick * 700).rem_euclid(65536));
            if *is_present {
                writeln!(csv, "{tick},{id},{x:.3},{y:.3},{yaw},{health}").unwrap();
            }
        }
    }
    csv
}

/// Two entities of which one moves at first, and then nothing changes until the end.
pub fn ending_at_rest() -> String {
    let rows = (0..60).map(|tick| format!("{tick},1,{},0,0,9\n{tick},2,0,0,0,9\n", tick.min(3)));
    "tick,entity,x,y,yaw,health\n".to_owned() + &rows.collect::<String>()
}

pub type Rows = BTreeMap<(i64, i64), Vec<f64>>;

/// Also checks that ticks ascend and that no row repeats.
pub fn rows(csv: &str) -> Rows {
    let mut rows = Rows::new();
    for line in csv.lines().skip(1) {
        let mut cells = line.split(',');
        let [tick, id] = [(); 2].map(|()| cells.next().unwrap().parse().unwrap());
        assert!(rows.last_key_value().is_none_or(|(last, _)| last.0 <= tick), "{line}");
        let values = cells.map(|cell| cell.parse().unwrap()).collect();
        assert!(rows.insert((tick, id), values).is_none(), "{line}");
    }
    rows
}

/// Checks that all that was seen is true and that the last tick is whole, and gives the share of
/// rows that were seen.
pub fn faithful_share(recording: &str, seen: &str) -> f64 {
    assert_eq!(seen.lines().next(), recording.lines().next());
    let (truth, seen) = (rows(recording), rows(seen));
    for (key, values) in &seen {
        let expected = truth.get(key).unwrap_or_else(|| panic!("{key:?} never existed"));
        for ((value, expected), half_step) in values.iter().zip(expected).zip(HALF_STEPS) {
            assert!((value - expected).abs() <= half_step + 1e-9, "{key:?}: {value}, {expected}");
        }
    }
    let last_tick = truth.last_key_value().unwrap().0.0;
    for key in truth.keys().filter(|key| key.0 == last_tick) {
        assert!(seen.contains_key(key), "{key:?} of the last tick is missing");
    }
    seen.len() as f64 / truth.len() as f64
}
