//! What one viewer's snapshot takes for granted.

use crate::replication::codec::header::Absence;
use crate::replication::codec::residual::Baseline;

#[derive(Clone, Copy, Debug)]
pub(super) struct Terms {
    pub(super) absence: Absence,
    /// The baseline, if it is one that the viewer has not acknowledged.
    pub(super) relied_on: Option<Baseline>,
}

impl Terms {
    pub(super) fn reliance(self) -> u8 {
        self.relied_on.map_or(0, |baseline| baseline.gap)
    }
}
