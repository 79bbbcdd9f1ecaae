use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ffi::{CStr, CString};
use std::io::{Read, Write};
use std::ptr::{from_mut, from_ref, null};

use tickwire_c::*;

use crate::game::*;

const STILL: Keys = Keys { right: 0, throw: false };
const RIGHT: Keys = Keys { right: 1, throw: false };

fn on_a_slow_link(players: usize) -> Match {
    Match::new(&options(TW_SERVE), players, c"rtt=200ms")
}

#[test]
fn a_runner_moves_before_the_server_knows_and_is_never_corrected() {
    let mut game = on_a_slow_link(2);
    let (runner, rollbacks) = (game.runners[0], game.clients[0].info().rollbacks);
    game.run(3, RIGHT);
    assert_eq!(game.clients[0].get(TW_NOW, X, runner), Some(0.3));
    assert_eq!(game.server.get(TW_NOW, X, runner), Some(0.0));
    game.run(60, STILL);
    assert_eq!(game.clients[1].get(TW_DRAWN, X, runner), Some(0.3));
    assert_eq!(game.clients[0].info().rollbacks, rollbacks);
}

#[test]
fn the_server_rewinds_to_what_a_player_drew() {
    let mut game = on_a_slow_link(2);
    game.run(60, RIGHT);
    let (runner, watcher) = (game.runners[0], game.clients[1].info().player);
    let drawn: Vec<_> =
        (0..30).map(|_| (game.run(1, RIGHT), game.clients[1].get(TW_DRAWN, X, runner)).1).collect();
    let mut seen = 0.0_f32;
    ok(unsafe { tw_seen_by(game.server.0, watcher, X, runner, from_mut(&mut seen).cast(), 4) });
    assert!(game.server.get(TW_NOW, X, runner).unwrap() - seen > 1.2, "{seen}");
    assert!(drawn.iter().any(|x| (x.unwrap() - seen).abs() < 0.06), "{seen} {drawn:?}");
}

#[test]
fn a_press_throws_one_ball_at_once_which_then_takes_the_servers_id() {
    let mut game = on_a_slow_link(1);
    game.run(1, Keys { throw: true, ..STILL });
    game.server.set(X, game.runners[0], 5.0);
    game.run(1, STILL);
    let (provisional, _) = game.clients[0].list(TW_NOW, BALL).next().unwrap();
    assert_eq!(game.server.list(TW_NOW, BALL).count(), 0);
    game.run(60, STILL);
    let matched = game.clients[0].next(TW_SPAWN_MATCHED).unwrap();
    assert_eq!(matched.provisional, provisional);
    assert_eq!(game.clients[0].list(TW_DRAWN, BALL).collect::<Vec<_>>(), [(matched.entity, 5.0)]);
    assert_eq!(game.sounds, 1);
}

#[test]
fn a_player_is_sent_what_is_near_their_teams_secrets_and_whole_families() {
    let mut game = Match::new(&options(TW_SERVE), 2, c"off");
    let (server, [red, blue]) = (game.server, [game.clients[0], game.clients[1]]);
    let [car, flag, spy, chest] = [(); 4].map(|()| server.spawn(0, 0));
    [(car, 8.0), (flag, 0.0), (spy, 0.0), (chest, 0.0)]
        .into_iter()
        .for_each(|(it, x)| server.set(X, it, x));
    server.set(BOOST, game.runners[0], 7.0);
    server.set(BOOST, TW_MATCH, 1.0);
    server.set(BALL, TW_MATCH, 3.0);
    ok(tw_set_parent(server.0, flag, car));
    ok(tw_set_visibility(server.0, car, TW_NEARBY, 0, 0));
    ok(tw_set_visibility(server.0, spy, TW_OWNER, 2, 0));
    ok(tw_set_visibility(server.0, chest, TW_EVERYONE, 0, 9));
    ok(tw_set_room(server.0, red.info().player, 9, 1));
    for (index, (team, radius)) in [(1, 10.0), (2, 5.0)].into_iter().enumerate() {
        let player = game.clients[index].info().player;
        ok(tw_set_team(server.0, player, team));
        ok(tw_set_view(server.0, player, game.runners[index], radius));
    }
    game.run(30, STILL);
    let sees =
        |client: World| [car, flag, spy, chest].map(|it| client.get(TW_DRAWN, X, it).is_some());
    assert_eq!((sees(red), sees(blue)), ([true, true, false, true], [false, false, true, false]));
    assert_eq!([red, blue].map(|it| it.get(TW_NOW, BOOST, game.runners[0])), [Some(7.0), None]);
    assert_eq!(blue.get(TW_DRAWN, BALL, TW_MATCH), Some(3.0));

    ok(tw_reveal(server.0, blue.info().player, car, 1));
    game.run(30, STILL);
    let mut parent = 0;
    ok(unsafe { tw_parent(blue.0, flag, &mut parent) });
    assert_eq!(parent, car);
}

#[test]
fn a_call_gets_its_reply_or_the_reason_for_none() {
    let mut game = on_a_slow_link(1);
    let (server, client, mut calls) = (game.server, game.clients[0], [0; 2]);
    for (call, question) in calls.iter_mut().zip([6_u32, 7]) {
        ok(unsafe { tw_call(client.0, 0, NOTE, from_ref(&question).cast(), 4, NOTE, 1000, call) });
    }
    game.run(20, STILL);
    let asked = server.next(TW_RECEIVED).unwrap();
    let reply = || unsafe {
        tw_reply(server.0, asked.request, NOTE, from_ref(&(note(&asked) * 7)).cast(), 4)
    };
    assert_eq!((asked.player, reply(), reply()), (client.info().player, TW_OK, TW_BAD_ARGUMENT));
    game.run(60, STILL);
    let answer = client.next(TW_REPLY).unwrap();
    assert_eq!((answer.request, note(&answer)), (calls[0], 42));
    assert_eq!(client.next(TW_CALL_FAILED).unwrap().request, calls[1]);
}

