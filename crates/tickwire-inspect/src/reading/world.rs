//! Where entities are.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(default)]
pub(crate) struct World {
    /// The component that positions are read from.
    pub component: String,
    pub axes: Vec<String>,
    /// How many entities there are, if `points` is only a sample of them.
    pub sampled_from: Option<usize>,
    pub points: Vec<Point>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Point {
    pub entity: String,
    pub position: Vec<f32>,
    pub bits_per_second: Option<f32>,
}
