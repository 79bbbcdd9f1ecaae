//! Raw messages between the library's own layers, on the client.

use super::Client;
use crate::Time;
use crate::link::Channel;
use crate::session::{SendError, Service};

impl Client {
    /// The time given to the last `receive` or `send`.
    pub(crate) fn now(&self) -> Time {
        self.session.uptime.now
    }

    /// A number that differs for each connection. `None` unless connected.
    pub(crate) fn connection_id(&self) -> Option<u64> {
        self.session.connection_id().filter(|_| self.is_connected())
    }

    /// Changes whenever the server has been heard.
    pub(crate) fn heard_at(&self) -> Option<Time> {
        self.session.heard_at().filter(|_| self.is_connected())
    }

    /// Queues a message on one of a service's own channels.
    pub(crate) fn send_service(
        &mut self,
        service: Service,
        channel: Channel,
        bytes: &[u8],
        token: Option<u64>,
    ) -> Result<(), SendError> {
        service.send(self.session.playing()?.1, channel, bytes, token)
    }

    /// Copies the oldest message for a service into `bytes`. `false` if there is none.
    pub(crate) fn poll_service(&mut self, service: Service, bytes: &mut Vec<u8>) -> bool {
        self.services.inbox(service).pop().map(|((), message)| message.clone_into(bytes)).is_some()
    }
}
