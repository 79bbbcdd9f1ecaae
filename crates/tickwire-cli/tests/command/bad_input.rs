//! A failure is one line that names the file, the line and the cause.

use crate::desk::Desk;

const SCHEMA: &str = "[Body]\nx = { step = 0.25 }\nhp = {}\n";
const START: &str = "A title\r\n\r\ntick,entity,x,hp\r\n5,1,0.5,1\r\n\r\n";

#[test]
fn a_bad_row_is_named_by_its_line() {
    for (row, cause) in [
        ("5,2,n/a,1", "column `x` holds \"n/a\", which is not a number"),
        ("5,2,NaN,1", "column `x` holds \"NaN\", which is not a number"),
        ("5,2,,1", "column `x` is empty"),
        ("5,2,1,1.5", "column `hp` holds \"1.5\", which is not a whole number"),
        ("5,2,1,1e19", "does not fit"),
        ("5,2,1e20,1", "2^48 steps"),
        ("5,2,\"1,234.5\",1", "thousands separators"),
        ("5,2,\"1,5\",1", "disagrees with line 4"),
        ("5,2,1", "the row ends before column `hp`"),
        ("5,2,1,5,1", "5 cells"),
        ("5,2,\"1,1", "never closed"),
        ("5,ball,1,1", "column `entity`"),
        ("5.5,2,1,1", "column `tick`"),
        ("5,1,1,1", "repeated row: entity 1 already has a row for tick 5, on line 4"),
        ("4,2,1,1", "out of order"),
    ] {
        let desk = Desk::with(format!("{START}{row}\r\n"), SCHEMA);
        let error = desk.error("measure match.csv --schema match.toml");
        assert!(error.contains("match.csv, line 6: ") && error.contains(cause), "{error}");
    }
}

#[test]
fn a_bad_schema_is_named_by_its_line() {
    for (line, cause) in [
        ("speed = {}", "unknown column `speed`"),
        ("HP = {}", "listed twice"),
        ("tick = {}", "not a field"),
        ("x = { stepp = 1 }", "unknown key `stepp`"),
        ("x = { step = 0 }", "above zero"),
        ("x = { step = -1 }", "above zero"),
        ("x = { step = nan }", "above zero"),
        ("x = { step = \"fine\" }", "above zero"),
        ("x = { wrap = 6.28 }", "needs a `step`"),
        ("x = { wrap = 1, step = 5 }", "steps in its `wrap`"),
        ("x = { type = \"word\" }", "must be \"text\" or \"bool\""),
        ("x = { type = \"text\", step = 1 }", "takes no other key"),
        ("x = 0.25", "needs a table"),
        ("x = { step = 0,25 }", "not valid TOML"),
        ("[\"tickwire:id\"]", "reserved"),
    ] {
        let desk = Desk::with(START, &format!("[Body]\nhp = {{}}\n{line}\n"));
        let error = desk.error("measure match.csv --schema match.toml");
        assert!(error.contains("match.toml, line 3: ") && error.contains(cause), "{error}");
    }
}

#[test]
fn a_file_that_is_no_recording_says_what_it_is() {
    for (text, cause) in [
        ("", "is empty"),
        ("tick,entity,x\n", "no rows"),
        ("frame,entity,x\n1,1,1\n", "line 1: there is no column `tick`"),
        ("1,1,1\n", "line 1: expected a header"),
        ("tick,entity,x,x\n1,1,1,1\n", "two columns are named `x`"),
        ("tick,entity,x\n1,1,\"1,200\"\n", "line 2: a comma before three digits"),
        ("tick,entity,x,y\n1,1,0,n/a\n2,1,0,3\n", "line 2: column `y` holds \"n/a\""),
        ("PK\u{3}\u{4}", "save the sheet as CSV"),
        (&"x".repeat(2 << 20), "limit of 1 MiB"),
    ] {
        let error = Desk::with(text, "").error("measure match.csv");
        assert!(error.contains("match.csv") && error.contains(cause), "{error}");
    }
    assert!(Desk::new().error("measure absent.csv").contains("cannot read absent.csv"));
}

#[test]
fn a_recording_of_ids_alone_has_no_schema() {
    let desk = Desk::with("tick,entity\n1,7\n2,7\n", "");
    assert!(!desk.run("measure match.csv").contains("Inferred schema"));
    assert!(desk.error("schema match.csv").contains("match.csv has no column"));
}

#[test]
fn a_bad_argument_is_one_line() {
    let desk = Desk::with(START, SCHEMA);
    for option in
        ["--rate 0", "--rate nan", "--ticks 0", "--clients 0", "--link rtt=soon", "--fast"]
    {
        let error = desk.error(&format!("measure match.csv {option}"));
        assert!(error.contains(option.split(' ').next().unwrap()), "{error}");
    }
}

#[test]
fn serve_finds_a_late_bad_row_before_anyone_joins() {
    let recording = crate::world::generate(1, 3, 0..500) + "500,3,oops,0,0,0\n";
    let error = Desk::with(recording, "").error("serve match.csv --listen 127.0.0.1:0 --wait 1");
    assert!(error.contains("oops"), "{error}");
}

#[test]
fn seen_never_overwrites_an_input() {
    let desk = Desk::with(START, SCHEMA);
    for input in ["./match.csv", "match.toml"] {
        let error = desk.error(&format!("measure match.csv --schema match.toml --seen {input}"));
        assert!(error.contains("overwrite"), "{error}");
    }
    assert_eq!((desk.read("match.csv"), desk.read("match.toml")), (START.into(), SCHEMA.into()));
}
