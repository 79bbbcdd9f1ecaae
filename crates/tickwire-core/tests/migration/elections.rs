//! Who hosts after what.

use tickwire_core::{DisconnectReason, PlayerId};

use crate::game::Hits;
use crate::party::{Party, RATE_HZ};

const LINK: &str = "rtt=100ms,loss=2%";

/// The seconds that it took, and the ticks that were lost.
fn lose_host(party: &mut Party, how: impl FnOnce(&mut Party, usize)) -> (f64, u64) {
    let [old] = party.hosts()[..] else { panic!("there are hosts {:?}", party.hosts()) };
    let last = party.server(old).tick();
    let promotions =
        |party: &Party| party.members.iter().map(|it| it.promotions.len()).sum::<usize>();
    let before = promotions(party);
    how(party, old);
    let seconds = party.seconds_to_resume(old);
    party.members[old].is_running = false;
    party.run(4);
    let [new] = party.hosts()[..] else { panic!("there are hosts {:?}", party.hosts()) };
    assert_eq!(promotions(party), before + 1);
    let (server, mirror) = party.members[new].hosted.as_ref().unwrap();
    // The count is server-only, and the town has been stepped on every tick too.
    assert_eq!(server.singleton(), Some(Hits(server.tick().0 as u32)));
    assert_eq!(mirror.world().tick(), server.tick());
    for member in party.members.iter().filter(|it| it.is_running) {
        assert!(member.is_playing() && member.mirror.lag_ticks().is_some());
    }
    (seconds, last.0 - party.members[new].promotions.last().unwrap().0)
}

fn kill(party: &mut Party, member: usize) {
    party.members[member].is_running = false;
}

#[test]
fn a_host_that_leaves_loses_nothing_down_to_the_last_player() {
    let mut party = Party::new(4, LINK, 1);
    for left in [3, 2, 1] {
        let (seconds, lost) = lose_host(&mut party, Party::leave);
        assert!(seconds <= 1.5 && lost == 0, "{seconds} s, {lost} ticks");
        assert_eq!(party.server(party.hosts()[0]).players().count(), left);
    }
    let last = party.hosts()[0];
    party.leave(last);
    party.run(1);
    assert!(party.members.iter().all(|it| !it.migration.is_leaving()));
}

#[test]
fn the_second_successor_takes_what_was_passed_to_a_dead_first() {
    let mut party = Party::new(5, LINK, 8);
    let (seconds, lost) = lose_host(&mut party, |party, host| {
        kill(party, party.successors(host)[0]);
        party.leave(host);
    });
    assert!(seconds < 5.0 && lost == 0, "{seconds} s, {lost} ticks");
}

#[test]
fn a_successor_who_missed_the_hosts_word_learns_it_from_the_second() {
    let mut party = Party::new(3, LINK, 9);
    let first = party.successors(0)[0];
    party.cut(|a, b| (a, b) == (first, 0));
    party.leave(0);
    party.run(6);
    assert_eq!(party.hosts(), [first]);
    assert!(party.members[1..].iter().all(|it| it.is_playing()));
}

#[test]
fn a_killed_host_is_replaced_and_so_is_the_next_with_its_first_successor() {
    let mut party = Party::new(8, LINK, 2);
    let (seconds, lost) = lose_host(&mut party, kill);
    assert!((2.0..5.0).contains(&seconds) && lost <= RATE_HZ, "{seconds} s, {lost} ticks");
    let (seconds, lost) = lose_host(&mut party, |party, host| {
        kill(party, party.successors(host)[0]);
        kill(party, host);
    });
    assert!(seconds < 8.0 && lost <= RATE_HZ, "{seconds} s, {lost} ticks");
}

#[test]
fn one_players_stall_deposes_nobody() {
    for size in [2, 3, 8] {
        let mut party = Party::new(size, LINK, 3);
        let stalled = party.successors(0)[0];
        party.split(|member| usize::from(member == stalled));
        party.run(10);
        party.split(|_| 0);
        party.run(3);
        assert_eq!(party.hosts(), [0]);
        assert!(party.members.iter().all(|it| it.is_playing() && it.promotions.is_empty()));
    }
}

#[test]
fn a_host_that_was_cut_off_steps_down_and_brings_its_players() {
    let mut party = Party::new(7, LINK, 4);
    let successors = party.successors(0);
    let loyal = (1..).find(|it| !successors.contains(it)).unwrap();
    party.split(|member| usize::from(member == 0 || member == loyal));
    party.run(12);
    assert_eq!(party.hosts(), [0, successors[0]]);
    party.split(|_| 0);
    party.run(6);
    assert_eq!(party.hosts(), [successors[0]]);
    assert!(party.members.iter().all(|it| it.is_playing()));
    assert!(party.members.iter().all(|it| party.server(successors[0]).is_connected(it.player())));
}

#[test]
fn a_minority_elects_nobody() {
    let mut party = Party::new(7, LINK, 5);
    let successors = party.successors(0);
    party.split(|member| usize::from(successors.contains(&member)));
    party.run(20);
    assert_eq!(party.hosts(), [0]);
}

#[test]
fn the_game_picks_who_may_succeed_and_with_nobody_the_match_ends() {
    let party = Party::with(5, LINK, 6, |it| it.may_succeed(|player| player == PlayerId(4)));
    assert_eq!(party.members[1].migration.successors(), [PlayerId(4)]);
    let mut party = Party::with(3, LINK, 6, |it| it.may_succeed(|_| false));
    party.leave(0);
    party.run(2);
    assert_eq!(
        party.members[1].client.disconnect_reason(),
        Some(&DisconnectReason::ServerClosed("the host left".into()))
    );
}

#[test]
fn successors_cost_no_more_than_their_budget() {
    let mut party = Party::with(3, LINK, 7, |it| it.bytes_per_second(60));
    let bytes = |party: &Party| {
        party
            .server(0)
            .ledger()
            .unwrap()
            .overhead()
            .find(|it| it.name == "successors")
            .unwrap()
            .bits
            / 8
    };
    party.run(60);
    let before = bytes(&party);
    party.run(60);
    // Each of the three is sent four beats a second too.
    assert!(
        (2 * 50..2 * 60 + 3 * 25).contains(&((bytes(&party) - before) / 60)),
        "{}",
        (bytes(&party) - before) / 60
    );
}
