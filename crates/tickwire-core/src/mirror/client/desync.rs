//! A client's part in a repair: noticing, asking, and giving evidence.

use super::replica::{Desync, MirroredCopy, Stage, Work};
use crate::link::Channel;
use crate::mirror::evidence::{Evidence, Suspects};
use crate::mirror::patch::{Patch, read_ids};
use crate::mirror::protocol::ToServer;
use crate::mirror::sketch::{MAX_LEVEL, Sketch};
use crate::mirror::{MirrorOptions, MirrorStats};
use crate::session::Service;
use crate::wire::{BitReader, WireError};
use crate::{Client, Tick};

/// After this many repairs without agreement, the fault is outrunning them.
const MAX_ROUNDS: u32 = 8;

impl MirroredCopy {
    pub(super) fn note_digest(&mut self, agrees: bool, stats: &mut MirrorStats) {
        let tick = self.world.tick();
        if agrees {
            self.agreed_tick = tick;
        }
        match &mut self.desync {
            None if !agrees => {
                stats.desyncs += 1;
                let (stage, agreed_tick) = (Stage::OwesSketch, self.agreed_tick);
                self.desync = Some(Desync { stage, agreed_tick, level: 0, sketches: 0, rounds: 0 });
            }
            Some(desync) if matches!(desync.stage, Stage::RepairDue(due) if due <= tick) => {
                desync.stage = Stage::OwesSketch;
                self.desync.take_if(|_| agrees);
            }
            _ => {}
        }
    }

    /// Sends a sketch if one is owed. `false` when only a fresh copy will do.
    ///
    /// The client first simulates all that it can, since the server has to guess what the fault
    /// reached after the sketch's tick, and knows what it had reached before.
    pub(super) fn ask_for_repair(&mut self, client: &mut Client, stream: u8) -> bool {
        let is_ready = self.ready_ticks() == 0;
        let Some(desync) =
            self.desync.as_mut().filter(|d| d.stage == Stage::OwesSketch && is_ready)
        else {
            return true;
        };
        if desync.rounds >= MAX_ROUNDS || desync.level > MAX_LEVEL {
            return false;
        }
        let tick = self.world.tick();
        self.world.commit();
        let hashes = self.world.unit_hashes_at(tick, self.terms.unit, &self.terms.streamed);
        let hashes = hashes.unwrap_or_default();
        let mut writer = ToServer::Sketch.start();
        writer.write(stream.into(), 8);
        writer.write_unsigned(tick.0);
        writer.write_bit(desync.sketches == 0);
        Sketch::new(desync.level, tick.0.wrapping_add(desync.sketches), &hashes).write(&mut writer);
        if client
            .send_service(Service::Repairs, Channel::ReliableOrdered, writer.as_bytes(), None)
            .is_ok()
        {
            desync.stage = Stage::Asked(tick);
            desync.sketches += 1;
        }
        true
    }

    pub(super) fn take_retry(&mut self) {
        if let Some(desync) = &mut self.desync {
            (desync.stage, desync.level) = (Stage::OwesSketch, desync.level.saturating_add(1));
        }
    }

    pub(super) fn take_repair(
        &mut self,
        reader: &mut BitReader<'_>,
        (client, stream): (&mut Client, u8),
        options: &MirrorOptions,
        stats: &mut MirrorStats,
    ) -> Result<(), WireError> {
        let (repair_tick, digest) = (Tick(reader.read_unsigned()?), reader.read(32)? as u32);
        let units = read_ids(reader)?.into_iter().collect();
        let patch = Patch::read(reader, &self.world.catalog.schema, options.max_world_bytes)?;
        stats.repairs += 1;
        stats.objects_repaired += patch.records.len() as u64;
        self.plan(repair_tick, Work::Patch(patch));
        self.confirm(repair_tick, digest);
        let Some(desync) = &mut self.desync else { return Ok(()) };
        if let (Stage::Asked(noticed_tick), 0) = (desync.stage, desync.rounds) {
            let (unit, streamed) = (self.terms.unit, self.terms.streamed.clone());
            let suspects = Suspects { unit, units, noticed_tick, repair_tick, streamed };
            let mut writer = ToServer::Evidence.start();
            writer.write(stream.into(), 8);
            Evidence::write(&self.world, desync.agreed_tick, &suspects, &mut writer);
            // A full queue costs only the report.
            client
                .send_service(Service::Repairs, Channel::ReliableOrdered, writer.as_bytes(), None)
                .ok();
        }
        (desync.stage, desync.rounds) =
            (Stage::RepairDue(repair_tick), desync.rounds.saturating_add(1));
        Ok(())
    }
}
