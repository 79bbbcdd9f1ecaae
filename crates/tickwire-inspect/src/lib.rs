//! A live web inspector for Tickwire games, with alerts, captures and metrics.
//!
//! One line attaches an [`Inspector`] to a server or a client. It serves a panel, a JSON API and
//! OpenMetrics, and can record a [`Capture`] to be opened later. Games reach this crate as
//! `tickwire::inspect`, with the feature `inspect`.

pub mod alerts;
mod analysis;
mod api;
mod capture;
mod hub;
mod inspector;
mod notes;
mod probe;
mod reading;
pub mod web;
mod worker;

pub use api::ReplayPage;
pub use capture::{Capture, CaptureError};
pub use inspector::{InspectError, Inspector, InspectorBuilder};
pub use probe::Inspectable;
