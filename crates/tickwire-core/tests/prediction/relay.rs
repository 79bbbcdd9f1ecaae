use std::collections::BTreeMap;
use std::time::Duration;

use tickwire_core::link::Budget;
use tickwire_core::prediction::{RollbackCause, Step};
use tickwire_core::replication::Visibility;
use tickwire_core::{Client, LedgerDetail, Server, ServerBuilder};

use crate::yard::{self, Place, Stick, Yard};

fn pair(server: ServerBuilder) -> Yard {
    Yard::new(server, yard::client(), "rtt=150ms", &[0.0, 10.0])
}

#[test]
fn inputs_are_relayed_only_if_asked_for_and_without_their_private_fields() {
    let stick = Stick { duck: true, secret: 7, ..Stick::default() };
    let public = Stick { secret: 0, ..stick };
    for (server, other) in
        [(Server::builder(yard::schema()), None), (yard::relaying(), Some(public))]
    {
        let mut yard = pair(server);
        yard.play(30, |_| stick);
        assert_eq!(yard.given, [[Some(stick), other], [other, Some(stick)]]);
        let played = yard.harness.server.simulate(|world| world.input(yard.walkers[0]));
        assert_eq!(played.unwrap(), Some(stick));
    }
}

#[test]
fn a_hidden_players_input_goes_only_to_those_who_see_something_of_theirs() {
    let mut yard = Yard::new(yard::relaying(), yard::client(), "rtt=150ms", &[0.0, 5.0, 10.0]);
    yard.harness.server.set_visibility(yard.walkers[0], Visibility::team(1)).unwrap();
    yard.harness.server.set_team(yard.players[1], Some(1));
    for _ in 0..60 {
        yard.play(1, |_| Stick::walking(-1));
        assert_ne!(yard.given[2][0], Some(Stick::walking(-1)));
    }
    assert_eq!([yard.given[1][0], yard.given[2][0]], [Some(Stick::walking(-1)), None]);

    let flag = yard.harness.server.spawn();
    yard.harness.server.set_owner(flag, Some(yard.players[0])).unwrap();
    yard.play(10, |_| Stick::walking(-1));
    assert_eq!(yard.given[2][0], Some(Stick::walking(-1)));
}

#[test]
fn a_wrong_guess_is_replayed_before_its_snapshot_comes_and_names_the_player() {
    let mut yard = pair(yard::relaying());
    let turn = |index| Stick::walking(-i8::from(index == 0));
    yard.play(1, turn);
    let turned_on = yard.harness.clients[0].predicted_tick().unwrap();
    assert_eq!(yard.rollbacks_in(40, turn), 1);
    let rollback = yard.harness.clients[1].rollbacks().recent().next_back().unwrap();
    assert_eq!(rollback.cause, RollbackCause::InputGuessed);
    assert!(rollback.tick + 2 <= turned_on, "{rollback}, for tick {turned_on}");
    let (tick, walker) = (rollback.tick, yard.walkers[0]);
    assert_eq!(
        rollback.to_string(),
        format!("tick {tick}: entity {walker} was predicted again; player 1's input was guessed")
    );
}

#[test]
fn an_input_that_the_step_never_reads_causes_no_rollback() {
    let mut yard =
        Yard::new(yard::relaying(), Client::builder(yard::schema()), "rtt=150ms", &[0.0, 50.0]);
    yard.players.clear();
    yard.rest(30);
    let mut rng = fastrand::Rng::with_seed(1);
    assert_eq!(yard.rollbacks_in(100, |_| Stick::walking(rng.i8(-1..=1))), 0);
}

#[test]
fn anothers_press_is_on_one_tick_and_is_not_repeated() {
    let (mut yard, mut throws) = (pair(yard::relaying()), BTreeMap::new());
    for tick in 0..60 {
        yard.harness.step();
        yard.harness.server.simulate(yard::step).unwrap();
        let stick = Stick { throw: tick == 0, ..Stick::default() };
        yard.harness.clients[0].predict(&stick, yard::step).unwrap();
        let watch = |world: &mut Step<Stick>| {
            throws.insert(world.tick(), world.input(yard.walkers[0]).unwrap().throw);
        };
        yard.harness.clients[1].predict(&Stick::default(), watch).unwrap();
    }
    assert_eq!(throws.values().filter(|&&throw| throw).count(), 1);
}

