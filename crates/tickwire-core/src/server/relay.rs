//! Sends each player the inputs of those whose entities they see.

use super::Server;
use crate::link::{Channel, Round};
use crate::replication::indexes::{Bitmap, Block};
use crate::replication::sending::Sender;
use crate::session::Service;
use crate::{Entity, PlayerId};

/// Relayed inputs take at most one part in this many of what a player may be sent.
const BUDGET_PARTS: usize = 4;

/// Finds whose entities a player sees, with work that follows what they see.
#[derive(Debug, Default)]
pub(super) struct SeenOwners {
    /// For each player who has any, one entity that everyone sees.
    public: Vec<(PlayerId, Entity)>,
    /// The entities of all the other players.
    restricted: Bitmap,
    found: Vec<PlayerId>,
}

impl SeenOwners {
    fn update(&mut self, sender: &Sender, players: impl Iterator<Item = PlayerId>) {
        self.public.clear();
        self.restricted.clear();
        for player in players {
            let owned = || sender.interest.owned_by(player);
            match owned().find(|&index| !sender.world.restricted.contains(index)) {
                Some(index) => {
                    self.public.extend(sender.world.entity(index).map(|it| (player, it)))
                }
                None => owned().for_each(|index| self.restricted.set(index, true)),
            }
        }
    }

    fn find(&mut self, sender: &Sender, viewer: PlayerId) -> &[PlayerId] {
        let in_last_snapshot = sender.restricted_seen_by(viewer).iter().flat_map(|block| {
            Block { bits: block.bits & self.restricted.bits(block.at), ..*block }.indexes()
        });
        let restricted = in_last_snapshot
            .filter_map(|index| sender.world.owner(index).zip(sender.world.entity(index)));
        // What was hidden on this tick must not give away one more input.
        let seen = (self.public.iter().copied().chain(restricted))
            .filter(|&(owner, entity)| owner != viewer && sender.is_visible(viewer, entity));
        self.found.clear();
        self.found.extend(seen.map(|(owner, _)| owner));
        self.found.sort_unstable();
        self.found.dedup();
        &self.found
    }
}

impl Server {
    /// Queues this tick's relayed inputs, before its snapshot is given what is left of the budget.
    pub(super) fn relay_inputs(&mut self, round: Round) {
        let tick = self.tick();
        let Some((relay, players)) = self.inputs.relay(tick) else { return };
        self.seen_owners.update(&self.replication, players.clone());
        for viewer in players {
            let connection = self.sessions.connection_mut(viewer);
            let Some(connection) = connection.filter(|it| it.viewer().is_some()) else { continue };
            let budget_bytes = self.transports.outlet(connection, round).allowance_bytes();
            let owners = self.seen_owners.find(&self.replication, viewer);
            // When not all fit, chance decides who goes first, so that none is left out for long.
            let first = fastrand::Rng::with_seed(tick.0).u32(..=owners.len() as u32) as usize;
            let owners = owners[first..].iter().chain(&owners[..first]).copied();
            let link = &mut connection.link;
            relay.pack(
                owners,
                link.unreliable_limit_bytes(),
                budget_bytes / BUDGET_PARTS,
                |bytes| {
                    // To a client, inputs that could not be queued are inputs that were lost.
                    Service::RelayedInputs.send(link, Channel::Sequenced, bytes, None).ok();
                },
            );
        }
    }
}
