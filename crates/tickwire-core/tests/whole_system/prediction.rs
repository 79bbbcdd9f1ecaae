//! Inputs, rollback, predicted spawns and rewind.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use tickwire_core::prediction::{Input, Step};
use tickwire_core::schema::SchemaBuilder;
use tickwire_core::{Client, Entity, PlayerId, Replicate, Server, ServerEvent, Tick};

use crate::relay::Stamp;
use crate::run::{Module, Run, Verdict};

/// On a healed link, a client must foresee this many ticks of its pawn in a row.
const FORESEEN_TICKS: u32 = 10;

/// A dart with this many ticks left stays until the server takes it away.
const LODGED: u8 = 15;

/// Every input changes all that follows it.
#[derive(Replicate, Clone, Copy, Debug, Default, PartialEq)]
pub struct Pawn {
    #[replicate(step = 0.01)]
    x: f32,
    presses: u32,
}

#[derive(Replicate, Clone, Copy, Debug, PartialEq)]
struct Dart {
    ticks_left: u8,
}

#[derive(Replicate, Clone, Copy, Debug, Default)]
pub struct Stick {
    walk: i8,
    /// A one-off press, with a number that no other has.
    press: Option<u32>,
    pub stamp: Option<Stamp>,
    pub secret: bool,
}

impl Input for Stick {
    fn repeat(&self) -> Self {
        Self { press: None, ..*self }
    }

    fn merge(&mut self, unplayed: &Self) {
        self.press = self.press.or(unplayed.press);
    }

    fn public(&self) -> Self {
        Self { secret: false, ..*self }
    }
}

/// Gives the presses that it played.
fn step(world: &mut Step<Stick>) -> Vec<(PlayerId, u32)> {
    world.each(|world, entity, dart: Dart| match dart.ticks_left {
        0 => world.despawn(entity),
        LODGED => {}
        ticks => world.set(entity, &Dart { ticks_left: ticks - 1 }),
    });
    let mut presses = Vec::new();
    world.each(|world, entity, mut pawn: Pawn| {
        let stick = world.input(entity).unwrap_or_default();
        pawn.x += f32::from(stick.walk) * 0.037;
        if let Some((player, press)) = world.owner(entity).zip(stick.press) {
            pawn.presses += 1;
            let dart = world.spawn_from(entity, player);
            world.set(dart, &Dart { ticks_left: (press % 16) as u8 });
            presses.push((player, press));
        }
        world.set(entity, &pawn);
    });
    presses
}

#[derive(Default)]
struct Foresight {
    /// What the client predicted for each tick when it first came to it.
    guesses: BTreeMap<Tick, Option<Pawn>>,
    right_in_a_row: u32,
}

#[derive(Default)]
pub struct Prediction {
    pawns: BTreeMap<PlayerId, Entity>,
    /// The presses that have been made and not played.
    unplayed: BTreeSet<(PlayerId, u32)>,
    next_press: u32,
    /// By client.
    foresight: BTreeMap<usize, Foresight>,
}

impl Prediction {
    fn seat_players(&mut self, run: &mut Run) {
        let server = &mut run.harness.server;
        for event in &run.server_events {
            match *event {
                ServerEvent::Joined(player) => {
                    let pawn = server.spawn();
                    server.set(pawn, &Pawn::default()).unwrap();
                    server.set_owner(pawn, Some(player)).unwrap();
                    self.pawns.insert(player, pawn);
                }
                ServerEvent::Left(player, _) => {
                    self.pawns.remove(&player).map(|pawn| server.despawn(pawn));
                }
                _ => {}
            }
        }
    }

    fn play_server(&mut self, run: &mut Run) -> Verdict {
        for (player, press) in run.harness.server.simulate(step).map_err(|e| e.to_string())? {
            if !self.unplayed.remove(&(player, press)) {
                return Err(format!("press {press} was played twice, or not made by {player}"));
            }
        }
        let darts: Vec<(Entity, Dart)> = run.harness.server.iter().collect();
        for (entity, _) in darts.into_iter().filter(|it| it.1.ticks_left == LODGED) {
            if run.rng.u8(..8) == 0 {
                run.harness.server.despawn(entity);
            }
        }
        for (&player, &pawn) in &self.pawns {
            let (is_shoved, server) = (run.one_in(60), &mut run.harness.server);
            if is_shoved {
                server.set(pawn, &Pawn { x: 3.0, ..server.get(pawn).unwrap() }).unwrap();
            }
            let lag_ticks = server.view_tick(player).map(|view| server.tick().0 as f64 - view);
            if lag_ticks.is_some_and(|lag| !(0.0..0.401).contains(&(lag / server.tick_rate_hz()))) {
                return Err(format!("{player} may rewind by {lag_ticks:?} ticks"));
            }
        }
        Ok(())
    }

