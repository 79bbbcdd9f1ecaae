//! What did nothing, and had no error to return.

use serde::{Deserialize, Serialize};
use tickwire_core::session::{Warning, Warnings};

use super::End;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(default)]
pub(crate) struct WarningRow {
    /// The name of the `Warning`'s variant.
    pub kind: String,
    /// Where it was counted.
    pub end: End,
    pub count: u64,
    /// What happened, and the way out.
    pub sentence: String,
}

impl WarningRow {
    /// A row for each kind that has occurred.
    pub fn read(end: End, warnings: Warnings) -> Vec<Self> {
        let row = |(warning, count): (Warning, u64)| Self {
            kind: Self::kind(warning),
            end,
            count,
            sentence: warning.to_string(),
        };
        warnings.iter().map(row).collect()
    }

    pub fn kind(warning: Warning) -> String {
        format!("{warning:?}")
    }
}
