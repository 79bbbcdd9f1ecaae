//! What a server keeps for one mirroring client: its stream, its copy and its rotas.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::link::Channel;
use crate::mirror::classes::ClassSet;
use crate::mirror::event::Bulletin;
use crate::mirror::evidence::{Evidence, Suspects};
use crate::mirror::patch::{Patch, PatchScope};
use crate::mirror::protocol::{MirrorHello, Terms, ToClient, write_blob};
use crate::mirror::sketch::Sketch;
use crate::mirror::stream::{Beat, PayloadKind, StreamOutbox};
use crate::mirror::{MirrorOptions, MirrorStats, ObjectId, World};
use crate::session::Service;
use crate::wire::BitWriter;
use crate::{PlayerId, Server, Tick};

/// Encoding a world is dear, so a client gets at most one copy in this many ticks.
const COPY_SPACING_TICKS: u64 = 60;

/// How much of one service the link may hold. The rest waits here, where it can still be dropped.
const LINK_WINDOW_BYTES: usize = 512 * 1024;

/// A client whose stream is backed up by this much more than a copy gets a fresh copy instead.
const MAX_BACKLOG_BYTES: usize = 8 << 20;

/// A rota waits while the link's queue would take longer than this to send.
const ROTA_QUEUE_SECONDS: f64 = 0.1;

#[derive(Clone, Copy, Debug)]
pub(super) struct Rota {
    period_ticks: u32,
    /// The first tick whose digest leaves the class out.
    since: Tick,
    next_id: ObjectId,
    /// Objects due, times the period.
    credit: u64,
}

impl Rota {
    pub(super) fn new(period_ticks: u32, since: Tick) -> Self {
        Self { period_ticks, since, next_id: ObjectId::MIN, credit: 0 }
    }

