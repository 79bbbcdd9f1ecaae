//! A world of random components that changes in every way.

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::fmt::Debug;

use fastrand::Rng;
use tickwire_core::schema::{Access, ComponentId, Field, SchemaBuilder, Value};
use tickwire_core::{Change, Client, Entity, PlayerId, Replicate, Server};

use crate::interest::Interest;
use crate::leaks::Leaks;
use crate::run::{Module, Run, Verdict};

/// Moves steadily, and is checked against the server's past on every tick.
#[derive(Replicate, Clone, Copy, Debug, Default, PartialEq)]
struct Place {
    x: i32,
    speed: i8,
}

/// Sometimes larger than a packet.
#[derive(Replicate, Clone, Debug, Default, PartialEq)]
struct Inventory(Vec<u32>);

/// These two move steadily as well, and are private.
#[derive(Replicate, Clone, Copy, Debug, PartialEq)]
#[replicate(access = Team)]
struct Boost(Place);

#[derive(Replicate, Clone, Copy, Debug, PartialEq)]
#[replicate(access = OwnerOnly)]
struct Gold(Place);

impl Place {
    fn random(rng: &mut Rng) -> Self {
        Self { x: rng.i32(-500..500), speed: rng.i8(-1..2) * rng.i8(0..9) }
    }

    fn moved(self) -> Self {
        Self { x: self.x + i32::from(self.speed), ..self }
    }
}

#[derive(Replicate, Clone, Copy, Debug, PartialEq)]
struct Score(u32);

#[derive(Clone, Copy)]
enum Kind {
    Bool,
    Integer,
    Float,
    Stepped,
    Tolerant,
    Angle,
    Rotation,
    Text,
    Reference,
}

impl Kind {
    fn random(rng: &mut Rng) -> Self {
        use Kind::*;
        [Bool, Integer, Float, Stepped, Tolerant, Angle, Rotation, Text, Reference][rng.usize(..9)]
    }

    fn field(self, name: String) -> Field {
        match self {
            Self::Bool => Field::bool(name),
            Self::Integer => Field::integer(name),
            Self::Float => Field::float(name),
            Self::Stepped => Field::float(name).step(0.01),
            Self::Tolerant => Field::float(name).step(0.01).tolerance(0.5),
            Self::Angle => Field::float(name).step(1.0).wrap(360.0),
            Self::Rotation => Field::rotation(name).bits(10),
            Self::Text => Field::text(name).max_len(40),
            Self::Reference => Field::entity(name),
        }
    }

    /// Drawn from few values half of the time, so that a field often goes back to an old one.
    fn value(self, rng: &mut Rng, entities: &[Entity]) -> Value {
        let number = if rng.bool() { rng.i64(0..3) } else { rng.i64(..) >> rng.u32(..64) };
        match self {
            Self::Bool => Value::Bool(rng.bool()),
            Self::Integer => Value::Integer(number),
            Self::Float | Self::Stepped | Self::Tolerant | Self::Angle => {
                Value::Float((number % 100_000) as f64 / 7.0)
            }
            Self::Rotation => Value::Rotation([(); 4].map(|()| rng.f64() - 0.5)),
            Self::Text => Value::Text(number.to_string()),
            Self::Reference => {
                rng.choice(entities).map_or(Value::Absent, |&entity| Value::Entity(entity))
            }
        }
    }
}

#[derive(Default)]
pub struct World {
    /// The random components, by name.
    kinds: Vec<(String, Vec<Kind>)>,
    size: usize,
    entities: Vec<Entity>,
    interest: Interest,
    leaks: Leaks,
    /// How many of the kinds of change are made. The last ones are to families.
    change_kinds: u8,
    /// By client: what its changes have told of.
    told: BTreeMap<usize, BTreeSet<Entity>>,
}

