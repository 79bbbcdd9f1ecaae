//! The railway as the page draws it. `page/src/api.ts` declares the same shapes.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use tickwire::mirror::{ObjectId, World};

use crate::alerts::train_name;
use crate::cursors::Cursor;
use crate::player::Player;
use crate::railway::{
    Accounts, Epoch, Junction, Line, PERIOD_S, PERIODS, Passenger, Pattern, Point, Station, Status,
    Track, Train, Treasury, now_s, position,
};

/// Differs whenever the map may have changed, so that the page fetches it only then.
fn map_version(player: &Player) -> String {
    let stats = &player.mirror.status().stats;
    let fixes = stats.repairs + stats.join_copies + stats.fresh_copies;
    let pending = (player.pending.len(), player.pending.keys().last());
    format!("{} {} {fixes} {pending:?}", stats.edits_accepted, stats.edits_refused)
}

/// With the player's pending edits, which is how they see them at once.
pub(super) fn map(player: &mut Player) -> Value {
    let version = map_version(player);
    let tracks = player.mirror.world().into_iter().flat_map(World::iter::<Track>);
    let confirmed: BTreeSet<ObjectId> = tracks.map(|(id, _)| id).collect();
    let view = player.mirror.preview(|world| {
        let stations = world.iter::<Station>().map(|(id, one)| json!({ "id": id.to_string(), "at": one.at, "name": one.name }));
        let junctions = world.iter::<Junction>().map(|(id, one)| json!({ "id": id.to_string(), "at": one.at }));
        let tracks = world.iter::<Track>().map(|(id, track)| {
            json!({
                "id": id.to_string(),
                "from": position(world, track.from).unwrap_or_default(),
                "to": position(world, track.to).unwrap_or_default(),
                "run_s": track.run_s,
                "signal": track.signal,
                "is_pending": !confirmed.contains(&id),
            })
        });
        json!({ "version": version, "nodes": Value::from_iter(stations.chain(junctions)), "tracks": Value::from_iter(tracks) })
    });
    view.into()
}

pub(super) fn live(player: &mut Player) -> Value {
    let railway = player.mirror.preview(railway);
    let (client, alerts, stats) =
        (&player.client, &player.watch.alerts, &player.mirror.status().stats);
    let cursors = client.iter::<Cursor>().filter_map(|(entity, cursor)| {
        let owner = client.owner(entity).filter(|&owner| Some(owner) != client.player())?;
        Some(json!({ "name": owner.to_string(), "at": cursor.0 }))
    });
    json!({
        "player": client.player().map(|player| player.to_string()),
        "is_connected": client.is_connected(),
        "copied_share": player.mirror.copy_progress().map(|copy| copy.received_bytes as f64 / copy.total_bytes as f64),
        "map_version": map_version(player),
        "railway": railway,
        "cursors": Value::from_iter(cursors),
        "pending": Value::from_iter(player.pending.values().copied()),
        "news": player.news,
        "rules": alerts.rules().collect::<Vec<_>>(),
        "active": alerts.active().collect::<Vec<_>>(),
        "log": alerts.log().rev().take(30).collect::<Vec<_>>(),
        "mirror": { "objects": stats.objects, "lag_ticks": player.mirror.lag_ticks(), "repairs": stats.repairs },
    })
}

fn railway(world: &World) -> Value {
    let trains = world.iter::<Train>().filter(|(_, train)| train.status != Status::Finished);
    let waiting = world
        .iter::<Station>()
        .map(|(id, _)| (id.to_string(), world.members::<Passenger>(id).count()));
    json!({
        "date": world.global::<Epoch>().map(|epoch| &epoch.date),
        "now_s": now_s(world),
        "speed_percent": world.speed_percent(),
        "funds_cents": world.global::<Treasury>().map(|treasury| treasury.funds_cents),
        "passengers": world.count::<Passenger>(),
        "trains": Value::from_iter(trains.filter_map(|(id, one)| train(world, id, one))),
        "waiting": Value::from_iter(waiting),
    })
}

fn train(world: &World, id: ObjectId, train: &Train) -> Option<Value> {
    let stop = world.get::<Pattern>(train.pattern)?.stops.get(train.stop as usize)?;
    let to = position(world, train.node)?;
    let from = train.track.and_then(|track| position(world, world.get::<Track>(track)?.from));
    let done = match train.status {
        Status::Running => {
            (now_s(world) - train.since_s) as f64 / (train.ready_s - train.since_s).max(1) as f64
        }
        _ => 1.0,
    };
    let along = |from: i32, to: i32| {
        (f64::from(from) + (f64::from(to) - f64::from(from)) * done.min(1.0)) as i32
    };
    let at = from
        .map_or(to, |from| Point { x_m: along(from.x_m, to.x_m), y_m: along(from.y_m, to.y_m) });
    Some(json!({
        "id": id.to_string(),
        "name": train_name(world, train),
        "colour": format!("#{:06x}", world.get::<Line>(train.line)?.colour),
        "at": at,
        "from": from,
        "status": train.status,
        "stop": world.get::<Station>(stop.station)?.name,
        "late_s": (now_s(world) - train.start_s - i64::from(stop.depart_s)).max(0),
        "riders": world.members::<Passenger>(id).count(),
        "tags": train.tags,
    }))
}

pub(super) fn accounts(world: &World) -> Value {
    let newest = now_s(world).div_euclid(PERIOD_S);
    let oldest = world.global::<Epoch>().map_or(newest, |epoch| epoch.start_s.div_euclid(PERIOD_S));
    let row = |id: ObjectId, name: &str, accounts: &Accounts| json!({ "id": id.to_string(), "name": name, "periods": accounts.periods });
    let train_row = |(id, train): (ObjectId, &Train)| {
        let last = world.get::<Pattern>(train.pattern).and_then(|pattern| pattern.stops.last());
        let to = last
            .and_then(|stop| world.get::<Station>(stop.station))
            .map_or("", |station| &station.name);
        row(id, &format!("{} to {to}", train_name(world, train)), &train.accounts)
    };
    json!({
        "period_s": PERIOD_S,
        "periods": Value::from_iter(oldest.max(newest + 1 - PERIODS as i64)..=newest),
        "lines": Value::from_iter(world.iter::<Line>().map(|(id, line)| row(id, &line.name, &line.accounts))),
        "stations": Value::from_iter(world.iter::<Station>().map(|(id, one)| row(id, &one.name, &one.accounts))),
        "trains": Value::from_iter(world.iter::<Train>().map(train_row)),
    })
}
