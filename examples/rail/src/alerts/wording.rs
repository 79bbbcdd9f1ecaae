//! What alerts say. Why one ended is read from the world, since many things can end it.

use tickwire::inspect::alerts::Setting;
use tickwire::mirror::World;

use super::{NO_PATH, STUCK, Trouble};
use crate::names::{clock, place, stop_name, trip_name};
use crate::railway::{Status, Train};

pub(super) fn begun(world: &World, rule: &str, trouble: Trouble) -> String {
    let Some(train) = world.get::<Train>(trouble.train) else { return String::new() };
    let (name, place) = (trip_name(world, train), place(world, trouble.at));
    let since = clock(trouble.since_s);
    match rule {
        NO_PATH => {
            let stop = stop_name(world, train.stops(world).get(train.stop as usize));
            format!("{name} has no path to {stop}, and has stood {place} since {since}.")
        }
        STUCK => format!("{name} has been stuck {place} since {since}."),
        _ => format!("{name} has waited at the signal {place} since {since}."),
    }
}

/// The trouble goes on, and a new setting has ended its alert.
pub(super) fn silenced(world: &World, rule: &str, trouble: Trouble, setting: Setting) -> String {
    let change = match setting.enabled {
        true => format!("now waits {} s", setting.threshold),
        false => "was switched off".into(),
    };
    format!("{} That goes on, but the {rule} alert {change}.", begun(world, rule, trouble))
}

pub(super) fn over(world: &World, rule: &str, trouble: Trouble) -> String {
    let place = place(world, trouble.at);
    let Some(train) = world.get::<Train>(trouble.train) else {
        return format!("The train that stood {place} is off the map.");
    };
    let has_arrived = train.stop as usize + 1 == train.stops(world).len()
        && train.stops(world).last().is_some_and(|last| last.station == train.node);
    let outcome = match train.status {
        Status::Finished if !has_arrived => format!("was withdrawn, after an hour {place}"),
        _ if train.since_s != trouble.since_s => format!("has moved on, after standing {place}"),
        Status::NoPath => format!("still stands {place}, and now has no path"),
        _ if rule == NO_PATH => format!("has a path again, and waits for a clear track {place}"),
        _ => format!("still stands {place}, and now waits for another track"),
    };
    format!("{} {outcome}.", trip_name(world, train))
}
