//! The inspector, as a game and its tools use it.

mod alerts;
mod api;
mod baselines;
mod captures;
#[path = "../rig/game.rs"]
mod game;
mod guards;
mod http;
mod lanes;
mod ledger;
mod metrics;
mod sharing;
mod warnings;
