//! A small town's railway, for when no feed is given.

use std::collections::BTreeMap;

use super::{Call, Place, Service, Timetable};

/// Names, and kilometres east and north of the centre.
const STATIONS: [(&str, f64, f64); 17] = [
    ("Central", 0.0, 0.0),
    ("Market", -1.2, 0.2),
    ("Old Mill", -2.5, 0.1),
    ("Westfield", -3.9, -0.4),
    ("Museum", 1.2, -0.1),
    ("Docks", 2.5, -0.5),
    ("Lighthouse", 3.8, -1.2),
    ("University", 0.1, 1.2),
    ("Observatory", 0.5, 2.3),
    ("Hilltop", 1.5, 3.0),
    ("Hospital", -0.1, -1.2),
    ("Stadium", -0.6, -2.3),
    ("Airport", -1.9, -3.0),
    ("Gardens", -1.3, 1.4),
    ("Foundry", 1.5, 1.1),
    ("Ferry Road", 1.1, -1.4),
    ("Brickworks", -1.5, -1.0),
];

/// Names, colours, headways in seconds, and stations.
const LINES: [(&str, u32, usize, &[usize]); 4] = [
    ("Red", 0xe5484d, 300, &[3, 2, 1, 0, 4, 5, 6]),
    ("Blue", 0x3e82f7, 300, &[9, 8, 7, 0, 10, 11, 12]),
    ("Ring", 0x30a46c, 420, &[1, 13, 7, 14, 4, 15, 10, 16, 1]),
    ("Express", 0xf5a524, 900, &[12, 10, 0, 4, 6]),
];

const KM_PER_DEGREE: f64 = 111.2;
const SECONDS_PER_KM: f64 = 75.0;
const DWELL_S: u32 = 30;

impl Timetable {
    /// Four lines through seventeen stations, from 05:00 until midnight.
    pub fn built_in() -> Self {
        let place = |&(name, east_km, north_km): &(&str, f64, f64)| Place {
            name: name.into(),
            latitude: north_km / KM_PER_DEGREE,
            longitude: east_km / KM_PER_DEGREE,
        };
        let mut runs = BTreeMap::new();
        for (line, (_, _, headway_s, stations)) in LINES.iter().enumerate() {
            let starts_s: Vec<u32> =
                (5 * 3600 + 70 * line as u32..24 * 3600).step_by(*headway_s).collect();
            runs.insert((line, calls(stations.iter())), starts_s.clone());
            runs.insert((line, calls(stations.iter().rev())), starts_s);
        }
        let lines = LINES.iter().map(|line| Service { name: line.0.into(), colour: Some(line.1) });
        Self {
            stations: STATIONS.iter().map(place).collect(),
            lines: lines.collect(),
            runs,
            ..Self::default()
        }
    }
}

fn calls<'a>(stations: impl Iterator<Item = &'a usize>) -> Vec<Call> {
    let mut calls: Vec<Call> = Vec::new();
    for &station in stations {
        let (arrive_s, dwell_s) = calls.last().map_or((0, 0), |last| {
            let ((_, x0, y0), (_, x1, y1)) = (STATIONS[last.station], STATIONS[station]);
            (last.depart_s + ((x1 - x0).hypot(y1 - y0) * SECONDS_PER_KM) as u32, DWELL_S)
        });
        calls.push(Call { station, arrive_s, depart_s: arrive_s + dwell_s, ..Call::default() });
    }
    calls
}
