//! What a session tells the game, from its server and its client, as one queue.

use std::collections::BTreeMap;

use tickwire::prediction::SpawnOutcome;
use tickwire::schema::__private::Struct;
use tickwire::session::{CallId, ReplyTo, Warning};
use tickwire::{Client, ClientEvent, Entity, JoinId, PlayerId, Server, ServerEvent};

use crate::world::End;
use crate::{Session, Types, World};

/// Past this many requests without an answer, the oldest is forgotten.
const MAX_UNANSWERED: usize = 4096;

/// Something that has happened. A message's struct is in [`Session::message_bytes`].
#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// On a server that authenticates: a request for [`Session::admit`], and the credentials.
    JoinRequested(u64, String),
    /// On a server.
    PlayerJoined(PlayerId),
    /// On a server, with the reason.
    PlayerLeft(PlayerId, String),
    /// On a client, which has joined or is back after an interruption.
    Connected(PlayerId),
    /// On a client, which now tries to reconnect.
    Interrupted(String),
    /// On a client, for good.
    Disconnected(String),
    /// A message has come.
    Message {
        /// Its type.
        message: usize,
        /// `None` for the server.
        from: Option<PlayerId>,
        /// The entity that it was sent on.
        on: Option<Entity>,
        /// For [`Session::reply`], if the sender waits for one.
        request: Option<u64>,
    },
    /// A call has ended, with the type of its reply or the reason why none came.
    Reply(u64, Result<usize, String>),
    /// An entity that a client's step spawned has taken the server's id.
    SpawnMatched {
        /// The id that it had.
        provisional: Entity,
        /// The id that it has.
        entity: Entity,
    },
    /// The first of a kind of mistake that no call could report.
    Warning(String),
}

pub(crate) enum Asked {
    ToJoin(JoinId),
    OfServer(ReplyTo),
    OfClient(ReplyTo),
}

pub(crate) struct Waiting {
    pub(crate) id: CallId,
    pub(crate) player: Option<PlayerId>,
    pub(crate) reply: usize,
}

#[derive(Default)]
pub(crate) struct Inbox {
    last_number: u64,
    pub(crate) asked: BTreeMap<u64, Asked>,
    waiting: Vec<(u64, Waiting)>,
    warned: Vec<Warning>,
    /// A host's own player, who is the first in this process, joins without the game being asked.
    pub(crate) awaits_host: bool,
    bytes: Vec<u8>,
}

impl Inbox {
    pub(crate) fn wait(&mut self, call: Waiting) -> u64 {
        self.last_number += 1;
        self.waiting.push((self.last_number, call));
        self.last_number
    }

    fn ask(&mut self, asked: Asked) -> u64 {
        self.last_number += 1;
        self.asked.insert(self.last_number, asked);
        if self.asked.len() > MAX_UNANSWERED {
            self.asked.pop_first();
        }
        self.last_number
    }

    fn of_server(&mut self, server: &mut Server, types: &Types) -> Option<Event> {
        while let Some(event) = server.poll_event() {
            return Some(match event {
                ServerEvent::JoinRequested(it)
                    if self.awaits_host && it.address.as_deref() == Some("in-process") =>
                {
                    self.awaits_host = false;
                    server.accept(it.id);
                    continue;
                }
                ServerEvent::JoinRequested(request) => {
                    let credentials = String::from_utf8_lossy(&request.credentials).into();
                    Event::JoinRequested(self.ask(Asked::ToJoin(request.id)), credentials)
                }
                ServerEvent::Joined(player) => Event::PlayerJoined(player),
                ServerEvent::Left(player, why) => Event::PlayerLeft(player, why.to_string()),
                _ => continue,
            });
        }
        while let Some(id) = server.next_message() {
            let message = types.select_message(id);
            let (Some(letter), Some(message)) = (server.poll_message::<Struct>(), message) else {
                continue;
            };
            letter.message.bytes().clone_into(&mut self.bytes);
            let request = letter.reply_to.map(|to| self.ask(Asked::OfServer(to)));
            return Some(Event::Message {
                message,
                from: Some(letter.player),
                on: letter.entity,
                request,
            });
        }
        None
    }

