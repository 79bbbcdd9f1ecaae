use tickwire_core::session::{CallError, Refusal, SendError};
use tickwire_core::{Channel, Client, Recipients, Replicate, Schema};

use crate::game::*;
use crate::tap::join_through_tap;

#[test]
fn a_message_goes_to_one_to_all_or_to_all_but_one() {
    let mut harness = start(server(), "rtt=40ms");
    let players = [harness.join(), harness.join()];
    let recipients = [players[0].into(), Recipients::All, Recipients::AllExcept(players[0])];
    for (number, to) in (0..).zip(recipients) {
        harness.server.send_message(to, Channel::ReliableOrdered, &Count(number)).unwrap();
    }
    harness.run(5);
    assert_eq!(client_counts(&mut harness.clients[0]), [0, 1]);
    assert_eq!(client_counts(&mut harness.clients[1]), [1, 2]);
}

#[test]
fn a_message_carries_its_tick_and_can_wait_for_it() {
    let (mut harness, player) = joined("rtt=100ms");
    let (server_tick, client_tick) = (harness.server.tick(), harness.clients[0].tick().unwrap());
    harness.server.send_message(player, Channel::Unreliable, &Count(1)).unwrap();
    harness.clients[0].send_message(Channel::Unreliable, &Count(2)).unwrap();
    harness.run(5);

    let got = harness.server.poll_message::<Count>().unwrap();
    assert_eq!((got.player, got.tick, got.reply_to), (player, client_tick, None));
    assert!(harness.clients[0].poll_message_until::<Count>(server_tick - 1).is_none());
    assert_eq!(
        harness.clients[0].poll_message_until::<Count>(server_tick).unwrap().tick,
        server_tick
    );
}

#[test]
fn messages_can_be_read_in_order_across_types() {
    let (mut harness, player) = joined("off");
    harness.server.send_message(player, Channel::ReliableOrdered, &Chat("first".into())).unwrap();
    harness.server.send_message(player, Channel::ReliableOrdered, &Count(2)).unwrap();
    harness.step();
    let client = &mut harness.clients[0];
    assert_eq!(client.next_message(), schema().message_id::<Chat>());
    client.poll_message::<Chat>().unwrap();
    assert_eq!(client.next_message(), schema().message_id::<Count>());
}

#[test]
fn calls_get_their_replies_both_ways_also_when_answered_later() {
    let (mut harness, player) = joined("rtt=100ms,loss=20%");
    let up = harness.clients[0].call(&Count(20), seconds(10)).unwrap();
    let down = harness.server.call(player, &Count(30), seconds(10)).unwrap();
    harness.run(100);
    assert_eq!(harness.clients[0].poll_reply::<Chat>(up), None);

    let asked = harness.server.poll_message::<Count>().unwrap();
    harness.server.reply(asked.reply_to.unwrap(), &Chat(asked.message.0.to_string())).unwrap();
    let asked = harness.clients[0].poll_message::<Count>().unwrap();
    harness.clients[0].reply(asked.reply_to.unwrap(), &Count(asked.message.0 + 1)).unwrap();
    harness.run(100);

    assert_eq!(harness.clients[0].poll_reply(up), Some(Ok(Chat("20".into()))));
    assert_eq!(harness.server.poll_reply(down), Some(Ok(Count(31))));
    assert_eq!(harness.server.poll_reply::<Count>(down), Some(Err(CallError::Forgotten)));
    assert!(harness.server.poll_message::<Count>().is_none());
}

#[test]
fn a_call_times_out_and_a_late_reply_changes_nothing() {
    let (mut harness, _) = joined("rtt=40ms");
    let call = harness.clients[0].call(&Count(1), seconds(1)).unwrap();
    harness.run(60);
    let asked = harness.server.poll_message::<Count>().unwrap();
    harness.server.reply(asked.reply_to.unwrap(), &Count(2)).unwrap();
    harness.run(10);
    assert_eq!(harness.clients[0].poll_reply::<Count>(call), Some(Err(CallError::TimedOut)));
}

