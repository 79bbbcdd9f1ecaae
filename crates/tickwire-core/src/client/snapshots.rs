//! Hands what the link delivers to replication.

use super::Client;
use super::session::HeldSeat;
use crate::link::{Clock, ClockReport, Opened};
use crate::replication::receiving::{Receiver, Taken, Unapplied};
use crate::replication::snapshots::{Cadence, SnapshotId};
use crate::session::{Service, Warning};
use crate::wire::WireError;

const TOO_LARGE: WireError =
    WireError::Invalid("a world past the client's limit (raise `max_world_bytes`)");

impl Client {
    /// Starts the copy of the world from nothing, for a new connection.
    pub(super) fn start_replication(&mut self) {
        match &mut self.replication {
            Some(world) => world.restart(),
            None => self.replication = self.new_world().map(Box::new),
        }
    }

    fn new_world(&self) -> Option<Receiver> {
        let HeldSeat { schema, clock, .. } = self.session.seat()?;
        let cadence = Cadence { ticks_per_snapshot: clock.ticks_per_snapshot().max(1).into() };
        Some(Receiver::new(schema, cadence, self.session.config().max_world_bytes))
    }

    /// Lets go of all that was in the terms of the server's earlier schema or rates.
    pub(super) fn follow_new_build(&mut self) {
        if let (Some(new), Some(old)) = (self.new_world(), &mut self.replication) {
            old.give_way_to(new);
        }
        self.messages.drop_unread();
        self.predictor.stop();
        self.stop_recording();
    }

    /// Applies a state payload, and any that waited for it. Only then is a packet acknowledged.
    pub(super) fn take_state(
        &mut self,
        payload: &[u8],
        packet: &Opened<'_>,
    ) -> Result<(), WireError> {
        let is_ready = self.is_connected() && self.is_loaded();
        let world = Self::live_world(&mut self.footage, &mut self.replication);
        let (Some(world), Some(link), true) = (world, self.session.link_mut(), is_ready) else {
            return Ok(());
        };
        match world.take_packet(payload, packet.arrival, |kept| link.keep(kept)) {
            Ok(Taken { snapshot, is_early }) => {
                if is_early {
                    link.set_aside(packet.arrival);
                }
                if packet.clock == Some(Clock::AtState) {
                    let tick = world.cadence.tick_of(snapshot);
                    self.session.take_clock(ClockReport { tick, multiplier: 1 });
                }
            }
            Err(Unapplied::TooLarge) => return Err(TOO_LARGE),
            Err(Unapplied::Unusable(cause)) => self.warnings.add(Warning::UndecodedSnapshot, cause),
        }
        Ok(())
    }

    pub(super) fn predicts_others(&self) -> bool {
        let Some(world) = &self.replication else { return false };
        self.predicted_entities().any(|entity| {
            world.exists(entity, SnapshotId::MAX) && world.owner(entity) != self.player()
        })
    }

    /// Takes a service's message. Replication's are read at once, as later packets rely on them.
    pub(super) fn take_service_message(
        &mut self,
        service: Service,
        bytes: &[u8],
    ) -> Result<(), WireError> {
        match (service, Self::live_world(&mut self.footage, &mut self.replication)) {
            (Service::Feed, _) => self.take_feed(bytes),
            (Service::KillCams, _) => self.take_kill_cam(bytes),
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
