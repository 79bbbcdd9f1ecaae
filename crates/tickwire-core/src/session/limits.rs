//! The limits that both ends share. `docs/look-up/limits.md` lists them.

use std::time::Duration;

use super::ConfigError;
use crate::link::LinkLimits;

const MIB: usize = 1 << 20;

pub(crate) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(15);
pub(crate) const DEFAULT_MESSAGE_BYTES: usize = MIB;
pub(crate) const MAX_MESSAGE_BYTES: usize = 32 * MIB;
pub(crate) const MAX_CREDENTIAL_BYTES: usize = 8192;

/// For a build id, a level's name and the words in a disconnect reason.
pub(crate) const MAX_TEXT_BYTES: usize = 1024;

pub(crate) const TICK_RATES_HZ: std::ops::RangeInclusive<f64> = 0.1..=1000.0;
pub(crate) const MAX_TICKS_PER_SNAPSHOT: u32 = 255;

/// How often pools give back what they no longer need.
pub(crate) const SHRINK_INTERVAL: Duration = Duration::from_secs(4);

pub(crate) fn link_limits(max_message_bytes: usize) -> LinkLimits {
    let queue_bytes = 4 * max_message_bytes.max(MIB);
    LinkLimits { queue_bytes, reassembly_bytes: 4 * queue_bytes }
}

pub(crate) fn check_length(
    option: &'static str,
    bytes: usize,
    limit_bytes: usize,
) -> Result<(), ConfigError> {
    if bytes > limit_bytes {
        return Err(ConfigError::out_of_range(
            option,
            format!("{bytes} bytes long"),
            format!("at most {limit_bytes} bytes"),
        ));
    }
    Ok(())
}

pub(crate) fn check_timeout(option: &'static str, timeout: Duration) -> Result<(), ConfigError> {
    if timeout < Duration::from_secs(1) {
        return Err(ConfigError::out_of_range(option, format!("{timeout:?}"), "at least 1s"));
    }
    Ok(())
}