    fn of_client(&mut self, client: &mut Client, types: &Types) -> Option<Event> {
        while let Some(event) = client.poll_event() {
            return Some(match event {
                ClientEvent::Joined(player) => Event::Connected(player),
                ClientEvent::Reconnected(_) => Event::Connected(client.player()?),
                ClientEvent::Interrupted(why) => Event::Interrupted(why.to_string()),
                ClientEvent::Disconnected(why) => Event::Disconnected(why.to_string()),
                _ => continue,
            });
        }
        if let Some((provisional, entity)) = matched_spawn(client) {
            return Some(Event::SpawnMatched { provisional, entity });
        }
        while let Some(id) = client.next_message() {
            let message = types.select_message(id);
            // Drawing stops with the connection, and the last messages are still to be read.
            let letter = match client.is_connected() {
                true => client.poll_drawn_message::<Struct>()?,
                false => client.poll_message()?,
            };
            let Some(message) = message else { continue };
            letter.message.bytes().clone_into(&mut self.bytes);
            let request = letter.reply_to.map(|to| self.ask(Asked::OfClient(to)));
            return Some(Event::Message { message, from: None, on: letter.entity, request });
        }
        None
    }
}

impl Session {
    /// The next event. A message from the server waits until its tick is drawn.
    pub fn poll(&mut self) -> Option<Event> {
        let Self { server, client, types, inbox, .. } = self;
        (server.as_mut().and_then(|server| inbox.of_server(server, types)))
            .or_else(|| inbox.of_client(client.as_mut()?, types))
            .or_else(|| self.poll_reply())
            .or_else(|| self.poll_warning())
    }

    /// The struct of the last message or reply that [`poll`](Self::poll) gave.
    pub fn message_bytes(&self) -> &[u8] {
        &self.inbox.bytes
    }

    fn poll_reply(&mut self) -> Option<Event> {
        let (at, outcome) = self.inbox.waiting.iter().enumerate().find_map(|(at, (_, call))| {
            self.types.message(call.reply).ok()?;
            let outcome = match call.player {
                Some(_) => self.server.as_mut()?.poll_reply::<Struct>(call.id),
                None => self.client.as_mut()?.poll_reply(call.id),
            };
            Some((at, outcome?))
        })?;
        let (number, call) = self.inbox.waiting.remove(at);
        let outcome = outcome.map(|reply| reply.bytes().clone_into(&mut self.inbox.bytes));
        Some(Event::Reply(number, outcome.map(|()| call.reply).map_err(|why| why.to_string())))
    }

    fn poll_warning(&mut self) -> Option<Event> {
        let counts = [
            self.server.as_ref().map(Server::warnings),
            self.client.as_ref().map(Client::warnings),
        ];
        let mut met = counts.into_iter().flatten().flat_map(|it| it.iter());
        let (warning, _) = met.find(|(warning, _)| !self.inbox.warned.contains(warning))?;
        self.inbox.warned.push(warning);
        let cause = self.recorder.as_ref().and_then(|it| it.error());
        let cause = cause.filter(|_| warning == Warning::RecordingFailed);
        Some(Event::Warning(cause.map_or_else(|| warning.to_string(), ToString::to_string)))
    }
}

impl World<'_, '_> {
    /// Takes the next [`Event::SpawnMatched`] early, for a step that must know which id to look for.
    pub fn poll_matched_spawn(&mut self) -> Option<(Entity, Entity)> {
        match &mut self.end {
            End::Step(step) => matched_spawn(step.client()?),
            End::Server(..) => None,
            End::Client(client) => matched_spawn(client),
        }
    }
}

fn matched_spawn(client: &mut Client) -> Option<(Entity, Entity)> {
    std::iter::from_fn(|| client.poll_spawn_outcome()).find_map(|outcome| match outcome {
        SpawnOutcome::Matched { provisional, entity } => Some((provisional, entity)),
        _ => None,
    })
}