    /// The next stretch of ids, if one is due. An empty class still has its turn, in which the
    /// client drops objects that should not exist.
    fn advance(&mut self, world: &World, class: u16) -> Option<PatchScope> {
        self.credit += world.class_len(class).max(1) as u64;
        let count = self.credit / u64::from(self.period_ticks);
        self.credit %= u64::from(self.period_ticks);
        (count > 0).then(|| {
            let start = self.next_id;
            let next = world.places_of_class(class, start..=ObjectId::MAX).nth(count as usize);
            self.next_id = next.map_or(ObjectId::MIN, |place| world.meta(place).id);
            PatchScope::Range(
                class,
                start..=ObjectId::from_bits(self.next_id.to_bits().wrapping_sub(1)),
            )
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum FollowerPhase {
    WantsCopy {
        is_refresh: bool,
    },
    Following,
    /// Told that it runs another simulation, or about to be.
    Mismatched {
        is_told: bool,
    },
}

#[derive(Debug)]
pub(super) struct Request {
    pub(super) tick: Tick,
    pub(super) starts_desync: bool,
    pub(super) sketch: Sketch,
}

#[derive(Debug, Default)]
pub(super) struct Repairs {
    pub(super) request: Option<Request>,
    pub(super) answered_tick: Tick,
    /// From a desync's first sketch until its first repair.
    pub(super) wants_suspects: bool,
    pub(super) suspects: Option<Suspects>,
    pub(super) evidence: Option<Evidence>,
    /// The tick of the last repair or copy before the present desync.
    pub(super) healed_tick: Tick,
    pub(super) relapses: FxHashMap<u16, u32>,
}

impl Repairs {
    fn forget_requests(&mut self) {
        *self = Self { relapses: std::mem::take(&mut self.relapses), ..Self::default() };
    }
}

#[derive(Debug)]
pub(super) struct Follower {
    pub(super) player: PlayerId,
    pub(super) connection: u64,
    pub(super) author_key: u64,
    pub(super) is_compatible: bool,
    pub(super) owes_beat: bool,
    pub(super) phase: FollowerPhase,
    pub(super) outbox: StreamOutbox,
    pub(super) rotas: Vec<Option<Rota>>,
    pub(super) streamed: ClassSet,
    pub(super) repairs: Repairs,
    pub(super) copy_tick: Option<Tick>,
    copy_bytes: usize,
}

impl Follower {
    pub(super) fn new(
        player: PlayerId,
        connection: u64,
        key: u64,
        periods: &[Option<u32>],
    ) -> Self {
        let mut follower = Self {
            player,
            connection,
            author_key: key,
            is_compatible: false,
            owes_beat: false,
            phase: FollowerPhase::WantsCopy { is_refresh: false },
            outbox: StreamOutbox::default(),
            rotas: periods.iter().map(|period| Some(Rota::new((*period)?, Tick(0)))).collect(),
            streamed: ClassSet::default(),
            repairs: Repairs::default(),
            copy_tick: None,
            copy_bytes: 0,
        };
        follower.streamed = follower.streamed_at(Tick(0));
        follower
    }

    pub(super) fn restart(&mut self, hello: &MirrorHello, world: &World) {
        self.outbox = StreamOutbox::new(hello.stream);
        self.is_compatible = hello.fingerprint == world.catalog.fingerprint;
        self.phase = match self.is_compatible {
            true => FollowerPhase::WantsCopy { is_refresh: hello.is_refresh },
            false => FollowerPhase::Mismatched { is_told: false },
        };
    }

    pub(super) fn streamed_at(&self, tick: Tick) -> ClassSet {
        let mut streamed = ClassSet::default();
        let rotas =
            (0..).zip(&self.rotas).filter(|(_, rota)| rota.is_some_and(|r| r.since <= tick));
        rotas.for_each(|(class, _)| streamed.insert(class));
        streamed
    }

    /// A client that awaits a copy needs nothing else: the copy will hold it.
    pub(super) fn queue(&mut self, purpose: PayloadKind, message: Arc<[u8]>) {
        if self.phase == FollowerPhase::Following {
            self.outbox.push(purpose, message);
            if self.outbox.queued_bytes() > self.copy_bytes + MAX_BACKLOG_BYTES {
                self.give_up_on_stream();
            }
        }
    }

    pub(super) fn give_up_on_stream(&mut self) {
        self.outbox.drop_queued();
        self.phase = FollowerPhase::WantsCopy { is_refresh: true };
    }

    /// `patch` is this tick's encoding of the world, which all who join on the tick share.
    pub(super) fn serve_copy(
        &mut self,
        world: &World,
        options: &MirrorOptions,
        patch: &mut Option<BitWriter>,
        bulletin: &mut Bulletin,
    ) {
        if self.copy_tick.is_some_and(|tick| world.tick() < tick + COPY_SPACING_TICKS) {
            return;
        }
        let writer = match self.phase {
            FollowerPhase::WantsCopy { is_refresh } => {
                let stats = &mut bulletin.status.stats;
                *(if is_refresh { &mut stats.fresh_copies } else { &mut stats.join_copies }) += 1;
                self.phase = FollowerPhase::Following;
                self.write_copy(world, options, is_refresh, patch.get_or_insert_default())
            }
            FollowerPhase::Mismatched { is_told: false } => {
                self.phase = FollowerPhase::Mismatched { is_told: true };
                let mut writer = ToClient::Mismatch.start();
                writer.write_unsigned(world.catalog.version.into());
                write_blob(&world.catalog.schema.to_bytes(), &mut writer);
                writer
            }
            _ => return,
        };
        (self.copy_tick, self.copy_bytes) = (Some(world.tick()), writer.as_bytes().len());
        self.repairs.forget_requests();
        self.outbox.push(PayloadKind::Copy, writer.as_bytes().into());
    }

    fn write_copy(
        &self,
        world: &World,
        options: &MirrorOptions,
        is_refresh: bool,
        patch: &mut BitWriter,
    ) -> BitWriter {
        if patch.len_bits() == 0 {
            Patch::write(world, &PatchScope::Everything, patch);
        }
        let MirrorOptions { digest_ticks, history_ticks, unit, .. } = *options;
        let (tick, author_key, streamed) = (world.tick(), self.author_key, self.streamed.clone());
        let mut writer = ToClient::Copy.start();
        Terms { tick, author_key, digest_ticks, history_ticks, unit, streamed, is_refresh }
            .write(&mut writer);
        writer.append(patch, 0..patch.len_bits());
        writer
    }

    /// A rota turns more slowly on a link that cannot carry it, and leaves nothing out.
    pub(super) fn serve_rota(&mut self, world: &World, server: &Server) {
        let is_new = self.copy_tick == Some(world.tick());
        if self.phase != FollowerPhase::Following
            || is_new
            || self.streamed.is_empty()
            || self.is_backed_up(server)
        {
            return;
        }
        let rotas =
            (0..).zip(&mut self.rotas).filter_map(|(class, rota)| Some((class, rota.as_mut()?)));
        let scopes: Vec<_> = rotas.filter_map(|(class, rota)| rota.advance(world, class)).collect();
        if !scopes.is_empty() {
            let mut writer = ToClient::Rota.start();
            writer.write_unsigned(world.tick().0);
            for scope in &scopes {
                writer.write_bit(true);
                Patch::write(world, scope, &mut writer);
            }
            writer.write_bit(false);
            self.queue(PayloadKind::Rota, writer.as_bytes().into());
        }
    }

    fn is_backed_up(&self, server: &Server) -> bool {
        let Some(stats) = server.link_stats(self.player) else { return true };
        let seconds = 2.0 * stats.rtt.unwrap_or_default().as_secs_f64() + ROTA_QUEUE_SECONDS;
        let is_over = |rate: u64| stats.queued_bytes as f64 > rate as f64 * seconds;
        self.outbox.queued_bytes() > 0 || stats.send_rate_bytes_per_second.is_some_and(is_over)
    }

    pub(super) fn send(
        &mut self,
        world: &World,
        options: &MirrorOptions,
        server: &mut Server,
        scratch: &mut BitWriter,
        stats: &mut MirrorStats,
    ) {
        let player = self.player;
        self.outbox.flush(scratch, |purpose, chunk| {
            let service = purpose.service();
            let is_sent = server.undelivered_bytes(player, service) < LINK_WINDOW_BYTES
                && server
                    .send_service(player, service, Channel::ReliableOrdered, chunk, None)
                    .is_ok();
            stats.count_bytes(purpose, if is_sent { chunk.len() } else { 0 });
            is_sent
        });
        let is_due = world.tick().0.is_multiple_of(options.digest_ticks.into());
        if (std::mem::take(&mut self.owes_beat) || is_due) && self.phase == FollowerPhase::Following
        {
            let digest = world.digest_without(&self.streamed) as u32;
            scratch.clear();
            Beat { tick: world.tick(), chunks: self.outbox.chunks(), digest }
                .write(self.outbox.stream, scratch);
            let beat = scratch.as_bytes();
            if server.send_service(player, Service::Hashes, Channel::Unreliable, beat, None).is_ok()
            {
                stats.digests += 1;
                stats.hash_bytes += beat.len() as u64;
            }
        }
    }
}