#[test]
fn a_message_reaches_only_whom_it_is_for_and_only_from_an_entitys_owner() {
    let mut game = on_a_slow_link(2);
    ok(game.server.send(TW_TO_ALL, game.clients[0].info().player, game.runners[0], 1));
    game.clients.iter().for_each(|client| _ = ok(client.send(TW_TO_SERVER, 0, game.runners[1], 2)));
    game.run(40, STILL);
    assert!(game.clients[0].next(TW_RECEIVED).is_none());
    let heard = game.clients[1].next(TW_RECEIVED).unwrap();
    assert_eq!((heard.entity, heard.player, note(&heard)), (game.runners[0], 0, 1));
    assert_eq!(game.server.next(TW_RECEIVED).unwrap().player, game.clients[1].info().player);
    assert!(game.server.next(TW_RECEIVED).is_none());
}

#[test]
fn a_host_gets_in_unasked_and_has_no_bad_link_while_guests_are_vetted() {
    let host =
        World::open(&tw_options { flags: TW_TICK_ON_UPDATE | TW_AUTHENTICATE, ..options(TW_HOST) });
    ok(unsafe { tw_simulate_link(host.0, c"rtt=200ms".as_ptr()) });
    let join = |word: &CStr| tw_options {
        local_server: host.0,
        credentials: word.as_ptr(),
        ..options(TW_JOIN)
    };
    let ([friend, stranger], mut runner) =
        ([c"sesame", c"barley"].map(|it| World::open(&join(it))), 0);
    for frame in 0..300 {
        host.update(frame, if frame < 297 { STILL } else { RIGHT }, &mut |it| _ = rules(it));
        [friend, stranger].iter().for_each(|it| it.update(frame, STILL, &mut |_| ()));
        while let Some(event) = host.poll() {
            if event.kind == TW_JOIN_REQUESTED {
                let refusal =
                    if text(&event) == "sesame" { null() } else { c"wrong word".as_ptr() };
                ok(unsafe { tw_admit(host.0, event.request, refusal, &mut 0) });
            } else if event.kind == TW_CONNECTED {
                runner = host.spawn(event.player, 0);
                host.set(X, runner, 0.0);
            }
        }
    }
    assert_eq!(host.get(TW_NOW, X, runner), Some(0.3));
    assert_eq!([host, friend].map(|it| it.info().state), [TW_STATE_CONNECTED; 2]);
    assert!(text(&stranger.next(TW_DISCONNECTED).unwrap()).contains("wrong word"));
}

#[test]
fn a_recorded_match_plays_and_seeks() {
    let folder = tempfile::tempdir().unwrap();
    let path = CString::new(folder.path().join("match.replay").to_str().unwrap()).unwrap();
    let mut game =
        Match::new(&tw_options { record: path.as_ptr(), ..options(TW_SERVE) }, 1, c"off");
    game.run(10, RIGHT);
    game.run(20, STILL);
    ok(tw_close(game.server.0));

    let replay = World::open(&tw_options { address: path.as_ptr(), ..options(TW_PLAY) });
    ok(tw_set_speed(replay.0, 0.0));
    for (frame, tick, x) in [(0, replay.info().last_tick, 1.0), (10, 150, 0.0)] {
        ok(tw_seek(replay.0, tick));
        (frame..frame + 10).for_each(|frame| replay.update(frame, STILL, &mut |_| panic!()));
        assert_eq!(replay.get(TW_DRAWN, X, game.runners[0]), Some(x));
    }
}

#[test]
fn one_option_serves_the_panel_with_the_games_own_names() {
    let server = tw_options { inspect: c"127.0.0.1:0".as_ptr(), ..options(TW_SERVE) };
    let mut game = Match::new(&server, 1, c"off");
    let url = unsafe { CStr::from_ptr(game.server.info().panel_url) }.to_str().unwrap();
    let address = url.trim_start_matches("http://").trim_end_matches('/');
    let has_field = (0..500).any(|_| {
        game.run(20, RIGHT);
        let (mut page, mut answer) =
            (std::net::TcpStream::connect(address).unwrap(), String::new());
        write!(page, "GET /api/v1/ledger HTTP/1.1\r\nHost: {address}\r\nConnection: close\r\n\r\n")
            .unwrap();
        page.read_to_string(&mut answer).unwrap();
        answer.contains("X.value")
    });
    assert!(has_field);
}

struct Counting;

thread_local! {
    static ALLOCATIONS: Cell<u64> = const { Cell::new(0) };
}

unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn a_steady_tick_allocates_nothing() {
    let mut game = Match::new(&options(TW_SERVE), 2, c"off");
    let mut play = |frames| {
        for _ in 0..frames {
            game.run(1, RIGHT);
            ok(game.clients[0].send(TW_TO_SERVER, 0, 0, 1));
            assert_eq!(game.clients[1].list(TW_DRAWN, X).count(), 2);
            while game.server.poll().or_else(|| game.clients[1].poll()).is_some() {}
        }
        ALLOCATIONS.get()
    };
    assert_eq!(play(3000), play(300));
}
