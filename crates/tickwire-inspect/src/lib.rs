//! A live web inspector for Tickwire games, with alerts, captures and metrics.

pub mod alerts;
pub mod web;
