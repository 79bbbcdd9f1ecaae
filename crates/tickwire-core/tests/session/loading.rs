use tickwire_core::harness::Harness;
use tickwire_core::{Client, ClientEvent, DisconnectReason, PlayerId, ServerEvent};

use crate::game::*;

fn loading() -> (Harness, PlayerId) {
    let mut harness = start(server().tick_rate(10), "rtt=100ms");
    harness.add_client(Client::builder(schema()).manual_loading(true)).unwrap();
    harness.run_until(seconds(5), |harness| harness.clients[0].is_connected());
    let player = harness.clients[0].player().unwrap();
    (harness, player)
}

#[test]
fn a_client_that_blocks_to_load_as_soon_as_it_joins_is_not_dropped() {
    let (mut harness, player) = loading();
    harness.pause(0, seconds(120));
    harness.run_for(seconds(121));
    assert!(!harness.server.is_loaded(player));
    harness.clients[0].loaded();
    harness.run(5);
    assert_eq!(
        server_events(&mut harness.server),
        [ServerEvent::Joined(player), ServerEvent::Loaded(player)]
    );
    assert_eq!(client_events(&mut harness.clients[0]), [ClientEvent::Joined(player)]);
}

#[test]
fn a_load_that_never_ends_times_out() {
    let (mut harness, player) = loading();
    harness.run(5);
    harness.pause(0, seconds(1000));
    harness.run_for(seconds(301));
    assert_eq!(
        server_events(&mut harness.server).pop(),
        Some(ServerEvent::Interrupted(player, DisconnectReason::TimedOut))
    );
}

#[test]
fn a_level_change_waits_for_that_level_to_be_loaded() {
    let (mut harness, player) = loading();
    harness.clients[0].loaded();
    harness.server.change_level("docks").unwrap();
    harness.run(10);
    assert!(!harness.server.is_loaded(player), "that was for the level before");
    assert_eq!(
        client_events(&mut harness.clients[0]).pop(),
        Some(ClientEvent::LevelChanged("docks".into()))
    );

    harness.pause(0, seconds(60));
    harness.run_for(seconds(61));
    harness.clients[0].loaded();
    harness.run(5);
    assert!(harness.server.is_loaded(player));

    harness.join();
    assert_eq!(harness.clients[1].level(), Some("docks"));
}
