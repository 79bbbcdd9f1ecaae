//! Answers a client whose digest differs.

use super::follower::{Follower, FollowerPhase, Request, Rota};
use crate::Tick;
use crate::mirror::event::Bulletin;
use crate::mirror::evidence::{Evidence, Suspects};
use crate::mirror::patch::{Patch, PatchScope, sorted, write_ids};
use crate::mirror::protocol::{ToClient, ToServer};
use crate::mirror::sketch::Sketch;
use crate::mirror::stream::PayloadKind;
use crate::mirror::{DesyncReport, MirrorEvent, MirrorOptions, MirrorStats, RotaFallback, World};
use crate::wire::{BitReader, WireError};

/// Answering a sketch walks every object's hash, so a client gets one answer in this many ticks.
const ANSWER_SPACING_TICKS: u64 = 4;

/// Nor does it get one while this much still waits for its link.
const MAX_QUEUED_BYTES: usize = 512 * 1024;

/// A desync that starts this soon after a repair or a copy is a relapse.
const RELAPSE_TICKS: u64 = 30;

/// A class falls back to a rota when this many of a run of relapses began in it.
const MAX_RELAPSES: u32 = 5;

impl Follower {
    pub(super) fn take_request(
        &mut self,
        kind: ToServer,
        reader: &mut BitReader<'_>,
        world: &World,
    ) -> Result<(), WireError> {
        if reader.read(8)? != u64::from(self.outbox.stream)
            || self.phase != FollowerPhase::Following
        {
            return Ok(());
        }
        if kind == ToServer::Sketch {
            let (tick, starts_desync) = (Tick(reader.read_unsigned()?), reader.read_bit()?);
            // One from before the last copy is about a world that the client no longer has.
            if Some(tick) >= self.copy_tick {
                self.repairs.request =
                    Some(Request { tick, starts_desync, sketch: Sketch::read(reader)? });
            }
        } else if self.repairs.suspects.is_some() {
            self.repairs.evidence = Some(Evidence::read(reader, &world.catalog.schema)?);
        }
        Ok(())
    }

    pub(super) fn serve_sketch(
        &mut self,
        world: &World,
        options: &MirrorOptions,
        stats: &mut MirrorStats,
    ) {
        let is_rested = world.tick() >= self.repairs.answered_tick + ANSWER_SPACING_TICKS
            && self.outbox.queued_bytes() <= MAX_QUEUED_BYTES;
        let Some(request) = self.repairs.request.take_if(|_| is_rested) else { return };
        let answered_tick = std::mem::replace(&mut self.repairs.answered_tick, world.tick());
        if request.starts_desync {
            self.repairs.healed_tick = answered_tick.max(self.copy_tick.unwrap_or_default());
        }
        self.repairs.wants_suspects |= request.starts_desync;
        stats.desyncs += u64::from(request.starts_desync);
        let (unit, streamed) = (options.unit, self.streamed_at(request.tick));
        let Some(hashes) = world.unit_hashes_at(request.tick, unit, &streamed) else {
            return self.give_up_on_stream();
        };
        let Some(units) = request.sketch.differences(&hashes) else {
            return self.queue(PayloadKind::Repair, ToClient::Retry.start().as_bytes().into());
        };
        let mut reached = units.clone();
        if options.follows_interactions {
            world.spread_after(request.tick, &mut reached);
        }
        let mut writer = ToClient::Repair.start();
        writer.write_unsigned(world.tick().0);
        writer.write((world.digest_without(&self.streamed) as u32).into(), 32);
        write_ids(&sorted(&units), &mut writer);
        let objects = Patch::write(world, &PatchScope::Units(unit, sorted(&reached)), &mut writer);
        stats.repairs += 1;
        stats.objects_repaired += objects as u64;
        self.queue(PayloadKind::Repair, writer.as_bytes().into());
        if std::mem::take(&mut self.repairs.wants_suspects) {
            let (noticed_tick, repair_tick) = (request.tick, world.tick());
            self.repairs.suspects =
                Some(Suspects { unit, units, noticed_tick, repair_tick, streamed });
        }
    }

    pub(super) fn serve_evidence(
        &mut self,
        world: &World,
        options: &MirrorOptions,
        bulletin: &mut Bulletin,
    ) {
        let Some(evidence) = self.repairs.evidence.take() else { return };
        let Some(suspects) = self.repairs.suspects.take() else { return };
        let report = evidence.judge(world, &suspects, self.player);
        let mut writer = ToClient::Report.start();
        report.write(&mut writer);
        self.queue(PayloadKind::Repair, writer.as_bytes().into());
        let fallback = self.count_relapse(&report, world, options);
        bulletin.post(MirrorEvent::Desync(report));
        fallback.into_iter().for_each(|fallback| bulletin.post(MirrorEvent::Fallback(fallback)));
    }

    fn count_relapse(
        &mut self,
        report: &DesyncReport,
        world: &World,
        options: &MirrorOptions,
    ) -> Option<RotaFallback> {
        let cause = report.cause.as_ref()?;
        let class = world.catalog.class_named(&cause.object.class)?;
        if cause.tick > self.repairs.healed_tick + RELAPSE_TICKS {
            self.repairs.relapses.clear();
        }
        let count = self.repairs.relapses.entry(class).or_default();
        *count = count.saturating_add(1);
        let desyncs = *count;
        if desyncs < MAX_RELAPSES || self.streamed.contains(class) {
            return None;
        }
        let (tick, period_ticks) = (world.tick(), options.fallback_period_ticks);
        self.rotas[usize::from(class)] = Some(Rota::new(period_ticks, tick));
        self.streamed.insert(class);
        let mut writer = ToClient::Fallback.start();
        let numbers = [tick.0, class.into(), period_ticks.into(), desyncs.into()];
        numbers.into_iter().for_each(|number| writer.write_unsigned(number));
        self.queue(PayloadKind::Repair, writer.as_bytes().into());
        let class = cause.object.class.clone();
        Some(RotaFallback { player: self.player, class, tick, desyncs, period_ticks })
    }
}
