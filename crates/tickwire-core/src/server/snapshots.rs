//! Joins replication to the players' links, and reports how it is going.

use super::Server;
use crate::ledger::Ledger;
use crate::link::{Channel, Outcome, Round};
use crate::replication::sending::{Room, Sender};
use crate::replication::snapshots::SnapshotId;
use crate::replication::{KeptSnapshot, ReplicationStats};
use crate::session::{Control, Service, Warning};
use crate::{Entity, PlayerId, Tick};

/// # What each player has been sent
impl Server {
    /// Commits the world, and makes the packets of each player who has loaded.
    pub(super) fn prepare_snapshots(&mut self, round: Round) {
        for slot in self.sessions.slots() {
            let Some(connection) = self.sessions.visit(slot) else { continue };
            let Some(viewer) = connection.viewer() else { continue };
            let predicts_others = connection.predicts_others;
            let outlet = self.transports.outlet(connection, round);
            if let Some(viewer) = self.replication.viewer_mut(viewer) {
                viewer.predicts_others = predicts_others;
                viewer.room = Some(Room {
                    packet_bytes: outlet.room_bytes(),
                    budget_bytes: outlet.allowance_bytes(),
                });
            }
        }
        self.replication.prepare(self.ledger.is_some());
        for entity in self.replication.unplaced() {
            self.warnings.add(Warning::NearbyWithoutPosition, format_args!("entity {entity}"));
        }
    }

    /// Sends one connection its packets for this tick.
    pub(super) fn send_packets(&mut self, slot: usize, mut round: Round) {
        let (is_snapshot_tick, level_number) =
            (self.is_snapshot_tick(), self.sessions.level_number());
        let Some(connection) = self.sessions.visit(slot).filter(|it| !it.is_ended()) else {
            return;
        };
        let sender = &mut self.replication;
        round.saves_for_state = connection.viewer().is_some() && !is_snapshot_tick;
        let viewer = connection
            .viewer()
            .filter(|_| is_snapshot_tick)
            .and_then(|player| sender.position(player));
        let link = &mut connection.link;
        if let Some(at) = viewer {
            round.has_state = sender.viewers[at].has_packets();
            if sender.viewers[at].connection.take_level_arrival() {
                Control::WorldSent { level_number }.send(link);
            }
            let channel = Channel::ReliableOrdered;
            sender.offer_tables(at, |bytes| {
                Service::CodeTables.send(link, channel, bytes, Some(0)).is_ok()
            });
            sender.offer_large_records(at, |bytes, token| {
                Service::LargeRecords.send(link, channel, bytes, token).is_ok()
            });
        }
        let mut outlet = self.transports.outlet(connection, round);
        if let Some(at) = viewer {
            sender.deliver(at, self.ledger.as_mut(), |payload, token| {
                payload.len() <= outlet.room_bytes() && outlet.send_state(payload, token)
            });
        }
        outlet.finish();
    }

    /// The newest tick for which the player has acknowledged every packet's share of the world.
    pub fn acknowledged_tick(&self, player: PlayerId) -> Option<Tick> {
        if let Some((acknowledged, _)) = self.feed_progress(player) {
            return acknowledged;
        }
        let snapshot = self.replication.viewer(player)?.connection.acknowledged();
        (snapshot > SnapshotId::NEVER).then(|| self.replication.cadence.tick_of(snapshot))
    }

    /// Whether the player has acknowledged everything that they may see, and nothing has been
    /// written since.
    pub fn is_current(&self, player: PlayerId) -> bool {
        let world = &self.replication.world;
        if let Some((acknowledged, last)) = self.feed_progress(player) {
            return !world.is_settling() && acknowledged >= Some(last);
        }
        let viewer = self.replication.viewer(player).filter(|_| self.is_loaded(player));
        !world.is_settling()
            && viewer.is_some_and(|it| {
                !it.is_stale && it.connection.is_current(world.open_snapshot() - 1)
            })
    }

    /// How replication to a player is going. `None` if there is no such player.
    pub fn replication_stats(&self, player: PlayerId) -> Option<ReplicationStats> {
        Some(self.replication.viewer(player)?.stats)
    }

    /// The entities whose changes the player's last snapshot held back, each with the ticks that
    /// it has waited.
    pub fn held_back(&self, player: PlayerId) -> impl Iterator<Item = (Entity, u64)> {
        self.replication.held_back(player)
    }

    /// Asks for a copy of the next snapshot sent to a player. Otherwise none is kept.
    pub fn keep_snapshot(&mut self, player: PlayerId) {
        if let Some(viewer) = self.replication.viewer_mut(player) {
            viewer.wants_kept = true;
        }
    }

    /// Takes the copy that [`keep_snapshot`](Self::keep_snapshot) asked for, once there is one.
    pub fn take_kept_snapshot(&mut self, player: PlayerId) -> Option<KeptSnapshot> {
        self.replication.viewer_mut(player)?.kept.take()
    }
}

/// Gives replication an outcome of a player's link, and says whether it was replication's.
pub(super) fn take_outcome(
    sender: &mut Sender,
    player: PlayerId,
    outcome: &Outcome,
    ledger: Option<&mut Ledger>,
) -> bool {
    let Some(at) = sender.position(player) else { return false };
    match *outcome {
        Outcome::State(token, fate) => sender.viewers[at].settle(token, fate),
        Outcome::Delivered(stream, token) => match Service::of(stream) {
            Some(Service::CodeTables) => sender.viewers[at].connection.tables_arrived(),
            Some(Service::LargeRecords) => sender.large_record_arrived(at, token, ledger),
            _ => return false,
        },
    }
    true
}
