//! A server and its clients in one process, on a virtual clock, for tests and measurements.

mod network;

use std::time::Duration;

pub use self::network::{Machine, Network};
use crate::link::{LinkSimulation, LinkSimulationError};
use crate::session::ConfigError;
use crate::{Client, ClientBuilder, PlayerId, Server, Time};

/// Between ticks, simulated packets move at most this often. It bounds the work of a step.
const FINEST_STEP: Duration = Duration::from_millis(1);

/// How long [`Harness::join`] waits.
const JOIN_PATIENCE: Duration = Duration::from_secs(120);

/// Runs a match as fast as the machine can, the same every time.
///
/// Between steps, a test plays the game on [`server`](Self::server) and
/// [`clients`](Self::clients). Events and messages are left for it to poll.
///
/// ```
/// # use tickwire_core::{Server, harness::Harness, schema::Schema};
/// # let schema = Schema::builder().build()?;
/// let mut harness = Harness::new(Server::builder(schema).tick_rate(30).build()?, 7);
/// harness.set_link("rtt=100ms".parse()?)?;
/// let player = harness.join();
/// harness.run(60);
///
/// let rtt = harness.server.link_stats(player).and_then(|link| link.rtt);
/// assert_eq!(rtt.map(|rtt| rtt.as_millis()), Some(100));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Harness {
    /// The server, between its `receive` and its `send`.
    pub server: Server,
    /// The clients, each between its `receive` and its `send`. Removing one drops its connection.
    pub clients: Vec<Client>,
    link: LinkSimulation,
    rng: fastrand::Rng,
    now: Time,
    /// Time is worked out from this count, so that rounding does not add up.
    base_ticks: u64,
    /// By client index: when a paused client runs again.
    paused_until: Vec<Time>,
}

impl Harness {
    /// Starts with no clients and a perfect link. `seed` decides what simulated links do.
    pub fn new(mut server: Server, seed: u64) -> Self {
        server.receive(Time::ZERO);
        Self {
            server,
            clients: Vec::new(),
            link: LinkSimulation::default(),
            rng: fastrand::Rng::with_seed(seed),
            now: Time::ZERO,
            base_ticks: 0,
            paused_until: Vec::new(),
        }
    }

    /// The virtual time.
    pub fn now(&self) -> Time {
        self.now
    }

    /// Gives every client, and those added later, a link of its own like this one.
    ///
    /// For one client, use [`Client::set_link_simulation`].
    pub fn set_link(&mut self, link: LinkSimulation) -> Result<(), LinkSimulationError> {
        link.check_available()?;
        self.clients.iter_mut().try_for_each(|client| client.set_link_simulation(link.clone()))?;
        self.link = link;
        Ok(())
    }

    /// Adds a client, which joins over the next steps, and returns its index.
    ///
    /// It gets a seed from the harness, and the harness's link if that is active.
    pub fn add_client(&mut self, client: ClientBuilder) -> Result<usize, ConfigError> {
        let mut client = client.seed(self.rng.u64(..));
        if self.link.is_active() {
            client = client.link_simulation(self.link.clone());
        }
        let mut client = self.server.connect_local(client)?;
        client.receive(self.now);
        self.clients.push(client);
        Ok(self.clients.len() - 1)
    }

    /// Adds a client with the server's schema, and steps until it has joined and loaded.
    ///
    /// # Panics
    ///
    /// If it does not, with the reason.
    pub fn join(&mut self) -> PlayerId {
        let index = self.add_client(Client::builder(self.server.schema().clone()));
        let index = index.expect("the default options are in range");
        self.run_until(JOIN_PATIENCE, |harness| {
            let client = &harness.clients[index];
            client.disconnect_reason().is_some()
                || client.player().is_some_and(|player| harness.server.is_loaded(player))
        });
        let client = &self.clients[index];
        let player = client.player().filter(|&player| self.server.is_loaded(player));
        player
            .unwrap_or_else(|| panic!("the client did not join: {:?}", client.disconnect_reason()))
    }

    /// Makes no call on a client for a while, as in a slow frame, a load or a debugger.
    ///
    /// Its simulated link goes on: what it sent arrives, and what is sent to it waits.
    /// The pause belongs to the index, so it does not follow a client when another is removed.
    pub fn pause(&mut self, client_index: usize, duration: Duration) {
        self.paused_until.resize(self.paused_until.len().max(client_index + 1), Time::ZERO);
        self.paused_until[client_index] = self.now + duration;
    }

    /// Whether a client is in a [`pause`](Self::pause).
    pub fn is_paused(&self, client_index: usize) -> bool {
        self.paused_until.get(client_index).is_some_and(|&until| self.now < until)
    }

    /// Ends the tick and starts the next: everyone sends, a tick's time passes, everyone receives.
    ///
    /// On a perfect link, clients then have what the server sent in this step.
    pub fn step(&mut self) {
        let now = self.now;
        self.each_client(|client| client.send(now));
        self.server.send(now);
        self.base_ticks += u64::from(self.server.tick_multiplier());
        let nanos = (self.base_ticks as f64 * 1e9 / self.server.tick_rate_hz()).round();
        let end = Time::from(Duration::from_nanos(nanos as u64));
        self.exchange();
        while let Some(due) = self.next_due().filter(|&due| due < end) {
            self.now = due.max(self.now + FINEST_STEP).min(end);
            self.exchange();
            if self.now == end {
                break;
            }
        }
        self.now = end;
        self.exchange_clients();
        self.server.receive(end);
        self.each_client(|client| client.receive(end));
    }

    /// Takes this many steps.
    pub fn run(&mut self, ticks: u64) {
        (0..ticks).for_each(|_| self.step());
    }

    /// Steps until this much virtual time has passed.
    pub fn run_for(&mut self, duration: Duration) {
        self.run_until(duration, |_| false);
    }

    /// Steps until `is_done`, which is asked before each step. `false` if `limit` passed first.
    pub fn run_until(
        &mut self,
        limit: Duration,
        mut is_done: impl FnMut(&mut Self) -> bool,
    ) -> bool {
        let deadline = self.now + limit;
        while !is_done(self) {
            if self.now >= deadline {
                return false;
            }
            self.step();
        }
        true
    }

    fn each_client(&mut self, mut action: impl FnMut(&mut Client)) {
        for index in 0..self.clients.len() {
            if !self.is_paused(index) {
                action(&mut self.clients[index]);
            }
        }
    }

    fn next_due(&self) -> Option<Time> {
        let clients = self.clients.iter().enumerate();
        let dues = clients.filter_map(|(index, client)| client.next_due(self.is_paused(index)));
        dues.chain(self.server.next_due()).min()
    }

    /// Moves packets between ticks, so that a simulated delay is not rounded up to whole ticks.
    fn exchange(&mut self) {
        self.exchange_clients();
        self.server.exchange(self.now);
        self.exchange_clients();
        self.each_client(Client::update_clock);
    }

    fn exchange_clients(&mut self) {
        for index in 0..self.clients.len() {
            match self.is_paused(index) {
                true => self.clients[index].run_simulated_link(self.now),
                false => self.clients[index].exchange(self.now),
            }
        }
    }
}
