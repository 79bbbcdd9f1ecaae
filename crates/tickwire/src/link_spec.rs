//! Link specs that name trace files.

use std::fs::File;
use std::io::Read;

use tickwire_core::link::{LinkSimulation, LinkSimulationError};

/// Reads a link spec such as `rtt=100ms,loss=2%`, `4g` or `trace=drive.down`, with its traces.
///
/// Unlike [`str::parse`] it opens the files that the spec names, so give it only text from the
/// machine's own user. It fits clap's `value_parser`.
///
/// ```
/// let link = tickwire::read_link_spec("wifi,loss=5%")?;
/// assert_eq!(link.loss_percent(), 5.0);
/// # Ok::<(), tickwire::link::LinkSimulationError>(())
/// ```
pub fn read_link_spec(spec: &str) -> Result<LinkSimulation, LinkSimulationError> {
    LinkSimulation::parse_with(spec, |path| {
        // One byte past the limit is enough for the parser to refuse it.
        let mut bytes = Vec::new();
        File::open(path)?
            .take(LinkSimulation::MAX_TRACE_BYTES as u64 + 1)
            .read_to_end(&mut bytes)?;
        Ok(bytes)
    })
}
