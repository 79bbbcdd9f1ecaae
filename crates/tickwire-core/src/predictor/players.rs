//! The server's side of inputs: a buffer for each player, and what it tells them.

use std::collections::BTreeMap;
use std::time::Duration;

use super::input::{Feedback, InputEntry, Relay, SpawnMatch, WordBuffer};
use super::{Input, InputStats};
use crate::link::LinkStats;
use crate::schema::{MessageInfo, ValueError};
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
struct PlayerInputs {
    buffer: WordBuffer,
    connection: Option<u64>,
    feedback: Feedback,
}

impl PlayerInputs {
    /// Nothing passes from an old connection into a new one.
    fn follow(&mut self, connection: Option<u64>) {
        if std::mem::replace(&mut self.connection, connection) != connection {
            self.buffer.clear();
            self.feedback = Feedback::default();
        }
    }

    fn receive<I: Input>(&mut self, info: &MessageInfo, packet: &[u8], next: Tick) {
        let mut reader = BitReader::new(packet);
        if reader.read_unsigned() != Ok(info.id().index() as u64) {
            return self.buffer.refuse();
        }
        self.buffer.is_host = reader.read_bit() == Ok(true);
        let result = match self.buffer.is_host {
            true => self.buffer.receive_for_next::<I>(info, &mut reader, next),
            false => self.buffer.receive::<I>(info, &mut reader, next),
        };
        if let Err(error) = result {
            tracing::debug!("refused a packet of inputs: {error}");
        }
    }

    /// Writes the feedback for a snapshot's tick. `false` when there is nothing to say.
    fn write_feedback(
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
    fn lag_ticks(
        &self,
        link: &LinkStats,
        tick_interval: Duration,
        snapshot_ticks: u32,
    ) -> Option<f64> {
        let travel = link.rtt.unwrap_or_default() + 4 * link.rtt_deviation.unwrap_or_default();
        // An input delay beyond the round trip keeps more in hand than is asked for.
        let InputStats { target_ticks, in_hand_ticks, .. } = self.buffer.stats();
        let explained_ticks = travel.div_duration_f64(tick_interval)
            + f64::from(target_ticks.max(in_hand_ticks.unwrap_or(0.0)))
            + MAX_INTERPOLATION_SNAPSHOTS * f64::from(snapshot_ticks)
            + CLAIM_SLACK_TICKS;
        Some(self.buffer.view_lag()?.ticks().min(explained_ticks))
    }
}

/// Every player's inputs.
#[derive(Debug)]
pub(crate) struct Inputs {
    pub(crate) max_rewind: Duration,
    /// Only those who have sent an input.
    players: BTreeMap<PlayerId, PlayerInputs>,
    timeout: Duration,
    settled: Option<Tick>,
    packet: BitWriter,
    entry: InputEntry,
    /// `None` unless inputs are relayed.
    relay: Option<Relay>,
}

impl Inputs {
    pub(crate) fn new(timeout: Duration, relays: bool) -> Self {
        let (players, settled, packet, entry) = Default::default();
        let (max_rewind, relay) = (Duration::from_millis(400), relays.then(Relay::default));
        Self { max_rewind, players, timeout, settled, packet, entry, relay }
    }

    /// The last tick for which inputs were played.
    pub(crate) fn settled(&self) -> Option<Tick> {
        self.settled
    }

    pub(crate) fn receive<I: Input>(
        &mut self,
        info: &MessageInfo,
        (player, connection): (PlayerId, Option<u64>),
        packet: &[u8],
        next: Tick,
    ) {
        let inputs = self.players.entry(player).or_default();
        inputs.follow(connection);
        inputs.receive::<I>(info, packet, next);
    }

    /// Takes an input that was made at the server, for `next`.
    pub(crate) fn put<I: Input>(
        &mut self,
        info: &MessageInfo,
        (player, connection): (PlayerId, Option<u64>),
        input: &I,
        next: Tick,
    ) -> Result<(), ValueError> {
        self.entry.assign(next, Default::default(), &[]);
        info.write(input, &mut self.entry.words)?;
        let inputs = self.players.entry(player).or_default();
        inputs.follow(connection);
        inputs.buffer.is_host = true;
        inputs.buffer.put::<I>(info, &mut self.entry);
        Ok(())
    }

    /// `standing` gives a player's connection and whether they have loaded, until they leave.
    pub(crate) fn play<I: Input>(
        &mut self,
        info: &MessageInfo,
        (tick, interval): (Tick, Duration),
        standing: impl Fn(PlayerId) -> Option<(Option<u64>, bool)>,
    ) {
        let max_age_ticks = self.timeout.div_duration_f64(interval).round() as u64;
        self.players.retain(|&player, inputs| {
            let Some((connection, is_loaded)) = standing(player) else { return false };
            inputs.follow(connection);
            match is_loaded {
                true => inputs.buffer.play::<I>(info, tick, max_age_ticks),
                false => inputs.buffer.clear(),
            }
            true
        });
        self.settled = Some(tick);
        if let Some(relay) = &mut self.relay {
            relay.open(info, tick);
            self.players.iter().for_each(|(&player, it)| relay.add::<I>(info, player, &it.buffer));
        }
    }

    /// What there is to relay on `tick`, and the players that it is from and for.
    pub(crate) fn relay(
        &mut self,
        tick: Tick,
    ) -> Option<(&mut Relay, impl Iterator<Item = PlayerId> + Clone)> {
        let relay = self.relay.as_mut().filter(|_| self.settled == Some(tick))?;
        Some((relay, self.players.keys().copied()))
    }

    pub(crate) fn played<I: Input>(&self, info: &MessageInfo, player: PlayerId) -> Option<I> {
        self.players.get(&player)?.buffer.played(info)
    }

    /// Each player's input for this tick, with its age in ticks.
    pub(crate) fn all_played(&self) -> impl Iterator<Item = (PlayerId, u64, &[i64])> {
        self.players.iter().filter_map(|(&player, inputs)| {
            inputs.buffer.played_words().map(|(age_ticks, words)| (player, age_ticks, words))
        })
    }

    pub(crate) fn stats(&self, player: PlayerId) -> Option<InputStats> {
        Some(self.players.get(&player)?.buffer.stats())
    }

    pub(crate) fn note_spawn(&mut self, owner: PlayerId, tick: Tick, entity: Entity) {
        let Some(PlayerInputs { feedback, .. }) = self.players.get_mut(&owner) else { return };
        let last = feedback.spawns.last().filter(|last| last.tick == tick);
        let ordinal = last.map_or(0, |last| last.ordinal.saturating_add(1));
        feedback.spawns.push(SpawnMatch { tick, ordinal, entity, is_alive: true });
    }

    pub(crate) fn give_feedback(
        &mut self,
        tick: Tick,
        snapshot_ticks: u64,
        exists: impl Fn(Entity) -> bool,
        mut send: impl FnMut(PlayerId, &[u8]),
    ) {
        for (&player, inputs) in &mut self.players {
            if inputs.write_feedback(tick, snapshot_ticks, &exists, &mut self.packet) {
                send(player, self.packet.as_bytes());
            }
        }
    }

    pub(crate) fn lag_ticks(
        &self,
        player: PlayerId,
        link: &LinkStats,
        tick_interval: Duration,
        snapshot_ticks: u32,
    ) -> Option<f64> {
        let lag_ticks =
            self.players.get(&player)?.lag_ticks(link, tick_interval, snapshot_ticks)?;
        Some(lag_ticks.min(self.max_rewind.div_duration_f64(tick_interval)))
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
        packet.write_bit(false);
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
