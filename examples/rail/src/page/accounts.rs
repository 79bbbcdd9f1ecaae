//! The books, as the page shows them.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use tickwire::mirror::{ObjectId, World};

use crate::names::{day, train_labels};
use crate::railway::{
    Accounts, Building, Epoch, Line, PERIOD_S, PERIODS, Spending, Station, Train, now_s,
};

pub(super) fn books(world: &World, labels: &BTreeMap<ObjectId, String>) -> Value {
    let newest = now_s(world).div_euclid(PERIOD_S);
    let oldest = world.global::<Epoch>().map_or(newest, |epoch| epoch.start_s.div_euclid(PERIOD_S));
    let periods = oldest.max(newest + 1 - PERIODS as i64)..=newest;
    let trains = train_labels(world);
    let row = |id: ObjectId, accounts: &Accounts| {
        let name = labels.get(&id).or(trains.get(&id));
        json!({ "id": id.to_string(), "name": name, "periods": accounts.periods })
    };
    let building = |id: &str, name: &str, cents: fn(&Spending) -> i64| {
        let spent = world.global::<Building>().into_iter().flat_map(|building| &building.periods);
        let periods = spent.filter(|one| cents(one) > 0).map(|one| {
            json!({ "period": one.period, "boardings": 0, "alightings": 0, "fares_cents": 0, "costs_cents": cents(one) })
        });
        json!({ "id": id, "name": name, "periods": Value::from_iter(periods) })
    };
    json!({
        "period_s": PERIOD_S,
        "periods": Value::from_iter(periods.clone()),
        "dates": Value::from_iter(periods.map(|period| day(world, period * PERIOD_S))),
        "lines": Value::from_iter(world.iter::<Line>().map(|(id, one)| row(id, &one.accounts))),
        "stations": Value::from_iter(world.iter::<Station>().map(|(id, one)| row(id, &one.accounts))),
        "trains": Value::from_iter(world.iter::<Train>().map(|(id, one)| row(id, &one.accounts))),
        "building": [
            building("track", "Track laid", |spent| spent.track_cents),
            building("signals", "Signals put up", |spent| spent.signal_cents),
        ],
    })
}