    fn play_client(&mut self, run: &mut Run, index: usize) -> Verdict {
        let (client, server) = (&mut run.harness.clients[index], &run.harness.server);
        let Some((&player, &pawn)) = client.player().and_then(|id| self.pawns.get_key_value(&id))
        else {
            return Ok(());
        };
        let foresight = self.foresight.entry(index).or_default();
        let stamp = Some(Stamp { player: player.0, tick: server.tick().0 });
        let mut stick = Stick { stamp, secret: true, ..Stick::default() };
        if foresight.right_in_a_row < FORESEEN_TICKS {
            self.next_press += 1;
            stick.walk = run.rng.i8(1..5) * if self.next_press % 64 < 32 { 1 } else { -1 };
            stick.press = (run.rng.u8(..8) == 0).then_some(self.next_press);
            self.unplayed.extend(stick.press.map(|press| (player, press)));
            let guess = foresight.guesses.remove(&server.tick()).flatten();
            let is_right = guess.is_some() && guess == server.get(pawn);
            foresight.right_in_a_row = if is_right { foresight.right_in_a_row + 1 } else { 0 };
        }
        let result = client.predict(&stick, |world| {
            step(world);
            if run.is_healing && !world.is_replay() {
                foresight.guesses.insert(world.tick(), world.get(pawn));
            }
        });
        result.map_err(|error| error.to_string())?;
        match client.predicted_tick().zip(client.reconciled_tick()) {
            Some((last, first)) if !(first..=first + 64).contains(&last) => {
                Err(format!("client {index} predicts tick {last} from tick {first}"))
            }
            _ => Ok(()),
        }
    }

    fn compare(&self, server: &Server, client: &Client, player: PlayerId) -> Verdict {
        let is_ours = |&entity: &Entity| {
            let mut line = std::iter::successors(Some(entity), |&it| server.parent(it));
            client.contains(entity) && line.any(|it| server.owner(it) == Some(player))
        };
        if !client.predicted_entities().eq(server.entities().filter(is_ours)) {
            return Err("predicts other entities than it owns and their descendants".into());
        }
        if client.iter_drawn::<Dart>().next().is_some() {
            return Err("still draws a dart".into());
        }
        for &pawn in self.pawns.values() {
            let shown: [Option<Pawn>; 2] = [client.predicted(pawn), client.drawn(pawn)];
            if shown != [server.get(pawn); 2] {
                let actual = server.get::<Pawn>(pawn);
                let told = client.get::<Pawn>(pawn);
                return Err(format!("was told {told:?}, and shows {shown:?}, for {actual:?}"));
            }
        }
        Ok(())
    }
}

impl Module for Prediction {
    fn declare(&mut self, schema: SchemaBuilder, _: &mut Rng) -> SchemaBuilder {
        schema.component::<Pawn>().component::<Dart>().message::<Stick>()
    }

    fn play(&mut self, run: &mut Run) -> Verdict {
        self.seat_players(run);
        self.play_server(run)?;
        run.running().into_iter().try_for_each(|index| self.play_client(run, index))
    }

    fn check(&mut self, run: &mut Run) -> Verdict {
        for (index, player) in run.survivors() {
            let (server, client) = (&run.harness.server, &run.harness.clients[index]);
            if self.foresight.get(&index).is_none_or(|it| it.right_in_a_row < FORESEEN_TICKS) {
                let (inputs, last) =
                    (server.input_stats(player), client.rollbacks().recent().last());
                return Err(format!("client {index} keeps mispredicting: {last:?}, {inputs:?}"));
            }
            self.compare(server, client, player)
                .map_err(|cause| format!("client {index} {cause}"))?;
        }
        Ok(())
    }
}
