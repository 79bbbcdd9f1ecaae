//! A mirrored town, with edits from every client and faults planted in their worlds.

#[path = "../mirror/town.rs"]
mod town;

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use tickwire_core::mirror::{
    EditId, MirrorClient, MirrorEvent, MirrorOptions, MirrorServer, World,
};
use tickwire_core::schema::SchemaBuilder;

use self::town::{Edit, Parcel, Rock, Shop, Town, first, town};
use crate::run::{Module, Run, Verdict};

struct Player {
    mirror: MirrorClient<Town>,
    /// The edits without a verdict, and for a painting the sign that no other has.
    unanswered: BTreeMap<EditId, Option<u32>>,
}

#[derive(Default)]
pub struct Mirror {
    server: Option<MirrorServer<Town>>,
    players: Vec<Player>,
    signs: u32,
    /// The signs that the server has decided on.
    decided: BTreeSet<u32>,
}

fn corrupt(world: &mut World, rng: &mut Rng) -> Option<()> {
    let shop = first::<Shop>(world);
    match rng.u8(..4) {
        0 => world.get_mut::<Shop>(shop)?.weight += 1,
        1 => drop(world.spawn_in(shop, Parcel { weight: 7, hops_left: 3 })),
        2 => drop(world.spawn(Rock { height: -1.0 })),
        _ => {
            let (rock, _) = world.iter::<Rock>().last()?;
            world.despawn(rock);
        }
    }
    Some(())
}

impl Mirror {
    fn play_server(&mut self, run: &mut Run) -> Verdict {
        let server = self.server.as_mut().unwrap();
        // Stopping the steps lets worlds be compared whatever their ticks.
        if run.is_healing && server.world().speed_percent() > 0 {
            server.submit(&Edit::Speed(0)).map_err(|error| error.to_string())?;
        }
        server.update(&mut run.harness.server);
        for edit in server.simulation_mut().permitted.drain(..) {
            if matches!(edit, Edit::Paint(_, sign) if !self.decided.insert(sign)) {
                return Err(format!("{edit:?} was decided on twice"));
            }
        }
        Ok(())
    }

    fn play_client(&mut self, run: &mut Run, index: usize) -> Verdict {
        let Player { mirror, unanswered } = &mut self.players[index];
        mirror.update(&mut run.harness.clients[index]);
        while let Some(event) = mirror.poll_event() {
            let edit = match event {
                MirrorEvent::Accepted(edit, _) | MirrorEvent::Refused(edit, _) => edit,
                MirrorEvent::Failed(error) => return Err(format!("client {index}: {error}")),
                _ => continue,
            };
            let sign = unanswered
                .remove(&edit)
                .ok_or(format!("client {index} had two verdicts on {edit:?}"))?;
            if sign.is_some_and(|sign| !self.decided.contains(&sign)) {
                return Err(format!(
                    "client {index} had a verdict on an edit that the server never saw"
                ));
            }
        }
        if run.one_in(15) {
            self.signs += 1;
            let (edit, sign) = match run.rng.u8(..8) {
                0 => (Edit::Speed(run.rng.u32(..250)), None),
                1 => (Edit::Build([2, 1500][run.rng.usize(..2)]), None),
                _ => (
                    Edit::Paint(first::<Shop>(self.server.as_ref().unwrap().world()), self.signs),
                    Some(self.signs),
                ),
            };
            unanswered.extend(mirror.submit(&edit).map(|id| (id, sign)));
        }
        if run.one_in(150) {
            mirror.world_mut().and_then(|world| corrupt(world, &mut run.rng));
        }
        if run.one_in(60) {
            mirror.preview(World::object_count);
        }
        Ok(())
    }
}

impl Module for Mirror {
    fn declare(&mut self, schema: SchemaBuilder, rng: &mut Rng) -> SchemaBuilder {
        let options = MirrorOptions::default()
            .digest_every(rng.u32(1..=12))
            .history([32, 256][rng.usize(..2)]);
        let options = options.fallback_period(20).groups(rng.u8(..5) > 0);
        let options = if rng.u8(..4) == 0 { options.rota::<Rock>(30) } else { options };
        let game = Town { first_writer_wins: rng.bool(), ..Town::default() };
        self.server =
            Some(MirrorServer::new(game, town(rng.usize(1..5), rng.usize(..40)), options).unwrap());
        schema
    }

    fn play(&mut self, run: &mut Run) -> Verdict {
        self.players.resize_with(run.harness.clients.len(), || Player {
            mirror: MirrorClient::new(Town::default(), MirrorOptions::default()).unwrap(),
            unanswered: BTreeMap::new(),
        });
        self.play_server(run)?;
        run.running().into_iter().try_for_each(|index| self.play_client(run, index))
    }

    fn check(&mut self, run: &mut Run) -> Verdict {
        let truth = self.server.as_ref().unwrap().world();
        for (index, _) in run.survivors() {
            let player =
                self.players.get(index).ok_or(format!("client {index} has no mirror yet"))?;
            let world = player.mirror.world().ok_or(format!("client {index} has no copy"))?;
            if let Some(difference) = truth.first_difference(world) {
                return Err(format!("the mirror of client {index} differs: {difference}"));
            }
            if let Some((edit, _)) = player.unanswered.first_key_value() {
                return Err(format!("client {index} has no verdict on {edit:?}"));
            }
        }
        Ok(())
    }
}
