//! Raw messages between the library's own layers, on the client.

use super::Client;
use crate::Time;
use crate::link::{Channel, Link};
use crate::session::{SendError, Service};

impl Client {
    /// The time given to the last `receive` or `send`.
    pub(crate) fn now(&self) -> Time {
        self.uptime.now
    }

    /// A number that differs for each connection. `None` unless connected.
    pub(crate) fn connection_id(&self) -> Option<u64> {
        Some(self.connection.as_ref().filter(|_| self.is_connected())?.id)
    }

    fn open_link(&mut self) -> Result<&mut Link, SendError> {
        let is_connected = self.is_connected();
        Ok(&mut self
            .connection
            .as_mut()
            .filter(|_| is_connected)
            .ok_or(SendError::NotConnected)?
            .link)
    }

    /// Queues a message on one of a service's own channels.
    pub(crate) fn send_service(
        &mut self,
        service: Service,
        channel: Channel,
        bytes: &[u8],
        token: Option<u64>,
    ) -> Result<(), SendError> {
        service.send(self.open_link()?, channel, bytes, token)
    }

    /// Copies the oldest message for a service into `bytes`. `false` if there is none.
    pub(crate) fn poll_service(&mut self, service: Service, bytes: &mut Vec<u8>) -> bool {
        self.services.inbox(service).pop().map(|((), message)| message.clone_into(bytes)).is_some()
    }
}
