//! Hands what the link delivers to replication.

use super::Client;
use super::session::HeldSeat;
use crate::replication::receiving::{Receiver, Unapplied};
use crate::replication::snapshots::Cadence;
use crate::session::{Service, Warning};
use crate::wire::WireError;

const TOO_LARGE: WireError =
    WireError::Invalid("a world past the client's limit (raise `max_world_bytes`)");

impl Client {
    /// Starts the copy of the world from nothing, for a new connection.
    pub(super) fn start_replication(&mut self) {
        let Some(HeldSeat { schema, clock, .. }) = self.session.seat() else { return };
        let cadence = Cadence { ticks_per_snapshot: clock.ticks_per_snapshot().max(1).into() };
        let max_bytes = self.session.config().max_world_bytes;
        match &mut self.replication {
            Some(world) => world.restart(),
            None => self.replication = Some(Box::new(Receiver::new(schema, cadence, max_bytes))),
        }
    }

    /// Applies a state payload. Its packet is acknowledged only after `Ok(true)`.
    pub(super) fn take_state(&mut self, payload: &[u8]) -> Result<bool, WireError> {
        let is_ready = self.is_connected() && self.is_loaded();
        let Some(world) = self.replication.as_mut().filter(|_| is_ready) else { return Ok(false) };
        match world.read_packet(payload, false) {
            Ok(()) => Ok(true),
            Err(Unapplied::TooLarge) => Err(TOO_LARGE),
            Err(Unapplied::Unusable(cause)) => {
                self.warnings.add(Warning::UndecodedSnapshot, cause);
                Ok(false)
            }
        }
    }

    /// Takes a service's message. Replication's are read at once, as later packets rely on them.
    pub(super) fn take_service_message(
        &mut self,
        service: Service,
        bytes: &[u8],
    ) -> Result<(), WireError> {
        match (service, &mut self.replication) {
            (Service::CodeTables, Some(world)) => world.read_tables(bytes),
            (Service::LargeRecords, Some(world)) => {
                world.read_large_part(bytes).map_err(|refusal| match refusal {
                    Unapplied::TooLarge => TOO_LARGE,
                    Unapplied::Unusable(cause) => cause,
                })
            }
            _ => {
                self.services.inbox(service).push((), bytes);
                Ok(())
            }
        }
    }
}
