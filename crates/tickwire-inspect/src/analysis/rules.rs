//! The alerts that every inspector starts with.

use std::time::Duration;

use crate::alerts::{Alerts, Rule};

pub(super) const ROUND_TRIP: &str = "round trip";
pub(super) const INBOUND_LOSS: &str = "inbound loss";
pub(super) const OUTBOUND_LOSS: &str = "outbound loss";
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
