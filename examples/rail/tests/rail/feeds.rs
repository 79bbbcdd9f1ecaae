use std::fs;
use std::io::Write;
use std::path::Path;

use jiff::civil::date;
use rail::feed::Timetable;
use tempfile::tempdir;

pub const FEED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/feed");

fn files() -> impl Iterator<Item = (String, String)> {
    let paths = fs::read_dir(FEED).unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| {
        (path.file_name().unwrap().to_str().unwrap().into(), fs::read_to_string(path).unwrap())
    })
}

fn clean() -> Timetable {
    Timetable::read(Path::new(FEED), None).unwrap()
}

/// Reads the feed with its files changed; `None` leaves one out.
fn read_changed(change: impl Fn(&str, String) -> Option<Vec<u8>>) -> Result<Timetable, String> {
    let folder = tempdir().unwrap();
    for (name, text) in files() {
        change(&name, text).inspect(|bytes| fs::write(folder.path().join(&name), bytes).unwrap());
    }
    Timetable::read(folder.path(), None).map_err(|error| format!("{error:#}"))
}

#[test]
fn a_weekday_has_its_frequencies_and_its_night_train_and_no_bus() {
    let timetable = clean();
    assert_eq!((timetable.date, timetable.trips()), (Some(date(2024, 1, 2)), 12 + 2 + 1));
    let stations: Vec<&str> = timetable.stations.iter().map(|place| &*place.name).collect();
    assert_eq!(stations, ["القاهرة", "東京, East", "Zürich Süd"]);
    let lines: Vec<_> = timetable.lines.iter().map(|line| (&*line.name, line.colour)).collect();
    assert_eq!(lines, [("山手線", None), ("М1", Some(0xe5484d))]);
    let runs = timetable.runs.iter().map(|((_, calls), starts_s)| {
        (calls.iter().map(|call| call.depart_s).collect::<Vec<_>>(), starts_s[0])
    });
    assert_eq!(
        runs.collect::<Vec<_>>(),
        [(vec![0, 300, 540], 86_280), (vec![0, 180, 360], 25_200)]
    );
}

#[test]
fn exceptions_add_and_remove_service() {
    assert_eq!(Timetable::read(Path::new(FEED), Some(date(2024, 1, 1))).unwrap().trips(), 1);
    let only_dates =
        read_changed(|name, text| (name != "calendar.txt").then(|| text.into())).unwrap();
    assert_eq!((only_dates.date, only_dates.trips()), (Some(date(2024, 1, 1)), 1));
}

#[test]
fn a_day_without_service_names_the_calendar_and_a_day_that_has() {
    let error =
        format!("{:#}", Timetable::read(Path::new(FEED), Some(date(2024, 1, 6))).unwrap_err());
    let expected = "calendar.txt and calendar_dates.txt: no rail service on 2024-01-06; \
                    the feed covers 2024-01-01 to 2024-03-31 (try --date 2024-01-02)";
    assert!(error.ends_with(expected), "{error}");
}

