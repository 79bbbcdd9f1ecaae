//! The log and the buffer on their own, for a game that carries inputs some other way.

use std::marker::PhantomData;

use super::{Input, InputStats, Redundancy, ViewLag, WordBuffer, WordLog};
use crate::Tick;
use crate::predictor::PredictionError;
use crate::schema::{Layout, Replicate, SchemaError};
use crate::wire::{BitReader, BitWriter};

/// One log with two jobs: it is what goes on the wire, and what a rollback replays.
///
/// [`Client::predict`](crate::Client::predict) keeps such a log by itself. This type is for a game
/// with a loop or a wire of its own, and [`InputBuffer`] is its other end.
///
/// ```
/// # use tickwire_core::{Replicate, Tick, prediction::{Input, InputBuffer, InputLog}};
/// #[derive(Replicate, Clone, Debug, Default, PartialEq)]
/// struct Walk(i8);
/// impl Input for Walk {}
///
/// let (mut log, mut buffer) = (InputLog::new(256)?, InputBuffer::<Walk>::new()?);
/// let mut packet = Vec::new();
/// for tick in 10..13 {
///     log.record(Tick(tick), &Walk(tick as i8))?;
///     log.write(&mut packet);
/// }
/// // Only the last packet arrives, and it is enough.
/// buffer.receive(&packet, Tick(10));
/// assert_eq!(buffer.take(Tick(10)), Some(Walk(10)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct InputLog<T> {
    layout: Layout,
    log: WordLog,
    words: Vec<i64>,
    bits: BitWriter,
    input: PhantomData<fn() -> T>,
}

impl<T: Replicate> InputLog<T> {
    /// A log that holds up to `capacity` ticks, and at least one.
    pub fn new(capacity: usize) -> Result<Self, SchemaError> {
        Ok(Self {
            layout: Layout::of::<T>()?,
            log: WordLog::new(capacity),
            words: Vec::new(),
            bits: BitWriter::default(),
            input: PhantomData,
        })
    }

    /// Adds a tick's input. When the log is full it forgets the oldest, and counts that.
    ///
    /// Gives `false`, and changes nothing, for a tick that is not after both the newest and the
    /// acknowledged one: the server may have played the first version already.
    pub fn record(&mut self, tick: Tick, input: &T) -> Result<bool, PredictionError> {
        self.words.clear();
        self.layout.write(input, &mut self.words)?;
        Ok(self.log.record(tick, ViewLag::default(), &self.words))
    }

    /// A tick's input as the server gets it, that is, quantized.
    pub fn get(&self, tick: Tick) -> Option<T> {
        Some(self.layout.read(&self.log.get(tick)?.words, &|_| true))
    }

    /// Replaces the contents of `buffer` with a packet: the newest input and the
    /// [`redundancy`](Self::redundancy) ticks before it. An empty log leaves it empty.
    ///
    /// When several ticks were recorded since the last packet, it reaches back that many times as
    /// far, so that each tick is still sent as often.
    pub fn write(&mut self, buffer: &mut Vec<u8>) {
        self.bits.clear();
        self.log.write(&self.layout, &mut self.bits);
        self.bits.as_bytes().clone_into(buffer);
    }

    /// Forgets `tick` and all before it. A stale acknowledgement is ignored.
    ///
    /// Give the tick that the server has simulated and the client has reconciled to, not the
    /// newest that the server has received: a replay still needs those between.
    pub fn acknowledge(&mut self, tick: Tick) {
        self.log.acknowledge(tick);
    }

    /// Starts again, for a new connection. The settings and the overflow count stay.
    pub fn clear(&mut self) {
        self.log.clear();
    }

    /// How many earlier ticks a packet repeats at present.
    pub fn redundancy(&self) -> usize {
        self.log.redundancy()
    }

    /// Chooses how the redundancy is decided.
    pub fn set_redundancy(&mut self, redundancy: Redundancy) {
        self.log.redundancy = redundancy;
    }

    /// Gives [`Redundancy::Adaptive`] the share of outbound packets being lost, from 0 to 1.
    pub fn set_loss(&mut self, share: f32) {
        self.log.loss = share;
    }

    /// The most ticks that it holds.
    pub fn capacity(&self) -> usize {
        self.log.capacity()
    }

    /// The last tick recorded.
    pub fn newest(&self) -> Option<Tick> {
        self.log.newest()
    }

    /// The highest tick acknowledged.
    pub fn acknowledged(&self) -> Option<Tick> {
        self.log.acknowledged()
    }

    /// How many ticks it holds.
    pub fn len(&self) -> usize {
        self.log.len()
    }

    /// Whether it holds none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many inputs it forgot before they were acknowledged.
    pub fn overflow_count(&self) -> u64 {
        self.log.overflow_count()
    }
}

/// Turns one player's packets from an [`InputLog`] into one input for each tick.
///
/// [`Server::simulate`](crate::Server::simulate) keeps one for each player by itself.
#[derive(Debug)]
pub struct InputBuffer<T> {
    layout: Layout,
    buffer: WordBuffer,
    input: PhantomData<fn() -> T>,
}

impl<T: Input> InputBuffer<T> {
    /// An empty buffer.
    pub fn new() -> Result<Self, SchemaError> {
        Ok(Self { layout: Layout::of::<T>()?, buffer: WordBuffer::default(), input: PhantomData })
    }

    /// Takes a packet, where `next` is the tick that will be taken next.
    ///
    /// `false` when the packet is malformed or 64 ticks ahead or more. That is counted, and none of
    /// it is kept.
    pub fn receive(&mut self, packet: &[u8], next: Tick) -> bool {
        self.buffer.receive::<T>(&self.layout, &mut BitReader::new(packet), next).is_ok()
    }

    /// The input for `tick`, or the last one [repeated](Input::repeat) if it has not come. `None`
    /// until the first input is due. [`InputStats::age_ticks`] says for how long it has been repeated.
    pub fn take(&mut self, tick: Tick) -> Option<T> {
        self.buffer.play::<T>(&self.layout, tick, u64::MAX);
        self.buffer.played(&self.layout)
    }

    /// What it has counted.
    pub fn stats(&self) -> InputStats {
        self.buffer.stats()
    }
}
