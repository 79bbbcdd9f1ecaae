use std::time::Duration;

use tickwire_core::Time;
use tickwire_inspect::alerts::{AlertError, Alerts, Rule, Setting};

fn lag() -> Alerts {
    let mut alerts = Alerts::new();
    let rule = Rule::above("lag", 100.0).unit("ms").hold(Duration::from_secs(2));
    alerts.add(rule.clear_after(Duration::from_secs(1)));
    alerts
}

/// What is said of values measured a second apart, each with its second.
fn hear(alerts: &mut Alerts, subject: &str, values: &[f64]) -> Vec<String> {
    let say = |(&value, second): (&f64, u64)| {
        let alert = alerts.observe("lag", subject, value, Time::from_millis(second * 1000))?;
        Some(format!("{second} {}", alert.sentence))
    };
    values.iter().zip(0..).filter_map(say).collect()
}

#[test]
fn an_alert_waits_for_its_hold_fires_once_and_says_when_it_clears() {
    let values = [150.0, 150.0, 50.0, 150.0, 150.0, 180.4, 200.0, 90.0, 200.0, 40.0, 42.5, 0.0];
    let said = ["5 Ana: lag is 180 ms, above 100 ms.", "10 Ana: lag is back at 42.5 ms."];
    assert_eq!(hear(&mut lag(), "Ana", &values), said);
}

#[test]
fn a_subject_can_have_its_own_threshold_and_hold() {
    let mut alerts = lag();
    alerts.configure("lag", Some("far"), Setting::new(300.0, Duration::ZERO)).unwrap();
    let values = [200.0, 200.0, 200.0, 301.0];
    assert_eq!(hear(&mut alerts, "far", &values), ["3 far: lag is 301 ms, above 300 ms."]);
    assert_eq!(hear(&mut alerts, "near", &values), ["2 near: lag is 200 ms, above 100 ms."]);
    assert_eq!(alerts.active().count(), 2);
}

#[test]
fn an_episode_ends_when_its_subject_leaves_or_its_rule_is_switched_off() {
    let mut alerts = lag();
    hear(&mut alerts, "gone", &[200.0; 3]);
    alerts.sweep(Time::ZERO);
    hear(&mut alerts, "here", &[200.0; 3]);
    alerts.sweep(Time::ZERO);
    assert_eq!(alerts.log().last().unwrap().sentence, "gone: lag is no longer measured.");

    let mut off = Setting::new(100.0, Duration::ZERO);
    off.enabled = false;
    alerts.configure("lag", None, off).unwrap();
    assert_eq!(hear(&mut alerts, "here", &[200.0; 3]), ["0 here: the lag alert was switched off."]);
    assert_eq!(alerts.active().count(), 0);
}

#[test]
fn braces_in_a_name_stay_as_they_are() {
    let said = hear(&mut lag(), "{value}", &[200.0; 3]);
    assert_eq!(said, ["2 {value}: lag is 200 ms, above 100 ms."]);
}

#[test]
fn a_bad_setting_is_refused_and_the_log_is_bounded() {
    let mut alerts = lag();
    let nan = Setting::new(f64::NAN, Duration::ZERO);
    assert_eq!(alerts.configure("lag", None, nan), Err(AlertError::Threshold("lag".into())));
    assert_eq!(alerts.configure("x", None, nan), Err(AlertError::UnknownRule("x".into())));
    for subject in 0..200 {
        hear(&mut alerts, &subject.to_string(), &[200.0; 3]);
    }
    assert_eq!((alerts.log().count(), alerts.active().count()), (100, 200));
}
