//! Recordings from pipes and devices, which may never end.

use std::io::Write;
use std::process::{Child, Stdio};

use crate::desk::Desk;
use crate::saved_files::gzip;
use crate::world::{generate, rows};

/// Its temporary files go to the desk too.
fn measure_pipe(desk: &Desk, options: &str) -> Child {
    let mut command = desk.command(&format!("measure - --seen seen.csv {options}"));
    command.env("TMPDIR", desk.path()).stdin(Stdio::piped());
    command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap()
}

#[test]
fn a_pipe_reads_as_the_file_does_packed_or_not() {
    let recording = generate(1, 30, 0..200);
    for bytes in [recording.clone().into_bytes(), gzip(recording.as_bytes())] {
        let desk = Desk::new();
        let mut child = measure_pipe(&desk, "");
        child.stdin.take().unwrap().write_all(&bytes).unwrap();
        assert!(child.wait().unwrap().success());
        assert_eq!(rows(&desk.read("seen.csv")), rows(&recording));
    }
}

#[test]
fn an_endless_pipe_that_is_no_recording_is_refused_at_its_start() {
    for (text, cause) in [("y\n", "expected a header"), ("\0\0", "limit of 1 MiB")] {
        let desk = Desk::new();
        let mut child = measure_pipe(&desk, "");
        let written = child.stdin.take().unwrap().write_all(text.repeat(2 << 20).as_bytes());
        assert!(written.is_err(), "all of it was read");
        let error = String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap();
        assert!(error.contains(cause), "{error}");
    }
}

#[cfg(unix)]
#[test]
fn an_endless_device_is_refused() {
    let desk = Desk::with("tick,entity\n0,1\n", "");
    for arguments in ["measure /dev/zero", "measure match.csv --schema /dev/zero"] {
        assert!(desk.error(arguments).contains("limit of 1 MiB"));
    }
}

#[test]
fn ticks_does_not_wait_for_a_pipe_to_close() {
    let desk = Desk::new();
    let mut child = measure_pipe(&desk, "--ticks 10");
    let mut pipe = child.stdin.take().unwrap();
    pipe.write_all(generate(2, 3, 0..11).as_bytes()).unwrap();
    assert!(child.wait().unwrap().success());
    assert_eq!(rows(&desk.read("seen.csv")), rows(&generate(2, 3, 0..10)));
}

#[cfg(unix)]
#[test]
fn a_kill_leaves_no_file_behind() {
    let desk = Desk::new();
    let mut child = measure_pipe(&desk, "");
    // It is more than a pipe holds, so the command is under way when this returns.
    child.stdin.as_mut().unwrap().write_all(generate(3, 100, 0..200).as_bytes()).unwrap();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(desk.path().read_dir().unwrap().count(), 0);
}
