//! The round-trip estimator of RFC 6298, section 2.

use std::time::Duration;

/// A smoothed round trip and its mean deviation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct RttEstimator {
    estimate: Option<Estimate>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Estimate {
    mean_nanos: u64,
    deviation_nanos: u64,
}

impl RttEstimator {
    /// Takes one measured round trip.
    pub(crate) fn record(&mut self, sample: Duration) {
        // Capped so that the weighted sums below cannot overflow.
        let sample = sample.as_nanos().min(u128::from(u64::MAX / 8)) as u64;
        self.estimate = Some(match self.estimate {
            None => Estimate { mean_nanos: sample, deviation_nanos: sample / 2 },
            Some(old) => Estimate {
                deviation_nanos: (3 * old.deviation_nanos + old.mean_nanos.abs_diff(sample)) / 4,
                mean_nanos: (7 * old.mean_nanos + sample) / 8,
            },
        });
    }

    /// The smoothed round trip. `None` before the first sample.
    pub(crate) fn mean(&self) -> Option<Duration> {
        self.estimate.map(|estimate| Duration::from_nanos(estimate.mean_nanos))
    }

    /// How far samples lie from the mean. `None` before the first sample.
    pub(crate) fn deviation(&self) -> Option<Duration> {
        self.estimate.map(|estimate| Duration::from_nanos(estimate.deviation_nanos))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_deviation_updates_before_the_mean() {
        let mut rtt = RttEstimator::default();
        assert_eq!((rtt.mean(), rtt.deviation()), (None, None));
        rtt.record(Duration::from_millis(80));
        assert_eq!(
            [rtt.mean(), rtt.deviation()],
            [80, 40].map(|ms| Some(Duration::from_millis(ms)))
        );
        rtt.record(Duration::from_millis(160));
        assert_eq!(rtt.deviation(), Some(Duration::from_millis(50)));
        assert_eq!(rtt.mean(), Some(Duration::from_millis(90)));
    }
}
