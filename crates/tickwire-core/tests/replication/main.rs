//! Replication, as a game sees it.

mod bandwidth;
mod baselines;
mod budget;
mod changes;
mod churn;
mod decoder;
mod following;
mod game;
mod hierarchy;
mod interest;
mod large;
mod ledger;
mod memory;
mod private;
mod rates;
mod roaming;
#[path = "../seeds/mod.rs"]
mod seeds;
mod sharing;
mod subfields;
mod threads;
mod together;
mod tolerance;
mod truth;
