//! The client's side of inputs: which tick is due, and what goes to the server for it.

use std::any::type_name;
use std::cmp::Ordering;
use std::time::Duration;

use super::delay::Delay;
use super::input::{Feedback, MAX_CARRY_TICKS, RecentTicks, SpawnMatch, ViewLag, WordLog};
use super::known::Known;
use super::lead::Lead;
use super::{Input, InputDelay, PredictionError};
use crate::Tick;
use crate::link::LinkStats;
use crate::schema::{LayoutProjection, MessageId};
use crate::wire::{BitReader, BitWriter};

/// A frame that covers more ticks than this records only its last ones. The server has long since
/// played the others.
const MAX_TICKS_PER_FRAME: u64 = 32;

const MAX_UNMATCHED_SPAWNS: usize = 256;

#[derive(Debug, Default)]
pub(super) struct InputSender {
    pub(super) log: WordLog,
    /// The input of the frames since the last tick, for its presses.
    unplayed_words: Vec<i64>,
    has_unplayed: bool,
    lead: Lead,
    delay: Delay,
    /// The last tick that the present has reached.
    reached: Tick,
    /// The tick of the newest feedback.
    pub(super) heard: Option<Tick>,
    /// The ticks on which the server played anything but the input that was recorded.
    missed: RecentTicks,
    /// The last tick whose state from the server was compared with the prediction.
    pub(super) reconciled: Option<Tick>,
    pub(super) spawns: Vec<SpawnMatch>,
    feedback: Feedback,
    words: Vec<i64>,
    pub(super) packet: BitWriter,
}

impl InputSender {
    pub(super) fn restart(&mut self) {
        let mut log = std::mem::take(&mut self.log);
        log.clear();
        *self = Self { log, ..Self::default() };
    }

    /// The fractional tick that an input made now is for.
    pub(super) fn input_tick(&self, known: Known<'_>) -> f64 {
        (known.clock.predicted_tick() + self.lead.extra_ticks).max(0.0)
    }

    /// The fractional tick that the player is living in.
    pub(super) fn present(&self, known: Known<'_>) -> f64 {
        (self.input_tick(known) - self.delay.ticks()).max(0.0)
    }

    /// The last tick whose input is recorded, and has waited out its delay.
    pub(super) fn due(&self) -> Option<Tick> {
        Some(self.log.newest()?.min(self.reached))
    }

    pub(super) fn take_feedback(&mut self, known: Known<'_>, bytes: &[u8]) {
        let feedback = &mut self.feedback;
        if feedback.read(&mut BitReader::new(bytes)).is_err() || Some(feedback.tick) <= self.heard {
            return;
        }
        self.missed.advance(feedback.tick, feedback.missed);
        self.log.awaited = RecentTicks { newest: feedback.tick, bits: feedback.awaited };
        self.heard = Some(feedback.tick);
        self.lead.advise(f64::from(feedback.shortfall_sixteenths) / 16.0, known.clock);
        self.spawns.extend_from_slice(&feedback.spawns);
        self.spawns.drain(..self.spawns.len().saturating_sub(MAX_UNMATCHED_SPAWNS));
    }

    /// Whether the server lacked the input of a tick after `after`, up to `last`.
    pub(super) fn was_missed(&self, after: Tick, last: Tick) -> bool {
        (after.0..last.0).rev().take(64).any(|before| self.missed.contains(Tick(before + 1)))
    }

    /// The log keeps the presses that the server may still play late.
    pub(super) fn reconcile_to(&mut self, tick: Tick) {
        self.reconciled = Some(tick);
        if tick.0 >= MAX_CARRY_TICKS {
            self.log.acknowledge(tick - MAX_CARRY_TICKS);
        }
    }

    /// The presses up to `tick` that the server had yet to play by then, and will if they come.
    /// `None` when that cannot be told from what the server has said.
    pub(super) fn owed_presses(&self, tick: Tick) -> Option<RecentTicks> {
        let awaited = self.log.awaited;
        let mut presses = self.log.presses().map(|entry| entry.tick).filter(|&it| it <= tick);
        let bits = match awaited.newest.cmp(&tick) {
            Ordering::Equal => {
                presses.filter(|&it| awaited.contains(it)).map(|it| 1 << (tick.0 - it.0)).sum()
            }
            Ordering::Less if presses.any(|it| awaited.contains(it)) => return None,
            Ordering::Greater if presses.any(|it| self.missed.contains(it)) => return None,
            _ => 0,
        };
        Some(RecentTicks { newest: tick, bits })
    }

