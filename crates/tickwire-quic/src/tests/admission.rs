use tickwire_core::link::Direction;
use tickwire_core::transport::Transport;

use super::rig::Rig;
use crate::QuicServer;

#[test]
fn a_crowd_is_let_in_at_the_set_pace_while_others_play() {
    let mut rig = Rig::empty(QuicServer::builder().handshakes_per_second(150), "off");
    rig.add_clients(1);
    rig.run(10, Some(10));
    let before = rig.clients[0].packets();

    rig.add_clients(150);
    for _ in 0..40 {
        let connected = rig.server.received.len();
        rig.run(1, Some(10));
        assert!(rig.server.received.len() <= connected + 6);
    }
    assert_eq!(rig.server.received.len(), 151);
    assert_eq!(rig.clients[0].packets(), before + 40);
    assert!(rig.take_sizes(150)[0] < 200, "a late comer proves its address first");
    assert_eq!(rig.server.transport.total_sent_bytes(), Some(rig.net.state().server_sent_bytes));
}

#[test]
fn a_full_server_says_so_and_has_room_again_when_a_client_leaves() {
    let mut rig = Rig::empty(QuicServer::builder().max_connections(2), "off");
    rig.add_clients(3);
    rig.run(10, Some(10));
    assert_eq!(rig.server.received.len(), 2);
    assert!(rig.clients[2].causes[0].contains("try again later"));

    rig.clients.remove(0);
    rig.run(60, Some(10));
    rig.add_clients(1);
    rig.run(10, Some(10));
    assert!(rig.clients[2].packets() > 0);
}

#[test]
fn a_handshake_that_stalls_gives_up_its_place() {
    let mut rig = Rig::empty(QuicServer::builder().max_connections(1), "down.loss=100%");
    rig.add_clients(1);
    rig.run(400, None);
    assert_eq!(rig.server.causes, [""; 0], "the layer above never knew of it");

    rig.net.state().spec = "off";
    rig.add_clients(1);
    rig.run(10, Some(10));
    assert!(rig.clients[1].packets() > 0);
}

#[test]
fn stray_datagrams_disturb_nobody() {
    let mut rig = Rig::playing(1, "off");
    let mut rng = fastrand::Rng::with_seed(1);
    let before = (rig.server.packets(), rig.clients[0].packets());
    for _ in 0..100 {
        for direction in [Direction::Outbound, Direction::Inbound].repeat(10) {
            let mut stray = vec![0; rng.usize(..1600)];
            rng.fill(&mut stray);
            if stray.len() > 6 && rng.bool() {
                stray[..6].copy_from_slice(&[0xc0, 0, 0, 0, 1, 8]);
            }
            let now = rig.now();
            rig.net.state().lines[0].link.push(direction, now, &stray);
        }
        rig.run(1, Some(10));
    }
    assert_eq!((rig.server.packets(), rig.clients[0].packets()), (before.0 + 100, before.1 + 100));
}