#[test]
fn others_stop_predicting_the_walk_of_a_player_who_has_gone() {
    for says_goodbye in [false, true] {
        let mut yard = pair(yard::relaying());
        let walk = |index| Stick::walking(-i8::from(index == 0));
        yard.play(30, walk);
        match says_goodbye {
            true => yard.harness.clients[0].disconnect(),
            false => yard.harness.pause(0, Duration::MAX),
        }
        yard.play(90, walk);
        assert_eq!(yard.given[1][0].unwrap_or_default(), Stick::default());
        assert_eq!(yard.rollbacks_in(60, walk), 0);
    }
}

#[test]
fn a_client_judges_anothers_aim_by_what_that_player_saw() {
    let mut yard = pair(yard::relaying());
    yard.harness.clients[0].set_link_simulation("rtt=300ms".parse().unwrap()).unwrap();
    let walk = |index| Stick::walking((index == 1).into());
    yard.play(300, walk);
    let (aimer, target, mut seen) = (yard.players[0], yard.walkers[1], BTreeMap::new());
    let mut look = |world: &mut Step<Stick>| {
        yard::step(world);
        let place = world.seen_by::<Place>(aimer, target).unwrap().0;
        let guess = *seen.entry(world.tick()).or_insert(place);
        assert!((guess - place).abs() < 0.06, "{guess} for {place}");
    };
    for _ in 0..30 {
        yard.harness.step();
        yard.harness.server.simulate(&mut look).unwrap();
        yard.harness.clients[0].predict(&walk(0), yard::step).unwrap();
        yard.harness.clients[1].predict(&walk(1), &mut look).unwrap();
    }
    assert!(seen.len() < 45);
}

/// What 16 players who steer for two seconds cost the first: in all, and the ledger's `inputs`.
fn crowd(server: ServerBuilder) -> (Yard, u64, u64) {
    let places: Vec<f32> = (0..16).map(|at| at as f32 * 100.0).collect();
    let mut yard = Yard::new(server.ledger(LedgerDetail::Standard), yard::client(), "off", &places);
    let totals = |Yard { harness, players, .. }: &Yard| {
        let ledger = harness.server.ledger().unwrap();
        assert_eq!(ledger.connections().map(|row| row.bits).sum::<u64>(), ledger.total_bits());
        let inputs = ledger.overhead().find(|row| row.name == "inputs").unwrap();
        (harness.server.link_stats(players[0]).unwrap().sent_bytes, inputs.bits / 8 / 16)
    };
    let (before, mut rng) = (totals(&yard), fastrand::Rng::with_seed(1));
    yard.play(120, |_| Stick::walking(rng.i8(-1..=1)));
    let after = totals(&yard);
    (yard, after.0 - before.0, after.1 - before.1)
}

#[test]
fn relayed_bytes_are_in_the_ledger_and_within_the_budget() {
    let (_, plain, plain_inputs) = crowd(Server::builder(yard::schema()));
    let (_, relayed, relayed_inputs) = crowd(yard::relaying());
    let (added, charged) = (relayed - plain, relayed_inputs - plain_inputs);
    assert_eq!((charged as f64 / 120.0 / 15.0).round(), 8.0, "bytes a tick for each player");
    assert!(added.abs_diff(charged) < charged / 20, "{added}, {charged}");

    let (yard, sent, _) = crowd(yard::relaying().budget(Budget::BytesPerSecond(4000)));
    assert!(relayed > 16_000 && sent <= 8400, "{sent} bytes of {relayed}");
    assert!(yard.given[0].iter().all(Option::is_some), "someone is left out");
    let newest = yard.harness.clients[0].newest_tick().unwrap();
    assert!(newest + 3 >= yard.harness.server.tick(), "snapshots are crowded out");
}