    pub(super) fn steer(
        &mut self,
        known: Known<'_>,
        link: &LinkStats,
        delay: InputDelay,
        elapsed: Duration,
    ) {
        self.delay.follow(delay, known.clock, link, elapsed);
        self.lead.steer(known.clock, link.rtt.unwrap_or_default(), elapsed);
        self.lead.extra_ticks =
            self.lead.extra_ticks.max(self.delay.least_extra_ticks(known.clock));
        self.log.loss = link.recent_outbound_loss.unwrap_or(0.0);
    }

    /// Records a frame's input for the ticks that have come due, and writes `packet` if any has.
    pub(super) fn record<I: Input>(
        &mut self,
        known: Known<'_>,
        input: &I,
    ) -> Result<bool, PredictionError> {
        let (id, projection) = input_type::<I>(known)?;
        let mut input = input.clone();
        if std::mem::take(&mut self.has_unplayed) {
            input.merge(&projection.read(&self.unplayed_words, &|_| true));
        }
        self.unplayed_words.clear();
        projection.write(&input, &mut self.unplayed_words)?;
        self.reached = self.reached.max(Tick(self.present(known) as u64));
        let due = Tick(self.input_tick(known) as u64);
        if Some(due) <= self.log.newest().max(self.reconciled) {
            self.has_unplayed = true;
            return Ok(false);
        }
        let lag_ticks = due.0 as f64 - known.clock.drawn_tick();
        let first = self.log.newest().map_or(due, |last| (last + 1).max(due - MAX_TICKS_PER_FRAME));
        // A press goes to the frame's last tick, which is the one most sure to be in time.
        self.words.clear();
        projection.write(&input.repeat(), &mut self.words)?;
        for tick in (first.0..due.0).map(Tick).filter(|&tick| Some(tick) > self.reconciled) {
            self.log.record(tick, view_lag(&self.log, &self.words, lag_ticks), &self.words);
        }
        let words = &self.unplayed_words;
        self.log.record(due, view_lag(&self.log, words, lag_ticks), words);
        if *words != self.words {
            self.log.mark_press();
        }
        self.start_packet(id, false);
        Ok(self.log.write(&known.schema.messages()[id.index()], &mut self.packet))
    }

    /// Writes `packet` with a host's input, which is for whichever tick the server plays next.
    pub(super) fn write_for_next_tick<I: Input>(
        &mut self,
        known: Known<'_>,
        input: &I,
    ) -> Result<(), PredictionError> {
        let (id, projection) = input_type::<I>(known)?;
        self.words.clear();
        projection.write(input, &mut self.words)?;
        let played =
            known.newest_tick().unwrap_or_default().max(Tick(known.clock.server_tick() as u64));
        let next = played.0 as f64 + 1.0;
        self.start_packet(id, true);
        ViewLag::from_ticks(next - known.clock.drawn_tick()).write(&mut self.packet);
        let layout = &known.schema.messages()[id.index()];
        layout.encode(None, &self.words, &mut self.packet, &mut |_, _| {});
        Ok(())
    }

    fn start_packet(&mut self, id: MessageId, is_for_next_tick: bool) {
        self.packet.clear();
        self.packet.write_unsigned(id.index() as u64);
        self.packet.write_bit(is_for_next_tick);
    }
}

fn input_type<I: Input>(
    known: Known<'_>,
) -> Result<(MessageId, &LayoutProjection), PredictionError> {
    known.projection.message::<I>().ok_or(PredictionError::InputUnknownToServer(type_name::<I>()))
}

/// The lag wobbles with the frame rate. An unchanged input keeps the old one while that is near,
/// and so costs one bit.
fn view_lag(log: &WordLog, words: &[i64], lag_ticks: f64) -> ViewLag {
    let same = log.last().filter(|last| last.words == words).map(|last| last.view_lag);
    same.filter(|lag| (lag.ticks() - lag_ticks).abs() < 1.0)
        .unwrap_or(ViewLag::from_ticks(lag_ticks))
}
