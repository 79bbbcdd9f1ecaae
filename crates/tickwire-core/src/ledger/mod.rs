//! Who spent which bit.
//!
//! A [`Ledger`] holds totals since the server started. Every bit is charged once per recipient,
//! so [`components`](Ledger::components), [`calls`](Ledger::calls) and
//! [`overhead`](Ledger::overhead) add up to [`total_bits`](Ledger::total_bits), as does
//! [`connections`](Ledger::connections). What clients send is counted apart, in
//! [`received`](Ledger::received).

mod book;
mod forecast;
mod received;
mod row;

pub use book::Ledger;
pub(crate) use book::Overhead;
pub use received::Received;
pub(crate) use received::{Inbound, Intake};
pub use row::Row;
