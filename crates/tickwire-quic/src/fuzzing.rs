//! Gives a server arbitrary datagrams, and a browser's session arbitrary requests.

#![allow(dead_code, reason = "the tests use the rest of these modules")]

#[path = "tests/network.rs"]
mod network;
#[path = "tests/rig.rs"]
mod rig;
#[path = "tests/stand_in.rs"]
mod stand_in;

use quinn_proto::Dir;
use web_transport_proto::ConnectRequest;

use self::network::SERVER;
use self::stand_in::Browser;
use crate::QuicServer;
use crate::socket::Path;

/// The first byte says what the rest is. Most inputs skip the handshake, which takes far longer
/// than any parser.
#[doc(hidden)]
pub fn fuzz_transport(input: &[u8]) {
    let Some((&kind, bytes)) = input.split_first() else { return };
    if kind < 250 {
        return drop(ConnectRequest::decode(&mut &bytes[..]));
    }
    let mut browser = Browser::connect(QuicServer::builder());
    browser.rig.add_clients(1);
    let bytes = &bytes[..bytes.len().min(1200)];
    match kind % 3 {
        0 => drop(browser.request(&bytes[..bytes.len().min(100)])),
        1 => {
            let stream = browser.connection.streams().open(Dir::Uni);
            stream.map(|stream| browser.connection.send_stream(stream).write(bytes));
        }
        _ => {
            let path = Path { remote: SERVER.parse().unwrap(), local_ip: None };
            browser.socket.send(path, bytes);
            // Only a datagram of full size may start a connection.
            browser.socket.send(path, &[bytes, &[0; 1200]].concat()[..1200]);
        }
    }
    browser.run(6);
    assert!(browser.rig.clients[0].packets() > 0, "a bystander suffered");
}
