//! What a player does, from the client's log to the server's buffer.

mod buffer;
mod feedback;
mod log;
mod packet;
mod relay;
mod steering;
mod ticks;
mod typed;

pub use buffer::InputStats;
pub(crate) use buffer::{MAX_CARRY_TICKS, WordBuffer};
pub(crate) use feedback::{Feedback, SpawnMatch};
pub use log::Redundancy;
pub(crate) use log::WordLog;
pub(crate) use packet::{InputDecoder, InputEntry, ViewLag};
pub(crate) use relay::{Relay, read_relayed};
pub(crate) use ticks::RecentTicks;
pub use typed::{InputBuffer, InputLog};

use crate::schema::__private::StructInput;
use crate::schema::Replicate;

/// What one player does in one tick. Declare it in the schema as a message.
///
/// An input made only of held state, such as a direction, needs no method. One with a one-off
/// press implements `repeat` and `merge`, and the press then happens exactly once, at any frame rate
/// and through an outage of up to 12 ticks. The default value must be neutral: the server plays it
/// for a player who has gone silent.
///
/// ```
/// # use tickwire_core::{prediction::Input, Replicate};
/// #[derive(Replicate, Clone, Default)]
/// struct Controls {
///     walk: i8,
///     jump: bool,
/// }
///
/// impl Input for Controls {
///     fn repeat(&self) -> Self {
///         Self { jump: false, ..*self }
///     }
///
///     fn merge(&mut self, unplayed: &Self) {
///         self.jump |= unplayed.jump;
///     }
/// }
/// ```
pub trait Input: Replicate + Clone + Default {
    /// The input for a following tick that has none of its own: the server is starved, or one
    /// frame covers several ticks. Clear one-off presses here.
    fn repeat(&self) -> Self {
        self.clone()
    }

    /// Takes over the one-off presses of an earlier input that no tick played: its frame fell
    /// between two ticks, or it reached the server late.
    fn merge(&mut self, _unplayed: &Self) {}

    /// What other players are sent when the server [relays](crate::ServerBuilder::relay_inputs)
    /// inputs. Put the default in each field that is private, and it never leaves the server.
    fn public(&self) -> Self {
        self.clone()
    }
}

impl Input for StructInput {
    fn repeat(&self) -> Self {
        self.without(|field| field.is_press)
    }

    fn merge(&mut self, unplayed: &Self) {
        self.add_presses(unplayed);
    }

    fn public(&self) -> Self {
        self.without(|field| field.is_private)
    }
}
