//! Sending messages, calls and replies.

use std::time::Duration;

use tickwire::session::SendError;
use tickwire::{Channel, Client, Entity, PlayerId, Recipients};

use crate::events::{Asked, Waiting};
use crate::types::Type;
use crate::world::End;
use crate::{Error, Session, World};

/// Whom a message is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Destination {
    /// From a player.
    Server,
    /// From the server.
    Players(Recipients),
}

const PLAYER: Error = Error::Needs("a client or a host, outside the step");

impl World<'_, '_> {
    fn player(&mut self) -> Result<&mut Client, Error> {
        match &mut self.end {
            End::Server(_, Some(client)) | End::Client(client) => Ok(client),
            _ => Err(PLAYER),
        }
    }

    /// Sends a message. One that is on an entity reaches only those who see it.
    pub fn send(
        &mut self,
        (to, on, channel): (Destination, Option<Entity>, Channel),
        message: usize,
        bytes: &[u8],
    ) -> Result<(), Error> {
        let of = self.types.message(message)?;
        let value = of.value(bytes)?;
        let sent = match (to, on) {
            (Destination::Server, None) => self.player()?.send_message(channel, &value),
            (Destination::Server, Some(entity)) => self.player()?.send_on(entity, channel, &value),
            (Destination::Players(to), _) => match (self.server()?, on) {
                (None, _) => return Ok(()),
                (Some(server), None) => server.send_message(to, channel, &value),
                (Some(server), Some(entity)) => server.send_on(entity, to, channel, &value),
            },
        };
        sent.map(drop).map_err(|error| unsent(of, error))
    }
}

impl Session {
    /// Sends a message to a player, or with `None` to the server, and waits for a reply of the type
    /// `reply`. The number that it gives comes back in one event.
    pub fn call(
        &mut self,
        (to, timeout): (Option<PlayerId>, Duration),
        (message, reply): (usize, usize),
        bytes: &[u8],
    ) -> Result<u64, Error> {
        self.types.message(reply)?;
        let of = self.types.message(message)?;
        let value = of.value(bytes)?;
        let id = match (to, &mut self.server, &mut self.client) {
            (Some(player), Some(server), _) => server.call(player, &value, timeout),
            (Some(_), ..) => return Err(Error::Needs("a server or a host, to call a player")),
            (None, _, client) => client.as_mut().ok_or(PLAYER)?.call(&value, timeout),
        };
        let id = id.map_err(|error| unsent(of, error))?;
        Ok(self.inbox.wait(Waiting { id, player: to, reply }))
    }

    /// Answers a call, by the number that its message came with.
    pub fn reply(&mut self, request: u64, message: usize, bytes: &[u8]) -> Result<(), Error> {
        let of = self.types.message(message)?;
        let value = of.value(bytes)?;
        let sent = match (self.inbox.asked.get(&request), &mut self.server, &mut self.client) {
            (Some(&Asked::OfServer(to)), Some(server), _) => server.reply(to, &value),
            (Some(&Asked::OfClient(to)), _, Some(client)) => client.reply(to, &value),
            _ => return Err(unasked(request)),
        };
        sent.map_err(|error| unsent(of, error))?;
        self.inbox.asked.remove(&request);
        Ok(())
    }

    /// Answers a request to join: with `None` it is accepted, and otherwise refused for that reason.
    /// It gives the player, unless they have given up.
    pub fn admit(
        &mut self,
        request: u64,
        refusal: Option<&str>,
    ) -> Result<Option<PlayerId>, Error> {
        let (Some(&Asked::ToJoin(id)), Some(server)) =
            (self.inbox.asked.get(&request), &mut self.server)
        else {
            return Err(unasked(request));
        };
        self.inbox.asked.remove(&request);
        let Some(why) = refusal else { return Ok(server.accept(id)) };
        server.refuse(id, why);
        Ok(None)
    }
}

fn unasked(request: u64) -> Error {
    Error::Argument(format!("request {request} is not of this kind, or has been answered"))
}

fn unsent(of: &Type, error: SendError) -> Error {
    match error {
        SendError::UnknownToServer(_) => {
            Error::Failed(format!("the server has no message named `{}`", of.name()))
        }
        SendError::Value(_) => Error::argument(error),
        _ => Error::failed(error),
    }
}
