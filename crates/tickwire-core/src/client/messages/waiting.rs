//! Holds each message from the server until the client has the world of its tick.

use std::mem::take;
use std::time::Duration;

use super::ClientMessages;
use crate::client::footage::Recording;
use crate::client::session::Session;
use crate::footage::{Addressees, Posting};
use crate::link::{ByteQueue, Channel};
use crate::replication::receiving::Receiver;
use crate::session::{Envelope, Origin, Refusal, Uptime};
use crate::{Entity, Tick, Time};

/// How long a message waits for its world, beyond the time between snapshots. Silence from the
/// server does not count until it ends.
const WORLD_PATIENCE: Duration = Duration::from_secs(2);

/// How long a message waits for the entity that it is on, once the client has loaded.
const ENTITY_PATIENCE: Duration = Duration::from_secs(30);

const MAX_WAITING: usize = 4096;
const MAX_WAITING_BYTES: usize = 64 << 20;

fn is_full(messages: &ByteQueue<WaitingMessage>) -> bool {
    messages.len() >= MAX_WAITING || messages.len_bytes() >= MAX_WAITING_BYTES
}

#[derive(Debug)]
pub(super) struct WaitingMessage {
    sender: Origin,
    envelope: Envelope,
    channel: Channel,
    arrived_at: Time,
    /// By uptime: its arrival, or the end of the client's load.
    since: Time,
    /// An entity that it was last found to wait for, which saves reading it again.
    awaited: Option<Entity>,
}

impl WaitingMessage {
    pub(super) fn new(sender: Origin, envelope: Envelope, channel: Channel, time: Uptime) -> Self {
        Self { sender, envelope, channel, arrived_at: time.now, since: time.awake, awaited: None }
    }
}

enum Verdict {
    /// With the tick from which its world is drawn.
    Ready(Tick),
    AwaitsWorld,
    /// The entity that it is on has yet to come. Other messages pass it meanwhile.
    AwaitsEntity,
    EntityGone,
}

impl ClientMessages {
    pub(in crate::client) fn is_full(&self) -> bool {
        is_full(&self.waiting)
    }

    /// Hands on the messages whose world has come, or with `is_final` all that have their entity.
    pub(in crate::client) fn release(
        &mut self,
        (session, world): (&Session, Option<&Receiver>),
        is_final: bool,
        mut recording: Option<&mut Recording>,
    ) {
        let (mut messages, mut kept) = (take(&mut self.waiting), take(&mut self.spare));
        let mut is_stopped = [false; 4];
        while let Some((mut held, bytes)) = messages.pop() {
            let is_stopped = &mut is_stopped[held.channel as usize];
            let verdict = match *is_stopped {
                true => Verdict::AwaitsWorld,
                false => self.judge((session, world), &mut held, bytes, is_final),
            };
            let WaitingMessage { sender, envelope, arrived_at, .. } = held;
            match verdict {
                Verdict::Ready(_) if envelope.answers().is_some() => {
                    self.mailroom.calls.answer(sender, &envelope, bytes, arrived_at);
                }
                Verdict::Ready(drawn_at) => {
                    let Some(seat) = session.seat() else { continue };
                    // A spectator may be drawing a time long before it.
                    let drawn_at = if seat.clock.shown.is_some() { Tick(0) } else { drawn_at };
                    self.mailroom.accept(sender, envelope, drawn_at, bytes);
                    if let Some(recording) = &mut recording
                        && self.mailroom.peek(&seat.schema, &envelope, bytes)
                    {
                        let Envelope { message_index, tick, entity, .. } = envelope;
                        let (message, channel, to) =
                            (message_index as u16, held.channel, Addressees::All);
                        recording.take_message(
                            Posting { message, tick, channel, entity, to },
                            &self.mailroom.words,
                        );
                    }
                }
                Verdict::EntityGone => self.mailroom.refusals.add(Refusal::EntityGone),
                Verdict::AwaitsEntity if is_full(&kept) => {
                    self.mailroom.refusals.add(Refusal::NoRoom)
                }
                Verdict::AwaitsEntity => kept.push(held, bytes),
                Verdict::AwaitsWorld => {
                    *is_stopped =
                        matches!(held.channel, Channel::ReliableOrdered | Channel::Sequenced);
                    kept.push(held, bytes);
                }
            }
        }
        (self.waiting, self.spare) = (kept, messages);
    }

    fn judge(
        &mut self,
        (session, world): (&Session, Option<&Receiver>),
        held: &mut WaitingMessage,
        bytes: &[u8],
        is_final: bool,
    ) -> Verdict {
        let Envelope { tick, entity, .. } = held.envelope;
        let (Some(seat), Some(world)) = (session.seat(), world) else {
            return Verdict::EntityGone;
        };
        if !seat.level.is_loaded {
            held.since = session.uptime.awake;
        }
        let waited = session.heard_at().map_or(Duration::MAX, |heard_at| heard_at - held.since);
        let snapshot = world.cadence.snapshot_from(tick);
        let confirmed = |entity| world.confirmed_after(entity, snapshot - 1);
        if let Some(entity) = entity.filter(|&entity| !world.has_had(entity, snapshot)) {
            let may_come = confirmed(entity).is_none() && waited < ENTITY_PATIENCE;
            return if may_come { Verdict::AwaitsEntity } else { Verdict::EntityGone };
        }

        let interval = seat.clock.tick_interval() * seat.clock.ticks_per_snapshot();
        let is_overdue = |call| self.mailroom.calls.is_overdue(call, session.uptime.now);
        let is_hurried = is_final
            || !seat.level.is_loaded
            || waited > WORLD_PATIENCE + interval
            || held.envelope.answers().is_some_and(is_overdue);
        let unready = if is_hurried { Verdict::Ready(tick) } else { Verdict::AwaitsWorld };
        let is_still_awaited = held.awaited.is_some_and(|entity| confirmed(entity).is_none());
        let Some(mut shown) = world.complete_after(snapshot - 1).filter(|_| !is_still_awaited)
        else {
            return unready;
        };
        self.mailroom.scan(&seat.schema, &held.envelope, bytes);
        for &entity in &self.mailroom.named {
            let Some(first) = confirmed(entity) else {
                held.awaited = Some(entity);
                return unready;
            };
            shown = shown.max(first);
        }
        Verdict::Ready(world.cadence.tick_of(shown))
    }
}
