use std::collections::BTreeSet;
use std::path::Path;

use rail::alerts::{NO_PATH, SIGNAL_WAIT, STUCK, signal_subject};
use rail::feed::Timetable;
use rail::railway::*;
use tickwire::inspect::alerts::Setting;
use tickwire::mirror::{World, check_determinism};

use crate::game::Game;

#[test]
fn trains_keep_their_timetable_and_never_share_a_track() {
    let mut game = Game::new();
    game.run(2000, |world| {
        for (id, train) in
            world.iter::<Train>().filter(|(_, train)| train.status != Status::Finished)
        {
            assert!(
                train
                    .track
                    .is_none_or(|track| world.get::<Track>(track).unwrap().train == Some(id))
            );
            let due_s =
                world.get::<Pattern>(train.pattern).unwrap().stops[train.stop as usize].depart_s;
            assert!(now_s(world) <= train.start_s + i64::from(due_s) + 90, "{train:?}");
        }
    });
    assert!(
        game.world.iter::<Train>().filter(|(_, train)| train.status == Status::Finished).count()
            > 20
    );
    assert_eq!(game.watch.alerts.log().count(), 0);
}

fn total<'a>(accounts: impl Iterator<Item = &'a Accounts>, figure: fn(&Figures) -> u32) -> i64 {
    accounts.flat_map(|accounts| &accounts.periods).map(|figures| i64::from(figure(figures))).sum()
}

#[test]
fn passengers_pay_once_and_the_three_kinds_of_account_agree() {
    let mut game = Game::on(&Timetable::built_in(), 4 * 3600 + 3000);
    let funds_cents = game.funds_cents();
    game.run(2400, |_| {});
    let world = &game.world;
    let by_line = |figure| total(world.iter::<Line>().map(|(_, line)| &line.accounts), figure);
    let fares_cents = by_line(|figures| figures.fares_cents);
    assert_eq!(
        fares_cents,
        total(world.iter::<Station>().map(|one| &one.1.accounts), |f| f.fares_cents)
    );
    assert_eq!(
        fares_cents,
        total(world.iter::<Train>().map(|one| &one.1.accounts), |f| f.fares_cents)
    );
    assert_eq!(
        game.funds_cents() - funds_cents,
        fares_cents - by_line(|figures| figures.costs_cents)
    );
    let changes = by_line(|figures| figures.boardings) - fares_cents / 275;
    assert!(fares_cents > 0 && changes > 100, "{changes} changed trains");
}

#[test]
fn a_trip_that_runs_past_midnight_is_under_way_after_it() {
    let timetable = Timetable::read(Path::new(crate::feeds::FEED), None).unwrap();
    let game = Game::on(&timetable, 60);
    let trains: Vec<_> =
        game.world.iter::<Train>().map(|(_, train)| (train.start_s, train.status)).collect();
    assert_eq!(trains, [(-120, Status::Running)]);
}

#[test]
fn passengers_get_on_and_off_only_where_the_feed_lets_them() {
    let (on, off, both, neither) = ((true, false), (false, true), (true, true), (false, false));
    for (rules, expected) in [
        (["0,0", "2,3", ","], [on, both, off]),
        (["1,1", "1,1", "1,1"], [neither; 3]),
        (["0,0", "1,0", "0,0"], [on, off, off]),
        (["0,0", "0,1", "0,0"], [on, on, off]),
        (["0,0", "0,0", "0,1"], [on, off, neither]),
    ] {
        let game = Game::on(&crate::feeds::with_boarding_rules(rules).unwrap(), 8 * 3600);
        let traffic = ["Zürich Süd", "東京, East", "القاهرة"].map(|name| {
            let accounts = &game.world.get::<Station>(game.station(name)).unwrap().accounts;
            let any = |figure| total([accounts].into_iter(), figure) > 0;
            (any(|figures| figures.boardings), any(|figures| figures.alightings))
        });
        assert_eq!(traffic, expected, "{rules:?}");
    }
}

#[test]
fn no_way_signals_bar_by_tag_and_trains_go_round() {
    let mut game = Game::new();
    let track = game.track("Central", "Museum");
    assert_eq!(game.users(track, 1000), ["Express", "Red"]);
    game.bar(track, &["Red"], &[]);
    assert_eq!(game.users(track, 1000), ["Express"]);
    game.bar(track, &[], &["Red"]);
    assert_eq!(game.users(track, 1000), ["Red"]);
    game.bar(track, &[], &[]);
    assert_eq!(game.users(track, 1000), [""; 0]);
    assert_eq!(game.fired(NO_PATH), [""; 0]);
}

