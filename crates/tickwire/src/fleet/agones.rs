//! Agones's REST SDK, called from a thread of its own so that a tick never waits for it.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use minreq::Method;
use serde_json::json;
use tickwire_core::Tick;

const PORT_VARIABLE: &str = "AGONES_SDK_HTTP_PORT";

/// Of health reports and of retries. Agones's shortest `periodSeconds` is twice this.
const INTERVAL: Duration = Duration::from_millis(500);
const REQUEST_TIMEOUT_SECONDS: u64 = 2;
const SHUTDOWN_ATTEMPTS: u32 = 3;

/// Why Agones could not be told something.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum AgonesError {
    /// The process was not started by Agones.
    #[error("{PORT_VARIABLE} does not hold a port; Agones sets it in a game server's container")]
    NoSidecar,
    /// The reporting thread could not be started.
    #[error("cannot start the thread that reports to Agones: {0}")]
    Thread(std::io::Error),
    /// The sidecar did not answer, or refused.
    #[error("Agones's sidecar did not take {path}: {cause}")]
    #[non_exhaustive]
    Request {
        /// What was asked for.
        path: &'static str,
        /// What went wrong.
        cause: String,
    },
}

/// Tells Agones that this server is ready, that it is healthy, and that it has finished.
///
/// ```no_run
/// # fn run(server: &mut tickwire::Server, fingerprint: &str) -> Result<(), Box<dyn std::error::Error>> {
/// let agones = tickwire::fleet::Agones::from_env()?;
/// agones.ready(fingerprint);
/// for _ in 0..36_000 {
///     // Step the game, then:
///     agones.report_tick(server.tick());
/// }
/// agones.shutdown()?;
/// # Ok(()) }
/// ```
#[derive(Debug)]
pub struct Agones {
    port: u16,
    fingerprints: Sender<String>,
    game: Arc<Game>,
    reporter: JoinHandle<()>,
}

/// What the game has told the reporter.
#[derive(Debug, Default)]
struct Game {
    tick: AtomicU64,
    tick_interval_ms: AtomicU64,
}

impl Agones {
    /// Talks to the sidecar on the port that `AGONES_SDK_HTTP_PORT` names.
    pub fn from_env() -> Result<Self, AgonesError> {
        let port = std::env::var(PORT_VARIABLE).ok().and_then(|port| port.parse().ok());
        Self::on_port(port.ok_or(AgonesError::NoSidecar)?)
    }

    /// Talks to a sidecar on this port of the loopback address. It need not be running yet.
    pub fn on_port(port: u16) -> Result<Self, AgonesError> {
        let (fingerprints, receiver) = mpsc::channel();
        let game = Arc::<Game>::default();
        let reporter = Reporter { port, game: game.clone(), tick: 0, advanced: None, unsent: None };
        let thread = thread::Builder::new().name("tickwire-agones".into());
        let reporter =
            thread.spawn(move || reporter.run(&receiver)).map_err(AgonesError::Thread)?;
        Ok(Self { port, fingerprints, game, reporter })
    }

    /// Keeps reporting health for this long after each tick. A game that ticks less than twice a
    /// second needs it, or it passes for hung between its ticks.
    #[must_use]
    pub fn with_tick_interval(self, interval: Duration) -> Self {
        let interval_ms = interval.as_millis().try_into().unwrap_or(u64::MAX);
        self.game.tick_interval_ms.store(interval_ms, Ordering::Relaxed);
        self
    }

    /// Publishes the certificate's fingerprint as the annotation `agones.dev/sdk-fingerprint`,
    /// and then marks the server ready. Both are tried again until they succeed.
    ///
    /// Players may be sent from then on, so call it once the world is loaded.
    pub fn ready(&self, fingerprint: impl ToString) {
        // The reporter lives as long as this sender does.
        let _ = self.fingerprints.send(fingerprint.to_string());
    }

    /// Call once a tick. Health is reported only while this advances, so a game that hangs is
    /// replaced even though its process lives.
    pub fn report_tick(&self, tick: Tick) {
        self.game.tick.store(tick.0, Ordering::Relaxed);
    }

    /// Says that the match is over, and waits some seconds at most for the answer.
    pub fn shutdown(self) -> Result<(), AgonesError> {
        drop(self.fingerprints);
        let _ = self.reporter.join();
        for _ in 1..SHUTDOWN_ATTEMPTS {
            if post(self.port, "/shutdown").is_ok() {
                return Ok(());
            }
            thread::sleep(INTERVAL);
        }
        post(self.port, "/shutdown")
    }
}

struct Reporter {
    port: u16,
    game: Arc<Game>,
    tick: u64,
    /// When `tick` was first seen.
    advanced: Option<Instant>,
    /// The fingerprint of a `ready` that the sidecar has yet to take.
    unsent: Option<String>,
}

impl Reporter {
    fn run(mut self, fingerprints: &Receiver<String>) {
        let mut was_failing = false;
        loop {
            match fingerprints.recv_timeout(INTERVAL) {
                Ok(fingerprint) => self.unsent = Some(fingerprint),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return,
            }
            let outcome = self.report_ready().and(self.report_health());
            if let (Err(error), false) = (&outcome, was_failing) {
                tracing::warn!("{error}; trying again");
            }
            was_failing = outcome.is_err();
        }
    }

    fn report_ready(&mut self) -> Result<(), AgonesError> {
        if let Some(fingerprint) = &self.unsent {
            let body = json!({ "key": "fingerprint", "value": fingerprint }).to_string();
            call(self.port, Method::Put, "/metadata/annotation", &body)?;
            post(self.port, "/ready")?;
            self.unsent = None;
        }
        Ok(())
    }

    fn report_health(&mut self) -> Result<(), AgonesError> {
        let tick = self.game.tick.load(Ordering::Relaxed);
        let interval = Duration::from_millis(self.game.tick_interval_ms.load(Ordering::Relaxed));
        if std::mem::replace(&mut self.tick, tick) != tick {
            self.advanced = Some(Instant::now());
        } else if self.advanced.is_none_or(|advanced| advanced.elapsed() >= interval) {
            return Ok(());
        }
        post(self.port, "/health")
    }
}

fn post(port: u16, path: &'static str) -> Result<(), AgonesError> {
    call(port, Method::Post, path, "{}")
}

fn call(port: u16, method: Method, path: &'static str, body: &str) -> Result<(), AgonesError> {
    // Only the status matters, so the body of the answer is never read.
    let answer = minreq::Request::new(method, format!("http://127.0.0.1:{port}{path}"))
        .with_header("Content-Type", "application/json")
        .with_body(body)
        .with_follow_redirects(false)
        .with_timeout(REQUEST_TIMEOUT_SECONDS)
        .send_lazy();
    match answer.map(|answer| answer.status_code) {
        Ok(200) => Ok(()),
        Ok(status) => Err(AgonesError::Request { path, cause: format!("HTTP status {status}") }),
        Err(error) => Err(AgonesError::Request { path, cause: error.to_string() }),
    }
}
