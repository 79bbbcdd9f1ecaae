//! The server's side of inputs: a buffer for each player, and what it tells them.

use std::collections::BTreeMap;
use std::time::Duration;

use super::input::{Feedback, SpawnMatch, WordBuffer};
use super::{Input, InputStats};
use crate::link::LinkStats;
use crate::schema::MessageInfo;
use crate::wire::{BitReader, BitWriter};
use crate::{Entity, PlayerId, Tick};

/// With nothing to report, steering advice goes out this often.
const ADVICE_INTERVAL_TICKS: u64 = 8;

/// A missed input or a spawn is reported with this many snapshots, in case some are lost.
const REPORT_SNAPSHOTS: u64 = 8;

/// A client draws up to this many snapshot intervals behind what it receives.
const MAX_INTERPOLATION_SNAPSHOTS: f64 = 3.0;

/// What an honest claim may add for whole ticks, frames, and clocks that are still slewing.
const CLAIM_SLACK_TICKS: f64 = 5.0;

#[derive(Debug, Default)]
pub(crate) struct PlayerInputs {
    pub(crate) buffer: WordBuffer,
    connection: Option<u64>,
    feedback: Feedback,
}

impl PlayerInputs {
    /// Nothing passes from an old connection into a new one.
    pub(crate) fn follow(&mut self, connection: Option<u64>) {
        if std::mem::replace(&mut self.connection, connection) != connection {
            self.buffer.clear();
            self.feedback = Feedback::default();
        }
    }

    pub(crate) fn receive<I: Input>(&mut self, info: &MessageInfo, packet: &[u8], next: Tick) {
        let mut reader = BitReader::new(packet);
        if reader.read_unsigned() != Ok(info.id().index() as u64) {
            self.buffer.refuse();
        } else if let Err(error) = self.buffer.receive::<I>(info, &mut reader, next) {
            tracing::debug!("refused a packet of inputs: {error}");
        }
    }

    pub(crate) fn note_spawn(&mut self, tick: Tick, entity: Entity) {
        let last = self.feedback.spawns.last().filter(|last| last.tick == tick);
        let ordinal = last.map_or(0, |last| last.ordinal.saturating_add(1));
        self.feedback.spawns.push(SpawnMatch { tick, ordinal, entity, is_alive: true });
    }

    /// Writes the feedback for a snapshot's tick. `false` when there is nothing to say.
    pub(crate) fn write_feedback(
        &mut self,
        tick: Tick,
        snapshot_ticks: u64,
        exists: impl Fn(Entity) -> bool,
        out: &mut BitWriter,
    ) -> bool {
        let (feedback, report_ticks) = (&mut self.feedback, REPORT_SNAPSHOTS * snapshot_ticks);
        feedback.spawns.retain(|spawn| spawn.tick + report_ticks > tick);
        feedback.spawns.shrink_to(64.max(2 * feedback.spawns.len()));
        feedback.spawns.iter_mut().for_each(|spawn| spawn.is_alive = exists(spawn.entity));
        feedback.missed =
            self.buffer.altered(tick) & (u64::MAX >> 64u64.saturating_sub(report_ticks));
        feedback.awaited = self.buffer.awaited(tick);
        let is_due = tick >= feedback.tick + ADVICE_INTERVAL_TICKS
            || feedback.missed | feedback.awaited != 0;
        let is_listening = self.buffer.stats().in_hand_ticks.is_some();
        if feedback.spawns.is_empty() && !(is_due && is_listening) {
            return false;
        }
        feedback.tick = tick;
        feedback.shortfall_sixteenths = (self.buffer.shortfall_ticks() * 16.0) as i16;
        out.clear();
        feedback.write(out);
        true
    }

    /// How far back the player says they were looking, cut to what their link can explain.
    pub(crate) fn lag_ticks(
        &self,
        link: &LinkStats,
        tick_interval: Duration,
        snapshot_ticks: u32,
    ) -> Option<f64> {
        let travel = link.rtt.unwrap_or_default() + 4 * link.rtt_deviation.unwrap_or_default();
        let explained_ticks = travel.div_duration_f64(tick_interval)
            + f64::from(self.buffer.stats().target_ticks)
            + MAX_INTERPOLATION_SNAPSHOTS * f64::from(snapshot_ticks)
            + CLAIM_SLACK_TICKS;
        Some(self.buffer.view_lag()?.ticks().min(explained_ticks))
    }
}

/// Everything that a server keeps for prediction.
#[derive(Debug)]
pub(crate) struct Players {
    /// Only those who have sent an input.
    pub(crate) inputs: BTreeMap<PlayerId, PlayerInputs>,
    pub(crate) max_rewind: Duration,
    /// The last tick for which inputs were settled.
    pub(crate) settled: Option<Tick>,
    pub(crate) inbox: Vec<u8>,
    pub(crate) packet: BitWriter,
    pub(crate) listed: Vec<Entity>,
}

impl Default for Players {
    fn default() -> Self {
        Self {
            inputs: BTreeMap::new(),
            max_rewind: Duration::from_millis(400),
            settled: None,
            inbox: Vec::new(),
            packet: BitWriter::default(),
            listed: Vec::new(),
        }
    }
}

impl Players {
    pub(crate) fn stats(&self, player: PlayerId) -> Option<InputStats> {
        Some(self.inputs.get(&player)?.buffer.stats())
    }
}

#[cfg(test)]
mod tests {
    use super::super::input::{ViewLag, WordLog};
    use super::*;
    use crate::{Replicate, Schema};

    #[derive(Replicate, Clone, Default)]
    struct Fire(bool);
    impl Input for Fire {}

    /// What the server grants of a claim, in ticks of 10 ms.
    fn granted_ticks(claimed_ticks: f64, rtt_ms: u64) -> Option<f64> {
        let schema = Schema::builder().message::<Fire>().build().unwrap();
        let (info, mut log, mut packet) =
            (&schema.messages()[0], WordLog::default(), BitWriter::default());
        log.record(Tick(500), ViewLag::from_ticks(claimed_ticks), &[1]);
        packet.write_unsigned(0);
        log.write(info, &mut packet);
        let mut inputs = PlayerInputs::default();
        inputs.receive::<Fire>(info, packet.as_bytes(), Tick(500));
        inputs.buffer.play::<Fire>(info, Tick(500), 0);
        let link = LinkStats { rtt: Some(Duration::from_millis(rtt_ms)), ..LinkStats::default() };
        inputs.lag_ticks(&link, Duration::from_millis(10), 1)
    }

    #[test]
    fn a_claimed_view_is_cut_to_what_the_link_explains() {
        assert_eq!(granted_ticks(30.25, 250), Some(30.25));
        assert_eq!(granted_ticks(30.25, 20), Some(12.5));
    }
}
