//! The railway as the page draws it. `page/src/api.ts` declares the same shapes.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use tickwire::mirror::{ObjectId, World};

use super::commands::Ends;
use super::ids::{TrackId, pending_track_id};
use crate::cursors::Cursor;
use crate::names::{day, heading, place, stop_name, train_name};
use crate::player::Player;
use crate::railway::{
    Junction, Line, Passenger, Point, Quote, SIGNAL_CENTS, Station, Status, Track, Train, Treasury,
    Way, afford, now_s, position, route,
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
        let stations = world.iter::<Station>().map(|(id, one)| json!({ "id": id.to_string(), "at": one.at, "name": one.name, "label": player.labels.get(&id) }));
        let junctions = world.iter::<Junction>().map(|(id, one)| json!({ "id": id.to_string(), "at": one.at }));
        let tracks = world.iter::<Track>().map(|(id, track)| {
            let (ends, is_pending) = (track.ends(world).unwrap_or_default(), !confirmed.contains(&id));
            json!({
                "id": if is_pending { pending_track_id(ends) } else { id.to_string() },
                "from": ends[0],
                "to": ends[1],
                "run_s": track.run_s,
                "signal": track.signal,
                "is_pending": is_pending,
            })
        });
        json!({
            "version": version,
            "nodes": Value::from_iter(stations.chain(junctions)),
            "tracks": Value::from_iter(tracks),
            "lines": Value::from_iter(world.iter::<Line>().map(|(_, line)| &*line.name)),
            "signal_cents": SIGNAL_CENTS,
        })
    });
    view.into()
}

pub(super) fn live(player: &mut Player) -> Value {
    let railway = player.mirror.preview(railway);
    let (client, watch, stats) = (&player.client, &player.watch, &player.mirror.status().stats);
    let cursors = client.iter::<Cursor>().filter_map(|(entity, cursor)| {
        let owner = client.owner(entity).filter(|&owner| Some(owner) != client.player())?;
        Some(json!({ "name": owner.to_string(), "at": cursor.0 }))
    });
    json!({
        "player": client.player().map(|player| player.to_string()),
        "is_connected": client.is_connected() && !player.contact.is_silent,
        "copied_share": player.mirror.copy_progress().map(|copy| copy.received_bytes as f64 / copy.total_bytes as f64),
        "map_version": map_version(player),
        "railway": railway,
        "cursors": Value::from_iter(cursors),
        "pending": Value::from_iter(player.pending.values().copied()),
        "news": player.news,
        "trouble": player.contact.trouble(),
        "restart": player.restart,
        "after_crash": player.contact.after_crash(),
        "rules": watch.alerts.rules().collect::<Vec<_>>(),
        "active": watch.active().collect::<Vec<_>>(),
        "log": watch.ended().collect::<Vec<_>>(),
        "mirror": { "objects": stats.objects, "lag_ticks": player.mirror.lag_ticks(), "repairs": stats.repairs },
    })
}

fn railway(world: &World) -> Value {
    let trains = world.iter::<Train>().filter(|(_, train)| train.status != Status::Finished);
    let waiting = world
        .iter::<Station>()
        .map(|(id, _)| (id.to_string(), world.members::<Passenger>(id).count()));
    json!({
        "date": day(world, now_s(world)),
        "now_s": now_s(world),
        "speed_percent": world.speed_percent(),
        "funds_cents": world.global::<Treasury>().map(|treasury| treasury.funds_cents),
        "passengers": world.count::<Passenger>(),
        "trains": Value::from_iter(trains.filter_map(|(id, one)| train(world, id, one))),
        "waiting": Value::from_iter(waiting),
    })
}

fn train(world: &World, id: ObjectId, train: &Train) -> Option<Value> {
    let stop = train.stops(world).get(train.stop as usize)?;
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
        "destination": stop_name(world, train.stops(world).last()),
        "late_s": (now_s(world) - train.start_s - i64::from(stop.depart_s)).max(0),
        "riders": world.members::<Passenger>(id).count(),
        "tags": train.tags,
    }))
}

/// What laying a track would cost, or why it would be refused.
pub(super) fn quote(player: &mut Player, Ends { from, to }: Ends) -> Value {
    let quote = player.mirror.preview(|world| match Quote::new(world, from.into(), to.into()) {
        Ok(Quote { length_m, cents, .. }) => {
            let refusal = afford(world, cents).err().map(|refusal| refusal.to_string());
            json!({ "length_m": length_m, "cents": cents, "refusal": refusal })
        }
        Err(refusal) => json!({ "refusal": refusal.reason() }),
    });
    quote.into()
}

/// More about the one train or track that is selected.
pub(super) fn details(player: &mut Player, TrackId(way): TrackId) -> Value {
    let details = player.mirror.preview(|world| {
        if let Some([from, to]) = way.find(world).and_then(|(_, track)| track.ends(world)) {
            return Some(json!({ "place": format!("{}, heading {}", place(world, from), heading(from, to)) }));
        }
        let Way::Id(id) = way else { return None };
        let train = world.get::<Train>(id).filter(|train| train.status != Status::Finished)?;
        let stops = train.stops(world).iter().skip(train.stop as usize).map(|stop| {
            let due_s = train.start_s + i64::from(stop.depart_s);
            json!({ "id": stop.station.to_string(), "name": stop_name(world, Some(stop)), "due_s": due_s })
        });
        let tracks = route(world, train).into_iter().map(|track| track.to_string());
        Some(json!({ "stops": Value::from_iter(stops), "tracks": Value::from_iter(tracks) }))
    });
    details.flatten().into()
}
