//! What a server keeps for each transport, connection and player.

use std::collections::BTreeMap;
use std::ops::{Index, IndexMut};

use super::Server;
use crate::link::{Budget, Link, LinkSimulation};
use crate::session::{DisconnectReason, Farewell, LostMessages, ReconnectTicket, Sender};
use crate::transport::{PeerId, Transport};
use crate::{PlayerId, Time, prefetch};

/// So few connections stay in the cache.
const FEW_SLOTS: usize = 32;

pub(super) struct Listener {
    pub(super) transport: Box<dyn Transport>,
    pub(super) slots: BTreeMap<PeerId, usize>,
    /// The bytes of our packets that the transport has taken, and what it added that is charged.
    pub(super) accounted_bytes: u64,
    /// The part of that which was charged to no connection, such as handshakes under way.
    pub(super) stray_bytes: u64,
}

impl Listener {
    pub(super) fn new(transport: Box<dyn Transport>) -> Self {
        Self { transport, slots: BTreeMap::new(), accounted_bytes: 0, stray_bytes: 0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Phase {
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
pub(super) struct Connection {
    pub(super) id: u64,
    pub(super) listener: usize,
    pub(super) link: Link,
    pub(super) phase: Phase,
    /// From the welcome on, and still after a dismissal, for the ledger.
    pub(super) player: Option<PlayerId>,
    pub(super) is_loaded: bool,
    pub(super) loads_manually: bool,
    pub(super) farewell: Option<Farewell>,
    /// Both by the server's uptime.
    pub(super) opened_at: Time,
    pub(super) heard_at: Time,
    /// Messages taken since the last tick ended.
    pub(super) intake: usize,
    /// How far the ledger has got with the link's and the transport's counts.
    pub(super) charged: Charged,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Charged {
    pub(super) packets: u64,
    pub(super) sent_bytes: u64,
    pub(super) handed_bytes: u64,
    /// `None` before the first charge.
    pub(super) transport_bytes: Option<u64>,
    /// Charged while there was no player to charge.
    pub(super) unfiled_bytes: u64,
    pub(super) unfiled_packets: u64,
}

impl Connection {
    /// The player, while this is a joined player's connection.
    pub(super) fn playing(&self) -> Option<PlayerId> {
        self.player.filter(|_| self.phase == Phase::Playing)
    }

    pub(super) fn sender(&self) -> Option<Sender> {
        self.playing().map(|player| Sender { player, connection: self.id })
    }
}

/// A seat, which outlives a broken connection.
pub(super) struct Player {
    pub(super) ticket: ReconnectTicket,
    /// Its connection, welcomed or playing.
    pub(super) slot: Option<usize>,
    pub(super) has_joined: bool,
    pub(super) absence: Option<Absence>,
    pub(super) budget: Budget,
    /// `None` follows the server's.
    pub(super) simulation: Option<LinkSimulation>,
    /// When the player's allowance of calls on entities is full again.
    pub(super) calls_rested_at: Time,
}

pub(super) struct Absence {
    pub(super) reason: DisconnectReason,
    pub(super) since: Time,
    pub(super) lost: LostMessages,
}

/// Connections by slot. A slot is used again, and an id is not.
#[derive(Default)]
pub(super) struct Connections {
    slots: Vec<Option<Box<Connection>>>,
    free: Vec<usize>,
    pub(super) next_id: u64,
}

impl Connections {
    pub(super) fn len(&self) -> usize {
        self.slots.len() - self.free.len()
    }

    /// Every slot that may be in use.
    pub(super) fn slots(&self) -> std::ops::Range<usize> {
        0..self.slots.len()
    }

    pub(super) fn get(&self, slot: usize) -> Option<&Connection> {
        self.slots.get(slot)?.as_deref()
    }

    pub(super) fn get_mut(&mut self, slot: usize) -> Option<&mut Connection> {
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

    pub(super) fn iter(&self) -> impl Iterator<Item = &Connection> {
        self.slots.iter().filter_map(Option::as_deref)
    }

    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = &mut Connection> {
        self.slots.iter_mut().filter_map(Option::as_deref_mut)
    }

    pub(super) fn insert(&mut self, connection: Connection) -> usize {
        let slot = self.free.pop().unwrap_or_else(|| {
            self.slots.push(None);
            self.slots.len() - 1
        });
        self.slots[slot] = Some(Box::new(connection));
        self.next_id += 1;
        slot
    }

    pub(super) fn remove(&mut self, slot: usize) -> Option<Box<Connection>> {
        let connection = self.slots.get_mut(slot)?.take()?;
        self.free.push(slot);
        Some(connection)
    }
}

impl Index<usize> for Connections {
    type Output = Connection;

    fn index(&self, slot: usize) -> &Connection {
        self.get(slot).expect("a slot is named only while it is in use")
    }
}

impl IndexMut<usize> for Connections {
    fn index_mut(&mut self, slot: usize) -> &mut Connection {
        self.get_mut(slot).expect("a slot is named only while it is in use")
    }
}

impl Server {
    /// The slot of a player who is connected.
    pub(super) fn slot_of(&self, player: PlayerId) -> Option<usize> {
        self.players
            .get(&player)?
            .slot
            .filter(|&slot| self.connections[slot].phase == Phase::Playing)
    }

    pub(super) fn connection(&self, player: PlayerId) -> Option<&Connection> {
        self.slot_of(player).map(|slot| &self.connections[slot])
    }

    pub(super) fn connection_mut(&mut self, player: PlayerId) -> Option<&mut Connection> {
        self.slot_of(player).map(|slot| &mut self.connections[slot])
    }
}
