//! Reading a server.

use std::cmp::Reverse;
use std::time::Duration;

use tickwire_core::link::{LinkSimulation, LinkSimulationError};
use tickwire_core::replication::ReplicationStats;
use tickwire_core::tick::AfterSend;
use tickwire_core::{Entity, PlayerId, Server};

use super::{End, Inspectable, Probe, world};
use crate::reading::{self, HeldBack, InputRow, Ledger, Link, Ticks, Wait, WarningRow};
use crate::worker::Sample;

const LONGEST_WAITS: usize = 16;

impl Inspectable for Server {}

#[expect(private_interfaces)]
impl End for Server {
    fn set_hook(&mut self, hook: Option<AfterSend<Self>>) {
        self.set_after_send(hook);
    }

    fn interval(&self) -> Duration {
        self.tick_interval()
    }

    fn simulate(&mut self, simulation: LinkSimulation) -> Result<(), LinkSimulationError> {
        self.set_link_simulation(simulation)
    }

    fn read(&mut self, probe: &mut Probe, sample: &mut Sample) {
        let reading = &mut sample.reading;
        reading.end = reading::End::Server;
        reading.simulation = self.link_simulation().into();
        reading.warnings.extend(WarningRow::read(reading.end, self.warnings()));
        let link = |player| Some(Link::read(Some(player), &self.link_stats(player)?));
        reading.links.links = self.players().filter_map(link).collect();
        let inputs = |player| Some(InputRow::read(player, self.input_stats(player)?));
        let connected = self.players().filter(|&player| self.is_connected(player));
        reading.inputs = connected.filter_map(inputs).collect();
        probe.replication.read(self, reading);

        let last = probe.ledger.take().filter(|_| !sample.last);
        probe.ledger = self.ledger().map(|it| Ledger::read(it, last.as_ref(), reading.detailed));
        reading.ledger = probe.ledger.clone();

        let ring = self.telemetry().ring();
        reading.ticks = Some(Ticks::read(ring, probe.next_tick));
        probe.next_tick = self.tick().0;
        sample.ring = Some(ring.clone());

        if reading.detailed {
            reading.world = world::of_server(self);
            reading.held_back = held_back(self);
            take_kept_snapshots(self, probe, sample);
        } else {
            probe.kept_players.drain(..).for_each(|player| drop(self.take_kept_snapshot(player)));
        }
    }
}

/// A row for each player. That of the one who has waited longest also says for what.
fn held_back(server: &Server) -> Vec<HeldBack> {
    let millis = |ticks: u64| ticks as f64 * reading::millis(server.tick_interval());
    let connected = server.players().filter(|&player| server.is_connected(player));
    let all: Vec<_> =
        connected.filter_map(|it| Some((it, server.replication_stats(it)?))).collect();
    let worst = all.iter().max_by_key(|(_, stats)| stats.longest_wait_ticks).map(|(it, _)| *it);
    let row = |&(player, stats): &(PlayerId, ReplicationStats)| {
        let mut waits = Vec::new();
        if worst == Some(player) {
            waits.extend(server.held_back(player));
        }
        if waits.len() > LONGEST_WAITS {
            waits.select_nth_unstable_by_key(LONGEST_WAITS, |&(_, ticks)| Reverse(ticks));
        }
        let wait = |&(entity, ticks): &(Entity, u64)| Wait {
            entity: entity.to_string(),
            waited_ms: millis(ticks),
        };
        HeldBack {
            name: player.to_string(),
            entities: stats.held_back,
            longest_ms: millis(stats.longest_wait_ticks),
            snapshots_skipped: stats.snapshots_skipped,
            longest: waits.iter().take(LONGEST_WAITS).map(wait).collect(),
        }
    };
    all.iter().map(row).collect()
}

/// Takes the snapshots asked for at the last reading, and asks for the next.
fn take_kept_snapshots(server: &mut Server, probe: &mut Probe, sample: &mut Sample) {
    let connected = |player: &PlayerId| server.is_connected(*player);
    let default = probe.default_player.map(PlayerId).filter(connected);
    let default = default.or_else(|| server.players().find(connected));
    let watched = probe.watched_players.keys().copied().map(PlayerId).filter(connected);
    let players: Vec<_> =
        default.into_iter().chain(watched.filter(|&player| Some(player) != default)).collect();
    for &player in &players {
        let is_fresh = probe.kept_players.contains(&player);
        sample.kept.push((player, server.take_kept_snapshot(player).filter(|_| is_fresh)));
        server.keep_snapshot(player);
    }
    probe.kept_players = players;
}
