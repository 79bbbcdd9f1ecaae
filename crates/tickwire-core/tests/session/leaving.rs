use tickwire_core::session::SendError;
use tickwire_core::{Channel, Client, ClientEvent, DisconnectReason, Recipients, ServerEvent};

use crate::game::*;

#[test]
fn closing_delivers_reliable_data_and_then_the_reason_on_a_lossy_link() {
    let mut harness = start(server(), "rtt=200ms,jitter=50ms,loss=30%");
    for _ in 0..8 {
        harness.join();
    }
    harness
        .server
        .send_message(Recipients::All, Channel::ReliableUnordered, &blob(30_000))
        .unwrap();
    harness.server.close("match over");
    assert!(harness.run_until(seconds(15), |harness| harness.server.is_closed()));

    let reason = DisconnectReason::ServerClosed("match over".into());
    for client in &mut harness.clients {
        assert_eq!(client.disconnect_reason(), Some(&reason));
        assert!(client.poll_message::<Blob>().is_some());
    }
    let left =
        |event: &&ServerEvent| matches!(event, ServerEvent::Left(_, seen) if *seen == reason);
    assert_eq!(server_events(&mut harness.server).iter().filter(left).count(), 8);
}

#[test]
fn a_closing_server_turns_newcomers_away_and_does_not_wait_forever() {
    let (mut harness, _) = joined("off");
    harness.pause(0, seconds(600));
    harness.server.close("");
    harness.add_client(Client::builder(schema())).unwrap();
    assert!(harness.run_until(seconds(20), |harness| harness.server.is_closed()));
    assert_eq!(harness.clients[1].disconnect_reason().unwrap().to_string(), "the server closed");
}

#[test]
fn a_kicked_player_is_gone_at_once_and_is_told_why() {
    let (mut harness, player) = joined("rtt=100ms,loss=30%");
    harness.clients[0].send_message(Channel::ReliableOrdered, &Count(1)).unwrap();
    assert!(harness.server.kick(player, "cheating"));
    assert!(!harness.server.kick(player, "again"));
    let reason = DisconnectReason::Kicked("cheating".into());
    assert_eq!(server_events(&mut harness.server), [ServerEvent::Left(player, reason.clone())]);
    assert_eq!(
        harness.server.send_message(player, Channel::Unreliable, &Count(1)),
        Err(SendError::PlayerNotConnected(player))
    );

    harness.run_for(seconds(5));
    assert_eq!(client_events(&mut harness.clients[0]), [ClientEvent::Disconnected(reason)]);
    assert_eq!(server_events(&mut harness.server), []);
    assert_eq!(server_counts(&mut harness.server), []);
}

#[test]
fn a_reasons_words_are_cut_and_cannot_steer_a_terminal() {
    let (mut harness, player) = joined("off");
    harness.server.kick(player, &format!("\x1b[2J{}", "€".repeat(1000)));
    harness.run(5);
    let Some(DisconnectReason::Kicked(words)) = harness.clients[0].disconnect_reason() else {
        panic!("not kicked")
    };
    assert_eq!(*words, format!(" [2J{}", "€".repeat(340)));
}

#[test]
fn a_client_that_leaves_gets_its_last_message_through_and_frees_its_seat() {
    let (mut harness, player) = joined("rtt=100ms,loss=30%");
    harness.clients[0].send_message(Channel::ReliableOrdered, &Count(9)).unwrap();
    harness.clients[0].disconnect();
    assert_eq!(
        harness.clients[0].send_message(Channel::Unreliable, &Count(1)),
        Err(SendError::NotConnected)
    );
    harness.run_for(seconds(5));
    assert_eq!(server_counts(&mut harness.server), [9]);
    assert_eq!(
        server_events(&mut harness.server),
        [ServerEvent::Left(player, DisconnectReason::Left)]
    );
    assert_eq!(
        client_events(&mut harness.clients[0]),
        [ClientEvent::Disconnected(DisconnectReason::Left)]
    );
}

#[test]
fn at_total_loss_both_ends_time_out_after_fifteen_seconds() {
    let mut harness = start(server().reconnect_grace(seconds(0)), "off");
    let player = harness.join();
    harness.set_link("loss=100%".parse().unwrap()).unwrap();
    harness.run_for(seconds(14));
    assert!(harness.server.is_connected(player) && harness.clients[0].is_connected());
    harness.run_for(seconds(2));
    assert!(
        matches!(server_events(&mut harness.server).pop(), Some(ServerEvent::Left(_, reason)) if reason.is_accident())
    );
    assert!(harness.clients[0].disconnect_reason().unwrap().is_accident());
}

#[test]
fn an_idle_session_holds_on_a_few_small_packets() {
    let (mut harness, player) = joined("rtt=100ms,loss=10%");
    let before = harness.server.link_stats(player).unwrap();
    harness.run_for(seconds(100));
    let after = harness.server.link_stats(player).unwrap();
    assert_eq!(after.connection, before.connection);
    assert!(after.sent_bytes - before.sent_bytes < 100 * 64, "{after:?}");
}

#[test]
fn a_pause_of_the_whole_process_drops_nobody() {
    let (mut harness, player) = joined("rtt=100ms");
    let later = harness.now() + seconds(600);
    harness.server.receive(later);
    harness.clients[0].receive(later);
    assert!(harness.server.is_connected(player) && harness.clients[0].is_connected());
}

#[test]
fn a_leaving_client_that_is_dropped_at_once_still_says_goodbye() {
    let (mut harness, player) = joined("off");
    let client = &mut harness.clients[0];
    client.set_link_simulation("rtt=600ms".parse().unwrap()).unwrap();
    client.send_message(Channel::ReliableOrdered, &Count(1)).unwrap();
    harness.step();
    harness.clients.remove(0).disconnect();
    harness.step();
    harness.step();
    let left = ServerEvent::Left(player, DisconnectReason::Left);
    assert!(server_events(&mut harness.server).contains(&left));
}
