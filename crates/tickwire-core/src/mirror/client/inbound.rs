//! Reads what the server sends.

use std::collections::VecDeque;
use std::sync::Arc;

use super::replica::{MirroredCopy, Work};
use super::{CopyPhase, MirrorClient};
use crate::mirror::limits::{MAX_EDIT_BYTES, MAX_EDITS_PER_TICK};
use crate::mirror::patch::{Patch, read_class};
use crate::mirror::protocol::{Terms, ToClient, read_blob, read_option, read_u32, read_verdict};
use crate::mirror::stream::{Beat, PayloadKind, StreamInbox};
use crate::mirror::{DesyncReport, MirrorError, MirrorEvent, RotaFallback, Simulation, World};
use crate::session::Service;
use crate::wire::{BitReader, WireError};
use crate::{Client, PlayerId, Tick};

/// Past this many waiting beats, a new one replaces the newest.
const MAX_BEATS: usize = 1024;

/// A stream that stands still for this long while beats ask for more of it has a hole.
const STALL_TICKS: u64 = 3600;

/// Beats whose part of the stream has yet to arrive.
#[derive(Debug, Default)]
pub(super) struct Beats {
    waiting: VecDeque<Beat>,
    pub(super) newest_tick: Tick,
    /// How many chunks had been taken when the stream last moved, and the newest tick then.
    progress: Option<(u64, Tick)>,
}

impl Beats {
    /// A client drops the oldest messages of a mirror that goes unread for very long.
    pub(super) fn has_stalled(&mut self, inbox: &StreamInbox) -> bool {
        let is_still = |progress: &(u64, Tick)| progress.0 == inbox.taken_chunks;
        let since = self.progress.filter(is_still).map_or(self.newest_tick, |progress| progress.1);
        self.progress = (!self.waiting.is_empty()).then_some((inbox.taken_chunks, since));
        self.newest_tick > since + STALL_TICKS && self.progress.is_some()
    }

    fn push(&mut self, beat: Beat) {
        if beat.tick > self.newest_tick {
            self.newest_tick = beat.tick;
            self.waiting.truncate(MAX_BEATS);
            self.waiting.push_back(beat);
        }
    }
}

enum Failure {
    Wire(WireError),
    Incompatible(String),
}

impl From<WireError> for Failure {
    fn from(error: WireError) -> Self {
        Self::Wire(error)
    }
}

impl<S: Simulation> MirrorClient<S> {
    pub(super) fn receive(&mut self, client: &mut Client) -> Result<(), MirrorError> {
        if !matches!(self.phase, CopyPhase::AwaitsCopy | CopyPhase::Following) {
            for service in
                PayloadKind::ALL.map(PayloadKind::service).into_iter().chain([Service::Hashes])
            {
                while client.poll_service(service, &mut self.inbound) {}
            }
            return Ok(());
        }
        self.drain(client).map_err(|failure| match failure {
            Failure::Wire(error) => MirrorError::Protocol(error.to_string()),
            Failure::Incompatible(difference) => MirrorError::Incompatible(difference),
        })
    }

    fn drain(&mut self, client: &mut Client) -> Result<(), Failure> {
        let (stats, bytes) = (&mut self.bulletin.status.stats, &mut self.inbound);
        while client.poll_service(Service::Hashes, bytes) {
            stats.hash_bytes += bytes.len() as u64;
            Beat::read(self.inbox.stream, bytes)?
                .into_iter()
                .for_each(|beat| self.beats.push(beat));
        }
        for service in PayloadKind::ALL.map(PayloadKind::service) {
            while client.poll_service(service, bytes) {
                self.inbox.push(bytes)?.inspect(|&purpose| stats.count_bytes(purpose, bytes.len()));
            }
        }
        while let Some(message) = self.inbox.pop(self.options.max_world_bytes)? {
            self.take(&mut BitReader::new(&message), client)?;
            if self.replica.as_ref().is_some_and(|replica| replica.is_overfull(&self.options)) {
                return Ok(());
            }
        }
        if let Some(replica) = self.replica.as_mut().filter(|_| self.phase == CopyPhase::Following)
        {
            while let Some(beat) =
                self.beats.waiting.pop_front_if(|beat| self.inbox.has_reached(beat))
            {
                replica.confirm(beat.tick, beat.digest);
            }
        }
        Ok(())
    }

