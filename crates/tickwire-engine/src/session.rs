//! A server, a client, a host or a replay, with its loop.

use std::time::{Duration, Instant};

use tickwire::inspect::Inspector;
use tickwire::link::LinkSimulation;
use tickwire::prediction::{PredictionError, Step};
use tickwire::replay::{Playback, Recorder};
use tickwire::schema::__private::StructInput;
use tickwire::tick::Pacer;
use tickwire::{Client, ClientStatus, PlayerId, Server, Tick, Time};

use crate::events::Inbox;
use crate::world::End;
use crate::{Error, Types, World};

/// How long closing waits for the other ends to hear of it.
const FAREWELL: Duration = Duration::from_millis(500);

/// One end of a match.
pub struct Session {
    pub(crate) types: Types,
    pub(crate) server: Option<Server>,
    pub(crate) client: Option<Client>,
    /// `None` when each update is a tick.
    pub(crate) pacer: Option<Pacer>,
    pub(crate) inbox: Inbox,
    pub(crate) has_sockets: bool,
    pub(crate) join_string: Option<String>,
    pub(crate) inspector: Option<Inspector>,
    pub(crate) recorder: Option<Recorder>,
    is_host_spared: bool,
    origin_seconds: Option<f64>,
    now: Time,
}

/// How a session stands.
#[derive(Clone, Debug)]
pub struct Info {
    /// A server alone is always connected.
    pub status: ClientStatus,
    /// This end's own.
    pub player: Option<PlayerId>,
    /// To the server.
    pub round_trip: Option<Duration>,
    /// How often the prediction has been corrected.
    pub rollbacks: u64,
    /// A replay's first and last.
    pub replay_ticks: Option<(Tick, Tick)>,
}

impl Session {
    /// A session over ends that were built with the [schema](Types::schema) of `types`. It needs at
    /// least one. Each update is one tick of its server.
    pub fn over(types: Types, server: Option<Server>, client: Option<Client>) -> Self {
        let mut inbox = Inbox::default();
        inbox.awaits_host = client.is_some();
        Self {
            pacer: None,
            types,
            server,
            client,
            inbox,
            has_sockets: false,
            join_string: None,
            inspector: None,
            recorder: None,
            is_host_spared: false,
            origin_seconds: None,
            now: Time::ZERO,
        }
    }

    /// Its server, if it has one.
    pub fn server(&self) -> Option<&Server> {
        self.server.as_ref()
    }

    /// The world between updates.
    pub fn world(&mut self) -> World<'_, 'static> {
        let end = match (&mut self.server, &mut self.client) {
            (Some(server), client) => End::Server(server, client.as_mut()),
            (None, client) => End::Client(client.as_mut().expect("a session has an end")),
        };
        World { types: &self.types, end }
    }

    /// One frame: receives, runs `step` for each tick that is due, and sends.
    ///
    /// `seconds` is a clock that never goes back, from any origin. `input` is the player's struct,
    /// or empty for the neutral one. A mistake in the step is given after the frame's work is done.
    pub fn update(
        &mut self,
        seconds: f64,
        input: &[u8],
        mut step: impl FnMut(&mut World<'_, '_>),
    ) -> Result<(), Error> {
        let input = self.types.input(input)?;
        let now = self.advance_clock(seconds)?;
        self.spare_host();
        let Self { types, server, client, pacer, .. } = self;
        let mut step =
            |it: &mut Step<'_, StructInput>| step(&mut World { types, end: End::Step(it) });
        let mut result = Ok(());
        if let Some(client) = client {
            client.receive(now);
            if types.has_input {
                result = client.predict(&input, &mut step);
            }
            client.send(now);
        }
        if let Some(server) = server {
            let mut is_first = true;
            while pacer.as_mut().map_or(std::mem::take(&mut is_first), |it| it.take_tick(now)) {
                server.receive(now);
                result = result.and(server.simulate(&mut step));
                server.send(now);
            }
            // A host draws what this frame's ticks made.
            client.iter_mut().for_each(|client| client.receive(now));
        }
        result.map_err(|error| match error {
            PredictionError::InputUnknownToServer(_) => Error::Failed(format!(
                "the server has no input named `{}`",
                types.input.layout.name()
            )),
            _ => Error::failed(error),
        })
    }

