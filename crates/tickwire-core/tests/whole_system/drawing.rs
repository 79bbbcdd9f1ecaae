//! Runners that dash and stop, drawn against the path that they took on the server.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use tickwire_core::schema::SchemaBuilder;
use tickwire_core::{Client, ClientEvent, Entity, Replicate, Tick};

use crate::run::{Module, Run, Verdict};

const RUNNERS: usize = 3;
const TOLERANCE: f32 = 0.5;

/// Clients keep more ticks than this, whatever the time between snapshots.
const REMEMBERED_TICKS: u64 = 50;

#[derive(Replicate)]
struct Exact(#[replicate(step = 0.125)] f32);

/// The same distance.
#[derive(Replicate)]
struct Tolerant(#[replicate(step = 0.125, tolerance = 0.5)] f32);

#[derive(Default)]
struct Path {
    /// It never goes down.
    distances: BTreeMap<Tick, f32>,
    speed: f32,
    is_tolerant: bool,
    despawned: Option<Tick>,
}

impl Path {
    /// Where a client that knows the ticks `from` and `to` may draw the runner between them.
    fn bounds(&self, (from, to): (Tick, Tick), tick: f64) -> Option<(f32, f32)> {
        let (&low, &high) = self.distances.get(&from).zip(self.distances.get(&to))?;
        let line = |tick: f64| {
            low + (high - low) * ((tick - from.0 as f64) / (to.0 - from.0) as f64) as f32
        };
        let mut between = self.distances.range(from..to);
        let is_straight = between.all(|(tick, at)| (line(tick.0 as f64) - at).abs() < 0.001);
        Some(if is_straight { (line(tick), line(tick)) } else { (low, high) })
    }
}

#[derive(Default)]
pub struct Drawing {
    paths: BTreeMap<Entity, Path>,
    /// By client and runner: the ticks that the client has called confirmed.
    confirmed: BTreeMap<(usize, Entity), BTreeSet<Tick>>,
    has_tolerance: bool,
}

impl Drawing {
    fn move_runners(&mut self, run: &mut Run) {
        let tick = run.harness.server.tick();
        if self.paths.values().filter(|path| path.despawned.is_none()).count() < RUNNERS {
            let is_tolerant = self.has_tolerance && run.rng.bool();
            self.paths.insert(run.harness.server.spawn(), Path { is_tolerant, ..Path::default() });
        }
        for (&runner, path) in self.paths.iter_mut().filter(|it| it.1.despawned.is_none()) {
            if run.one_in(150) {
                path.despawned = Some(tick);
                run.harness.server.despawn(runner);
                continue;
            }
            if run.one_in(12) || run.is_healing {
                let speeds = if run.is_healing { &[0.0][..] } else { &[0.0, 0.0, 0.25, 3.0] };
                path.speed = run.pick(speeds).unwrap();
            }
            let distance = path.distances.last_key_value().map_or(0.0, |it| it.1 + path.speed);
            path.distances.insert(tick, distance);
            run.harness.server.set(runner, &Exact(distance)).unwrap();
            if path.is_tolerant {
                run.harness.server.set(runner, &Tolerant(distance)).unwrap();
            }
        }
    }

    fn watch(&mut self, index: usize, client: &Client) -> Verdict {
        let Some(drawn_tick) = client.clock().map(|clock| clock.drawn_tick()) else {
            return Ok(());
        };
        for (runner, _) in client.iter::<Exact>() {
            self.confirmed
                .entry((index, runner))
                .or_default()
                .extend(client.confirmed_tick(runner));
        }
        // `players` names each level for its first tick.
        let level_tick = client.level().and_then(|name| name.parse().ok()).map(Tick);
        for (runner, Exact(drawn)) in client.iter_drawn() {
            let path = &self.paths[&runner];
            if path.despawned.is_some() && path.despawned < level_tick {
                return Err(format!("draws {runner} of the level before"));
            }
            let (known, whole) =
                (self.confirmed.entry((index, runner)).or_default(), Tick(drawn_tick as u64));
            let from = known.range(..=whole).next_back();
            let from = from.filter(|&&from| Some(from + REMEMBERED_TICKS) > client.newest_tick());
            let around = from.copied().zip(known.range(whole + 1..).next().copied());
            let Some((low, high)) = around.and_then(|it| path.bounds(it, drawn_tick)) else {
                continue;
            };
            let tolerant = client.drawn(runner).map(|Tolerant(drawn)| (drawn, TOLERANCE + 0.125));
            for (drawn, slack) in [(drawn, 0.07)].into_iter().chain(tolerant) {
                if !(low - slack..=high + slack).contains(&drawn) {
                    return Err(format!(
                        "draws {runner} at {drawn} for tick {drawn_tick}, and not within {slack} of {low} to {high}"
                    ));
                }
            }
        }
        Ok(())
    }
}

impl Module for Drawing {
    fn declare(&mut self, schema: SchemaBuilder, rng: &mut Rng) -> SchemaBuilder {
        self.has_tolerance = rng.bool();
        schema.component::<Exact>().component::<Tolerant>()
    }

    fn play(&mut self, run: &mut Run) -> Verdict {
        for (index, event) in &run.client_events {
            if matches!(event, ClientEvent::Reconnected(_)) {
                self.confirmed.retain(|(client, _), _| client != index);
            }
        }
        for index in run.running() {
            let verdict = self.watch(index, &run.harness.clients[index]);
            verdict.map_err(|cause| format!("client {index} {cause}"))?;
        }
        self.move_runners(run);
        Ok(())
    }

    fn check(&mut self, run: &mut Run) -> Verdict {
        let at_rest: BTreeMap<Entity, f32> =
            run.harness.server.iter().map(|(runner, Exact(at))| (runner, at)).collect();
        for (index, _) in run.survivors() {
            let client = &run.harness.clients[index];
            let drawn: BTreeMap<Entity, f32> =
                client.iter_drawn().map(|(runner, Exact(at))| (runner, at)).collect();
            if drawn != at_rest || !client.has_world() {
                return Err(format!(
                    "client {index} lacks its world, or draws {drawn:?} for {at_rest:?}"
                ));
            }
        }
        Ok(())
    }
}
