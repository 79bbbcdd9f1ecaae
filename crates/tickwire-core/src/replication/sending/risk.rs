//! Picks how far a viewer's link can be trusted.
//!
//! A snapshot that relies on a lost one cannot be read, so the client stands still until the
//! server has heard. Each mode earns a little credit with every snapshot, and pays for every loss
//! what that loss would have cost in it, whichever mode was in use. So bursts, long round trips and
//! reordering need no rules of their own.

use crate::replication::options::BaselineMode;
use crate::replication::snapshots::SnapshotId;

/// The share of snapshots for which a client may stand still, one back and two back.
const ALLOWANCES: [f32; 2] = [0.0025, 0.0035];

/// A mode is given up when its credit falls below this many round trips, and is taken again at
/// twice as many.
const RESERVES: [f32; 2] = [1.0, 0.5];

/// A new link has this credit, in snapshots.
const TRUST: f32 = 7.0;

/// The share of acks that come later than [`Risk::lag`].
const LATE_SHARE: f32 = 0.04;

#[derive(Clone, Copy, Debug)]
struct Account {
    credit: f32,
    is_barred: bool,
    /// The first snapshot after the last standstill that was paid for.
    paid_until: SnapshotId,
}

#[derive(Debug)]
pub(super) struct Risk {
    accounts: [Account; 2],
    lag: Option<f32>,
    /// For even and odd snapshots, the first that could be read again two back.
    mended: [SnapshotId; 2],
}

impl Risk {
    pub(super) fn new() -> Self {
        let account = Account { credit: TRUST, is_barred: false, paid_until: SnapshotId::NEVER };
        Self { accounts: [account; 2], lag: None, mended: [SnapshotId::NEVER; 2] }
    }

    /// How many snapshots after its own an ack has nearly always come. `None` before the first.
    pub(super) fn lag(&self) -> Option<u64> {
        self.lag.map(|lag| (lag + 0.5) as u64)
    }

    pub(super) fn note_ack(&mut self, lag_snapshots: u64) {
        let seen = lag_snapshots as f32;
        let lag = self.lag.map_or(seen, |lag| lag.min(2.0 * seen + 2.0));
        let step = if seen > lag { 1.0 - LATE_SHARE } else { -LATE_SHARE };
        self.lag = Some(lag + step / 4.0);
    }

    /// One back, the client has had to wait for it. Two back, the next snapshot stood in.
    pub(super) fn note_overtaken(&mut self) {
        self.pay(0, 0.5);
    }

    pub(super) fn note_loss(&mut self, snapshot: SnapshotId) {
        let Some(lag) = self.lag() else { return };
        self.mended[snapshot.0 as usize % 2] = snapshot + lag;
        let ends = [snapshot + lag, self.mended[0].min(self.mended[1])];
        for (mode, end) in ends.into_iter().enumerate() {
            let start = self.accounts[mode].paid_until.max(snapshot);
            self.accounts[mode].paid_until = start.max(end);
            self.pay(mode, end.0.saturating_sub(start.0) as f32);
        }
    }

    fn reserve(&self, mode: usize) -> f32 {
        RESERVES[mode] * self.lag().unwrap_or(0) as f32
    }

    fn pay(&mut self, mode: usize, snapshots: f32) {
        let (reserve, account) = (self.reserve(mode), &mut self.accounts[mode]);
        account.credit = (account.credit - snapshots).max(-reserve);
        account.is_barred |= snapshots > 0.0 && account.credit < reserve;
    }

    /// The mode for the next snapshot.
    pub(super) fn choose(&mut self) -> BaselineMode {
        let is_allowed = [0, 1].map(|mode| {
            let (reserve, account) = (self.reserve(mode), &mut self.accounts[mode]);
            account.credit = (account.credit + ALLOWANCES[mode]).min(TRUST + 2.0 * reserve);
            account.is_barred &= account.credit < 2.0 * reserve;
            self.lag.is_some() && !account.is_barred && account.credit >= reserve
        });
        match is_allowed {
            [true, true] => BaselineMode::OneBack,
            [_, true] => BaselineMode::TwoBack,
            _ => BaselineMode::Acknowledged,
        }
    }
}
