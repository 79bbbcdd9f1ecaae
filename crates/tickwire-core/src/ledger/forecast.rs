//! What a server would have sent with half as many snapshots.

use super::row::Tally;

/// How many of something there were, and would have been.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Counts {
    actual: u64,
    forecast: u64,
}

impl Counts {
    pub(crate) fn add(&mut self, actual: bool, forecast: bool) {
        self.actual += u64::from(actual);
        self.forecast += u64::from(forecast);
    }

    /// The bits spared, if each costs the mean of `cost`.
    fn spared_bits(self, cost: Tally) -> u64 {
        let spared = u128::from(self.actual.saturating_sub(self.forecast));
        (spared * u128::from(cost.bits)).checked_div(cost.count.into()).unwrap_or(0) as u64
    }
}

/// Counted for each tick of each player who is sent the world.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Forecast {
    pub(crate) packets: Counts,
    pub(crate) snapshots: Counts,
    /// What the transports added to those players' packets, which leaves out handshakes.
    pub(crate) transport: Tally,
}

impl Forecast {
    pub(super) fn saving_bits(&self, acks: Tally, snapshot_headers: Tally) -> u64 {
        self.packets.spared_bits(self.transport)
            + self.packets.spared_bits(acks)
            + self.snapshots.spared_bits(snapshot_headers)
    }
}
