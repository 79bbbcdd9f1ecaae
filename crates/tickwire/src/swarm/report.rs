//! What a swarm measures.

use std::collections::BTreeMap;
use std::time::Duration;

use tickwire_core::{Client, DisconnectReason, Tick, Time};

const MAX_STALENESS_MS: u64 = 60_000;

/// How a swarm fared.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SwarmReport {
    /// How long it ran.
    pub duration: Duration,
    /// The bots that joined at all.
    pub clients_joined: usize,
    /// The bots that were still connected at the end, or until the server closed.
    pub clients_held: usize,
    /// Why the others were not, with how many each reason applies to.
    pub failures: Vec<(DisconnectReason, usize)>,
    /// How long the last bot to join took.
    pub slowest_join: Option<Duration>,
    /// The mean over the bots that joined, each from its first snapshot on.
    pub snapshots_per_second: Option<f64>,
    /// How many entities a bot had at the end, on average.
    pub entities_per_client: Option<f64>,
    /// The median age of a bot's newest snapshot, over all frames, by the bot's estimate of the
    /// server's clock.
    pub median_staleness: Option<Duration>,
    /// The 99th percentile of the same.
    pub p99_staleness: Option<Duration>,
    /// The frame rate that the swarm achieved. Below what was asked, the swarm was the bottleneck.
    pub frames_per_second: Option<f64>,
}

/// One bot's time on the server.
#[derive(Default)]
pub(super) struct Stay {
    joined_at: Option<Time>,
    /// The first and the latest frame on which it had a snapshot.
    span: Option<(Time, Time)>,
    newest: Option<Tick>,
    /// Since the first such frame.
    snapshots: u64,
    entities: usize,
    counted_at: Time,
}

impl Stay {
    pub(super) fn observe(&mut self, client: &mut Client, now: Time, staleness: &mut Staleness) {
        self.joined_at.get_or_insert(now);
        while let Some(tick) = client.poll_snapshot() {
            self.snapshots += u64::from(self.span.is_some() && Some(tick) > self.newest);
            self.newest = self.newest.max(Some(tick));
        }
        let (Some(newest), Some(clock)) = (self.newest, client.clock()) else { return };
        // Counting goes through all of a bot's world, so it is done less often as the run goes on.
        let interval = (now.since_origin() / 8).max(Duration::from_millis(500));
        if self.span.is_none() || now - self.counted_at >= interval {
            (self.entities, self.counted_at) = (client.entities().count(), now);
        }
        self.span.get_or_insert((now, now)).1 = now;
        let ticks = clock.server_tick() - newest.0 as f64;
        let millis = (ticks * clock.tick_interval().as_secs_f64() * 1000.0).round() as u64;
        *staleness.0.entry(millis.min(MAX_STALENESS_MS)).or_default() += 1;
    }

    /// A bot that joined and was sent nothing has a rate of zero.
    fn snapshots_per_second(&self) -> Option<f64> {
        let Some((first, latest)) = self.span else { return self.joined_at.map(|_| 0.0) };
        (latest > first).then(|| self.snapshots as f64 / (latest - first).as_secs_f64())
    }
}

/// How many frames had each age, in milliseconds.
#[derive(Default)]
pub(super) struct Staleness(BTreeMap<u64, u64>);

impl Staleness {
    fn quantile(&self, share: f64) -> Option<Duration> {
        let (rank, mut below) = (self.0.values().sum::<u64>() as f64 * share, 0);
        self.0.iter().find_map(|(&millis, count)| {
            below += count;
            (below as f64 >= rank).then(|| Duration::from_millis(millis))
        })
    }
}

impl SwarmReport {
    pub(super) fn new(
        bots: &[(Client, Stay)],
        staleness: &Staleness,
        frames: u64,
        duration: Duration,
    ) -> Self {
        let mut failures: Vec<(DisconnectReason, usize)> = Vec::new();
        for reason in bots.iter().filter_map(|(client, _)| failure(client)) {
            match failures.iter_mut().find(|(known, _)| *known == reason) {
                Some((_, count)) => *count += 1,
                None => failures.push((reason, 1)),
            }
        }
        let joined = || bots.iter().map(|(_, stay)| stay).filter(|stay| stay.joined_at.is_some());
        Self {
            duration,
            clients_joined: joined().count(),
            clients_held: bots.len() - failures.iter().map(|(_, count)| count).sum::<usize>(),
            failures,
            slowest_join: joined().filter_map(|stay| stay.joined_at).max().map(Time::since_origin),
            snapshots_per_second: mean(joined().filter_map(Stay::snapshots_per_second)),
            entities_per_client: mean(joined().map(|stay| stay.entities as f64)),
            median_staleness: staleness.quantile(0.5),
            p99_staleness: staleness.quantile(0.99),
            frames_per_second: (frames > 0).then(|| frames as f64 / duration.as_secs_f64()),
        }
    }
}

/// A bot that is still trying to connect when time is up has timed out.
fn failure(client: &Client) -> Option<DisconnectReason> {
    match client.disconnect_reason() {
        Some(DisconnectReason::ServerClosed(_)) if client.player().is_some() => None,
        Some(reason) => Some(reason.clone()),
        None => (!client.is_connected()).then_some(DisconnectReason::TimedOut),
    }
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0u32), |(sum, count), value| (sum + value, count + 1));
    (count > 0).then(|| sum / f64::from(count))
}
