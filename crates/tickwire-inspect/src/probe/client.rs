//! Reading a client, which has a link, a world and rollbacks, but neither a ledger nor ticks.

use std::time::Duration;

use tickwire_core::Client;
use tickwire_core::link::{LinkSimulation, LinkSimulationError};
use tickwire_core::tick::AfterSend;

use super::{End, Inspectable, Probe, world};
use crate::reading::{self, Link, WarningRow};
use crate::worker::Sample;

impl Inspectable for Client {}

#[expect(private_interfaces)]
impl End for Client {
    fn set_hook(&mut self, hook: Option<AfterSend<Self>>) {
        self.set_after_send(hook);
    }

    fn interval(&self) -> Duration {
        self.clock().map_or(Duration::ZERO, |clock| clock.tick_interval())
    }

    fn simulate(&mut self, simulation: LinkSimulation) -> Result<(), LinkSimulationError> {
        self.set_link_simulation(simulation)
    }

    fn read(&mut self, _: &mut Probe, sample: &mut Sample) {
        let reading = &mut sample.reading;
        reading.end = reading::End::Client;
        reading.simulation = self.link_simulation().into();
        reading.warnings = WarningRow::read(reading.end, self.warnings());
        reading.links.links.extend(self.link_stats().map(|stats| Link::read(None, &stats)));
        if self.predicted_tick().is_some() || self.rollbacks().count() > 0 {
            reading.rollbacks = Some(self.rollbacks().into());
        }
        if reading.detailed {
            reading.world = world::of_client(self);
        }
    }
}
