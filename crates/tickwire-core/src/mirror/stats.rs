//! What a mirror has done, as totals.

use std::fmt;
use std::time::Duration;

use super::DesyncReport;
use super::stream::PayloadKind;
use crate::{PlayerId, Tick};

/// How many reports and fallbacks a status keeps.
const MAX_LISTED: usize = 32;

/// What a tool needs to show a mirror.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct MirrorStatus {
    /// The totals.
    pub stats: MirrorStats,
    /// The newest 32 desync reports, oldest first.
    pub reports: Vec<DesyncReport>,
    /// The newest 32 fallbacks still in force, oldest first.
    pub fallbacks: Vec<RotaFallback>,
}

pub(super) fn push_newest<T>(list: &mut Vec<T>, item: T) {
    if list.len() == MAX_LISTED {
        list.remove(0);
    }
    list.push(item);
}

/// Totals since a mirror started. A server counts what it sent, summed over its clients, and a
/// client what it received. Bytes are those of mirroring's own messages, without packet headers.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct MirrorStats {
    /// The newest tick simulated.
    pub tick: Tick,
    /// How many objects the world holds now.
    pub objects: u64,
    /// How many times an object has been hashed.
    pub objects_hashed: u64,
    /// How many digests were sent, or compared.
    pub digests: u64,
    /// Edits that took effect.
    pub edits_accepted: u64,
    /// Edits that were refused. A client counts only its own.
    pub edits_refused: u64,
    /// How many times a client went from agreeing to differing.
    pub desyncs: u64,
    /// Rounds of repair.
    pub repairs: u64,
    /// The objects that those repairs carried.
    pub objects_repaired: u64,
    /// Copies of the whole world for clients that joined or reconnected.
    pub join_copies: u64,
    /// Copies of the whole world for clients that were too slow or beyond repair.
    pub fresh_copies: u64,
    /// Bytes of digests.
    pub hash_bytes: u64,
    /// Bytes of edits and verdicts.
    pub edit_bytes: u64,
    /// Bytes of repairs and desync reports.
    pub repair_bytes: u64,
    /// Bytes of objects streamed on a rota.
    pub rota_bytes: u64,
    /// Bytes of copies of the whole world.
    pub copy_bytes: u64,
    /// Time spent hashing. `None` without a stopwatch.
    pub hash_time: Option<Duration>,
    /// Time spent in the game's step function. `None` without a stopwatch.
    pub step_time: Option<Duration>,
}

impl MirrorStats {
    pub(super) fn count_bytes(&mut self, purpose: PayloadKind, bytes: usize) {
        *match purpose {
            PayloadKind::Edit => &mut self.edit_bytes,
            PayloadKind::Repair => &mut self.repair_bytes,
            PayloadKind::Rota => &mut self.rota_bytes,
            PayloadKind::Copy => &mut self.copy_bytes,
        } += bytes as u64;
    }
}

/// A class that kept diverging on one client, and is now streamed to it instead of hashed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RotaFallback {
    /// Whose copy kept diverging.
    pub player: PlayerId,
    /// The class's name.
    pub class: String,
    /// When it fell back.
    pub tick: Tick,
    /// How many desyncs in a row began in this class.
    pub desyncs: u32,
    /// Each object is now sent once in this many ticks.
    pub period_ticks: u32,
}

impl fmt::Display for RotaFallback {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { player, class, desyncs, period_ticks, .. } = self;
        write!(
            f,
            "`{class}` diverged {desyncs} times in a row for {player}, \
             so it is now streamed once in {period_ticks} ticks"
        )
    }
}
