//! The snapshot format. `docs/look-up/wire-format.md` describes it.

pub(crate) mod decode;
pub(crate) mod encode;
mod guided;
pub(crate) mod header;
mod lanes;
pub(crate) mod learner;
pub(crate) mod masks;
pub(crate) mod model;
mod pace;
pub(crate) mod residual;
pub(crate) mod sink;
pub(crate) mod step;
