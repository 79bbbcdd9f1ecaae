use std::io::Write;
use std::net::TcpStream;
use std::time::Duration;

use tickwire::inspect::Inspector;
use tickwire::{Server, Time};

use super::Host;
use crate::meadow::{self, Meadow};

#[test]
fn a_game_that_plays_on_while_watched_outlasts_a_reload_but_not_a_closed_page() {
    let mut server = Server::builder(meadow::schema().unwrap()).build().unwrap();
    let meadow = Meadow::new(&mut server, 5, Some(1)).unwrap();
    let inspector = Inspector::start("127.0.0.1:0").unwrap();
    let mut host = Host::new(server, Box::new(meadow), 0);
    host.show_to(Some(inspector.clone())).unwrap();
    host.plays_on_while_watched = true;
    let mut plays_at = |seconds: u64, is_watched: bool| {
        let _page = is_watched.then(|| {
            let mut page = TcpStream::connect(inspector.local_addr().unwrap()).unwrap();
            write!(page, "GET /api/v1/stream HTTP/1.1\r\nHost: localhost\r\n\r\n").unwrap();
            page
        });
        let has_noticed = |_| {
            std::thread::sleep(Duration::from_millis(20));
            inspector.is_watched() == is_watched
        };
        assert!((0..3000).any(has_noticed));
        host.tick(|| Time::from_millis(seconds * 1000), false).unwrap();
        host.is_playing()
    };
    assert!(plays_at(20, true) && plays_at(23, false) && plays_at(24, true));
    assert!(plays_at(28, false) && !plays_at(30, false));
}
