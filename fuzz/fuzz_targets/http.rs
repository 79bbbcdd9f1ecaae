//! A request to the inspector of a running match, on a loopback port of its own.

#![no_main]

use std::io::{Read, Write};
use std::net::{Shutdown, SocketAddr, TcpStream};
use std::sync::LazyLock;
use std::time::Duration;

use tickwire::Server;
use tickwire::harness::Harness;
use tickwire::inspect::Inspector;

static INSPECTOR: LazyLock<SocketAddr> = LazyLock::new(|| {
    let inspector = Inspector::start("127.0.0.1:0").unwrap();
    let address = inspector.local_addr().unwrap();
    let mut harness = Harness::new(Server::builder(tickwire_fuzz::schema()).build().unwrap(), 1);
    inspector.attach(&mut harness.server);
    harness.join();
    std::thread::spawn(move || {
        let _serving = inspector;
        loop {
            harness.step();
            std::thread::sleep(Duration::from_millis(20));
        }
    });
    address
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut stream = TcpStream::connect(*INSPECTOR).unwrap();
    stream.write_all(input).and_then(|()| stream.shutdown(Shutdown::Write)).ok();
    let mut start = [0; 9];
    // A server that closes with bytes unread resets the connection.
    if stream.read_exact(&mut start).is_ok() {
        assert_eq!(&start, b"HTTP/1.1 ");
    }
});
