use tickwire_core::link::Budget;
use tickwire_core::session::SendError;
use tickwire_core::{Channel, DisconnectReason, Recipients, ServerEvent};

use crate::game::*;
use crate::tap::join_through_tap;

const BAD_LINK: &str = "rtt=160ms,jitter=120ms,loss=25%,duplicate=10%";

/// What each end gets of the numbers 0 to 499, sent one a tick.
fn exchange(channel: Channel, link: &str) -> [Vec<u32>; 2] {
    let (mut harness, player) = joined(link);
    for number in 0..500 {
        harness.server.send_message(player, channel, &Count(number)).unwrap();
        harness.clients[0].send_message(channel, &Count(number)).unwrap();
        harness.step();
    }
    harness.run(300);
    [client_counts(&mut harness.clients[0]), server_counts(&mut harness.server)]
}

#[test]
fn reliable_ordered_messages_arrive_once_and_in_order() {
    for got in exchange(Channel::ReliableOrdered, BAD_LINK) {
        assert_eq!(got, Vec::from_iter(0..500));
    }
}

#[test]
fn reliable_unordered_messages_arrive_once_and_pass_a_lost_one() {
    for mut got in exchange(Channel::ReliableUnordered, "rtt=160ms,loss=25%,duplicate=10%") {
        assert!(!got.is_sorted());
        got.sort_unstable();
        assert_eq!(got, Vec::from_iter(0..500));
    }
}

#[test]
fn unreliable_messages_arrive_at_most_once_in_any_order() {
    for mut got in exchange(Channel::Unreliable, BAD_LINK) {
        assert!(!got.is_sorted());
        got.sort_unstable();
        assert!(got.is_sorted_by(|a, b| a < b));
        assert!((340..430).contains(&got.len()), "{}", got.len());
    }
}

#[test]
fn a_sequenced_message_that_is_overtaken_is_dropped() {
    for got in exchange(Channel::Sequenced, "rtt=160ms,jitter=120ms") {
        assert!(got.is_sorted_by(|a, b| a < b));
        assert!((150..450).contains(&got.len()), "{}", got.len());
    }
}

/// How many ticks a reliable message takes when its first `losses` packets are lost.
fn ticks_to_arrive(rtt_ms: u64, is_busy: bool, losses: u32) -> u64 {
    let mut harness = start(server(), "off");
    let (remote, players) = join_through_tap(&mut harness, 1);
    harness.set_link(format!("rtt={rtt_ms}ms").parse().unwrap()).unwrap();
    let mut sent_at = None;
    for tick in 0..1000 {
        if is_busy {
            harness
                .server
                .send_message(players[0], Channel::Unreliable, &Chat(String::new()))
                .unwrap();
        }
        if tick == 800 {
            harness.server.send_message(players[0], Channel::ReliableOrdered, &Count(1)).unwrap();
            (sent_at, remote.controls().losses) = (Some(tick), losses);
        }
        harness.step();
        if harness.clients[0].poll_message::<Count>().is_some() {
            return tick - sent_at.unwrap();
        }
    }
    panic!("it never arrived");
}

#[test]
fn a_loss_costs_at_most_a_round_trip_and_a_quarter_and_three_ticks() {
    for (rtt_ms, is_busy) in
        [0, 30, 100, 250, 600].into_iter().flat_map(|rtt_ms| [(rtt_ms, false), (rtt_ms, true)])
    {
        let later_ms =
            (ticks_to_arrive(rtt_ms, is_busy, 1) - ticks_to_arrive(rtt_ms, is_busy, 0)) * 20;
        assert!(
            (rtt_ms..=rtt_ms * 5 / 4 + 60).contains(&later_ms),
            "{later_ms} ms at {rtt_ms} ms, busy: {is_busy}"
        );
    }
}

