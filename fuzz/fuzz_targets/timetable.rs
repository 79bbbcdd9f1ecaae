//! The railway's GTFS feed: a zip file, or its tables with a form feed between each two.

#![no_main]

use rail::feed::Timetable;
use tickwire_fuzz::{accepted, with_file};

const TABLES: [&str; 7] =
    ["routes", "stops", "trips", "stop_times", "calendar", "calendar_dates", "frequencies"];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let read = |path: &_| accepted(Timetable::read(path, None)).map(|it| it.trips());
    if input.starts_with(b"PK") {
        with_file(input, read);
    } else {
        let folder = tempfile::tempdir().unwrap();
        for (name, table) in TABLES.iter().zip(input.split(|&byte| byte == b'\x0c')) {
            std::fs::write(folder.path().join(format!("{name}.txt")), table).unwrap();
        }
        read(folder.path());
    }
});
