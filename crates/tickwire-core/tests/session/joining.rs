use tickwire_core::link::Budget;
use tickwire_core::transport::{InProcess, Transport, TransportEvent};
use tickwire_core::{
    Client, ClientBuilder, ClientEvent, DisconnectReason, JoinRequest, Replicate, Schema,
    ServerBuilder, ServerEvent,
};

use crate::game::*;

/// The reason that both ends give for a failed join.
fn refusal(server: ServerBuilder, client: ClientBuilder) -> DisconnectReason {
    let mut harness = start(server, "rtt=100ms,loss=20%");
    harness.add_client(client).unwrap();
    harness.run_for(seconds(10));
    let [ClientEvent::Disconnected(reason)] = &client_events(&mut harness.clients[0])[..] else {
        panic!("it joined")
    };
    assert!(
        matches!(&server_events(&mut harness.server)[..], [ServerEvent::JoinFailed(_, seen)] if seen == reason)
    );
    assert_eq!(harness.server.players().count(), 0);
    reason.clone()
}

fn requests(server: &mut tickwire_core::Server) -> Vec<JoinRequest> {
    let request =
        |event| if let ServerEvent::JoinRequested(request) = event { Some(request) } else { None };
    server_events(server).into_iter().filter_map(request).collect()
}

#[test]
fn both_ends_see_a_join_on_a_terrible_link() {
    let mut harness = start(server(), "rtt=2s,jitter=300ms,loss=40%,duplicate=10%");
    let player = harness.join();
    assert_eq!(
        server_events(&mut harness.server),
        [ServerEvent::Joined(player), ServerEvent::Loaded(player)]
    );
    assert_eq!(client_events(&mut harness.clients[0]), [ClientEvent::Joined(player)]);
}

#[test]
fn a_tool_without_a_schema_gets_the_servers_whatever_the_build() {
    let mut harness = start(server().build_id("1.2"), "off");
    harness.add_client(Client::without_schema()).unwrap();
    harness.run(5);
    assert_eq!(harness.clients[0].schema().unwrap().to_bytes(), schema().to_bytes());
}

#[test]
fn a_full_server_says_so() {
    assert_eq!(
        refusal(server().max_players(0), Client::builder(schema())),
        DisconnectReason::ServerFull
    );
}

#[test]
fn another_build_is_refused_with_both_names() {
    let reason = refusal(server().build_id("1.2"), Client::builder(schema()).build_id("1.1"));
    assert_eq!(
        reason.to_string(),
        "the server is build `1.2` and the client is build `1.1`; use the same build"
    );
    assert!(matches!(
        refusal(server().build_id("1.2"), Client::builder(schema())),
        DisconnectReason::BuildMismatch { .. }
    ));
}

#[test]
fn a_conflict_refuses_the_join_and_names_the_field() {
    #[derive(Replicate)]
    #[replicate(rename = "Door")]
    struct NewDoor {
        open: String,
    }
    #[derive(Replicate)]
    struct Door {
        open: bool,
    }
    let server =
        tickwire_core::Server::builder(Schema::builder().component::<Door>().build().unwrap());
    let reason =
        refusal(server, Client::builder(Schema::builder().component::<NewDoor>().build().unwrap()));
    assert!(
        matches!(&reason, DisconnectReason::SchemaConflict(text) if text.contains("Door.open")),
        "{reason}"
    );
}

#[test]
fn the_game_may_take_its_time_to_accept_or_refuse() {
    let mut harness = start(server().authenticate(true), "rtt=60ms,loss=10%");
    for password in ["right", "wrong"] {
        harness.add_client(Client::builder(schema()).credentials(password)).unwrap();
    }
    harness.run_for(seconds(20));
    assert!(harness.clients.iter().all(|client| client.schema().is_none()));

    let mut accepted = None;
    for request in requests(&mut harness.server) {
        assert_eq!(request.address.as_deref(), Some("in-process"));
        match &request.credentials[..] {
            b"right" => accepted = harness.server.accept(request.id),
            _ => harness.server.refuse(request.id, "wrong password"),
        }
        assert_eq!(harness.server.accept(request.id), None);
    }
    harness.run_for(seconds(2));
    assert_eq!(client_events(&mut harness.clients[0]), [ClientEvent::Joined(accepted.unwrap())]);
    assert_eq!(
        harness.clients[1].disconnect_reason(),
        Some(&DisconnectReason::Refused("wrong password".into()))
    );
}

