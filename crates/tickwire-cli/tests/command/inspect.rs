//! `--inspect`, `--capture` and `tickwire inspect`.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};
use std::time::Duration;

use serde_json::Value;

use crate::desk::{Desk, bits};
use crate::world::{SCHEMA, generate};

/// A command that has printed its panel's address. Dropping it kills it.
struct Panel(Child, String);

impl Panel {
    fn start(desk: &Desk, arguments: &str) -> Self {
        let mut child = desk.command(arguments).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
        let address =
            lines.find_map(|line| Some(line.strip_prefix("inspector: http://")?.replace('/', "")));
        Self(child, address.expect("no address"))
    }

    /// Asks until the answer has what `pointer` names.
    fn wait_for(&self, path: &str, pointer: &str) -> Value {
        let ask = |_| {
            std::thread::sleep(Duration::from_millis(100));
            let (mut stream, mut response) = (TcpStream::connect(&self.1).unwrap(), String::new());
            write!(stream, "GET /api/v1/{path} HTTP/1.1\r\nHost: localhost\r\n\r\n").unwrap();
            stream.read_to_string(&mut response).unwrap();
            let answer: Value = serde_json::from_str(response.split_once("\r\n\r\n")?.1).unwrap();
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
    assert!(desk.run("inspect a.capture --tsv").contains("\nconnections\tplayer 1\t"));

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
