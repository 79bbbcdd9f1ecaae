//! Thresholds that speak once per episode.
//!
//! The inspector runs one [`Alerts`] over its readings. A game can run its own, on its own clock:
//!
//! ```
//! use std::time::Duration;
//! use tickwire_core::Time;
//! use tickwire_inspect::alerts::{Alerts, Rule};
//!
//! let mut alerts = Alerts::new();
//! alerts.add(
//!     Rule::above("queue", 20.0)
//!         .hold(Duration::from_secs(2))
//!         .sentence("{value} people are waiting at {subject}"),
//! );
//! assert!(alerts.observe("queue", "Union Square", 31.0, Time::from_millis(0)).is_none());
//! let alert = alerts.observe("queue", "Union Square", 34.0, Time::from_millis(2000)).unwrap();
//! assert_eq!(alert.sentence, "34 people are waiting at Union Square");
//! ```

mod engine;
mod rule;

pub use engine::{Alert, AlertError, Alerts};
pub use rule::{Rule, Setting};
