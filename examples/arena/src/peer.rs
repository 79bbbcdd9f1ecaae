//! One player's end of a match: a client, and a server for as long as they host.

use tickwire::migration::{Migration, MigrationEvent, Rendezvous};
use tickwire::tick::Pacer;
use tickwire::{Client, Server, Time};

use crate::Error;
use crate::host::{self, Host};
use crate::protocol::TICK_RATE;

/// A player who may come to host, or stop hosting, in mid-match.
#[derive(Debug)]
pub struct Peer {
    /// It stays the same client, whoever hosts.
    pub client: Client,
    /// Who hosts, and who would next.
    pub migration: Migration,
    hosted: Option<(Server, Host, Pacer)>,
}

impl Peer {
    /// The first host has a `server`, of which `client` is a local player.
    pub fn new(client: Client, server: Option<Server>, rendezvous: impl Rendezvous) -> Self {
        let hosted = server.map(|server| (server, Host::default(), Pacer::new(TICK_RATE)));
        Self { client, migration: Migration::new(rendezvous, host::server()), hosted }
    }

    /// The server, while this player hosts.
    pub fn server(&self) -> Option<&Server> {
        self.hosted.as_ref().map(|it| &it.0)
    }

    /// Starts a frame: a host plays the ticks that are due.
    pub fn receive(&mut self, now: Time) -> Result<(), Error> {
        if let Some((server, host, pacer)) = &mut self.hosted {
            pacer.set_multiplier(server.tick_multiplier());
            while pacer.take_tick(now) {
                server.receive(now);
                host.tick(server)?;
                server.send(now);
            }
        }
        self.client.receive(now);
        Ok(())
    }

    /// Ends a frame, and gives what has happened to the hosting.
    pub fn send(&mut self, now: Time) -> Vec<MigrationEvent> {
        self.client.send(now);
        let server = self.hosted.as_mut().map(|it| &mut it.0);
        if let Some(server) = self.migration.update(now, server, &mut self.client) {
            let host = Host::restore(&server);
            self.hosted = Some((server, host, Pacer::new(TICK_RATE)));
        }
        let events = Vec::from_iter(std::iter::from_fn(|| self.migration.poll_event()));
        self.hosted.take_if(|_| events.iter().any(|it| matches!(it, MigrationEvent::Deposed)));
        events
    }

    /// Leaves the match. A host passes it on, so go on with frames while the migration is leaving.
    pub fn leave(&mut self) {
        match self.hosted.take() {
            Some((server, ..)) => self.migration.leave(server, &mut self.client),
            None => self.client.disconnect(),
        }
    }
}
