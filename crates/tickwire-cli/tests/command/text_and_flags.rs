//! Columns of text, and of true and false.

use crate::desk::Desk;

const RECORDING: &str = "tick,entity,name,alive,x\n\
                         0,1,Ann,true,1\n0,2,東京,false,2\n\
                         1,1,\"Ann, \"\"the red\"\"\",false,1\n1,2,,false,3\n";

#[test]
fn both_are_inferred_measured_and_seen() {
    let desk = Desk::with(RECORDING, "");
    let schema = desk.run("schema match.csv");
    assert!(schema.contains("alive = { type = \"bool\" }"), "{schema}");
    assert!(schema.contains("name = { type = \"text\" }"), "{schema}");
    desk.write("match.toml", schema);
    for options in ["", "--schema match.toml"] {
        assert_eq!(desk.seen(options), RECORDING);
    }
}

#[test]
fn text_costs_what_changes_of_it() {
    let field_bits = |name: fn(u32) -> String| {
        let rows: String = (0..50).map(|tick| format!("{tick},1,{},true\n", name(tick))).collect();
        let report = Desk::with(format!("tick,entity,name,alive\n{rows}"), "");
        let report = report.json("measure match.csv");
        let rows = report["ledger"]["fields"].as_array().unwrap();
        let row = |name| rows.iter().find(|row| row["name"] == name).unwrap()["bits"].as_u64();
        [row("Text.name").unwrap(), row("Flags.alive").unwrap()]
    };
    let [steady, flag] = field_bits(|_| "Ranger".to_owned());
    let [changing, _] = field_bits(|tick| format!("Ranger {tick}"));
    assert!(flag > 0 && steady >= 6 * 8 && changing > 10 * steady, "{flag} {steady} {changing}");
}

#[test]
fn watch_writes_them_as_serve_read_them() {
    let desk = Desk::with(RECORDING, "");
    let server = desk.start("serve match.csv --wait 1");
    desk.run(&format!("watch {} --seen seen.csv", server.join));
    let (_, last_tick) = RECORDING.split_once("2\n").unwrap();
    assert!(desk.read("seen.csv").ends_with(last_tick), "{}", desk.read("seen.csv"));
}

#[test]
fn the_second_version_of_both_formats_still_reads() {
    let recording = include_str!("../fixtures/recording-v2.csv");
    let desk = Desk::with(recording, include_str!("../fixtures/schema-v2.toml"));
    assert_eq!(desk.seen("--schema match.toml"), recording);
}

#[test]
fn spellings_of_true_agree_an_empty_column_is_left_out_and_a_formula_stays_text() {
    let desk = Desk::with("tick,entity,a,unused,b\n0,1,TRUE,,=1+1\n1,1,No,,true\n", "");
    assert_eq!(desk.seen(""), "tick,entity,a,b\n0,1,true,'=1+1\n1,1,false,true\n");
}

#[test]
fn numbers_in_a_display_format_are_not_measured_as_text() {
    for cell in ["\"1,200.5\"", "(3.5)", "12 m", "$4"] {
        let desk = Desk::with(format!("tick,entity,x,y\n0,1,{cell},2\n"), "");
        let output = desk.command("schema match.csv").output().unwrap();
        assert_eq!(output.stdout, b"[Position]\ny = {}\n");
        let note = String::from_utf8(output.stderr).unwrap();
        assert!(note.contains("column `x` holds neither words nor plain numbers"), "{note}");
    }
}

#[test]
fn a_column_that_mixes_numbers_and_words_needs_a_schema() {
    for cells in [["Ann", "1337"], ["1337", "Ann"]] {
        let recording = format!("tick,entity,name\n0,1,{}\n0,2,{}\n", cells[0], cells[1]);
        let desk = Desk::with(&recording, "[A]\nname = { type = \"text\" }");
        let error = desk.error("measure match.csv");
        assert!(error.contains("\"Ann\"") && error.contains("type = \"text\""), "{error}");
        assert_eq!(desk.seen("--schema match.toml"), recording);
    }
}

#[test]
fn what_does_not_suit_them_is_refused() {
    let desk = Desk::with(RECORDING, "[A]\nname = { type = \"bool\" }");
    let error = desk.error("measure match.csv --schema match.toml");
    assert!(error.contains("line 2: column `name` holds \"Ann\", which is neither"), "{error}");
    assert!(desk.error("measure match.csv --tolerance alive=1").contains("holds no numbers"));
}
