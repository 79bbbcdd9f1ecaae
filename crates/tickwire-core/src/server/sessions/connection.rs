//! What a server keeps for each connection and seat.

use std::ops::{Index, IndexMut};
use std::time::Duration;

use crate::ledger::Intake;
use crate::link::{Budget, Link, LinkSimulation};
use crate::session::{DisconnectReason, Farewell, Origin, SeatHash};
use crate::{PlayerId, Time, prefetch};

/// So few connections stay in the cache.
const FEW_SLOTS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ConnectionPhase {
    /// Waiting for the client's hello.
    Greeting,
    /// Waiting for the game's answer.
    Authenticating,
    /// Waiting for the client to accept the schema.
    Welcomed,
    Playing,
    /// No longer anyone's connection, and only kept to say why.
    Dismissed,
    /// To be closed and freed.
    Ended,
}

/// Everything that must not outlive one connection.
pub(in crate::server) struct ClientConnection {
    pub(in crate::server) id: u64,
    pub(in crate::server) listener: usize,
    pub(in crate::server) link: Link,
    pub(super) phase: ConnectionPhase,
    /// From the welcome on, and still after a dismissal, for the ledger.
    pub(super) player: Option<PlayerId>,
    pub(super) is_loaded: bool,
    pub(super) loads_manually: bool,
    /// It is sent a feed, and nothing of the live game. Until its welcome, whether it asks for that.
    pub(in crate::server) is_spectating: bool,
    /// The client predicts entities that it does not own.
    pub(in crate::server) predicts_others: bool,
    pub(super) farewell: Option<Farewell>,
    /// Both by the server's uptime.
    pub(super) opened_at: Time,
    pub(super) heard_at: Time,
    /// Messages taken since the last tick ended.
    pub(super) intake: usize,
    /// How far the ledger has got with the link's and the transport's counts.
    pub(in crate::server) charged: Charged,
    /// Made only if there is a ledger.
    pub(super) meters: Option<Box<Meters>>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(in crate::server) struct Charged {
    pub(in crate::server) packets: u64,
    pub(in crate::server) sent_bytes: u64,
    pub(in crate::server) handed_bytes: u64,
    /// `None` before the first charge.
    pub(in crate::server) transport_bytes: Option<u64>,
    /// Charged while there was no player to charge.
    pub(in crate::server) unfiled_bytes: u64,
    pub(in crate::server) unfiled_packets: u64,
}

/// What the ledger needs of a connection for what it sends, and for the forecast.
#[derive(Debug, Default)]
pub(in crate::server) struct Meters {
    /// Its packets' bytes, and what the transport added that is charged.
    pub(in crate::server) received_bytes: u64,
    /// Those whose transport overhead is not.
    pub(in crate::server) uncharged_packets: u64,
    /// Charged while there was no player to charge.
    pub(in crate::server) unfiled: Intake,
    /// Whether this tick would have a packet without a snapshot.
    pub(in crate::server) has_other_traffic: bool,
    /// In the forecast, a change waits for the next snapshot.
    pub(in crate::server) owes_snapshot: bool,
    pub(in crate::server) forecast_sent_at: Time,
}

impl ClientConnection {
    pub(in crate::server) fn meters(&mut self) -> &mut Meters {
        self.meters.get_or_insert_default()
    }

    /// The player, while this is a joined player's connection.
    pub(in crate::server) fn playing(&self) -> Option<PlayerId> {
        self.player.filter(|_| self.phase == ConnectionPhase::Playing)
    }

    /// The player, while they are sent the world.
    pub(in crate::server) fn viewer(&self) -> Option<PlayerId> {
        self.playing().filter(|_| self.is_loaded && !self.is_spectating)
    }

    /// Whose row of the ledger its bytes go in.
    pub(in crate::server) fn payer(&self) -> Option<PlayerId> {
        self.player
    }

    pub(in crate::server) fn is_ended(&self) -> bool {
        self.phase == ConnectionPhase::Ended
    }

    pub(in crate::server) fn end_tick(&mut self, interval: Duration, now: Time) {
        self.intake = 0;
        self.link.detect_losses(interval, now);
    }

    pub(super) fn sender(&self) -> Option<Origin> {
        self.playing().map(|player| Origin { player, connection: self.id })
    }
}

/// A seat, which outlives a broken connection.
pub(super) struct Seat {
    pub(super) hash: SeatHash,
    /// It came from a checkpoint, so its player may have an earlier build.
    pub(super) is_inherited: bool,
    /// Its connection, welcomed or playing.
    pub(super) slot: Option<usize>,
    pub(super) has_joined: bool,
    pub(super) absence: Option<Interruption>,
    pub(super) budget: Budget,
    /// `None` follows the server's.
    pub(super) simulation: Option<LinkSimulation>,
}

pub(super) struct Interruption {
    pub(super) reason: DisconnectReason,
    pub(super) since: Time,
}

/// Connections by slot. A slot is used again, and an id is not.
#[derive(Default)]
pub(super) struct ClientConnections {
    slots: Vec<Option<Box<ClientConnection>>>,
    free: Vec<usize>,
    pub(super) next_id: u64,
}

impl ClientConnections {
    pub(super) fn len(&self) -> usize {
        self.slots.len() - self.free.len()
    }

    /// Every slot that may be in use.
    pub(super) fn slots(&self) -> std::ops::Range<usize> {
        0..self.slots.len()
    }

    pub(super) fn get(&self, slot: usize) -> Option<&ClientConnection> {
        self.slots.get(slot)?.as_deref()
    }

    pub(super) fn get_mut(&mut self, slot: usize) -> Option<&mut ClientConnection> {
        self.slots.get_mut(slot)?.as_deref_mut()
    }

    /// Asks for what the next turns of a walk through the slots will need.
    #[inline]
    pub(super) fn look_ahead(&self, slot: usize) {
        if self.slots.len() <= FEW_SLOTS {
            return;
        }
        self.get(slot + 3).into_iter().for_each(prefetch::all_of);
        self.get(slot + 1).into_iter().for_each(|connection| connection.link.prefetch());
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &ClientConnection> {
        self.slots.iter().filter_map(Option::as_deref)
    }

    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = &mut ClientConnection> {
        self.slots.iter_mut().filter_map(Option::as_deref_mut)
    }

    pub(super) fn insert(&mut self, connection: ClientConnection) -> usize {
        let slot = self.free.pop().unwrap_or_else(|| {
            self.slots.push(None);
            self.slots.len() - 1
        });
        self.slots[slot] = Some(Box::new(connection));
        self.next_id += 1;
        slot
    }

    pub(super) fn remove(&mut self, slot: usize) -> Option<Box<ClientConnection>> {
        let connection = self.slots.get_mut(slot)?.take()?;
        self.free.push(slot);
        Some(connection)
    }
}

impl Index<usize> for ClientConnections {
    type Output = ClientConnection;

    fn index(&self, slot: usize) -> &ClientConnection {
        self.get(slot).expect("a slot is named only while it is in use")
    }
}

impl IndexMut<usize> for ClientConnections {
    fn index_mut(&mut self, slot: usize) -> &mut ClientConnection {
        self.get_mut(slot).expect("a slot is named only while it is in use")
    }
}