/// Reads files by their paths, both as a folder and as a zip file, which must agree.
fn read_tree(files: impl Iterator<Item = (String, String)>) -> Result<Timetable, String> {
    let folder = tempdir().unwrap();
    let (tree, archive) = (folder.path().join("feed"), folder.path().join("feed.zip"));
    let mut zip = zip::ZipWriter::new(fs::File::create(&archive).unwrap());
    for (name, text) in files {
        fs::create_dir_all(tree.join(&name).parent().unwrap()).unwrap();
        fs::write(tree.join(&name), &text).unwrap();
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap();
    let read = |path| Timetable::read(path, None).map_err(|error| error.root_cause().to_string());
    assert_eq!(read(&tree), read(&archive));
    read(&tree)
}

fn files_in(folder: &str) -> impl Iterator<Item = (String, String)> {
    files().map(move |(name, text)| (format!("{folder}{}", name.to_uppercase()), text))
}

#[test]
fn only_the_folder_that_holds_the_routes_is_the_feed() {
    assert_eq!(read_tree(files_in("gtfs/")), Ok(clean()));
    for (feed, stray) in [("", "old/"), ("gtfs/", ""), ("gtfs/", "a/"), ("gtfs/", "gtfs/old/")] {
        let is_stray = |file: &(String, String)| file.0.ends_with("FREQUENCIES.TXT");
        let files = files_in(feed).filter(|file| !is_stray(file));
        let timetable = read_tree(files.chain(files_in(stray).filter(is_stray))).unwrap();
        assert_eq!(timetable.trips(), 2, "{feed} and {stray}");
    }
    let older = files_in("old/").map(|(name, _)| (name, String::new()));
    assert_eq!(read_tree(files_in("").chain(older)), Ok(clean()));
}

#[test]
fn two_feeds_side_by_side_are_both_named() {
    let error = read_tree(files_in("rail/").chain(files_in("tram/"))).unwrap_err();
    assert!(error.contains("more than one feed, in the folders `rail/` and `tram/`"), "{error}");
}

/// The feed with `pickup_type,drop_off_type` for the frequent trip's three stops.
pub fn with_boarding_rules(rules: [&str; 3]) -> Result<Timetable, String> {
    read_changed(|name, mut text| {
        if name == "stop_times.txt" {
            let ends = ["stop_sequence\n", "0:00:00,A1,1\n", "B,20\n", "C,30\n"];
            let added = ["pickup_type,drop_off_type"].into_iter().chain(rules);
            for (end, added) in ends.into_iter().zip(added) {
                text = text.replacen(end, &format!("{},{added}\n", end.trim_end()), 1);
            }
        }
        Some(text.into())
    })
}

#[test]
fn a_boarding_rule_that_gtfs_does_not_have_is_refused() {
    let error = with_boarding_rules(["0,0", "7,0", "0,0"]).unwrap_err();
    assert!(error.contains("stop_times.txt, line 4: column `pickup_type` holds 7"), "{error}");
}

#[test]
fn files_as_people_save_them_read_the_same() {
    let changes: [fn(String) -> Vec<u8>; 8] = [
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        |text| {
            text.replace(", E", "\0")
                .replace(',', ";")
                .replace('.', ",")
                .replace('\0', ", E")
                .into()
        },
        |text| format!("Timetable, winter\n\n{}", text.replace('\n', "\n,,\n\n")).into(),
        |text| {
            text.split_once('\n')
                .map(|(head, rest)| format!("{}\n{rest}", head.to_uppercase()))
                .unwrap()
                .into()
        },
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| {
            text.replace("20240101", "2024-01-01")
                .replace("07:00:00", "7:00")
                .replace(",600", ",6.00E+02")
                .into()
        },
        |text| text.replace("24:0", "00:0").into(),
        |text| text.split('ü').map(str::as_bytes).collect::<Vec<_>>().join(&0xfc),
    ];
    for (index, change) in changes.into_iter().enumerate() {
        assert_eq!(read_changed(|_, text| Some(change(text))), Ok(clean()), "change {index}");
    }
}

#[test]
fn trips_that_can_never_run_are_told_of() {
    let change = |name: &str, text: String| {
        Some(
            if name == "trips.txt" {
                text.replace("s,holiday", "s,feast") + "s,week,ghost"
            } else {
                text
            }
            .into(),
        )
    };
    let warnings = read_changed(change).unwrap().warnings;
    assert!(
        warnings[0].starts_with("trips.txt: 1 rail trips never run")
            && warnings[0].contains("feast")
    );
    assert!(warnings[1].starts_with("stop_times.txt: 1 of the day's trips"));
}

#[test]
fn a_broken_feed_names_the_file_and_the_cause() {
    for (file, from, to, expected) in [
        (
            "stop_times.txt",
            "24:02:00",
            "soon",
            "stop_times.txt, line 6: column `arrival_time` holds \"soon\"",
        ),
        (
            "stop_times.txt",
            "C,30",
            "C,x",
            "stop_times.txt, line 3: column `stop_sequence` holds \"x\"",
        ),
        (
            "stop_times.txt",
            "C,30",
            "Z,30",
            "stop_times.txt, line 3: stop \"Z\" is not in stops.txt",
        ),
        (
            "stop_times.txt",
            "24:07:00,",
            "23:07:00,",
            "stop_times.txt: trip \"late\": time goes back",
        ),
        ("stop_times.txt", "stop_id", "halt", "stop_times.txt: its header has no column `stop_id`"),
        ("stops.txt", "47.3900", "north", "stops.txt, line 6: column `stop_lat` holds \"north\""),
        ("stops.txt", "47.3900", "473900", "stops.txt, line 6: column `stop_lat` holds \"473900\""),
        ("calendar.txt", "20240331", "03/04/2024", "calendar.txt, line 2: column `end_date`"),
        ("calendar.txt", "20240331", "20241331", "calendar.txt, line 2: column `end_date`"),
        ("trips.txt", "s,week", "x,week", "trips.txt, line 3: route \"x\" is not in routes.txt"),
        ("frequencies.txt", "600", "0", "frequencies.txt, line 2: column `headway_secs` holds 0"),
    ] {
        let change = |name: &str, text: String| {
            Some(if name == file { text.replace(from, to) } else { text }.into())
        };
        let error = read_changed(change).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
    let error = read_changed(|name, text| (name != "stops.txt").then(|| text.into())).unwrap_err();
    assert!(error.contains("stops.txt is missing"), "{error}");
    let buses =
        read_changed(|_, text| Some(text.replace("я,1", "я,3").replace("109", "700").into()));
    assert!(buses.unwrap_err().contains("routes.txt: none of its 3 routes"));
}
