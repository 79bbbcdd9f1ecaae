//! How a mirror is run.

use std::any::{TypeId, type_name};
use std::time::Duration;

use super::classes::Catalog;
use super::id::Unit;
use super::limits::MAX_REPLAY_TICKS;
use super::{MirrorError, MirrorStats, Simulation, World};

pub(super) const MAX_HISTORY_TICKS: u32 = 4096;

/// Settings for a [`MirrorServer`](super::MirrorServer) or a
/// [`MirrorClient`](super::MirrorClient). Each says which end reads it.
///
/// ```
/// # use tickwire_core::mirror::MirrorOptions;
/// # struct Weather;
/// let options = MirrorOptions::default().digest_every(4).rota::<Weather>(60);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct MirrorOptions {
    pub(super) digest_ticks: u32,
    pub(super) history_ticks: u32,
    pub(super) checkpoint_ticks: u64,
    pub(super) fallback_period_ticks: u32,
    pub(super) unit: Unit,
    pub(super) follows_interactions: bool,
    pub(super) max_lag_ticks: u64,
    pub(super) max_ticks_per_update: u32,
    pub(super) max_world_bytes: usize,
    rota_everything: Option<u32>,
    rotas: Vec<(TypeId, &'static str, u32)>,
    stopwatch: Option<fn() -> Duration>,
}

impl Default for MirrorOptions {
    fn default() -> Self {
        Self {
            digest_ticks: 8,
            history_ticks: 256,
            checkpoint_ticks: 3600,
            fallback_period_ticks: 180,
            unit: Unit::Group,
            follows_interactions: true,
            max_lag_ticks: 600,
            max_ticks_per_update: 32,
            max_world_bytes: 512 << 20,
            rota_everything: None,
            rotas: Vec::new(),
            stopwatch: None,
        }
    }
}

impl MirrorOptions {
    /// Server: sends a digest once in this many ticks (8; from 1 to 60). Clients run about that
    /// far behind, and notice a desync that much later.
    pub fn digest_every(self, ticks: u32) -> Self {
        Self { digest_ticks: ticks.clamp(1, 60), ..self }
    }

    /// Server: how many ticks of changes both ends keep (256; from 16 to 4,096). A repair needs
    /// about one round trip of them, and naming its cause two.
    pub fn history(self, ticks: u32) -> Self {
        Self { history_ticks: ticks.clamp(16, MAX_HISTORY_TICKS), ..self }
    }

    /// Server: writes the whole world to the store once in this many ticks (3,600; at most
    /// 524,288).
    pub fn checkpoint_every(self, ticks: u64) -> Self {
        Self { checkpoint_ticks: ticks.clamp(1, MAX_REPLAY_TICKS / 2), ..self }
    }

    /// Server: does not hash class `T`, and sends each of its objects once in `period_ticks`.
    pub fn rota<T: 'static>(mut self, period_ticks: u32) -> Self {
        self.rotas.push((TypeId::of::<T>(), type_name::<T>(), period_ticks.max(1)));
        self
    }

    /// Server: as [`rota`](Self::rota), for every class that has no period of its own.
    pub fn rota_for_all(self, period_ticks: u32) -> Self {
        Self { rota_everything: Some(period_ticks.max(1)), ..self }
    }

    /// Server: the period of the rota that a class falls back to when it keeps diverging (180).
    pub fn fallback_period(self, ticks: u32) -> Self {
        Self { fallback_period_ticks: ticks.max(1), ..self }
    }

    /// Server: whether a group is repaired as one (yes). Off shows what groups are worth.
    pub fn groups(self, on: bool) -> Self {
        Self { unit: if on { Unit::Group } else { Unit::Object }, ..self }
    }

    /// Server: whether a repair covers what a fault may have reached (yes).
    pub fn interactions(self, on: bool) -> Self {
        Self { follows_interactions: on, ..self }
    }

    /// Client: takes a fresh copy when it has lost this many ticks of ground (600).
    pub fn max_lag(self, ticks: u64) -> Self {
        Self { max_lag_ticks: ticks.max(1), ..self }
    }

    /// Client: the most ticks that one update simulates when catching up (32).
    pub fn max_ticks_per_update(self, ticks: u32) -> Self {
        Self { max_ticks_per_update: ticks.max(1), ..self }
    }

    /// Both: refuses a copy or a save that needs more memory than this to decode (512 MiB).
    pub fn max_world_bytes(self, bytes: usize) -> Self {
        Self { max_world_bytes: bytes, ..self }
    }

    /// Both: a running clock, from which the statistics get their hash and step times.
    pub fn stopwatch(self, read: fn() -> Duration) -> Self {
        Self { stopwatch: Some(read), ..self }
    }

    /// Each class's period, if it is on a rota from the start.
    pub(super) fn rota_periods(&self, catalog: &Catalog) -> Result<Vec<Option<u32>>, MirrorError> {
        let mut periods = vec![self.rota_everything; catalog.classes.len()];
        periods[usize::from(Catalog::CLOCK_CLASS)] = None;
        for &(type_id, name, period_ticks) in &self.rotas {
            let class = catalog.classes.iter().position(|class| class.type_id == type_id);
            let unknown = || MirrorError::WrongClass(format!("the rota's class `{name}`"));
            periods[class.ok_or_else(unknown)?] = Some(period_ticks);
        }
        Ok(periods)
    }

    /// Runs a tick's steps and hashes what they changed.
    pub(super) fn run_steps(
        &self,
        world: &mut World,
        simulation: &mut impl Simulation,
        stats: &mut MirrorStats,
    ) {
        let hashed_before = world.objects_hashed;
        self.time(&mut stats.step_time, || world.run_steps(simulation));
        self.time(&mut stats.hash_time, || world.commit());
        stats.objects_hashed += world.objects_hashed - hashed_before;
    }

    fn time(&self, total: &mut Option<Duration>, work: impl FnOnce()) {
        let Some(read) = self.stopwatch else { return work() };
        let start = read();
        work();
        *total.get_or_insert_default() += read().saturating_sub(start);
    }
}