    fn take(&mut self, reader: &mut BitReader<'_>, client: &mut Client) -> Result<(), Failure> {
        match ToClient::read(reader)? {
            ToClient::Mismatch => {
                let (version, schema) = (read_u32(reader)?, read_blob(reader, usize::MAX)?);
                Err(Failure::Incompatible(self.catalog.mismatch(version, &schema)))
            }
            ToClient::Copy => {
                client.draft().into_iter().for_each(|draft| draft.forget_copy());
                Ok(self.take_copy(reader)?)
            }
            kind => Ok(self.take_update(kind, reader, client)?),
        }
    }

    fn take_copy(&mut self, reader: &mut BitReader<'_>) -> Result<(), WireError> {
        let terms = Terms::read(reader, &self.catalog.schema)?;
        let patch = Patch::read(reader, &self.catalog.schema, self.options.max_world_bytes)?;
        let mut world = World::empty(Arc::clone(&self.catalog), terms.tick);
        patch.apply(&mut world);
        world.settle(terms.history_ticks);
        self.catalog.everything().tell(&mut self.simulation);
        let stats = &mut self.bulletin.status.stats;
        *(if terms.is_refresh { &mut stats.fresh_copies } else { &mut stats.join_copies }) += 1;
        self.author_key = Some(terms.author_key);
        self.replica = Some(MirroredCopy::new(world, terms));
        self.phase = CopyPhase::Following;
        self.pending.send_again();
        self.bulletin.post(MirrorEvent::Copied);
        Ok(())
    }

    fn take_update(
        &mut self,
        kind: ToClient,
        reader: &mut BitReader<'_>,
        client: &mut Client,
    ) -> Result<(), WireError> {
        let replica = self.replica.as_mut().filter(|_| self.phase == CopyPhase::Following);
        let replica = replica.ok_or(WireError::Invalid("an update before any copy"))?;
        let (schema, options) = (&self.catalog.schema, &self.options);
        match kind {
            ToClient::Edits => {
                let tick = Tick(reader.read_unsigned()?);
                for _ in 0..reader.read_at_most(MAX_EDITS_PER_TICK as u64, "too many edits")? {
                    let author = read_option(reader)?.map(PlayerId);
                    replica.plan(tick, Work::Edit(author, read_blob(reader, MAX_EDIT_BYTES)?));
                }
            }
            ToClient::Applied => {
                self.pending.note_applied(reader.read_unsigned()?, Tick(reader.read_unsigned()?));
            }
            ToClient::Verdict => {
                self.pending.judge(
                    reader.read_unsigned()?,
                    read_verdict(reader)?,
                    &mut self.bulletin,
                );
            }
            ToClient::Repair => {
                let stats = &mut self.bulletin.status.stats;
                replica.take_repair(reader, (client, self.inbox.stream), options, stats)?;
            }
            ToClient::Retry => replica.take_retry(),
            ToClient::Rota => {
                let tick = Tick(reader.read_unsigned()?);
                while reader.read_bit()? && !replica.is_overfull(options) {
                    replica.plan(
                        tick,
                        Work::Patch(Patch::read(reader, schema, options.max_world_bytes)?),
                    );
                }
            }
            ToClient::Fallback => {
                let (tick, class) = (Tick(reader.read_unsigned()?), read_class(reader, schema)?);
                let (period_ticks, desyncs) = (read_u32(reader)?, read_u32(reader)?);
                replica.plan(tick, Work::StopHashing(class));
                let class = self.catalog.class_name(class).to_owned();
                if let Some((player, _)) = self.session {
                    let fallback = RotaFallback { player, class, tick, desyncs, period_ticks };
                    self.bulletin.post(MirrorEvent::Fallback(fallback));
                }
            }
            ToClient::Report => {
                self.bulletin.post(MirrorEvent::Desync(DesyncReport::read(reader)?))
            }
            ToClient::Mismatch | ToClient::Copy => {}
        }
        Ok(())
    }
}
