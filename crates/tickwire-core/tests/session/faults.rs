//! Faults that other libraries have shipped.

use std::time::Duration;

use tickwire_core::{Channel, Client, LedgerDetail, Recipients, Server, ServerEvent, Tick};

use crate::game::*;
use crate::tap::join_through_tap;

#[test]
fn both_ends_can_move_to_another_thread() {
    let (mut harness, player) = joined("off");
    let (server, client): (Server, Client) = (harness.server, harness.clients.remove(0));
    let moved = std::thread::spawn(move || (server.players().next(), client.player()));
    assert_eq!(moved.join().unwrap(), (Some(player), Some(player)));
}

#[test]
fn ticks_pass_every_power_of_two_unharmed() {
    for bits in [8, 16, 31, 32] {
        let mut harness = start(server().first_tick(Tick((1 << bits) - 100)), "rtt=80ms");
        let player = harness.join();
        harness.run(200);
        let tick = harness.server.tick();
        harness.server.send_message(player, Channel::Sequenced, &Count(1)).unwrap();
        harness.run(5);
        assert_eq!(harness.clients[0].poll_message::<Count>().unwrap().tick, tick);
        assert!(
            (3..=5).contains(&(harness.clients[0].tick().unwrap().0 - harness.server.tick().0))
        );
    }
}

#[test]
fn a_client_at_five_frames_a_second_never_falls_further_behind() {
    let mut harness = start(server(), "off");
    harness.server.set_link_simulation("rtt=80ms,loss=2%".parse().unwrap()).unwrap();
    let player = harness.join();
    let mut got = Vec::new();
    for tick in 0..3000 {
        harness.server.send_message(player, Channel::ReliableOrdered, &Count(tick)).unwrap();
        if tick % 10 == 0 {
            let now = harness.now();
            harness.clients[0].receive(now);
            got.extend(client_counts(&mut harness.clients[0]));
            harness.clients[0].send(now);
            harness.pause(0, Duration::from_millis(300));
            assert!(tick as usize - got.len() < 35, "{} of {tick}", got.len());
        }
        harness.step();
    }
    assert!(got.is_sorted());
    let counters = harness.server.link_stats(player).unwrap().counters.unwrap();
    assert!(counters.resent * 4 < counters.reliable_sent, "{counters:?}");
}

#[test]
fn a_dead_client_or_a_full_send_buffer_does_not_disturb_the_others() {
    let mut harness = start(server(), "off");
    let (remote, players) = join_through_tap(&mut harness, 3);
    let peers = remote.controls().peers.clone();
    server_events(&mut harness.server);
    (remote.controls().jammed, remote.controls().dying) = (Some(peers[0]), Some(peers[1]));
    harness.pause(1, seconds(60));
    for number in 0..100 {
        harness
            .server
            .send_message(Recipients::All, Channel::ReliableOrdered, &Count(number))
            .unwrap();
        harness.step();
        assert_eq!(client_counts(&mut harness.clients[2]), [number]);
    }
    let events = server_events(&mut harness.server);
    assert!(
        matches!(events[..], [ServerEvent::Interrupted(player, _)] if player == players[1]),
        "{events:?}"
    );

    remote.controls().jammed = None;
    harness.run(20);
    assert_eq!(client_counts(&mut harness.clients[0]), Vec::from_iter(0..100));
    assert_eq!(harness.clients[0].link_stats().unwrap().recent_inbound_loss, Some(0.0));
}

#[test]
fn ten_thousand_joins_and_leaves_keep_memory_flat() {
    let server = server().ledger(LedgerDetail::Standard).reconnect_grace(Duration::from_millis(50));
    let (mut harness, schema) = (start(server, "off"), schema());
    let mut churn = |rounds| {
        let mut left = 0;
        for _ in 0..rounds {
            (0..20).for_each(|_| drop(harness.add_client(Client::builder(schema.clone()))));
            harness.run(3);
            let kicked = harness.clients[0].player().unwrap();
            harness.server.kick(kicked, "");
            harness.clients[1..10].iter_mut().for_each(Client::disconnect);
            harness.run(2);
            harness.clients.clear();
            harness.run(5);
            left += server_events(&mut harness.server)
                .iter()
                .filter(|event| matches!(event, ServerEvent::Left(..)))
                .count();
        }
        assert_eq!(left, rounds * 20);
    };
    churn(60);
    let memory = allocation_counter::measure(|| churn(500));
    assert!(memory.bytes_current < 8192, "{memory:?}");
}

#[test]
fn a_steady_tick_with_messages_allocates_nothing() {
    let mut harness = start(server().ledger(LedgerDetail::Standard), "off");
    for _ in 0..3 {
        harness.join();
    }
    let mut play = |ticks| {
        for _ in 0..ticks {
            for channel in
                [Channel::Sequenced, Channel::ReliableOrdered, Channel::ReliableUnordered]
            {
                harness.server.send_message(Recipients::All, channel, &Count(1)).unwrap();
                harness.clients[0].send_message(channel, &Count(2)).unwrap();
            }
            harness.step();
            while harness.server.poll_message::<Count>().is_some() {}
            for client in &mut harness.clients {
                while client.poll_message::<Count>().is_some() {}
            }
        }
    };
    play(300);
    assert_eq!(allocation_counter::measure(|| play(600)).count_total, 0);
}

#[test]
fn memory_that_a_burst_took_is_given_back() {
    let (mut harness, player) = joined("off");
    let large = blob(500_000);
    let memory = allocation_counter::measure(|| {
        harness.server.send_message(player, Channel::ReliableOrdered, &large).unwrap();
        harness.clients[0].send_message(Channel::ReliableOrdered, &large).unwrap();
        harness.run(100);
        assert!(
            harness.server.poll_message::<Blob>().is_some()
                && harness.clients[0].poll_message::<Blob>().is_some()
        );
        harness.run_for(seconds(140));
    });
    assert!(memory.bytes_max > 2_000_000 && memory.bytes_current < 200_000, "{memory:?}");
}
