//! Why each rollback happened, and the totals.

use std::collections::{BTreeMap, VecDeque};
use std::fmt;

use super::Thresholds;
use crate::schema::{ComponentInfo, Layout, Value};
use crate::{Entity, PlayerId, Tick};

const RECENT_ROLLBACKS: usize = 32;

/// What made the client replay.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum RollbackCause {
    /// A field differed although the server had every input: something that the client cannot
    /// know changed it, or the step is not deterministic.
    Mispredicted,
    /// A field differed after the server had to play a tick without the client's input.
    InputMissed,
    /// An entity began to be predicted, and had to be brought up to the present.
    Appeared,
    /// The server despawned or hid an entity that the client predicted to live.
    Despawned,
    /// The server kept an entity that the client predicted to be despawned.
    Survived,
    /// The server did not spawn what the client predicted.
    SpawnWithdrawn,
    /// The server's state was for a tick that the client had not reached, as after a pause.
    FellBehind,
    /// Another player's [relayed](crate::ServerBuilder::relay_inputs) input was not the one that the
    /// client had guessed.
    InputGuessed,
}

impl fmt::Display for RollbackCause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Mispredicted => "mispredicted",
            Self::InputMissed => "input missed",
            Self::Appeared => "appeared",
            Self::Despawned => "despawned",
            Self::Survived => "survived",
            Self::SpawnWithdrawn => "spawn withdrawn",
            Self::FellBehind => "fell behind",
            Self::InputGuessed => "input guessed",
        })
    }
}

/// The first field in which a prediction was wrong.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Mismatch {
    /// `Component.field`, or `Component` when only one end had the component.
    pub field: String,
    /// The client's value. For a whole component, whether it was there.
    pub predicted: Value,
    /// The server's.
    pub actual: Value,
}

impl Mismatch {
    /// Of two values that differ. `None` if they do by no more than the thresholds.
    pub(super) fn find(
        info: &ComponentInfo,
        thresholds: &Thresholds,
        predicted: Option<&[i64]>,
        actual: Option<&[i64]>,
    ) -> Option<Self> {
        let Some((predicted, actual)) = predicted.zip(actual) else {
            return Some(Self {
                field: info.name().to_owned(),
                predicted: Value::Bool(predicted.is_some()),
                actual: Value::Bool(actual.is_some()),
            });
        };
        let index = thresholds.first_excess(info, predicted, actual)?;
        Some(Self {
            field: format!("{}.{}", info.name(), info.fields()[index].name()),
            predicted: readable(info, predicted, index),
            actual: readable(info, actual, index),
        })
    }
}

/// A field's value, without the digits that lie far below its step.
pub(crate) fn readable(layout: &Layout, words: &[i64], index: usize) -> Value {
    match (layout.value(words, index), layout.fields()[index].step()) {
        (Value::Float(number), Some(step)) => {
            let decimals = (1.0 - step.log10()).ceil() as usize;
            Value::Float(format!("{number:.decimals$}").parse().unwrap_or(number))
        }
        (value, _) => value,
    }
}

/// One rollback, explained. It displays as a sentence.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Rollback {
    /// The tick that was restored. The replay starts with the one after it.
    pub tick: Tick,
    /// The first entity found to be wrong.
    pub entity: Entity,
    /// How it was wrong.
    pub cause: RollbackCause,
    /// The field, when it was one that differed.
    pub mismatch: Option<Mismatch>,
    /// Whether the server lacked the input of this tick, or of one since the last comparison.
    pub input_missed: bool,
    /// A player whose input the client had guessed wrongly, since the last comparison.
    pub input_guessed: Option<PlayerId>,
    /// How many ticks were simulated again.
    pub replayed_ticks: u64,
}

impl fmt::Display for Rollback {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "tick {}: entity {} ", self.tick, self.entity)?;
        match (&self.mismatch, self.cause) {
            (Some(Mismatch { field, predicted, actual }), _) => {
                write!(f, "had {field} = {actual} on the server, predicted {predicted}")
            }
            (_, RollbackCause::Appeared) => f.write_str("began to be predicted"),
            (_, RollbackCause::InputGuessed) => f.write_str("was predicted again"),
            (_, RollbackCause::Survived) => f.write_str("was not despawned by the server"),
            (_, RollbackCause::SpawnWithdrawn) => f.write_str("was not spawned by the server"),
            _ => f.write_str("was despawned or hidden by the server"),
        }?;
        if self.cause == RollbackCause::FellBehind {
            f.write_str("; the client had fallen behind")?;
        }
        if self.input_missed {
            f.write_str("; the server lacked an input")?;
        }
        self.input_guessed.map_or(Ok(()), |player| write!(f, "; {player}'s input was guessed"))
    }
}

/// A client's rollbacks since it was made.
#[derive(Clone, Debug, Default)]
pub struct Rollbacks {
    replayed_ticks: u64,
    by_cause: BTreeMap<RollbackCause, u64>,
    by_field: BTreeMap<String, u64>,
    recent: VecDeque<Rollback>,
}

impl Rollbacks {
    pub(super) fn add(&mut self, rollback: Rollback) {
        tracing::debug!("rollback at {rollback}");
        self.replayed_ticks += rollback.replayed_ticks;
        *self.by_cause.entry(rollback.cause).or_default() += 1;
        if let Some(mismatch) = &rollback.mismatch {
            *self.by_field.entry(mismatch.field.clone()).or_default() += 1;
        }
        if self.recent.len() == RECENT_ROLLBACKS {
            self.recent.pop_front();
        }
        self.recent.push_back(rollback);
    }

    /// How many there have been.
    pub fn count(&self) -> u64 {
        self.by_cause.values().sum()
    }

    /// How many ticks they simulated again, in all.
    pub fn replayed_ticks(&self) -> u64 {
        self.replayed_ticks
    }

    /// The count for each cause that has occurred.
    pub fn by_cause(&self) -> impl Iterator<Item = (RollbackCause, u64)> {
        self.by_cause.iter().map(|(&cause, &count)| (cause, count))
    }

    /// The count for each [`Mismatch::field`] that has occurred.
    pub fn by_field(&self) -> impl Iterator<Item = (&str, u64)> {
        self.by_field.iter().map(|(field, &count)| (field.as_str(), count))
    }

    /// The last 32, oldest first.
    pub fn recent(&self) -> impl DoubleEndedIterator<Item = &Rollback> {
        self.recent.iter()
    }
}