#[test]
fn each_trouble_raises_one_alert_and_a_tag_ends_it() {
    let mut game = Game::new();
    game.bar(game.track("Old Mill", "Westfield"), &[], &["pass"]);
    game.run(1700, |_| {});
    let (id, _) =
        game.world.iter::<Train>().find(|(_, train)| train.status == Status::NoPath).unwrap();
    assert_eq!(game.fired(NO_PATH), [format!("Red 05:00 {id}")]);
    assert_eq!(game.fired(STUCK).len(), 1);
    let waits = game.fired(SIGNAL_WAIT);
    assert!(waits.len() > 1 && BTreeSet::from_iter(&waits).len() == waits.len(), "{waits:?}");
    game.edit(Edit::TagTrain(id, vec!["pass".into()])).unwrap();
    game.run(2, |_| {});
    assert!(game.watch.alerts.log().any(|alert| alert.cleared && alert.rule == NO_PATH));
}

#[test]
fn one_signals_alert_can_be_switched_off() {
    let mut game = Game::new();
    game.bar(game.track("Old Mill", "Westfield"), &[], &[]);
    game.run(900, |_| {});
    let held_at = game.world.iter::<Train>().find_map(|(_, train)| train.held_at).unwrap();
    let mut off = Setting::new(0.0, std::time::Duration::ZERO);
    off.enabled = false;
    game.watch.alerts.configure(SIGNAL_WAIT, Some(&signal_subject(held_at)), off).unwrap();
    game.run(700, |_| {});
    let waits = game.fired(SIGNAL_WAIT);
    assert!(!waits.is_empty() && !waits.contains(&signal_subject(held_at)), "{waits:?}");
}

#[test]
fn new_track_is_paid_for_and_gives_a_stranded_train_a_path() {
    let mut game = Game::new();
    game.edit(Edit::RemoveTrack(game.track("Old Mill", "Westfield"))).unwrap();
    game.run(700, |_| {});
    assert_eq!(game.fired(NO_PATH).len(), 1);
    game.edit(Edit::SetSpeed(0)).unwrap();
    let (from, funds_cents, objects) =
        (game.station("Old Mill"), game.funds_cents(), game.world.object_count());
    let far = End::Point(Point { x_m: 0, y_m: 40_000 });
    assert!(game.edit(Edit::AddTrack(from, far)).unwrap_err().reason().starts_with("it costs $"));
    assert_eq!((game.funds_cents(), game.world.object_count()), (funds_cents, objects));
    game.edit(Edit::AddTrack(from, End::Node(game.station("Westfield")))).unwrap();
    assert!(game.funds_cents() < funds_cents);
    game.edit(Edit::SetSpeed(100)).unwrap();
    assert!(game.world.iter::<Train>().all(|(_, train)| train.status != Status::NoPath));
}

#[test]
fn caches_never_change_the_outcome_under_random_edits() {
    let mut rng = fastrand::Rng::with_seed(1);
    let start = || {
        let Game { railway, world, .. } = Game::new();
        Ok((railway, world))
    };
    let edits = |_, world: &World| {
        let (id, track) = rng.choice(world.iter::<Track>().collect::<Vec<_>>()).unwrap();
        match rng.u32(..60) {
            0 => vec![Edit::RemoveTrack(id)],
            1 => vec![Edit::SetSignal(id, Signal::None)],
            2 => vec![Edit::SetSignal(
                id,
                Signal::NoWay { having: vec!["Red".into()], lacking: vec![] },
            )],
            3 => vec![Edit::AddTrack(
                track.from,
                End::Node(world.iter::<Station>().next().unwrap().0),
            )],
            4 => {
                let [from, to] = track.ends(world).unwrap();
                let on = Point { x_m: (from.x_m + to.x_m) / 2, y_m: (from.y_m + to.y_m) / 2 };
                vec![Edit::LayTrack(End::Point(on), End::Point(Point { y_m: on.y_m + 90, ..to }))]
            }
            _ => vec![],
        }
    };
    check_determinism(1000, start, edits).unwrap();
}
