//! A client that only looks on.

use anyhow::Result;
use tickwire::link::LinkStats;
use tickwire::{Client, ClientEvent, Tick, Time};

use crate::playback::{Seen, SeenFile};

pub struct Guest {
    pub client: Client,
    seen: Option<Seen>,
    /// The ticks that the last frame had packets of.
    pub applied: Vec<Tick>,
    /// How often the newest tick has advanced.
    pub snapshots: u64,
    /// The last reading that there was.
    pub link: LinkStats,
    newest: Option<Tick>,
}

impl Guest {
    pub fn new(client: Client, seen: Option<SeenFile>) -> Self {
        let (applied, snapshots, link, newest) = Default::default();
        Self { client, seen: seen.map(Seen::new), applied, snapshots, link, newest }
    }

    /// One frame.
    pub fn step(
        &mut self,
        now: Time,
        mut on_event: impl FnMut(&mut Client, ClientEvent),
    ) -> Result<()> {
        self.client.receive(now);
        self.link = self.client.link_stats().unwrap_or(self.link);
        self.applied.clear();
        while let Some(tick) = self.client.poll_snapshot() {
            self.snapshots += u64::from(Some(tick) > self.newest);
            self.newest = self.newest.max(Some(tick));
            if !self.applied.contains(&tick) {
                self.applied.push(tick);
            }
        }
        if let Some(seen) = &mut self.seen {
            seen.observe(&self.client, &self.applied)?;
        }
        while self.client.poll_change().is_some() {}
        while let Some(event) = self.client.poll_event() {
            on_event(&mut self.client, event);
        }
        self.client.send(now);
        Ok(())
    }

    /// Completes the `--seen` file, if there is one, and gives its number of rows.
    pub fn finish(&mut self) -> Result<Option<u64>> {
        self.seen.take().map(Seen::finish).transpose()
    }
}
