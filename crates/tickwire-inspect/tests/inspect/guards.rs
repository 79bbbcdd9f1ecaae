use std::io::Read;
use std::net::{TcpListener, TcpStream};
use std::time::Duration;

use tickwire_inspect::Inspector;
use tickwire_inspect::web::{Request, Response, WebServer};

use crate::http::{Watched, exchange, get, open_stream};

fn status(inspector: &Inspector, target: &str, headers: &str) -> u16 {
    let request = format!("GET {target} HTTP/1.1\r\n{headers}\r\n\r\n");
    exchange(inspector.local_addr().unwrap(), &request).0
}

#[test]
fn an_address_that_others_can_reach_needs_a_token() {
    let error = Inspector::start("0.0.0.0:0").unwrap_err().to_string();
    assert!(error.contains("can be reached from other machines: set a token"), "{error}");
    let error = Inspector::builder().listen(0).token("a b").start().unwrap_err().to_string();
    assert!(error.contains("a token is 8 or more"), "{error}");
    assert!(Inspector::start(0).unwrap().local_addr().unwrap().ip().is_loopback());
}

#[test]
fn with_a_token_every_request_must_carry_it() {
    let inspector = Inspector::builder().listen(0).token("open-sesame").start().unwrap();
    let host = "Host: game-7.example";
    for path in ["/", "/panel.js", "/metrics", "/api/v1/alerts"] {
        assert_eq!(status(&inspector, path, host), 401);
        assert_eq!(status(&inspector, &format!("{path}?token=open-sesam"), host), 401);
        assert_eq!(status(&inspector, &format!("{path}?token=open-sesame"), host), 200);
        let bearer = format!("{host}\r\nAuthorization: Bearer open-sesame");
        assert_eq!(status(&inspector, path, &bearer), 200);
    }
}

#[test]
fn a_foreign_host_or_origin_is_refused() {
    let inspector = Inspector::start(0).unwrap();
    let cases = [
        ("Host: localhost:7878", 200),
        ("host: [::1]:7878", 200),
        ("Host: [::1]", 200),
        ("Host: 127.0.0.1:1\r\nOrigin: http://127.0.0.1:1", 200),
        ("Host: other.example", 403),
        ("Host: localhost.other.example", 403),
        ("Host: 127.0.0.1.other.example:80", 403),
        ("Host: localhost:1\r\nOrigin: http://other.example", 403),
        ("Host: localhost:1\r\nOrigin: http://localhost:2", 403),
        ("Host: localhost\r\nOrigin: null", 403),
        ("Accept: */*", 400),
    ];
    for (headers, expected) in cases {
        assert_eq!(status(&inspector, "/", headers), expected, "{headers}");
    }
}

#[test]
fn a_request_past_a_limit_gets_a_refusal() {
    let inspector = Inspector::start(0).unwrap();
    let long = format!("Host: localhost\r\nCookie: {}", "a".repeat(20_000));
    assert_eq!(status(&inspector, "/", &long), 431);
    assert_eq!(status(&inspector, "/", &["Host: localhost"; 65].join("\r\n")), 431);
    assert_eq!(status(&inspector, "/", "Host: localhost\r\nContent-Length: 99999999999"), 413);
    assert_eq!(status(&inspector, "/", "Host: localhost\r\nContent-Length: -1"), 400);
    assert_eq!(status(&inspector, "/../Cargo.toml", "Host: localhost"), 404);
    assert_eq!(exchange(inspector.local_addr().unwrap(), "\u{16}\u{3}\u{1}\r\n\r\n").0, 400);
}

#[test]
fn streams_are_bounded() {
    let watched = Watched::new(0);
    let _streams: Vec<_> = (0..16).map(|_| watched.stalled_browser()).collect();
    assert_eq!(get(watched.address, "/api/v1/stream").0, 503);
}

#[test]
fn idle_connections_make_way_for_a_scrape() {
    let watched = Watched::new(0);
    let mut idle: Vec<_> = (0..100).map(|_| TcpStream::connect(watched.address).unwrap()).collect();
    assert_eq!(get(watched.address, "/metrics").0, 200);
    let mut refusal = String::new();
    idle[0].read_to_string(&mut refusal).unwrap();
    assert!(refusal.starts_with("HTTP/1.1 408"), "{refusal}");
}

#[test]
fn long_answers_are_bounded_and_leave_room_for_short_ones() {
    let endless = || {
        std::thread::sleep(Duration::from_millis(100));
        String::new()
    };
    let server = WebServer::start("0", None, move |request| match request.path() {
        "/long" => Response::events(std::iter::repeat_with(endless)),
        _ => Response::json(&1),
    });
    let address = server.as_ref().unwrap().local_addr();
    let _readers: Vec<_> = (0..96).map(|_| open_stream(address, "/long")).collect();
    assert_eq!([get(address, "/long").0, get(address, "/short").0], [503, 200]);
}

#[test]
fn debug_output_holds_no_token() {
    let inspector = Inspector::builder().listen(0).token("open-sesame").start().unwrap();
    assert!(!format!("{inspector:?}").contains("sesame"));
    let echo = |request: &Request| Response::json(&format!("{request:?}"));
    let server = WebServer::start("0", Some("open-sesame"), echo).unwrap();
    let request =
        "GET /a?token=open-sesame HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer open-sesame";
    let (_, echoed) = exchange(server.local_addr(), &format!("{request}\r\n\r\n"));
    assert!(echoed.contains("/a") && !echoed.contains("sesame"), "{echoed}");
}

#[test]
fn a_browser_that_stops_reading_holds_nothing_up() {
    let mut watched = Watched::new(0);
    let _browser = watched.stalled_browser();
    // Readings of 400 kB, far more in all than the socket's buffers take.
    watched.inspector.publish("padding", &"x".repeat(400_000), 1.0);
    watched.play(50);
    assert_eq!(watched.json("ticks")["newest"], 499);
}

#[test]
fn a_port_in_use_is_named_and_a_dropped_inspector_frees_its_own() {
    let watched = Watched::new(0);
    let address = watched.address;
    let error = Inspector::start(address).unwrap_err().to_string();
    assert!(error.contains(&format!("cannot listen on {address}")), "{error}");
    drop(watched);
    TcpListener::bind(address).unwrap();
}
