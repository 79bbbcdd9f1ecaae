//! The handle that a game holds.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use std::{fmt, io};

use tickwire_core::Entity;
use tickwire_core::mirror::MirrorStatus;
use tickwire_core::prediction::Rollbacks;
use tickwire_core::session::Warnings;
use tickwire_core::tick::Clock;

use crate::alerts::{Alert, Alerts, Rule};
use crate::analysis::built_in_rules;
use crate::api::{self, Live};
use crate::capture::{CaptureError, CaptureWriter};
use crate::hub::{Hub, lock};
use crate::notes::{MAX_ENTITY_NAMES, Notes};
use crate::probe::{self, Inspectable, Probe};
use crate::reading::{End, WarningRow};
use crate::web::{ListenError, WebServer};
use crate::worker::{Job, OnAlert, Worker};

/// Readings that wait for the worker. More are dropped, and counted.
const QUEUE_READINGS: usize = 16;
/// How long open pages are given to hear that the game has ended.
const GOODBYE: Duration = Duration::from_secs(1);

/// Why an inspector could not start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum InspectError {
    /// It could not listen.
    #[error("inspector: {0}")]
    Listen(ListenError),
    /// It could not create the capture.
    #[error(transparent)]
    Capture(CaptureError),
    /// The system gave it no thread.
    #[error("inspector: cannot start its thread: {0}")]
    Thread(io::Error),
}

/// The options of an [`Inspector`].
#[must_use]
pub struct InspectorBuilder {
    address: Option<String>,
    token: Option<String>,
    capture: Option<PathBuf>,
    title: String,
    clock: Clock,
    alerts: Alerts,
    on_alert: OnAlert,
}

impl fmt::Debug for InspectorBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("InspectorBuilder").field("address", &self.address).finish_non_exhaustive()
    }
}

impl InspectorBuilder {
    /// Serves the panel and the API on an address such as `127.0.0.1:7878`; a port alone means
    /// loopback. Without this it only captures, and logs its alerts.
    pub fn listen(self, address: impl ToString) -> Self {
        Self { address: Some(address.to_string()), ..self }
    }

    /// What every request must carry. Any address but loopback needs one.
    pub fn token(self, token: impl Into<String>) -> Self {
        Self { token: Some(token.into()), ..self }
    }

    /// Records every reading in a file, which [`Capture`](crate::Capture) opens. It replaces an
    /// earlier capture, but not one that is being written, and no other file.
    ///
    /// If a write fails, capturing stops and the game goes on. The panel, the metrics and
    /// `tracing` say so at once, or standard error if nothing listens to `tracing`.
    pub fn capture(self, path: impl Into<PathBuf>) -> Self {
        Self { capture: Some(path.into()), ..self }
    }

    /// The name at the top of the panel.
    pub fn title(self, title: impl Into<String>) -> Self {
        Self { title: title.into(), ..self }
    }

    /// The clock by which a game has stopped answering. Readings follow the game's own time.
    pub fn clock(self, clock: Clock) -> Self {
        Self { clock, ..self }
    }

    /// Adds an alert on the [published](Inspector::publish) value of the rule's name, or replaces
    /// the built-in rule of that name.
    pub fn alert(mut self, rule: Rule) -> Self {
        self.alerts.add(rule);
        self
    }

    /// Calls this, on the inspector's thread, when an alert fires or clears. Of more than
    /// 100 in one reading, it hears the newest.
    pub fn on_alert(self, tell: impl FnMut(&Alert) + Send + 'static) -> Self {
        Self { on_alert: Box::new(tell), ..self }
    }

    /// Starts its threads.
    pub fn start(self) -> Result<Inspector, InspectError> {
        let hub = Arc::new(Hub::new(self.title, self.clock, self.alerts));
        let serve = |address| api::serve(address, self.token.as_deref(), Live::new(hub.clone()));
        let web = self.address.as_deref().map(serve).transpose().map_err(InspectError::Listen)?;
        let capture = self.capture.as_deref().map(CaptureWriter::create).transpose();
        let worker =
            Worker::new(hub.clone(), capture.map_err(InspectError::Capture)?, self.on_alert);
        let (jobs, queue) = sync_channel(QUEUE_READINGS);
        let worker = thread::Builder::new()
            .name("tickwire-inspect".into())
            .spawn(move || worker.run(&queue))
            .map_err(InspectError::Thread)?;
        if let Some(web) = &web {
            tracing::info!("the inspector is at http://{}/", web.local_addr());
        }
        let (notes, probe) = Default::default();
        Ok(Inspector(Arc::new(Shared { hub, jobs, notes, probe, web, worker: Some(worker) })))
    }
}

