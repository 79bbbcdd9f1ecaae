//! Faults to plant in a client's world. Nothing tells the mirror that they are faults.

use fastrand::Rng;
use tickwire::mirror::{ObjectId, World};

use crate::railway::{Passenger, Signal, Station, Status, Track, Train, now_s};

/// A busy station is one of this many with the most passengers waiting.
const BUSY_STATIONS: usize = 10;

type Fault = fn(&mut World, &mut Rng) -> Option<ObjectId>;

/// Corrupts one object, and says which. The kinds of fault take turns by `number`; one that
/// finds nothing to corrupt, as at night, leaves its turn to the next.
pub(crate) fn plant(world: &mut World, number: usize, rng: &mut Rng) -> Option<ObjectId> {
    let faults: [Fault; 7] = [
        crowd_a_station,
        hurry_a_train,
        misdirect_a_passenger,
        crowd_a_station,
        hold_a_train,
        bar_a_track,
        lose_a_passenger,
    ];
    let mut turns = faults.into_iter().cycle().skip(number % faults.len()).take(faults.len());
    turns.find_map(|fault| fault(world, rng))
}

fn busy_station(world: &World, rng: &mut Rng) -> Option<ObjectId> {
    let waiting = |id| (world.members::<Passenger>(id).count(), id);
    let mut stations: Vec<_> = world.iter::<Station>().map(|(id, _)| waiting(id)).collect();
    stations.sort_unstable_by(|a, b| b.cmp(a));
    stations.truncate(BUSY_STATIONS);
    rng.choice(stations).map(|(_, id)| id)
}

fn running_train(world: &World, rng: &mut Rng) -> Option<ObjectId> {
    let soon_s = now_s(world) + 1;
    let trains = world
        .iter::<Train>()
        .filter(|(_, train)| train.status != Status::Finished && train.ready_s > soon_s);
    rng.choice(trains.map(|(id, _)| id).collect::<Vec<_>>())
}

fn waiting_passenger(world: &World, rng: &mut Rng) -> Option<ObjectId> {
    let waiting = world.members::<Passenger>(busy_station(world, rng)?);
    rng.choice(waiting.map(|(id, _)| id).collect::<Vec<_>>())
}

/// Wrong passengers then keep appearing, and board every train.
fn crowd_a_station(world: &mut World, rng: &mut Rng) -> Option<ObjectId> {
    let id = busy_station(world, rng)?;
    let station = world.get_mut::<Station>(id)?;
    station.demand = station.demand.saturating_mul(rng.u32(2..=8));
    Some(id)
}

fn hurry_a_train(world: &mut World, rng: &mut Rng) -> Option<ObjectId> {
    let id = running_train(world, rng)?;
    world.get_mut::<Train>(id)?.ready_s = now_s(world);
    Some(id)
}

fn hold_a_train(world: &mut World, rng: &mut Rng) -> Option<ObjectId> {
    let id = running_train(world, rng)?;
    world.get_mut::<Train>(id)?.ready_s += rng.i64(10..120);
    Some(id)
}

fn bar_a_track(world: &mut World, rng: &mut Rng) -> Option<ObjectId> {
    let node = world.get::<Train>(running_train(world, rng)?)?.node;
    let (id, _) = world
        .iter::<Track>()
        .find(|(_, track)| track.from == node && track.signal == Signal::Block)?;
    world.get_mut::<Track>(id)?.signal = Signal::NoWay { having: Vec::new(), lacking: Vec::new() };
    Some(id)
}

fn misdirect_a_passenger(world: &mut World, rng: &mut Rng) -> Option<ObjectId> {
    let id = waiting_passenger(world, rng)?;
    let via = world.get::<Passenger>(id)?.via;
    let others = world.iter::<Station>().map(|(id, _)| id).filter(|&station| station != via);
    world.get_mut::<Passenger>(id)?.via = rng.choice(others.collect::<Vec<_>>())?;
    Some(id)
}

fn lose_a_passenger(world: &mut World, rng: &mut Rng) -> Option<ObjectId> {
    waiting_passenger(world, rng).filter(|&id| world.despawn(id))
}