impl World {
    fn change(&mut self, run: &mut Run, entity: Entity) -> Result<(), Box<dyn Error>> {
        let players: Vec<PlayerId> = run.harness.server.players().collect();
        let (server, rng) = (&mut run.harness.server, &mut run.rng);
        let (name, kinds) = &self.kinds[rng.usize(..self.kinds.len())];
        let component = server.schema().component_named(name).unwrap();
        match rng.u8(..self.change_kinds) {
            0 | 1 => {
                let gone = self.interest.despawn(entity);
                self.entities.retain(|other| !gone.contains(other));
                server.despawn(entity);
                if let Some(orphan) = gone.iter().find(|&&it| server.contains(it)) {
                    return Err(format!("{orphan} outlives {entity}").into());
                }
            }
            2 => _ = server.remove_by_id(entity, component),
            3 => self.interest.set_owner(server, entity, rng.choice(players))?,
            4 | 5 | 13 | 14 => self.interest.change_entity(server, rng, entity)?,
            6 | 15 => rng.choice(players).into_iter().for_each(|player| {
                self.interest.change_player(server, rng, player);
            }),
            7 => server.group(&[entity, self.entities[rng.usize(..self.entities.len())]])?,
            8 => server.set_singleton(&Score(rng.u32(..4)))?,
            9 => {
                let mut items = server.get::<Inventory>(entity).unwrap_or_default().0;
                let most = if rng.u8(..10) == 0 { 900 } else { items.len() + 3 };
                items.resize_with(rng.usize(most / 2..most), || rng.u32(..));
                server.set(entity, &Inventory(items))?;
            }
            10..=12 => server.set(entity, &Place::random(rng))?,
            16 | 17 => self.interest.change_secrets(server, rng, entity)?,
            18 | 19 => match rng.u8(..8) {
                0 => _ = server.remove::<Boost>(entity),
                1..5 => server.set(entity, &Boost(Place::random(rng)))?,
                _ => server.set(entity, &Gold(Place::random(rng)))?,
            },
            28 => self.entities.push(self.interest.spawn_from(server, entity)?),
            29.. => {
                let parent = rng.choice(&self.entities).copied().filter(|_| rng.u8(..4) > 0);
                self.interest.set_parent(server, entity, parent)?;
            }
            _ => {
                let values: Vec<Value> =
                    kinds.iter().map(|kind| kind.value(rng, &self.entities)).collect();
                server.set_values(entity, component, &values)?;
            }
        }
        Ok(())
    }

    fn stir(&mut self, run: &mut Run) -> Result<(), Box<dyn Error>> {
        while self.entities.len() < self.size && !run.one_in(20) {
            self.entities.push(run.harness.server.spawn());
        }
        for _ in 0..run.rng.usize(..2 + self.size / 8) {
            if let Some(entity) = run.pick(&self.entities) {
                self.change(run, entity)?;
            }
        }
        for &entity in &self.entities {
            let server = &mut run.harness.server;
            server.get(entity).map_or(Ok(()), |it: Place| server.set(entity, &it.moved()))?;
            server
                .get(entity)
                .map_or(Ok(()), |Boost(it)| server.set(entity, &Boost(it.moved())))?;
            server.get(entity).map_or(Ok(()), |Gold(it)| server.set(entity, &Gold(it.moved())))?;
        }
        Ok(())
    }

    fn follow_changes(&mut self, index: usize, client: &mut Client) -> Verdict {
        let told = self.told.entry(index).or_default();
        while let Some(change) = client.poll_change() {
            let is_in_order = match change {
                Change::Spawned(entity) => {
                    client.parent(entity).is_none_or(|it| told.contains(&it)) && told.insert(entity)
                }
                Change::Despawned(entity) | Change::Hidden(entity) => told.remove(&entity),
                Change::Changed(entity, _)
                | Change::Removed(entity, _)
                | Change::ParentChanged(entity)
                | Change::OwnerChanged(entity) => told.contains(&entity),
                _ => true,
            };
            if !is_in_order {
                return Err(format!("client {index} was told {change:?} out of order"));
            }
        }
        if *told != client.entities().collect() {
            return Err(format!("client {index} was not told of every spawn and despawn"));
        }
        Ok(())
    }
}

/// What a client calls confirmed must be what the server had on that tick.
fn check_confirmed<T: Replicate + Debug + PartialEq>(
    leaks: &Leaks,
    server: &Server,
    client: &Client,
    entity: Entity,
) -> Verdict {
    let is_remembered = |tick: &tickwire_core::Tick| *tick + 50 > server.tick();
    let Some(tick) = client.confirmed_tick(entity).filter(is_remembered) else { return Ok(()) };
    // A child may have arrived first, and the client does not have it for the ticks between.
    if client.parent(entity).is_some_and(|parent| client.entities_at(tick).all(|it| it != parent)) {
        return Ok(());
    }
    let component = server.schema().component_id::<T>().unwrap();
    let is_open = client.player().and_then(|player| leaks.opens(player, entity, component, tick));
    let Some(is_open) = is_open else { return Ok(()) };
    let (theirs, ours) =
        (client.get_at::<T>(entity, tick), server.get_at::<T>(entity, tick).filter(|_| is_open));
    if theirs != ours {
        return Err(format!(
            "a client has {theirs:?} confirmed for {entity} on tick {tick}, when it was {ours:?}"
        ));
    }
    Ok(())
}

