//! A server that is told to terminate.

use std::time::Duration;

use tickwire::fleet::Drain;
use tickwire::harness::Harness;
use tickwire::{Client, DisconnectReason, Schema, Server};

const WHY: &str = "it is shutting down";

fn draining(grace: Duration) -> (Harness, Drain) {
    let server = Server::builder(Schema::builder().build().unwrap()).tick_rate(10).build().unwrap();
    let (mut harness, mut drain) = (Harness::new(server, 1), Drain::new(grace));
    harness.join();
    run(&mut harness, &mut drain, 100);
    drain.begin();
    run(&mut harness, &mut drain, 1);
    (harness, drain)
}

fn run(harness: &mut Harness, drain: &mut Drain, ticks: u64) {
    for _ in 0..ticks {
        let now = harness.now();
        drain.update(&mut harness.server, now);
        harness.step();
    }
}

#[test]
fn players_stay_for_the_grace_period_and_newcomers_do_not() {
    let (mut harness, mut drain) = draining(Duration::from_secs(5));
    harness.add_client(Client::without_schema()).unwrap();
    run(&mut harness, &mut drain, 45);
    assert!(harness.clients[0].is_connected());
    assert_eq!(harness.clients[1].disconnect_reason(), Some(&DisconnectReason::Kicked(WHY.into())));
    run(&mut harness, &mut drain, 20);
    let closed = DisconnectReason::ServerClosed(WHY.into());
    assert_eq!(harness.clients[0].disconnect_reason(), Some(&closed));
    assert!(harness.server.is_closed());
}

#[test]
fn a_server_that_empties_closes_at_once() {
    let (mut harness, mut drain) = draining(Duration::from_secs(600));
    harness.clients[0].disconnect();
    run(&mut harness, &mut drain, 20);
    assert!(harness.server.is_closed());
}

#[cfg(unix)]
#[test]
fn sigterm_tells_a_watcher_why_and_still_reports() {
    let desk = crate::desk::Desk::new();
    let server = desk.start("demo --clients 0 --entities 10");
    let watcher = desk.watch(&server.join);
    server.signal("TERM");
    assert_eq!(server.report()["interrupted"], true);
    assert_eq!(watcher.report()["ended"], format!("the server closed: {WHY}"));
}
