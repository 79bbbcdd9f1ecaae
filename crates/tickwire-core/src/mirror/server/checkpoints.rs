//! A mirrored world in a server's checkpoints.

use super::MirrorServer;
use crate::Server;
use crate::checkpoint::Checkpoint;
use crate::footage::MirrorPart;
use crate::mirror::limits::MAX_REPLAY_TICKS;
use crate::mirror::save::{self, Restored, Stored};
use crate::mirror::{MirrorError, MirrorOptions, Simulation};
use crate::server::MirrorLog;

/// A successor simulates up to this long when it takes over.
const COPY_SECONDS: f64 = 30.0;

impl<S: Simulation> MirrorServer<S> {
    /// [`Server::checkpoint`], with this world in it.
    pub fn checkpoint(&self, server: &Server) -> Checkpoint {
        let (mut checkpoint, mut log) = (server.checkpoint(), MirrorLog::default());
        self.update_log(&mut log, 0.0);
        checkpoint.set_mirror(&log);
        checkpoint
    }

    /// Serves the world that a checkpoint holds. It is not saved.
    pub fn restore(
        mut simulation: S,
        checkpoint: &Checkpoint,
        options: MirrorOptions,
    ) -> Result<Self, MirrorError> {
        let absent =
            || save::bad("it has no mirrored world (take it with `MirrorServer::checkpoint`)");
        let (copy, edits, tick) = checkpoint.mirror().ok_or_else(absent)?;
        let Restored { mut world, authors, runs } =
            save::restore(&mut simulation, &Stored::new(copy, edits), &options)?;
        if tick > world.tick() + MAX_REPLAY_TICKS {
            return Err(save::bad("its tick is too far past its copy"));
        }
        while world.tick() < tick {
            world.run_tick(&mut simulation, &[]);
        }
        let mut mirror = Self::new(simulation, world, options)?;
        (mirror.authors, mirror.runs) = (authors, runs.wrapping_add(1));
        Ok(mirror)
    }

    pub(super) fn update_log(&self, log: &mut MirrorLog, tick_rate_hz: f64) {
        let (tick, has_copy) =
            (self.world.tick(), matches!(log.parts.first(), Some(MirrorPart::Copy(_))));
        if !has_copy
            || tick != log.tick + 1
            || tick >= log.copied_at + (COPY_SECONDS * tick_rate_hz) as u64
        {
            log.parts = vec![MirrorPart::Copy(
                save::checkpoint(&self.world, &self.authors, self.runs).into(),
            )];
            log.copied_at = tick;
        }
        log.tick = tick;
    }
}
