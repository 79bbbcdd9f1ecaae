//! The alerts that every inspector starts with, and whom they watch.

use std::time::Duration;

use crate::alerts::{Alerts, Rule};
use crate::reading::Reading;

pub(super) const ROUND_TRIP: &str = "round trip";
pub(super) const INBOUND_LOSS: &str = "inbound loss";
pub(super) const OUTBOUND_LOSS: &str = "outbound loss";
pub(super) const NO_ANSWER: &str = "no answer";
pub(super) const OVERRUN: &str = "overrun";
pub(super) const STARVED_INPUT: &str = "starved input";
pub(super) const DIFFERENCE_SHARE: &str = "difference share";
pub(super) const ROTA_FALLBACK: &str = "rota fallback";

pub(crate) fn built_in_rules() -> Alerts {
    let seconds = Duration::from_secs;
    let rules = [
        Rule::above(ROUND_TRIP, 250.0)
            .unit("ms")
            .hold(seconds(3))
            .sentence("The round trip to {subject} is {value}, above {threshold}.")
            .cleared_sentence("The round trip to {subject} is back at {value}."),
        Rule::above(INBOUND_LOSS, 5.0)
            .unit("%")
            .hold(seconds(5))
            .sentence("{value} of packets from {subject} are lost, above {threshold}.")
            .cleared_sentence("Loss from {subject} is back at {value}."),
        Rule::above(OUTBOUND_LOSS, 5.0)
            .unit("%")
            .hold(seconds(5))
            .sentence("{value} of packets to {subject} are lost, above {threshold}.")
            .cleared_sentence("Loss to {subject} is back at {value}."),
        Rule::above(NO_ANSWER, 1.0)
            .unit("s")
            .sentence(
                "The link to {subject} is down: nothing is acknowledged for over {threshold}.",
            )
            .cleared_sentence("The link to {subject} is up again."),
        Rule::above(OVERRUN, 100.0)
            .unit("%")
            .hold(seconds(1))
            .sentence("The {subject}'s ticks take {value} of their interval, above {threshold}.")
            .cleared_sentence("The {subject}'s ticks are back at {value} of their interval."),
        Rule::above(STARVED_INPUT, 5.0)
            .unit("%")
            .hold(seconds(5))
            .sentence("{value} of ticks have no input from {subject}, above {threshold}.")
            .cleared_sentence("Ticks without input from {subject} are back at {value}."),
        Rule::below(DIFFERENCE_SHARE, 50.0)
            .unit("%")
            .hold(seconds(5))
            .sentence("Only {value} of records are sent as a difference, below {threshold}.")
            .cleared_sentence("{value} of records are sent as a difference again."),
        Rule::above(ROTA_FALLBACK, 0.0)
            .sentence("{subject} diverged {value} times in a row, and is now streamed on a rota."),
    ];
    let mut alerts = Alerts::new();
    for rule in rules {
        alerts.add(rule.clear_after(seconds(2)));
    }
    alerts
}

/// Who or what a rule is watching in this reading.
pub(crate) fn subjects(rule: &str, reading: &Reading) -> Vec<String> {
    let mut subjects: Vec<&str> = match rule {
        ROUND_TRIP | INBOUND_LOSS | OUTBOUND_LOSS | NO_ANSWER => {
            reading.links.links.iter().map(|link| &*link.name).collect()
        }
        STARVED_INPUT => reading.inputs.iter().map(|row| &*row.name).collect(),
        OVERRUN | DIFFERENCE_SHARE => vec![reading.end.name()],
        ROTA_FALLBACK => {
            reading.mirror.iter().flat_map(|it| &it.fallbacks).map(|it| &*it.subject).collect()
        }
        _ => Vec::new(),
    };
    subjects.extend(reading.values.iter().filter(|it| it.name == rule).map(|it| &*it.subject));
    subjects.into_iter().map(String::from).collect()
}

/// Refuses a subject that the rule would never meet. One that has yet to come is allowed.
pub(crate) fn check_subject(rule: &str, subject: &str, reading: &Reading) -> Result<(), String> {
    let watched = subjects(rule, reading);
    let is_player = subject.strip_prefix("player ").is_some_and(|id| id.parse::<u64>().is_ok());
    let alike = watched.iter().find(|known| known.eq_ignore_ascii_case(subject.trim()));
    let example = match (rule, alike) {
        _ if watched.iter().any(|known| known == subject) => return Ok(()),
        (_, Some(alike)) => alike,
        (ROUND_TRIP | INBOUND_LOSS | OUTBOUND_LOSS | NO_ANSWER | STARVED_INPUT, _)
            if !is_player && subject != "the server" =>
        {
            "player 1"
        }
        (OVERRUN | DIFFERENCE_SHARE, _) => "server",
        _ => return Ok(()),
    };
    Err(format!("alert rule `{rule}` has no subject `{subject}`: write it like `{example}`"))
}
