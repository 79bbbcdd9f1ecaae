//! Raw messages between the library's own layers, on the server.

use super::Server;
use crate::PlayerId;
use crate::link::Channel;
use crate::session::{SendError, Service};

impl Server {
    /// A number that differs for each connection that a player has had.
    pub(crate) fn connection_id(&self, player: PlayerId) -> Option<u64> {
        Some(self.sessions.connection(player)?.id)
    }

    /// The same, while the player is in the live game.
    pub(crate) fn live_connection_id(&self, player: PlayerId) -> Option<u64> {
        self.sessions.connection(player).filter(|it| !it.is_spectating).map(|it| it.id)
    }

    /// Queues a message on one of a service's own channels.
    pub(crate) fn send_service(
        &mut self,
        player: PlayerId,
        service: Service,
        channel: Channel,
        bytes: &[u8],
        token: Option<u64>,
    ) -> Result<(), SendError> {
        let connection =
            self.sessions.connection_mut(player).ok_or(SendError::PlayerNotConnected(player))?;
        service.send(&mut connection.link, channel, bytes, token)
    }

    /// Copies the oldest message for a service into `bytes`, and says who sent it.
    pub(crate) fn poll_service(
        &mut self,
        service: Service,
        bytes: &mut Vec<u8>,
    ) -> Option<PlayerId> {
        let (player, message) = self.services.inbox(service).pop()?;
        message.clone_into(bytes);
        Some(player)
    }

    /// The bytes of a service's reliable messages that have not yet reached a player.
    pub(crate) fn undelivered_bytes(&self, player: PlayerId, service: Service) -> usize {
        self.sessions
            .connection(player)
            .map_or(0, |connection| connection.link.undelivered_bytes(service.stream()))
    }
}
