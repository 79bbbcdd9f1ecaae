//! WebTransport sessions, as a server sees them.

use tickwire_core::transport::Transport;
use web_transport_proto::ConnectRequest;

use super::stand_in::Browser;
use crate::QuicServer;

fn session_request() -> Vec<u8> {
    let mut bytes = Vec::new();
    ConnectRequest::new(url::Url::parse("https://a/").unwrap()).encode(&mut bytes).unwrap();
    bytes
}

#[test]
fn a_session_carries_packets_behind_its_prefix_until_its_stream_ends() {
    let mut browser = Browser::connect(QuicServer::builder());
    assert!(browser.rig.server.received.is_empty());
    let stream = browser.request(&session_request());
    for datagram in [&[0, 2, 2][..], &[1, 2, 2], &[]] {
        browser.connection.datagrams().send(datagram.to_vec().into(), false).unwrap();
    }
    browser.run(1);
    assert_eq!(browser.rig.server.packets(), 1);
    assert_eq!(browser.connection.datagrams().recv().as_deref(), Some(&[0, 3, 3, 3][..]));

    browser.connection.send_stream(stream).finish().unwrap();
    browser.run(2);
    assert_eq!(browser.rig.server.causes, ["the browser closed the session"]);
}

#[test]
fn a_closed_session_lingers_so_that_its_last_packet_is_read() {
    let mut browser = Browser::connect(QuicServer::builder());
    browser.request(&session_request());
    let (peer, now) = (browser.rig.server.peer(), browser.rig.now());
    browser.rig.server.transport.close(peer, now);
    browser.rig.server.received.clear();
    browser.run(10);
    assert!(!browser.is_lost);
    browser.run(10);
    assert!(browser.is_lost && browser.rig.server.causes.is_empty());
}

#[test]
fn another_request_or_none_is_closed_and_never_announced() {
    let get = [0x01, 0x05, 0x00, 0x00, 0xd1, 0xd7, 0xc1];
    for (request, ticks) in [(&get[..], 2), (&session_request()[..9], 310), (&[], 310)] {
        let mut browser = Browser::connect(QuicServer::builder());
        browser.request(request);
        browser.run(ticks);
        assert!(browser.is_lost);
        assert!(browser.rig.server.received.is_empty() && browser.rig.server.causes.is_empty());
    }
}

#[test]
fn a_server_can_turn_browsers_away() {
    assert!(Browser::connect(QuicServer::builder().browsers(false)).is_lost);
}

#[test]
fn only_a_page_from_a_listed_origin_joins() {
    for (origin, joins) in [("https://play.example", true), ("https://play.example.org", false)] {
        let mut browser =
            Browser::connect(QuicServer::builder().origins(["https://Play.example:443/"]));
        let (mut request, mut bytes) =
            (ConnectRequest::new(url::Url::parse("https://a/").unwrap()), Vec::new());
        request.headers.insert("origin", origin.parse().unwrap());
        request.encode(&mut bytes).unwrap();
        browser.request(&bytes);
        browser.run(2);
        assert_eq!((!browser.rig.server.received.is_empty(), browser.is_lost), (joins, !joins));
    }
}