/// A component as `player` should have it.
fn expected(
    model: &Interest,
    server: &Server,
    player: PlayerId,
    entity: Entity,
    component: ComponentId,
) -> Option<Vec<Value>> {
    let is_open =
        model.opens(server, (player, entity), &server.schema().components()[component.index()]);
    let seen = |value| match value {
        Value::Entity(target) if !server.is_visible(player, target) => Value::Absent,
        value => value,
    };
    Some(server.values(entity, component).filter(|_| is_open)?.into_iter().map(seen).collect())
}

fn compare(model: &Interest, server: &Server, client: &Client, player: PlayerId) -> Verdict {
    let visible: BTreeSet<Entity> =
        server.entities().filter(|&entity| server.is_visible(player, entity)).collect();
    if let Some(entity) = visible.symmetric_difference(&client.entities().collect()).next() {
        return Err(format!(
            "{} {entity}",
            if visible.contains(entity) { "lacks" } else { "still has" }
        ));
    }
    if client.singleton::<Score>() != server.singleton() {
        return Err("has a wrong singleton".into());
    }
    for entity in visible {
        if client.owner(entity) != server.owner(entity)
            || client.parent(entity) != server.parent(entity)
        {
            return Err(format!("has the wrong owner or parent for {entity}"));
        }
        for info in client.schema().unwrap().components() {
            let (theirs, ours) = (
                client.values(entity, info.id()),
                expected(model, server, player, entity, info.id()),
            );
            if theirs != ours {
                return Err(format!(
                    "has `{}` ({:?}) of {entity} as {theirs:?} and not {ours:?}",
                    info.name(),
                    info.access()
                ));
            }
        }
    }
    Ok(())
}

impl Module for World {
    fn declare(&mut self, mut schema: SchemaBuilder, rng: &mut Rng) -> SchemaBuilder {
        let most = [8, 30, 30, 150][rng.usize(..4)];
        self.size = rng.usize(1..most);
        self.change_kinds = [28, 31, 34][rng.usize(..3)];
        for number in 0..rng.usize(1..6) {
            let kinds: Vec<Kind> = (0..rng.usize(..6)).map(|_| Kind::random(rng)).collect();
            let fields =
                kinds.iter().enumerate().map(|(at, kind)| kind.field(format!("field{at}")));
            let access = [
                Access::Everyone,
                Access::Everyone,
                Access::OwnerOnly,
                Access::Team,
                Access::ServerOnly,
            ][rng.usize(..5)];
            let name = format!("Random{number}");
            schema = schema.dynamic_component_with(&name, fields, access);
            self.kinds.push((name, kinds));
        }
        let schema = schema.component::<Boost>().component::<Gold>();
        schema.component::<Place>().component::<Inventory>().component::<Score>()
    }

    fn play(&mut self, run: &mut Run) -> Verdict {
        if let Some(entity) = self.entities.iter().find(|&&it| !run.harness.server.contains(it)) {
            return Err(format!("{entity} was despawned with what was not its ancestor"));
        }
        for index in run.running() {
            self.follow_changes(index, &mut run.harness.clients[index])?;
            self.leaks.check_client(&run.harness.clients[index], &run.apart)?;
            for _ in 0..3 {
                if let Some(entity) = run.pick(&self.entities) {
                    let (server, client) = (&run.harness.server, &run.harness.clients[index]);
                    check_confirmed::<Place>(&self.leaks, server, client, entity)?;
                    check_confirmed::<Boost>(&self.leaks, server, client, entity)?;
                    check_confirmed::<Gold>(&self.leaks, server, client, entity)?;
                }
            }
        }
        let players: Vec<PlayerId> = run.harness.server.players().collect();
        players.iter().try_for_each(|&it| self.leaks.check_wire(&mut run.harness.server, it))?;
        if !run.is_healing {
            self.stir(run).map_err(|error| error.to_string())?;
            run.pick(&players).inspect(|&player| run.harness.server.keep_snapshot(player));
        }
        self.leaks.note(&run.harness.server, &self.interest, &self.entities);
        Ok(())
    }

    fn check(&mut self, run: &mut Run) -> Verdict {
        for (index, player) in run.survivors() {
            let (server, client) = (&run.harness.server, &run.harness.clients[index]);
            let verdict = self.interest.check(server, player, &self.entities);
            let verdict = verdict.and_then(|()| compare(&self.interest, server, client, player));
            verdict.map_err(|cause| format!("client {index} {cause}"))?;
        }
        Ok(())
    }
}