/// Shows a server or a client in a browser. The game's thread hands it a reading four times a
/// second, and never waits for it.
///
/// It runs until its last clone, and the last end attached to it, are dropped.
///
/// ```
/// # use tickwire_core::{Server, schema::Schema};
/// # use tickwire_inspect::Inspector;
/// # let mut server = Server::builder(Schema::builder().build()?).build()?;
/// Inspector::start("127.0.0.1:0")?.attach(&mut server);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Inspector(pub(crate) Arc<Shared>);

#[derive(Debug)]
pub(crate) struct Shared {
    pub hub: Arc<Hub>,
    pub jobs: SyncSender<Job>,
    /// Only the game's own threads lock this, and `probe`.
    pub notes: Mutex<Notes>,
    pub probe: Mutex<Probe>,
    web: Option<WebServer>,
    worker: Option<JoinHandle<()>>,
}

impl Inspector {
    /// An inspector that listens on `address`, with every other option at its default.
    pub fn start(address: impl ToString) -> Result<Self, InspectError> {
        Self::builder().listen(address).start()
    }

    /// The options.
    pub fn builder() -> InspectorBuilder {
        InspectorBuilder {
            address: None,
            token: None,
            capture: None,
            title: String::new(),
            clock: Clock::default(),
            alerts: built_in_rules(),
            on_alert: Box::new(|_| {}),
        }
    }

    /// What to open in a browser, with the token if there is one. `None` unless it listens.
    /// For a log, [`local_addr`](Self::local_addr) holds no secret.
    pub fn url(&self) -> Option<String> {
        self.0.web.as_ref().map(WebServer::url)
    }

    /// The address that it listens on.
    pub fn local_addr(&self) -> Option<SocketAddr> {
        self.0.web.as_ref().map(WebServer::local_addr)
    }

    /// Whether a page is open on it.
    pub fn is_watched(&self) -> bool {
        self.0.hub.signals.streams.load(Relaxed) > 0
    }

    /// Shows this server or client from its next `send` on, in place of any other.
    pub fn attach(&self, end: &mut impl Inspectable) {
        probe::attach(self, end);
    }

    /// Takes a last reading, with every row of every table, ends the session, and waits as
    /// [`flush`](Self::flush) does. Dropping the server or client ends the session too, but a
    /// capture then lacks its last quarter of a second.
    pub fn detach(&self, end: &mut impl Inspectable) -> Result<(), CaptureError> {
        probe::detach(&self.0, end);
        self.flush()
    }

    /// Waits until the readings taken so far are in the API and the capture. If the capture could
    /// not be written, this says so, once; the inspector goes on without it.
    pub fn flush(&self) -> Result<(), CaptureError> {
        let (reply, outcome) = sync_channel(1);
        let _worker_gone = self.0.jobs.send(Job::Flush(reply));
        outcome.recv().unwrap_or(Ok(()))
    }

    /// Shows a number of the game's own, such as `("queue", "lobby", 12.0)`, and offers it to the
    /// alert rule of that name. It stands until it is published again; `None` withdraws it.
    pub fn publish(&self, name: &str, subject: &str, value: impl Into<Option<f64>>) {
        lock(&self.0.notes).publish(name, subject, value.into());
    }

    /// Shows an entity of the present session under a name of the game's. Entities that share a
    /// name, such as `rocket`, share a row of the ledger.
    pub fn name_entity(&self, entity: Entity, name: impl ToString) {
        let names = &mut lock(&self.0.notes).entity_names;
        if names.len() < MAX_ENTITY_NAMES {
            names.push((entity, name.to_string()));
        }
    }

    /// Shows a client's rollbacks beside the server that is attached, as for a host who also
    /// plays. Call it every tick: it copies once a reading.
    pub fn observe_rollbacks(&self, rollbacks: &Rollbacks) {
        lock(&self.0.notes).rollbacks.offer(|| rollbacks.into());
    }

    /// Shows a client's warnings beside those of the server that is attached. Call it every tick:
    /// it copies once a reading.
    pub fn observe_warnings(&self, warnings: Warnings) {
        lock(&self.0.notes).warnings.offer(|| WarningRow::read(End::Client, warnings));
    }

    /// Shows a mirror's traffic and desyncs. Call it every tick: it copies once a reading.
    pub fn observe_mirror(&self, status: &MirrorStatus) {
        lock(&self.0.notes).mirror.offer(|| status.into());
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        let _worker_gone = self.jobs.send(Job::Stop);
        self.worker.take().map(JoinHandle::join);
        // The process may exit next, which a page could not tell from a crash.
        let started = Instant::now();
        while self.hub.signals.streams.load(Relaxed) > 0 && started.elapsed() < GOODBYE {
            thread::sleep(Duration::from_millis(2));
        }
    }
}
