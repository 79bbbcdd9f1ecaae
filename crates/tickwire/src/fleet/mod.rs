//! Running one match per process, on Agones or any other scheduler.
//!
//! [`Agones`] reports readiness, health and shutdown, [`Drain`] ends a match in good order on
//! SIGTERM, and a matchmaker's [`TicketIssuer`] signs the [`JoinTicket`]s that a server's
//! [`TicketChecker`] admits. Each works without the others.

mod agones;
mod drain;
mod ticket;

pub use agones::{Agones, AgonesError};
pub use drain::Drain;
pub use ticket::{JoinTicket, TicketChecker, TicketError, TicketIssuer};
