//! Many real, encrypted clients in one process, to put load on a server.

mod report;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use tickwire_core::session::ConfigError;
use tickwire_core::{Client, ClientBuilder, Time};

pub use self::report::SwarmReport;
use self::report::{Staleness, Stay};
use crate::quic::{JoinAddress, QuicClientBuilder, QuicError};

/// How long the bots wait for the server to hear that they are leaving.
const LEAVING: Duration = Duration::from_secs(3);

/// Why a swarm could not start. A bot that cannot join is counted in the report instead.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SwarmError {
    /// The address is bad, or there are no more sockets to be had.
    #[error("cannot open the connection of bot {bot}: {cause}")]
    #[non_exhaustive]
    Connect {
        /// The bot's number, from 0.
        bot: usize,
        /// What went wrong.
        cause: QuicError,
    },
    /// A client's option is out of range.
    #[error(transparent)]
    Config(#[from] ConfigError),
}

/// Joins bots to a server all at once, each on a socket of its own, and steps them on one thread.
///
/// ```no_run
/// # use std::time::Duration;
/// # use tickwire::{Client, Schema, swarm::Swarm};
/// # let schema = Schema::builder().build()?;
/// let report = Swarm::new("127.0.0.1:7777".parse()?)
///     .clients(200, move |_bot| Client::builder(schema.clone()))
///     .duration(Duration::from_secs(30))
///     .run(|_bot, _client, _now| { /* read the world, send inputs */ })?;
/// println!("{} held", report.clients_held);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use]
pub struct Swarm {
    server: JoinAddress,
    quic: QuicClientBuilder,
    count: usize,
    client: Box<dyn FnMut(usize) -> ClientBuilder + Send>,
    duration: Duration,
    frame: Duration,
    stop: Arc<AtomicBool>,
}

impl Swarm {
    /// One client without a schema, at 30 frames a second for 10 s, until told otherwise.
    pub fn new(server: JoinAddress) -> Self {
        Self {
            server,
            quic: QuicClientBuilder::default(),
            count: 1,
            client: Box::new(|_| Client::without_schema()),
            duration: Duration::from_secs(10),
            frame: Duration::from_secs(1) / 30,
            stop: Arc::default(),
        }
    }

    /// How many bots there are, and the client that each one's number is given.
    pub fn clients(
        self,
        count: usize,
        client: impl FnMut(usize) -> ClientBuilder + Send + 'static,
    ) -> Self {
        Self { count, client: Box::new(client), ..self }
    }

    /// How the bots trust the server, where its address has no fingerprint.
    pub fn quic(self, quic: QuicClientBuilder) -> Self {
        Self { quic, ..self }
    }

    /// How long it runs, joining included. It ends sooner if no bot is left.
    pub fn duration(self, duration: Duration) -> Self {
        Self { duration, ..self }
    }

    /// How long a bot's frame is.
    pub fn frame(self, frame: Duration) -> Self {
        Self { frame, ..self }
    }

    /// Ends the run as soon as this is set, by another thread or by a signal.
    pub fn stop_on(self, stop: Arc<AtomicBool>) -> Self {
        Self { stop, ..self }
    }

    /// Blocks until the run is over. `play` is called on each frame of each connected bot, with
    /// its number, between its client's `receive` and `send`.
    pub fn run(
        mut self,
        mut play: impl FnMut(usize, &mut Client, Time),
    ) -> Result<SwarmReport, SwarmError> {
        let mut bots = self.connect()?;
        let (start, mut staleness) = (Instant::now(), Staleness::default());
        let is_due = || start.elapsed() >= self.duration || self.stop.load(Ordering::Relaxed);
        let frames = self.step_until(&mut bots, start, is_due, |bot, client, stay, now| {
            stay.observe(client, now, &mut staleness);
            play(bot, client, now);
        });
        let report = SwarmReport::new(&bots, &staleness, frames, start.elapsed());
        bots.iter_mut().for_each(|(client, _)| client.disconnect());
        let leaving = Instant::now();
        self.step_until(&mut bots, start, || leaving.elapsed() >= LEAVING, |_, _, _, _| {});
        Ok(report)
    }

    fn connect(&mut self) -> Result<Vec<(Client, Stay)>, SwarmError> {
        let connect = |bot| {
            let quic = self.quic.clone().connect(&self.server);
            let quic = quic.map_err(|cause| SwarmError::Connect { bot, cause })?;
            Ok(((self.client)(bot).connect(quic)?, Stay::default()))
        };
        (0..self.count).map(connect).collect()
    }

    /// Gives the number of frames.
    fn step_until(
        &self,
        bots: &mut [(Client, Stay)],
        start: Instant,
        is_due: impl Fn() -> bool,
        mut play: impl FnMut(usize, &mut Client, &mut Stay, Time),
    ) -> u64 {
        let is_alive = |client: &Client| client.disconnect_reason().is_none();
        let (mut frames, mut next) = (0, start.elapsed());
        while !is_due() && bots.iter().any(|(client, _)| is_alive(client)) {
            std::thread::sleep(next.saturating_sub(start.elapsed()));
            for (bot, (client, stay)) in
                bots.iter_mut().enumerate().filter(|(_, bot)| is_alive(&bot.0))
            {
                let now = Time::from(start.elapsed());
                client.receive(now);
                if client.is_connected() {
                    play(bot, client, stay, now);
                }
                client.send(now);
            }
            frames += 1;
            next = next.saturating_add(self.frame).max(start.elapsed());
        }
        frames
    }
}

impl std::fmt::Debug for Swarm {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut swarm = f.debug_struct("Swarm");
        swarm.field("server", &self.server).field("clients", &self.count).finish_non_exhaustive()
    }
}
