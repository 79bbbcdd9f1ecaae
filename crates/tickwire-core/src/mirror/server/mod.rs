//! The authoritative end of a mirror.

mod checkpoints;
mod edits;
mod follower;
#[cfg(any(test, fuzzing))]
pub(super) mod fuzzing;
mod repair;
mod saving;

use std::collections::{BTreeMap, BTreeSet};
use std::{fmt, io};

use edits::{Acceptance, Proposal, Proposals, Recent};
use follower::Follower;
use saving::Saving;

use super::authors::Authors;
use super::classes::Catalog;
use super::event::Bulletin;
use super::protocol::{MirrorHello, ToServer, read_blob};
use super::random::mix;
use super::save::{self, Restored};
use super::{
    EditId, MirrorError, MirrorEvent, MirrorOptions, MirrorStatus, Simulation, Store, World,
};
use crate::mirror::limits::MAX_EDIT_BYTES;
use crate::session::Service;
use crate::wire::{BitReader, BitWriter, WireError};
use crate::{PlayerId, Server, Tick};

/// Runs a [`Simulation`] beside a [`Server`], and keeps every [`MirrorClient`](super::MirrorClient)
/// in step with it.
///
/// ```
/// # use tickwire_core::mirror::*;
/// # fn run<S: Simulation>(mut server: tickwire_core::Server, game: S, now: tickwire_core::Time)
/// # -> Result<(), MirrorError> {
/// let mut mirror = MirrorServer::new(game, World::new::<S>(7)?, MirrorOptions::default())?;
/// loop {
///     server.receive(now);
///     mirror.update(&mut server);
///     server.send(now);
/// }
/// # }
/// ```
pub struct MirrorServer<S: Simulation> {
    simulation: S,
    world: World,
    options: MirrorOptions,
    rota_periods: Vec<Option<u32>>,
    followers: BTreeMap<PlayerId, Follower>,
    proposals: Proposals,
    recent: Recent,
    authors: Authors,
    own_edits: u64,
    saving: Option<Saving>,
    /// Edits that are in the world, and whose authors wait until they are in the store too.
    unsaved: BTreeSet<Acceptance>,
    /// How many times the save has been opened, which keeps each run's author keys apart.
    runs: u64,
    checkpoint_tick: Tick,
    bulletin: Bulletin,
    inbound: Vec<u8>,
    scratch: BitWriter,
}

impl<S: Simulation> MirrorServer<S> {
    /// Serves `world`, which is not saved.
    pub fn new(
        simulation: S,
        mut world: World,
        options: MirrorOptions,
    ) -> Result<Self, MirrorError> {
        if !world.catalog.is_same_as(&Catalog::of::<S>()?) {
            return Err(MirrorError::WrongClass("the world".into()));
        }
        world.settle(options.history_ticks);
        Ok(Self {
            rota_periods: options.rota_periods(&world.catalog)?,
            checkpoint_tick: world.tick(),
            simulation,
            world,
            options,
            followers: BTreeMap::new(),
            proposals: Proposals::default(),
            recent: Recent::default(),
            authors: Authors::default(),
            own_edits: 0,
            saving: None,
            unsaved: BTreeSet::new(),
            runs: 0,
            bulletin: Bulletin::default(),
            inbound: Vec::new(),
            scratch: BitWriter::default(),
        })
    }

    /// Serves the world in `store` with every edit that was ever acknowledged, or, when the store
    /// is empty, the one that `create` makes. From here on an edit is acknowledged only once the
    /// store has it. A store that cannot be opened is not written to.
    pub fn open<E: From<MirrorError>>(
        mut simulation: S,
        mut store: impl Store,
        options: MirrorOptions,
        create: impl FnOnce(&mut S) -> Result<World, E>,
    ) -> Result<Self, E> {
        let Restored { world, authors, runs } = match store.load().map_err(MirrorError::Store)? {
            Some(stored) => save::restore(&mut simulation, &stored, &options)?,
            None => {
                Restored { world: create(&mut simulation)?, authors: Authors::default(), runs: 0 }
            }
        };
        let mut mirror = Self::new(simulation, world, options)?;
        (mirror.authors, mirror.runs) = (authors, runs.wrapping_add(1));
        mirror.saving = Some(Saving::new(store));
        mirror.save()?;
        Ok(mirror)
    }

    /// Runs one tick: takes in edits and requests, applies, steps, hashes and sends. Call it
    /// once between [`Server::receive`] and [`Server::send`].
    pub fn update(&mut self, server: &mut Server) {
        self.receive(server);
        self.acknowledge_saved();
        self.world.begin_tick();
        self.apply_proposals(server);
        let stats = &mut self.bulletin.status.stats;
        self.options.run_steps(&mut self.world, &mut self.simulation, stats);
        self.world.seal();
        (stats.tick, stats.objects) = (self.world.tick(), self.world.object_count() as u64);
        let tick_rate_hz = server.tick_rate_hz();
        server.draft().into_iter().for_each(|draft| save::record(&self.world, tick_rate_hz, draft));
        server.extras.mirror.iter_mut().for_each(|log| self.update_log(log, tick_rate_hz));
        let mut copy = None;
        for follower in self.followers.values_mut() {
            follower.serve_copy(&self.world, &self.options, &mut copy, &mut self.bulletin);
            follower.serve_evidence(&self.world, &self.options, &mut self.bulletin);
            follower.serve_rota(&self.world, server);
            follower.serve_sketch(&self.world, &self.options, &mut self.bulletin.status.stats);
            let stats = &mut self.bulletin.status.stats;
            follower.send(&self.world, &self.options, server, &mut self.scratch, stats);
        }
        if self.world.tick() >= self.checkpoint_tick + self.options.checkpoint_ticks
            && let Err(error) = self.start_checkpoint()
        {
            self.bulletin.post(MirrorEvent::Failed(error.into()));
        }
    }

