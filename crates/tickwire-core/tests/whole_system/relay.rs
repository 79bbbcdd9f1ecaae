//! Relayed inputs: a client is given those of the players that it may see, and of no others.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use tickwire_core::prediction::{InputDelay, PredictionOptions, Step};
use tickwire_core::replication::Visibility;
use tickwire_core::{Client, Entity, PlayerId, Replicate, Server, ServerBuilder, Tick};

use crate::prediction::{Pawn, Stick};
use crate::run::{Module, Run, Verdict};

/// On a healed link, an input that a client is given is no older than this.
const FRESH_TICKS: u64 = 16;

/// Says where an input comes from.
#[derive(Replicate, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stamp {
    pub player: u64,
    /// The server's tick when it was made.
    pub tick: u64,
}

#[derive(Default)]
pub struct Relay {
    is_on: bool,
    /// By viewer and owner: the ticks on which the one saw anything of the other's.
    seen: BTreeSet<(PlayerId, PlayerId, Tick)>,
    last_played: BTreeMap<Stamp, Tick>,
}

/// The inputs that a step has of these players.
fn inputs(world: &Step<Stick>, players: &[PlayerId]) -> Vec<(PlayerId, Stick)> {
    players.iter().filter_map(|&player| Some((player, world.input_of(player)?))).collect()
}

fn given(client: &mut Client, server: &Server) -> Vec<(PlayerId, Stick)> {
    let others: Vec<_> = server.players().filter(|&it| Some(it) != client.player()).collect();
    client.simulate(|world| inputs(world, &others)).unwrap_or_default()
}

/// Hides pawns, and has clients predict each other's and delay their inputs, until the healing.
fn stir(run: &mut Run) {
    let pawns: Vec<Entity> = run.harness.server.iter::<Pawn>().map(|it| it.0).collect();
    for &pawn in &pawns {
        let (all, group) = (Visibility::EVERYONE, run.rng.u32(..2));
        let rules = [all, Visibility::OWNER, Visibility::team(group), all.in_room(group)];
        let rule = if run.one_in(10) { run.pick(&rules) } else { run.is_healing.then_some(all) };
        rule.inspect(|&rule| run.harness.server.set_visibility(pawn, rule).unwrap());
    }
    for index in run.running() {
        if !run.is_healing && !run.one_in(50) {
            continue;
        }
        let limit = run.harness.server.tick_interval() * if run.one_in(2) { 4 } else { 0 };
        let (predicts, client) = (run.one_in(2), &mut run.harness.clients[index]);
        let delay = InputDelay::RoundTripUpTo(limit);
        client.set_prediction(PredictionOptions::default().input_delay(delay));
        for &pawn in &pawns {
            client.set_predicted(pawn, predicts || client.owner(pawn) == client.player());
        }
    }
}

impl Relay {
    fn note(&mut self, server: &mut Server) {
        let (tick, players) = (server.tick(), server.players().collect::<Vec<_>>());
        let played = server.simulate(|world| inputs(world, &players)).unwrap();
        self.last_played.extend(played.iter().filter_map(|it| Some((it.1.stamp?, tick))));
        for &owner in &players {
            let sees = |viewer| server.owned_by(owner).any(|it| server.is_visible(viewer, it));
            let viewers = players.iter().filter(|&&viewer| sees(viewer));
            self.seen.extend(viewers.map(|&viewer| (viewer, owner, tick)));
        }
    }

    /// An input is on the server from the tick after it is made to the last that plays it.
    fn allows(&self, viewer: PlayerId, owner: PlayerId, stick: Stick) -> Verdict {
        let was_seen = |stamp: Stamp| {
            let last = self.last_played.get(&stamp).copied().unwrap_or(Tick(u64::MAX));
            let next = self.seen.range((viewer, owner, Tick(stamp.tick + 1))..).next();
            next.is_some_and(|&next| next <= (viewer, owner, last))
        };
        let fault = match stick.stamp {
            _ if !self.is_on => "though none is to be relayed",
            _ if stick.secret => "with its private field",
            Some(stamp) if stamp.player != owner.0 => "that another made",
            Some(stamp) if !was_seen(stamp) => "and saw nothing of theirs",
            _ => return Ok(()),
        };
        Err(format!("{viewer} was given an input of {owner} {fault}: {stick:?}"))
    }
}

impl Module for Relay {
    fn configure(&mut self, server: ServerBuilder, rng: &mut Rng) -> ServerBuilder {
        self.is_on = rng.u8(..4) > 0;
        server.relay_inputs(self.is_on)
    }

    fn play(&mut self, run: &mut Run) -> Verdict {
        stir(run);
        self.note(&mut run.harness.server);
        for index in run.running() {
            let client = &mut run.harness.clients[index];
            let Some(viewer) = client.player() else { continue };
            let mut given = given(client, &run.harness.server).into_iter();
            given.try_for_each(|(owner, stick)| self.allows(viewer, owner, stick))?;
        }
        Ok(())
    }

    fn check(&mut self, run: &mut Run) -> Verdict {
        let (survivors, tick) = (run.survivors(), run.harness.server.tick());
        for &(index, viewer) in survivors.iter().filter(|_| self.is_on) {
            let given = given(&mut run.harness.clients[index], &run.harness.server);
            let is_fresh = |player| {
                let stamp = given.iter().find(|it| it.0 == player).and_then(|it| it.1.stamp);
                player == viewer || stamp.is_some_and(|it| it.tick + FRESH_TICKS >= tick.0)
            };
            if let Some((_, player)) = survivors.iter().find(|it| !is_fresh(it.1)) {
                return Err(format!("client {index} has no recent input of {player}: {given:?}"));
            }
        }
        Ok(())
    }
}
