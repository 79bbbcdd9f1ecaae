//! A recording gives the same result however it was saved.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;

use crate::desk::Desk;

const CLEAN: &str = "tick,entity,x,hp\n5,1,-1.25,100\n5,2,0.5,90\n6,1,1200.75,100\n";
const SCHEMA: &str = "[Body]\nx = { step = 0.25 }\nhp = {}\n";

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(unit).collect()
}

fn assert_reads_as_clean(name: &str, bytes: impl AsRef<[u8]>) {
    assert_eq!(Desk::with(bytes, SCHEMA).seen("--schema match.toml"), CLEAN, "{name}");
}

#[test]
fn what_spreadsheets_do_to_text_changes_nothing() {
    let german = CLEAN.replace(',', ";").replace('.', ",");
    let quote = |line: &str| format!("\"{}\"\n", line.replace(',', "\",\""));
    let quoted: String = CLEAN.lines().map(quote).collect();
    for (name, text) in [
        ("BOM", format!("\u{feff}{CLEAN}")),
        ("CRLF", CLEAN.replace('\n', "\r\n")),
        ("CR", CLEAN.replace('\n', "\r")),
        ("no last line end", CLEAN.trim_end().to_owned()),
        ("tabs", CLEAN.replace(',', "\t")),
        ("spaces", CLEAN.replace(',', " , ")),
        ("capitals", CLEAN.to_uppercase()),
        ("empty rows", CLEAN.replace('\n', "\n\n,,,\n  \n")),
        ("empty columns", CLEAN.lines().map(|line| format!(",{line},,\n")).collect()),
        ("title", format!("A \"match, tick by tick\n\nsep=,\n{CLEAN}")),
        ("whole numbers with a point", CLEAN.replace("100", "100.0").replace("6,1", "6.0,1e0")),
        ("quoted decimal commas", quoted.replace('.', ",")),
        ("remarks", CLEAN.replace('\n', ",\"a, b\nc\"\n").replacen("\"a, b\nc\"", "remark", 1)),
        ("all at once", format!("\u{feff}Runde 1;;\r\n;;\r\n{}", german.replace('\n', "\r\n"))),
    ] {
        assert_reads_as_clean(name, text);
    }
}

#[test]
fn compression_and_encoding_are_known_by_content() {
    let unicode_text = format!("\u{feff}{}", CLEAN.replace(',', "\t").replace('\n', "\r\n"));
    let (start, end) = CLEAN.as_bytes().split_at(25);
    assert_reads_as_clean("gzip", gzip(CLEAN.as_bytes()));
    assert_reads_as_clean("gzip in two members", [gzip(start), gzip(end)].concat());
    assert_reads_as_clean("UTF-16LE", utf16(&unicode_text, u16::to_le_bytes));
    assert_reads_as_clean("UTF-16BE without a BOM", utf16(CLEAN, u16::to_be_bytes));
    assert_reads_as_clean("UTF-16 in gzip", gzip(&utf16(&unicode_text, u16::to_le_bytes)));
    assert_reads_as_clean("Latin-1", [b"Partie \xe0 deux\n", CLEAN.as_bytes()].concat());
}

#[test]
fn names_and_text_in_latin_1_keep_their_accents() {
    let recording = b"tick,entity,H\xf6he,town\n0,1,2,Li\xe8ge\n";
    let desk = Desk::with(recording, "");
    desk.write("match.toml", desk.run("schema match.csv"));
    assert_eq!(desk.seen("--schema match.toml"), "tick,entity,Höhe,town\n0,1,2,Liège\n");
}

#[test]
fn a_line_break_in_a_columns_name_is_a_space() {
    let desk = Desk::with("tick,entity,\"height\r\n(m)\"\r\n0,1,2\r\n", "");
    desk.write("match.toml", desk.run("schema match.csv"));
    assert_eq!(desk.seen("--schema match.toml"), "tick,entity,height (m)\n0,1,2\n");
}

#[test]
fn a_gzip_file_cut_short_is_refused() {
    let bytes = gzip(CLEAN.as_bytes());
    let error = Desk::with(&bytes[..bytes.len() - 12], SCHEMA).error("measure match.csv");
    assert!(error.contains("match.csv") && error.contains("cut short"), "{error}");
}

#[test]
fn a_schema_saved_on_windows_reads_the_same() {
    let desk = Desk::with(CLEAN, "");
    let schema = format!("\u{feff}{}", SCHEMA.replace('\n', "\r\n"));
    for bytes in [schema.as_bytes(), &utf16(&schema, u16::to_le_bytes)] {
        desk.write("match.toml", bytes);
        assert_eq!(desk.seen("--schema match.toml"), CLEAN);
    }
}

#[test]
fn the_first_version_of_both_formats_still_reads() {
    let recording = include_str!("../fixtures/recording-v1.csv");
    let desk = Desk::with(recording, include_str!("../fixtures/schema-v1.toml"));
    let (truth, seen) = (crate::world::rows(recording), desk.seen("--schema match.toml"));
    let seen = crate::world::rows(&seen);
    assert!(seen.keys().eq(truth.keys()));
    for (seen, truth) in seen.values().zip(truth.values()) {
        assert!((seen[0] - truth[0]).abs() <= 0.125);
        assert!((seen[1] - truth[1]).abs() <= 0.005, "{seen:?}");
        assert_eq!((seen[2] - truth[2]) % 65536.0, 0.0);
        assert_eq!(seen[3..], truth[3..]);
    }
}