    fn advance_clock(&mut self, seconds: f64) -> Result<Time, Error> {
        if !(0.0..1e12).contains(&seconds) {
            return Err(Error::Argument(format!(
                "the time is {seconds}, and must be 0 to 10^12 seconds"
            )));
        }
        let elapsed = seconds - *self.origin_seconds.get_or_insert(seconds);
        self.now = self.now.max(Duration::from_secs_f64(elapsed.max(0.0)).into());
        Ok(self.now)
    }

    /// How it stands.
    pub fn info(&mut self) -> Info {
        let ticks = self.playback().ok().map(|it| it.ticks());
        let client = self.client.as_ref();
        Info {
            status: client.map_or(ClientStatus::Connected, Client::status),
            player: client.and_then(Client::player),
            round_trip: client.and_then(|client| client.link_stats()?.rtt),
            rollbacks: client.map_or(0, |client| client.rollbacks().count()),
            replay_ticks: ticks.map(|ticks| ticks.into_inner()),
        }
    }

    /// What players join a listening server with.
    pub fn join_string(&self) -> Option<&str> {
        self.join_string.as_deref()
    }

    /// Where the inspector's panel is.
    pub fn panel_url(&self) -> Option<String> {
        self.inspector.as_ref()?.url()
    }

    /// Simulates a bad link, such as `rtt=100ms,loss=2%` or `off`: a client's own, or all a server's.
    pub fn simulate_link(&mut self, spec: &str) -> Result<(), Error> {
        let link = tickwire::read_link_spec(spec).map_err(Error::argument)?;
        self.is_host_spared = false;
        match &mut self.server {
            Some(server) => server.set_link_simulation(link),
            None => self.client.as_mut().map_or(Ok(()), |it| it.set_link_simulation(link)),
        }
        .map_err(Error::argument)
    }

    /// A host's own player has no link to simulate.
    fn spare_host(&mut self) {
        let host = self.client.as_ref().and_then(Client::player).filter(|_| !self.is_host_spared);
        if let Some((server, host)) = self.server.as_mut().zip(host) {
            self.is_host_spared =
                server.set_player_link_simulation(host, LinkSimulation::OFF).is_ok();
        }
    }

    fn playback(&mut self) -> Result<Playback<'_>, Error> {
        self.client.as_mut().and_then(Client::playback).ok_or(Error::Needs("a replay"))
    }

    /// Moves a replay to a tick.
    pub fn seek(&mut self, tick: Tick) -> Result<(), Error> {
        self.playback().map(|mut playback| playback.seek(tick))
    }

    /// Sets a replay's speed, where 1 is as it was played, 0 pauses and less plays backwards.
    pub fn set_speed(&mut self, speed: f64) -> Result<(), Error> {
        self.playback().map(|mut playback| playback.set_speed(speed))
    }

    /// Leaves or ends the match, and finishes the recording. It blocks until the other ends have
    /// heard, for half a second at most.
    pub fn close(mut self) -> Result<(), Error> {
        let start = Instant::now();
        if let Some(server) = &mut self.server {
            self.client = None;
            server.close("the match has ended");
        }
        self.client.iter_mut().for_each(Client::disconnect);
        loop {
            let now = self.now + start.elapsed();
            let mut is_heard = true;
            if let Some(server) = &mut self.server {
                server.receive(now);
                server.send(now);
                is_heard = server.is_closed();
            } else if let Some(client) = &mut self.client {
                client.receive(now);
                client.send(now);
                is_heard = client.status() != ClientStatus::Disconnecting;
            }
            if is_heard || !self.has_sockets || start.elapsed() >= FAREWELL {
                return self
                    .recorder
                    .take()
                    .map_or(Ok(()), Recorder::finish)
                    .map_err(Error::failed);
            }
            std::thread::sleep(Duration::from_millis(5));
        }
    }
}