#[test]
fn a_mebibyte_crosses_a_lossy_link_and_small_unordered_messages_pass_it() {
    let (mut harness, player) = joined("rtt=60ms,jitter=10ms,loss=10%");
    let large = blob(1 << 20);
    harness.server.send_message(player, Channel::ReliableUnordered, &large).unwrap();
    harness.server.send_message(player, Channel::ReliableUnordered, &Count(1)).unwrap();
    harness.clients[0].send_message(Channel::ReliableOrdered, &large).unwrap();
    harness.run(20);
    assert_eq!(client_counts(&mut harness.clients[0]), [1]);
    assert!(harness.clients[0].poll_message::<Blob>().is_none());

    harness.run_for(seconds(4));
    assert!(harness.clients[0].poll_message::<Blob>().unwrap().message == large);
    assert!(harness.server.poll_message::<Blob>().unwrap().message == large);
}

#[test]
fn a_message_in_flight_survives_the_path_becoming_narrower() {
    let mut harness = start(server(), "off");
    let (remote, players) = join_through_tap(&mut harness, 1);
    harness.set_link("rtt=100ms,loss=30%".parse().unwrap()).unwrap();
    harness.server.send_message(players[0], Channel::ReliableOrdered, &blob(50_000)).unwrap();
    harness.run(3);
    remote.controls().packet_bytes = Some(512);
    harness.run(300);
    assert!(harness.clients[0].poll_message::<Blob>().unwrap().message == blob(50_000));
}

#[test]
fn what_is_too_large_fails_at_send_with_the_limit_named() {
    let (mut harness, player) = joined("off");
    let huge = harness
        .server
        .send_message(player, Channel::ReliableOrdered, &blob(1_300_000))
        .unwrap_err();
    assert_eq!(
        huge.to_string(),
        "message `Blob` is 1.2 MiB; the limit is 1 MiB (raise `max_message_bytes`)"
    );
    let wide = harness.clients[0].send_message(Channel::Unreliable, &blob(1100)).unwrap_err();
    assert!(wide.to_string().contains("must fit a packet, which takes 1042 bytes"), "{wide}");
    let to_all = harness.server.send_message(Recipients::All, Channel::Sequenced, &blob(1100));
    assert!(matches!(to_all, Err(SendError::TooLargeForPacket { .. })));
}

#[test]
fn a_client_obeys_the_servers_message_limit() {
    let mut harness = start(server().max_message_bytes(1000), "off");
    harness.join();
    let result = harness.clients[0].send_message(Channel::ReliableOrdered, &blob(2000));
    assert!(matches!(result, Err(SendError::TooLarge { limit_bytes: 1000, .. })));
}

#[test]
fn a_full_queue_pushes_back_and_loses_nothing() {
    let (mut harness, _) = joined("off");
    let mut accepted = 0;
    while harness.clients[0].send_message(Channel::ReliableOrdered, &Count(accepted)).is_ok() {
        accepted += 1;
    }
    let refused = harness.clients[0].send_message(Channel::ReliableOrdered, &Count(0));
    assert!(matches!(refused, Err(SendError::QueueFull { .. })));
    let mut got = Vec::new();
    harness.run_until(seconds(10), |harness| {
        got.extend(server_counts(&mut harness.server));
        got.len() == accepted as usize
    });
    assert!(got == Vec::from_iter(0..accepted));
    assert!(harness.clients[0].send_message(Channel::ReliableOrdered, &Count(0)).is_ok());
}

#[test]
fn one_slow_client_does_not_hold_up_a_message_to_all() {
    let mut harness = start(server().budget(Budget::Unlimited), "off");
    let [slow, quick] = [harness.join(), harness.join()];
    harness.pause(0, seconds(10));
    server_events(&mut harness.server);
    let mut got = 0;
    for _ in 0..80 {
        for _ in 0..500 {
            harness
                .server
                .send_message(Recipients::All, Channel::ReliableOrdered, &Count(0))
                .unwrap();
        }
        harness.step();
        got += client_counts(&mut harness.clients[1]).len();
    }
    assert_eq!(
        server_events(&mut harness.server),
        [ServerEvent::Left(slow, DisconnectReason::TooSlow)]
    );
    assert!(harness.server.is_connected(quick));
    assert_eq!(got, 40_000);
}
