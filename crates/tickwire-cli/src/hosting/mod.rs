//! The one place where a server is stepped, and the one where a client is.

mod freshness;
mod guest;
mod host;
mod joining;
mod listening;
#[cfg(test)]
mod tests;
mod tick_times;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};
use signal_hook::flag;
use tickwire::inspect::Inspector;
use tickwire::{Client, Server, ServerEvent};

pub use self::freshness::Freshness;
pub use self::guest::Guest;
pub use self::host::Host;
pub use self::joining::{JoinArgs, outcome};
pub use self::listening::ListenArgs;
use crate::report::Report;

/// What a [`Host`] plays.
pub trait Game {
    /// `None` if it goes on until it is stopped.
    fn length_ticks(&self) -> Option<u64>;

    fn is_over(&self, played_ticks: u64) -> bool {
        self.length_ticks().is_some_and(|length| played_ticks >= length)
    }

    /// Whether a client that only watches holds the end of the game.
    fn has_end(&self, _client: &Client) -> bool {
        true
    }

    /// Writes one tick into the world.
    fn step(&mut self, server: &mut Server) -> Result<()>;

    /// Called in place of `step` when the game is cut short.
    fn stop(&mut self, _server: &mut Server) -> Result<()> {
        Ok(())
    }

    fn on_event(&mut self, _server: &mut Server, _event: &ServerEvent) -> Result<()> {
        Ok(())
    }

    /// Called once the server has closed.
    fn end(&mut self) -> Result<()> {
        Ok(())
    }

    /// Offers an inspector, which the game may tell what only it knows.
    fn show_to(&mut self, _inspector: &Inspector) {}

    /// Adds what only the game knows to the report.
    fn amend(&self, _report: &mut Report) {}
}

/// Notices a signal, so that the command can end in good order. A second one ends it at once.
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    pub fn on(signals: &[i32]) -> Result<Self> {
        let flag = Arc::new(AtomicBool::new(false));
        for &signal in signals {
            flag::register_conditional_default(signal, flag.clone())
                .and_then(|_| flag::register(signal, flag.clone()))
                .context("cannot catch Ctrl-C")?;
        }
        Ok(Self(flag))
    }

    pub fn flag(&self) -> Arc<AtomicBool> {
        self.0.clone()
    }

    pub fn has_come(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}