#[test]
fn the_player_limit_holds_when_several_are_accepted_at_once() {
    let mut harness = start(server().authenticate(true).max_players(1), "off");
    (0..2).for_each(|_| drop(harness.add_client(Client::builder(schema()))));
    harness.run(3);
    let answers: Vec<_> = requests(&mut harness.server)
        .iter()
        .map(|request| harness.server.accept(request.id).is_some())
        .collect();
    harness.run(5);
    assert_eq!(answers, [true, false]);
    assert_eq!(harness.clients[1].disconnect_reason(), Some(&DisconnectReason::ServerFull));
}

#[test]
fn a_late_answer_never_admits_a_later_client() {
    let mut harness = start(server().authenticate(true), "off");
    harness.add_client(Client::builder(schema())).unwrap();
    harness.run_for(seconds(31));
    assert_eq!(harness.clients[0].disconnect_reason(), Some(&DisconnectReason::TimedOut));
    let stale = requests(&mut harness.server).remove(0);
    harness.add_client(Client::builder(schema())).unwrap();
    harness.run(3);
    assert_eq!(harness.server.accept(stale.id), None);
}

#[test]
fn peers_that_never_say_hello_are_bounded_and_closed() {
    let (mut harness, listener) = (start(server().tick_rate(1), "off"), InProcess::new());
    let mut mutes: Vec<_> = (0..2100).map(|_| listener.connector().connect()).collect();
    harness.server.listen(listener);
    let mut count_closed = |harness: &mut tickwire_core::harness::Harness, ticks| {
        harness.run(ticks);
        let mut closed = 0;
        for mute in &mut mutes {
            mute.poll(harness.now(), &mut |event| {
                closed += usize::from(matches!(event, TransportEvent::Closed(..)))
            });
        }
        closed
    };
    assert_eq!(count_closed(&mut harness, 1), 2100 - 2048);
    assert_eq!(count_closed(&mut harness, 16), 2048);
    harness.join();
}

#[test]
fn an_option_out_of_range_is_named() {
    let error = server().tick_rate(f64::NAN).build().unwrap_err();
    assert_eq!(error.to_string(), "`tick_rate` is NaN; it must be from 0.1 to 1000");
    assert!(server().ticks_per_snapshot(0).build().is_err());
    let error = start(server(), "off")
        .add_client(Client::builder(schema()).credentials(vec![0; 9000]))
        .unwrap_err();
    assert_eq!(
        error.to_string(),
        "`credentials` is 9000 bytes long; it must be at most 8192 bytes"
    );
}

#[test]
fn a_client_of_another_protocol_version_is_told_both_versions() {
    let (mut harness, listener) = (start(server(), "off"), InProcess::new());
    let (mut stranger, now) = (listener.connector().connect(), harness.now());
    harness.server.listen(listener);
    let mut peer = None;
    stranger.poll(now, &mut |event| {
        if let TransportEvent::Connected(server) = event {
            peer = Some(server)
        }
    });
    let hello = [0x02, 0, 0, 0x30, 0x9c, 0xff, 0xff, 11, 0, 7, 0, 0, 0];
    stranger.buffer(peer.unwrap()).unwrap()[..hello.len()].copy_from_slice(&hello);
    stranger.send(peer.unwrap(), hello.len(), now);
    harness.run(2);
    let reason = DisconnectReason::ProtocolMismatch { server: 3, client: 7 };
    assert_eq!(server_events(&mut harness.server), [ServerEvent::JoinFailed(None, reason)]);
}

#[test]
fn a_budget_of_nothing_stops_neither_a_join_nor_a_goodbye() {
    let mut harness = start(server().budget(Budget::BytesPerSecond(0)), "rtt=40ms");
    let player = harness.join();
    assert!(harness.now().since_origin().as_millis() < 200);
    assert_eq!(harness.server.link_stats(player).unwrap().send_rate_bytes_per_second, Some(256));
    harness.server.kick(player, "");
    harness.run_for(seconds(1));
    assert_eq!(
        harness.clients[0].disconnect_reason(),
        Some(&DisconnectReason::Kicked(String::new()))
    );
}
