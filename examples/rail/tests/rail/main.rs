//! The railway, its feed reader and its trial.

mod feeds;
mod trains;
mod trials;
