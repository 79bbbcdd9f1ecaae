//! The inspector, as a game and its tools use it.

mod alerts;
