//! The railway, its feed reader and its trial.

mod alerts;
mod edits;
mod feeds;
mod game;
mod saves;
mod trains;
mod trials;
