//! Ending a match in good order when the process is told to terminate.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tickwire_core::{PlayerId, Server, Time};

const WHY: &str = "it is shutting down";

/// Lets those who are playing go on for a grace period, sends newcomers away, and then closes the
/// server. Every player is told that the server is shutting down.
///
/// ```no_run
/// # use std::time::{Duration, Instant};
/// # fn run(mut server: tickwire::Server) -> std::io::Result<()> {
/// let mut drain = tickwire::fleet::Drain::on_termination(Duration::from_secs(20))?;
/// let start = Instant::now();
/// while !server.is_closed() {
///     let now = start.elapsed().into();
///     server.receive(now);
///     drain.update(&mut server, now);
///     server.send(now);
///     std::thread::sleep(server.tick_interval());
/// }
/// # Ok(()) }
/// ```
#[derive(Debug)]
pub struct Drain {
    has_begun: Arc<AtomicBool>,
    grace: Duration,
    /// When the server closes, and who may stay until then.
    plan: Option<(Time, BTreeSet<PlayerId>)>,
}

impl Drain {
    /// A drain that waits for [`begin`](Self::begin).
    pub fn new(grace: Duration) -> Self {
        Self { has_begun: Arc::default(), grace, plan: None }
    }

    /// A drain that SIGTERM begins. From now on, that signal no longer ends the process.
    pub fn on_termination(grace: Duration) -> std::io::Result<Self> {
        let drain = Self::new(grace);
        signal_hook::flag::register(signal_hook::consts::SIGTERM, drain.has_begun.clone())?;
        Ok(drain)
    }

    /// Starts the grace period at the next [`update`](Self::update).
    pub fn begin(&self) {
        self.has_begun.store(true, Ordering::Relaxed);
    }

    /// Whether the end is coming, which a game may want to announce or save for.
    pub fn has_begun(&self) -> bool {
        self.has_begun.load(Ordering::Relaxed)
    }

    /// Call once a tick. It closes the server when the grace period is over or everyone has left.
    pub fn update(&mut self, server: &mut Server, now: Time) {
        if !self.has_begun() {
            return;
        }
        let (deadline, staying) =
            self.plan.get_or_insert_with(|| (now + self.grace, server.players().collect()));
        let newcomers: Vec<_> =
            server.players().filter(|player| !staying.contains(player)).collect();
        for player in newcomers {
            server.kick(player, WHY);
        }
        if now >= *deadline || server.players().next().is_none() {
            server.close(WHY);
        }
    }
}
