use tickwire_core::harness::Harness;
use tickwire_core::session::ReconnectTicket;
use tickwire_core::{Channel, Client, ClientEvent, DisconnectReason, Recipients, ServerEvent};

use crate::game::*;

fn outage(harness: &mut Harness, length_seconds: u64) {
    harness.set_link("rtt=100ms,loss=100%".parse().unwrap()).unwrap();
    harness.run_for(seconds(length_seconds));
    harness.set_link("rtt=100ms".parse().unwrap()).unwrap();
}

#[test]
fn a_ten_second_outage_breaks_nothing() {
    let (mut harness, player) = joined("rtt=100ms");
    harness.server.send_message(player, Channel::ReliableOrdered, &Count(1)).unwrap();
    outage(&mut harness, 10);
    harness.run(25);
    assert_eq!(client_counts(&mut harness.clients[0]), [1]);
    assert_eq!(server_events(&mut harness.server), []);
}

#[test]
fn a_reconnect_keeps_the_player_and_says_what_may_have_been_lost() {
    let (mut harness, player) = joined("rtt=100ms");
    let channel = Channel::ReliableOrdered;
    let arrived = harness.server.send_message(player, channel, &Count(1)).unwrap();
    harness.run(100);
    let old_link = harness.server.link_stats(player).unwrap();
    let down = harness.server.send_message(player, channel, &Count(2)).unwrap();
    let up = harness.clients[0].send_message(channel, &Count(3)).unwrap();
    outage(&mut harness, 20);
    assert_eq!(
        (harness.server.players().next(), harness.server.link_stats(player)),
        (Some(player), None)
    );
    let missed = harness.server.send_message(Recipients::All, channel, &Count(4)).unwrap();
    assert!(harness.run_until(seconds(2), |harness| harness.server.is_loaded(player)));

    let new_link = harness.server.link_stats(player).unwrap();
    assert!(new_link.connection != old_link.connection && new_link.received_packets < 10);
    let fresh = harness.server.send_message(player, channel, &Count(5)).unwrap();
    harness.run(50);
    let events = server_events(&mut harness.server);
    let [ServerEvent::Interrupted(..), ServerEvent::Reconnected(_, lost), ServerEvent::Loaded(_)] =
        &events[..]
    else {
        panic!("{events:?}")
    };
    assert_eq!(lost.unconfirmed(), [down]);
    assert_eq!(
        [arrived, down, missed, fresh].map(|receipt| lost.contains(receipt)),
        [false, true, true, false]
    );
    let events = client_events(&mut harness.clients[0]);
    let [ClientEvent::Interrupted(_), ClientEvent::Reconnected(lost)] = &events[..] else {
        panic!("{events:?}")
    };
    assert_eq!(lost.unconfirmed(), [up]);
    assert_eq!(harness.clients[0].player(), Some(player));
    assert_eq!(client_counts(&mut harness.clients[0]), [1, 5]);
    assert_eq!(server_counts(&mut harness.server), []);
}

#[test]
fn after_the_grace_period_both_ends_give_up() {
    let (mut harness, player) = joined("rtt=100ms");
    outage(&mut harness, 44);
    assert_eq!(harness.server.players().next(), Some(player));
    outage(&mut harness, 10);
    assert!(
        matches!(server_events(&mut harness.server).into_iter().find(|event| matches!(event, ServerEvent::Left(..))), Some(ServerEvent::Left(_, reason)) if reason.is_accident())
    );
    assert!(harness.clients[0].disconnect_reason().unwrap().is_accident());
}

#[test]
fn a_client_that_comes_back_too_late_is_told_so() {
    let (mut harness, _) = joined("off");
    harness.pause(0, seconds(50));
    harness.run_for(seconds(52));
    assert_eq!(harness.clients[0].disconnect_reason(), Some(&DisconnectReason::SeatExpired));
}

#[test]
fn a_held_seat_counts_toward_the_limit_and_a_restarted_game_can_take_it() {
    let mut harness = start(server().max_players(1), "off");
    let player = harness.join();
    let ticket = harness.clients.remove(0).ticket().unwrap().to_bytes();
    harness.add_client(Client::builder(schema())).unwrap();
    harness
        .add_client(Client::builder(schema()).resume(ReconnectTicket::from_bytes(&ticket).unwrap()))
        .unwrap();
    harness.run(10);
    assert_eq!(harness.clients[0].disconnect_reason(), Some(&DisconnectReason::ServerFull));
    assert_eq!(client_events(&mut harness.clients[1]), [ClientEvent::Joined(player)]);
    assert!(harness.server.is_loaded(player));
}

#[test]
fn a_ticket_takes_over_from_a_connection_that_still_seems_alive() {
    let (mut harness, player) = joined("rtt=40ms");
    let ticket = harness.clients[0].ticket().unwrap();
    harness.add_client(Client::builder(schema()).resume(ticket)).unwrap();
    harness.run(50);
    assert_eq!(harness.clients[0].disconnect_reason(), Some(&DisconnectReason::Replaced));
    assert!(harness.clients[1].is_connected() && harness.server.is_loaded(player));
}

#[test]
fn a_ticket_from_a_twin_server_with_the_same_seed_is_worthless() {
    let ((twin, _), (mut harness, player)) = (joined("off"), joined("off"));
    let forged = twin.clients[0].ticket().unwrap();
    assert_eq!(forged.player(), player);
    harness.add_client(Client::builder(schema()).resume(forged)).unwrap();
    harness.run(10);
    assert_eq!(harness.clients[1].disconnect_reason(), Some(&DisconnectReason::SeatExpired));
    assert!(harness.clients[0].is_connected());
}

#[test]
fn a_level_change_during_a_break_is_told_on_return() {
    let (mut harness, player) = joined("rtt=100ms");
    outage(&mut harness, 20);
    harness.server.change_level("docks").unwrap();
    harness.run_for(seconds(3));
    let told = [ClientEvent::LevelChanged("docks".into()), ClientEvent::WorldArrived];
    assert!(client_events(&mut harness.clients[0]).ends_with(&told));
    assert!(harness.server.is_loaded(player));
}
