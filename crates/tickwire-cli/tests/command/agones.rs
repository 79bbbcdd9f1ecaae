//! Agones's REST SDK, against a stand-in for its sidecar.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use tickwire::Tick;
use tickwire::fleet::Agones;

use crate::desk::{Desk, Running};

struct Sidecar {
    port: u16,
    /// Such as `POST /ready {}`.
    requests: Receiver<String>,
}

impl Sidecar {
    /// It fails its first `failures` requests, as one that is still starting does.
    fn start(failures: usize) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (port, (sender, requests)) = (listener.local_addr().unwrap().port(), mpsc::channel());
        std::thread::spawn(move || {
            for (index, stream) in listener.incoming().enumerate() {
                let mut stream = stream.unwrap();
                let request = read_request(&stream);
                let status = if index < failures { "503 Unavailable" } else { "200 OK" };
                if index >= failures && sender.send(request).is_err() {
                    return;
                }
                let _ = write!(stream, "HTTP/1.1 {status}\r\nContent-Length: 2\r\n\r\n{{}}");
            }
        });
        Self { port, requests }
    }

    fn next(&self) -> String {
        self.requests.recv_timeout(Duration::from_secs(60)).unwrap()
    }
}

fn read_request(stream: &TcpStream) -> String {
    let mut reader = BufReader::new(stream);
    let lines = reader.by_ref().lines().map(Result::unwrap);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    assert!(head.iter().any(|line| line == "Content-Type: application/json"));
    let length = head.iter().find_map(|line| line.strip_prefix("Content-Length: ")).unwrap();
    let mut body = String::new();
    reader.take(length.parse().unwrap()).read_to_string(&mut body).unwrap();
    head[0].replace("HTTP/1.1", &body)
}

#[test]
fn a_server_publishes_its_fingerprint_before_it_is_ready_and_shuts_down_last() {
    let (desk, sidecar) = (Desk::new(), Sidecar::start(2));
    let mut command = desk.command("demo --agones --clients 0 --entities 10 --seconds 3");
    command.env("AGONES_SDK_HTTP_PORT", sidecar.port.to_string());
    let server = Running::new(command);
    let fingerprint = server.join.split_once('#').unwrap().1.to_owned();
    server.report();
    let (health, others): (Vec<_>, Vec<_>) =
        sidecar.requests.try_iter().partition(|request| request == "POST /health {}");
    let annotation =
        format!(r#"PUT /metadata/annotation {{"key":"fingerprint","value":"{fingerprint}"}}"#);
    assert_eq!(others, [&annotation, "POST /ready {}", "POST /shutdown {}"]);
    assert!(!health.is_empty());
}

#[test]
fn health_is_reported_only_while_ticks_advance() {
    let sidecar = Sidecar::start(0);
    let agones = Agones::on_port(sidecar.port).unwrap();
    for tick in [1, 2] {
        agones.report_tick(Tick(tick));
        assert_eq!(sidecar.next(), "POST /health {}");
        agones.report_tick(Tick(tick));
        assert!(sidecar.requests.recv_timeout(Duration::from_millis(1100)).is_err());
    }
}

#[test]
fn a_slow_game_is_healthy_between_its_ticks() {
    let (desk, sidecar) = (Desk::new(), Sidecar::start(0));
    // It has two ticks, ten seconds apart.
    let mut command = desk.command("demo --agones --clients 0 --rate 0.1 --seconds 10");
    command.env("AGONES_SDK_HTTP_PORT", sidecar.port.to_string());
    let _server = Running::new(command);
    let requests = std::iter::repeat_with(|| sidecar.next());
    let requests = requests.take_while(|request| !request.contains("shutdown"));
    assert!(requests.filter(|request| request.contains("health")).nth(2).is_some());
}

#[test]
fn a_slow_game_that_misses_its_tick_is_not_healthy() {
    let sidecar = Sidecar::start(0);
    let agones = Agones::on_port(sidecar.port).unwrap();
    let agones = agones.with_tick_interval(Duration::from_secs(1));
    agones.report_tick(Tick(1));
    assert_eq!(sidecar.next(), "POST /health {}");
    let later = std::iter::from_fn(|| sidecar.requests.recv_timeout(Duration::from_secs(2)).ok());
    assert!(later.take(2).count() < 2);
}

#[test]
fn a_server_that_never_ticks_is_never_ready() {
    let (desk, sidecar) = (Desk::new(), Sidecar::start(0));
    let mut command = desk.command("demo --agones --entities 50000 --capture absent/a.capture");
    let output = command.env("AGONES_SDK_HTTP_PORT", sidecar.port.to_string()).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("a.capture"));
    assert_eq!(sidecar.requests.try_recv().ok(), None);
}

#[test]
fn a_refused_shutdown_is_an_error() {
    let sidecar = Sidecar::start(usize::MAX);
    let error = Agones::on_port(sidecar.port).unwrap().shutdown().unwrap_err();
    assert_eq!(error.to_string(), "Agones's sidecar did not take /shutdown: HTTP status 503");
}

#[test]
fn outside_agones_the_option_names_what_is_missing() {
    let desk = Desk::new();
    let output = desk.command("demo --agones").env_remove("AGONES_SDK_HTTP_PORT").output().unwrap();
    assert!(!output.status.success());
    assert!(String::from_utf8_lossy(&output.stderr).contains("AGONES_SDK_HTTP_PORT"));
}
