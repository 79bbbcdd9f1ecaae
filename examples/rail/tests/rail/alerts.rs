use std::time::Duration;

use rail::alerts::settings::{Change, SettingsFile};
use rail::alerts::{NO_PATH, Notice, SIGNAL_WAIT, STUCK, Watch, signal_subject};
use rail::feed::Timetable;
use rail::railway::*;
use tickwire::inspect::alerts::Setting;

use crate::game::Game;

const STRANDED: &str =
    "Red 05:00 to Westfield has no path to Westfield, and has stood at Old Mill since 05:10.";

fn blocked(seconds: u32) -> Game {
    let mut game = Game::new();
    game.bar(game.track("Old Mill", "Westfield"), &[], &[]);
    game.run(seconds, |_| {});
    game
}

fn of<'a>(rule: &str, notices: impl Iterator<Item = &'a Notice>) -> Vec<&'a str> {
    notices.filter(|one| one.alert.rule == rule).map(|one| &*one.alert.sentence).collect()
}

fn after(seconds: f64) -> Setting {
    Setting::new(seconds, Duration::ZERO)
}

#[test]
fn an_alert_says_where_and_since_when_and_leads_there() {
    let game = blocked(1700);
    assert_eq!(of(NO_PATH, game.watch.active()), [STRANDED]);
    let notice = game.watch.active().find(|one| one.alert.rule == NO_PATH).unwrap();
    assert_eq!(Some(notice.at), position(&game.world, game.station("Old Mill")));
    let (id, train) = game.world.iter::<Train>().find(|one| one.1.status == Status::Stuck).unwrap();
    let notice = game.watch.active().find(|one| one.alert.rule == STUCK).unwrap();
    assert_eq!(notice.target, id.to_string());
    assert_eq!(notice.alert.at_ms as i64 / 1000, train.since_s + STUCK_AFTER_S + 1);
}

#[test]
fn a_raised_threshold_does_not_say_that_the_trouble_is_over() {
    let (mut game, folder) = (blocked(700), tempfile::tempdir().unwrap());
    let file = SettingsFile::new(Some(folder.path().join("alerts.json"))).unwrap();
    file.change(&mut game.watch, &game.world, Change::Rule(NO_PATH.into(), after(900.0))).unwrap();
    game.watch.observe(&game.world);
    let silenced = format!("{STRANDED} That goes on, but the no path alert now waits 900 s.");
    assert_eq!(of(NO_PATH, game.watch.ended()), [silenced]);
    game.run(900, |_| {});
    assert_eq!(of(NO_PATH, game.watch.active()), [STRANDED]);
}

#[test]
fn an_alert_ends_with_what_became_of_its_train() {
    let withdrawn = "Red 05:00 to Westfield was withdrawn, after an hour at Old Mill.";
    assert_eq!(of(NO_PATH, blocked(4300).watch.ended()), [withdrawn]);
    let mut game = blocked(700);
    game.edit(Edit::SetSignal(game.track("Old Mill", "Westfield"), Signal::Block)).unwrap();
    game.run(1, |_| {});
    let freed = "Red 05:00 to Westfield has moved on, after standing at Old Mill.";
    assert_eq!(of(NO_PATH, game.watch.ended()), [freed]);
}

#[test]
fn settings_outlast_the_game_and_a_signals_own_stays_with_its_railway() {
    let (mut game, folder) = (Game::new(), tempfile::tempdir().unwrap());
    let file = || SettingsFile::new(Some(folder.path().join("new/alerts.json"))).unwrap();
    let signal = signal_subject(game.track("Central", "Museum"));
    for change in
        [Change::Rule(STUCK.into(), after(77.0)), Change::Signal(signal.clone(), Some(after(5.0)))]
    {
        file().change(&mut game.watch, &game.world, change).unwrap();
    }
    let thresholds = |watch: Watch| {
        let of = |name| watch.alerts.rules().find(|rule| rule.name() == name).unwrap();
        [STUCK, SIGNAL_WAIT].map(|name| of(name).setting_for(&signal).threshold)
    };
    assert_eq!(thresholds(file().watch(&Game::new().world).unwrap()), [77.0, 5.0]);
    let other = Game::on(&Timetable::read(crate::feeds::FEED.as_ref(), None).unwrap(), 0);
    assert_eq!(thresholds(file().watch(&other.world).unwrap()), [77.0, 180.0]);
}

#[test]
fn settings_of_the_first_version_open() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/alerts-version-1.json");
    let watch = SettingsFile::new(Some(path.into())).unwrap().watch(&Game::new().world).unwrap();
    let settings = watch.alerts.rules().map(|rule| rule.setting_for("signal #1000015"));
    let settings: Vec<_> = settings.map(|one| (one.enabled, one.threshold)).collect();
    assert_eq!(settings, [(false, 30.0), (true, 600.0), (true, 45.0)]);
}

#[test]
fn a_file_that_is_not_settings_is_named_and_left_alone() {
    let (mut game, folder) = (Game::new(), tempfile::tempdir().unwrap());
    let path = folder.path().join("notes.txt");
    std::fs::write(&path, "buy milk").unwrap();
    let file = SettingsFile::new(Some(path.clone())).unwrap();
    let change = Change::Rule(STUCK.into(), after(77.0));
    let error = file.change(&mut game.watch, &game.world, change).unwrap_err();
    assert!(format!("{error:#}").contains("notes.txt cannot be read as alert settings"));
    assert_eq!(std::fs::read_to_string(path).unwrap(), "buy milk");
}
