//! `tickwire proxy` between plain UDP sockets on loopback.

use std::io::{BufRead, BufReader};
use std::net::UdpSocket;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

fn socket() -> UdpSocket {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.set_read_timeout(Some(Duration::from_secs(20))).unwrap();
    socket
}

fn command(listen: &str, to: &str, more: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tickwire"));
    command.args(["proxy", "--listen", listen, "--to", to]).args(more);
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

struct Proxy {
    child: Child,
    address: String,
}

impl Proxy {
    fn start(server: &UdpSocket, more: &[&str]) -> Self {
        let to = server.local_addr().unwrap().to_string();
        let mut child = command("127.0.0.1:0", &to, more).spawn().unwrap();
        let banner = BufReader::new(child.stderr.take().unwrap()).lines().next().unwrap().unwrap();
        Self { child, address: banner.split(' ').nth(2).unwrap().to_owned() }
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

#[test]
fn each_client_gets_its_own_replies_no_sooner_than_the_round_trip() {
    let (server, clients) = (socket(), [socket(), socket()]);
    let proxy = Proxy::start(&server, &["--link", "rtt=120ms"]);
    let (start, mut buffer) = (Instant::now(), [0; 9000]);
    let sizes = [0, 8000];
    for (client, size) in clients.iter().zip(sizes) {
        client.send_to(&vec![7; size], &proxy.address).unwrap();
    }
    for _ in &clients {
        let (len, from) = server.recv_from(&mut buffer).unwrap();
        server.send_to(&buffer[..len], from).unwrap();
    }
    for (client, size) in clients.iter().zip(sizes) {
        assert_eq!(client.recv(&mut buffer).unwrap(), size);
        assert!(start.elapsed() >= Duration::from_millis(120));
    }
}

#[test]
fn the_report_counts_what_the_link_lost() {
    let (server, client) = (socket(), socket());
    let mut proxy = Proxy::start(&server, &["--link", "up.loss=50%", "--seconds", "2", "--json"]);
    for _ in 0..100 {
        client.send_to(b"x", &proxy.address).unwrap();
    }
    let last = BufReader::new(proxy.child.stdout.take().unwrap()).lines().last().unwrap().unwrap();
    let report: serde_json::Value = serde_json::from_str(&last).unwrap();
    server.set_nonblocking(true).unwrap();
    let arrived = std::iter::from_fn(|| server.recv(&mut [0; 8]).ok()).count();
    assert!((35..65).contains(&arrived), "{arrived}");
    assert_eq!(report["up"], serde_json::json!({ "received": 100, "delivered": arrived }));
}

#[test]
fn a_mistake_is_one_line_and_a_failure() {
    let taken = socket();
    let taken = taken.local_addr().unwrap().to_string();
    let free = socket().local_addr().unwrap().to_string();
    for (listen, to, link, cause) in [
        ("7778", &*taken, "off", "is not an address"),
        (&taken, &taken, "off", "cannot listen on UDP"),
        (&free, &free, "off", "is the proxy itself"),
        (&free, "localhost", "off", "expected HOST:PORT"),
        (&free, &taken, "rtt=slow", "at `rtt=slow`"),
        (&free, &taken, "trace=missing.csv", "missing.csv: "),
    ] {
        let output = command(listen, to, &["--link", link, "--seconds", "0"]).output().unwrap();
        let error = String::from_utf8(output.stderr).unwrap();
        assert!(
            !output.status.success() && error.lines().count() == 1 && error.contains(cause),
            "{error}"
        );
    }
}
