//! What a server would have sent with half as many snapshots.

use super::row::Tally;

/// In fewer packets than this, the overhead is that of joining.
const MIN_PACKETS: u64 = 100;
/// A smaller share of all that is sent is not worth a staler world.
const MIN_SAVING_PERCENT: f64 = 10.0;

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
    /// The setting that is forecast. `None` if it is more than a server allows.
    pub(crate) ticks_per_snapshot: Option<u32>,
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

    /// `None` unless overhead is most of `total_bits`.
    pub(super) fn finding(
        &self,
        total_bits: u64,
        overhead_bits: u64,
        saving_bits: u64,
    ) -> Option<String> {
        let ticks = self.ticks_per_snapshot?;
        if self.packets.actual < MIN_PACKETS || overhead_bits <= total_bits / 2 {
            return None;
        }
        let [overhead, saving] = [overhead_bits, saving_bits]
            .map(|bits| (100.0 * bits as f64 / total_bits as f64).round());
        let outcome = if saving >= MIN_SAVING_PERCENT {
            format!("about {saving}% of all bytes, and send the world half as often")
        } else {
            format!(
                "only about {saving}% of all bytes: a tick without a snapshot still has a packet \
                 for a message, the ack of an input, or a keep-alive"
            )
        };
        Some(format!(
            "{overhead}% of all bytes sent are transport overhead, acks and snapshot headers. \
             `ticks_per_snapshot({ticks})` would save {outcome}."
        ))
    }
}