    /// Queues an edit of the server's own, such as a playing host's. Its verdict comes as an event.
    pub fn submit(&mut self, edit: &S::Edit) -> Result<EditId, MirrorError> {
        let bytes = self.world.catalog.encode_edit(edit)?;
        let number = self.own_edits + 1;
        let proposal = Proposal { author: None, number, seen_tick: self.world.tick(), bytes };
        self.proposals.push(proposal).then_some(()).ok_or(MirrorError::TooManyEdits)?;
        self.own_edits = number;
        Ok(EditId(number))
    }

    /// Writes the whole world to the store, if there is one, and waits until it is there. Call it
    /// before a planned stop: what was simulated since the last edit or checkpoint is otherwise
    /// simulated again.
    pub fn save(&mut self) -> Result<(), MirrorError> {
        self.start_checkpoint()?;
        self.saving.as_mut().map(Saving::finish).transpose()?;
        self.acknowledge_saved();
        Ok(())
    }

    /// The tick that the world would go back to after a crash. `None` without a store.
    pub fn saved_tick(&self) -> Option<Tick> {
        self.saving.as_ref().map(|saving| saving.saved_tick)
    }

    /// The next thing that happened.
    pub fn poll_event(&mut self) -> Option<MirrorEvent> {
        self.bulletin.events.pop_front()
    }

    /// The world. Only edits and steps change it.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// The simulation.
    pub fn simulation(&self) -> &S {
        &self.simulation
    }

    /// The simulation, to change what only the server knows, such as who may edit.
    pub fn simulation_mut(&mut self) -> &mut S {
        &mut self.simulation
    }

    /// Totals, desync reports and fallbacks.
    pub fn status(&self) -> &MirrorStatus {
        &self.bulletin.status
    }

    fn start_checkpoint(&mut self) -> io::Result<()> {
        self.checkpoint_tick = self.world.tick();
        let Some(saving) = &mut self.saving else { return Ok(()) };
        saving.replace(self.world.tick(), &save::checkpoint(&self.world, &self.authors, self.runs))
    }

    fn receive(&mut self, server: &mut Server) {
        self.followers.retain(|&player, follower| {
            server.live_connection_id(player) == Some(follower.connection)
        });
        self.bulletin
            .status
            .fallbacks
            .retain(|fallback| self.followers.contains_key(&fallback.player));
        let mut bytes = std::mem::take(&mut self.inbound);
        for service in [Service::Edits, Service::Repairs] {
            while let Some(player) = server.poll_service(service, &mut bytes) {
                if let Err(error) = self.take(server, player, &bytes) {
                    tracing::debug!("a mirror message from {player} was dropped: {error}");
                }
            }
        }
        bytes.shrink_to(MAX_EDIT_BYTES);
        self.inbound = bytes;
    }

    fn take(&mut self, server: &Server, player: PlayerId, bytes: &[u8]) -> Result<(), WireError> {
        let reader = &mut BitReader::new(bytes);
        let kind = ToServer::read(reader)?;
        if kind == ToServer::Hello {
            self.greet(server, player, &MirrorHello::read(reader)?);
            return Ok(());
        }
        let follower = self.followers.get_mut(&player).filter(|follower| follower.is_compatible);
        let follower = follower.ok_or(WireError::Invalid("a request before a hello"))?;
        if kind != ToServer::Edit {
            return follower.take_request(kind, reader, &self.world);
        }
        let proposal = Proposal {
            author: Some((player, follower.author_key)),
            number: reader.read_unsigned()?,
            seen_tick: Tick(reader.read_unsigned()?),
            bytes: read_blob(reader, MAX_EDIT_BYTES)?,
        };
        self.proposals.push(proposal).then_some(()).ok_or(WireError::Invalid("too many edits"))
    }

    fn greet(&mut self, server: &Server, player: PlayerId, hello: &MirrorHello) {
        let Some(connection) = server.live_connection_id(player) else { return };
        let parts = [hello.entropy, player.0, self.runs, self.world.tick().0];
        let new_key = parts.into_iter().fold(0, |key, part| mix(key ^ part));
        let key = hello.author_key.unwrap_or(new_key);
        let follower = self.followers.entry(player);
        let follower =
            follower.or_insert_with(|| Follower::new(player, connection, key, &self.rota_periods));
        follower.restart(hello, &self.world);
    }
}

impl<S: Simulation> fmt::Debug for MirrorServer<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MirrorServer").field("world", &self.world).finish_non_exhaustive()
    }
}
