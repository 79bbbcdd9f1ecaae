//! The command's recordings, each with a schema file after it or none.

#![no_main]

#[allow(dead_code, reason = "the command uses the rest")]
#[path = "../../crates/tickwire-cli/src/progress.rs"]
mod progress;
#[allow(dead_code, unused_imports, reason = "the command uses the rest")]
#[path = "../../crates/tickwire-cli/src/recording/mod.rs"]
mod recording;

use recording::{Frame, Recording};
use tickwire_fuzz::{accepted, halves, with_file};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (rows, schema) = halves(input);
    with_file(rows, |path| {
        let opened = match schema {
            [] => Recording::open(path, None, None),
            _ => with_file(schema, |schema| Recording::open(path, Some(schema), None)),
        };
        let Some(mut recording) = accepted(opened) else { return };
        recording.survey.notes();
        if recording.spec.has_columns() {
            let printed = recording.spec.to_string();
            let again = with_file(printed.as_bytes(), |it| Recording::open(path, Some(it), None));
            assert_eq!(again.expect("a printed schema must be taken").spec.to_string(), printed);
        }
        let (mut reader, mut frame) = (recording.reader().unwrap(), Frame::default());
        while reader.read(&mut frame).expect("a recording that opened must play to its end") {}
    });
});