#[test]
fn a_reply_of_another_type_is_an_error() {
    let (mut harness, _) = joined("off");
    let call = harness.clients[0].call(&Count(1), seconds(1)).unwrap();
    harness.step();
    let asked = harness.server.poll_message::<Count>().unwrap();
    harness.server.reply(asked.reply_to.unwrap(), &Count(2)).unwrap();
    harness.step();
    assert_eq!(harness.clients[0].poll_reply::<Chat>(call), Some(Err(CallError::WrongReply)));
}

#[test]
fn a_call_ends_with_its_connection_and_its_reply_never_reaches_the_next() {
    let mut harness = start(server(), "off");
    let (remote, players) = join_through_tap(&mut harness, 1);
    let call = harness.clients[0].call(&Count(1), seconds(60)).unwrap();
    harness.step();
    let asked = harness.server.poll_message::<Count>().unwrap();
    let peer = remote.controls().peers[0];
    remote.controls().dying = Some(peer);
    harness.run(20);

    assert!(harness.server.is_connected(players[0]));
    assert_eq!(harness.clients[0].poll_reply::<Count>(call), Some(Err(CallError::Disconnected)));
    assert_eq!(
        harness.server.reply(asked.reply_to.unwrap(), &Count(2)),
        Err(SendError::CallerGone)
    );
}

#[test]
fn versions_mix_by_name() {
    #[derive(Replicate, Debug, PartialEq)]
    #[replicate(rename = "Order")]
    struct NewOrder {
        item: u32,
        #[replicate(default = 1)]
        amount: u32,
    }
    #[derive(Replicate, Debug, PartialEq)]
    #[replicate(rename = "Order")]
    struct OldOrder {
        note: bool,
        item: u32,
    }
    let new = Schema::builder().message::<Count>().message::<NewOrder>().build().unwrap();
    let old = Schema::builder().message::<OldOrder>().message::<Chat>().build().unwrap();
    let mut harness = start(tickwire_core::Server::builder(new), "off");
    harness.add_client(Client::builder(old)).unwrap();
    harness.run(10);
    let player = harness.clients[0].player().unwrap();

    harness.clients[0]
        .send_message(Channel::ReliableOrdered, &OldOrder { note: true, item: 7 })
        .unwrap();
    harness
        .server
        .send_message(player, Channel::ReliableOrdered, &NewOrder { item: 8, amount: 5 })
        .unwrap();
    let call = harness.server.call(player, &Count(1), seconds(5)).unwrap();
    harness.run(3);

    assert_eq!(
        harness.server.poll_message().map(|got| got.message),
        Some(NewOrder { item: 7, amount: 1 })
    );
    assert_eq!(
        harness.clients[0].poll_message().map(|got| got.message),
        Some(OldOrder { note: false, item: 8 })
    );
    assert_eq!(
        harness.server.poll_reply::<Count>(call),
        Some(Err(CallError::Refused(Refusal::UnknownMessage)))
    );
    let unknown = harness.clients[0].send_message(Channel::Unreliable, &Chat(String::new()));
    assert!(matches!(unknown, Err(SendError::UnknownToServer(_))));
}

#[test]
fn a_type_outside_the_schema_is_named() {
    let (mut harness, player) = joined("off");
    let error = harness.server.send_message(player, Channel::Unreliable, &Health(1)).unwrap_err();
    assert!(error.to_string().contains("Health` is not a message of the schema"), "{error}");
}

#[test]
fn messages_that_the_game_never_reads_stay_bounded_and_hold_up_no_others() {
    let (mut harness, player) = joined("off");
    for number in 0..20_000 {
        harness.server.send_message(player, Channel::ReliableOrdered, &Count(number)).unwrap();
    }
    harness.server.send_message(player, Channel::ReliableOrdered, &Chat("last".into())).unwrap();
    harness.run(60);
    assert!(harness.clients[0].poll_message::<Chat>().is_some());
    assert_eq!(harness.clients[0].refusals().count(Refusal::Unread), 20_000 - 16_384);
    assert_eq!(client_counts(&mut harness.clients[0]).len(), 16_384);
}
