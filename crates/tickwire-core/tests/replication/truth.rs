//! Checks that whatever a client calls confirmed is what the server had.

use std::collections::BTreeMap;

use tickwire_core::harness::Harness;
use tickwire_core::{Entity, PlayerId, Server, Tick};

use crate::game::*;

type State = (
    Option<Position>,
    Option<Facing>,
    Option<Stats>,
    Option<Stunned>,
    Option<Inventory>,
    Option<Ammo>,
);

/// What each player may see of each tick.
#[derive(Default)]
pub struct Truth(BTreeMap<(PlayerId, Tick), BTreeMap<Entity, State>>);

impl Truth {
    pub fn record(&mut self, server: &Server) {
        for player in server.players() {
            let states = server.entities().filter(|&it| server.is_visible(player, it)).map(|it| {
                let ammo = server.get(it).filter(|_| server.owner(it) == Some(player));
                (
                    it,
                    (
                        server.get(it),
                        server.get(it),
                        server.get(it),
                        server.get(it),
                        server.get(it),
                        ammo,
                    ),
                )
            });
            self.0.insert((player, server.tick()), states.collect());
        }
    }

    /// Gives how many states it compared.
    pub fn check(&self, harness: &mut Harness, seed: u64) -> usize {
        let mut compared = 0;
        for client in &mut harness.clients {
            while let Some(tick) = client.poll_snapshot() {
                let Some(truth) = self.0.get(&(client.player().unwrap(), tick)) else { continue };
                for it in client.entities_at(tick) {
                    let state = (
                        client.get_at(it, tick),
                        client.get_at(it, tick),
                        client.get_at(it, tick),
                        client.get_at(it, tick),
                        client.get_at(it, tick),
                        client.get_at(it, tick),
                    );
                    assert_eq!(
                        Some(&state),
                        truth.get(&it),
                        "seed {seed}, entity {it}, tick {tick}"
                    );
                    compared += 1;
                }
            }
        }
        compared
    }
}

pub fn for_seeds(usual: u64, play: fn(u64)) {
    for seed in crate::seeds::seeds(usual) {
        let outcome = std::panic::catch_unwind(|| play(seed));
        assert!(outcome.is_ok(), "seed {seed} failed");
    }
}
