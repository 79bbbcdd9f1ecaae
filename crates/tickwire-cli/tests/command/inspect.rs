//! `--inspect`, `--capture` and `tickwire inspect`.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::Value;

use crate::desk::{Desk, bits};
use crate::world::{SCHEMA, generate};

/// A command that has printed its panel's address. Dropping it kills it.
struct Panel(Child, String);

impl Panel {
    fn start(desk: &Desk, arguments: &str) -> Self {
        Self::spawn(&mut desk.command(arguments))
    }

    fn spawn(command: &mut Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
        let address =
            lines.find_map(|line| Some(line.strip_prefix("inspector: http://")?.replace('/', "")));
        Self(child, address.expect("no address"))
    }

    fn get(&self, path: &str) -> String {
        let (mut stream, mut response) = (TcpStream::connect(&self.1).unwrap(), String::new());
        write!(stream, "GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n").unwrap();
        stream.read_to_string(&mut response).unwrap();
        response.split_once("\r\n\r\n").unwrap().1.into()
    }

    /// Asks until the answer has what `pointer` names.
    fn wait_for(&self, path: &str, pointer: &str) -> Value {
        let ask = |_| {
            std::thread::sleep(Duration::from_millis(100));
            let answer: Value =
                serde_json::from_str(&self.get(&format!("/api/v1/{path}"))).unwrap();
            answer.pointer(pointer).filter(|value| !value.is_null()).cloned()
        };
        (0..300).find_map(ask).unwrap_or_else(|| panic!("{path} never had {pointer}"))
    }
}

impl Drop for Panel {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

#[test]
fn a_capture_gives_the_ledger_that_serve_gave() {
    let desk = Desk::with(generate(1, 15, 300..340), SCHEMA);
    let server =
        desk.start("serve match.csv --schema match.toml --rate 60 --wait 1 --capture a.capture");
    desk.run(&format!("watch {} --capture b.capture", server.join));
    let (served, captured) = (server.report(), desk.json("inspect a.capture"));
    assert_eq!(captured["ledger"], served["ledger"]);
    assert_eq!(captured["sent_bytes"], served["sent_bytes"]);
    let tsv = desk.run("inspect a.capture --tsv");
    assert!(tsv.contains("\nconnections\tplayer 1\t"), "{tsv}");
    assert!(
        tsv.contains("\nsharing\tcount\tshare\nShared\t") && tsv.contains("\nOwned\t"),
        "{tsv}"
    );

    let watched = desk.json("inspect b.capture");
    assert_eq!((&watched["end"], &watched["ledger"]), (&"client".into(), &Value::Null));
}

#[test]
fn the_demo_has_a_panel_unasked_and_its_capture_survives_a_kill() {
    let desk = Desk::new();
    let demo = Panel::start(&desk, "demo --seconds 60 --capture demo.capture");
    demo.wait_for("links", "/links/3/lost_outbound_share");
    demo.wait_for("snapshot", "/records/0/bits");
    drop(demo);
    assert!(bits(&desk.json("inspect demo.capture"), "components") > 0);
    let replay = Panel::start(&desk, "inspect demo.capture --listen 0");
    assert_eq!(replay.wait_for("ticks/0", "/systems/0/name"), "tickwire receive");
}

#[test]
fn a_second_process_on_one_capture_is_refused_and_the_first_goes_on() {
    let desk = Desk::new();
    let first = Panel::start(&desk, "demo --seconds 60 --inspect 0 --capture a.capture");
    first.wait_for("links", "/links/0");
    let error = desk.error("demo --seconds 1 --inspect off --capture a.capture");
    assert!(error.contains("a.capture: another inspector is writing this capture"), "{error}");
    assert!(desk.json("inspect a.capture")["readings"].as_u64() > Some(0));
}

/// The shell limits the size of files, which fails a write as a full disk does.
#[cfg(unix)]
#[test]
fn a_capture_that_runs_out_of_room_says_so_while_the_game_goes_on() {
    let folder = tempfile::tempdir().unwrap();
    let script =
        r#"trap "" XFSZ; ulimit -f 100; exec "$0" demo --clients 0 --inspect 0 --capture a"#;
    let mut command = Command::new("sh");
    command.args(["-c", script, env!("CARGO_BIN_EXE_tickwire")]).current_dir(&folder);
    let mut demo = Panel::spawn(command.stderr(Stdio::piped()));
    let mut notes = BufReader::new(demo.0.stderr.take().unwrap()).lines().map(Result::unwrap);
    let note = notes.find(|line| line.contains("capturing has stopped")).unwrap();
    assert!(note.contains("a: cannot write the capture: File too large"), "{note}");
    assert!(demo.get("/metrics").contains("\ntickwire_capture_failed 1\n"));
}

#[test]
fn what_the_inspector_refuses_is_one_clear_line() {
    let recording = generate(2, 2, 0..5);
    let desk = Desk::with(&recording, SCHEMA);
    let serve = "serve match.csv --schema match.toml --listen 127.0.0.1:0";
    assert!(desk.error(&format!("{serve} --inspect 0.0.0.0:0")).contains("--inspect-token"));
    assert!(desk.error(&format!("{serve} --capture match.csv")).contains("left as it is"));
    assert_eq!(desk.read("match.csv"), recording);
    assert!(desk.error("inspect match.csv").contains("match.csv: this is not a Tickwire capture"));
    assert!(desk.error("inspect missing --json").contains("missing: cannot read"));
}

#[test]
fn the_token_is_never_printed() {
    let desk = Desk::with(generate(3, 2, 0..5), SCHEMA);
    let command = |arguments: &str| {
        let mut command = desk.command(arguments);
        command.env("TICKWIRE_INSPECT_TOKEN", "open-sesame");
        command
    };
    for (arguments, expected) in [
        ("demo --clients 0 --seconds 0.1 --inspect 0 --capture a.capture", "inspector: http://"),
        ("serve match.csv --listen 127.0.0.1:0 --inspect 0", "add `?token=` and"),
        ("demo --inspect http://127.0.0.1/?token=open-sesame", "error: "),
        ("demo --help", "TICKWIRE_INSPECT_TOKEN"),
    ] {
        let output = command(arguments).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(text.contains(expected) && !text.contains("sesame"), "{text}");
    }
    let replay = Panel::start(&desk, "inspect a.capture --listen 0 --token open-sesame");
    assert!(replay.1.parse::<std::net::SocketAddr>().is_ok(), "{}", replay.1);
}
