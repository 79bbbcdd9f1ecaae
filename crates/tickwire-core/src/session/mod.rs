//! Players, authentication, reconnect, clock sync, messages and calls.
//!
//! [`Server`](crate::Server) and [`Client`](crate::Client) run the sessions. This module holds the
//! values that they take and give.

mod calls;
mod clock;
mod control;
mod envelope;
mod error;
mod events;
mod farewell;
mod forms;
mod inbox;
mod limits;
mod mailroom;
mod message;
mod reason;
mod service;
mod text;
mod ticket;
mod uptime;
mod warning;

pub use self::calls::{CallError, CallId, ReplyTo};
pub use self::clock::ClockSync;
pub(crate) use self::control::{Control, Hello, PROTOCOL_VERSION, Welcome};
pub(crate) use self::envelope::{Envelope, Purpose};
pub use self::error::{ConfigError, SendError};
pub(crate) use self::events::Events;
pub(crate) use self::farewell::Farewell;
pub(crate) use self::forms::Forms;
pub(crate) use self::inbox::{Heading, Origin};
pub(crate) use self::limits::*;
pub(crate) use self::mailroom::{GAME_STREAM, Mailroom};
pub use self::message::{
    FromClient, FromServer, LostMessages, OwnerWrite, Receipt, Recipients, Refusal, Refusals,
};
pub use self::reason::DisconnectReason;
pub(crate) use self::service::{Service, Services};
pub(crate) use self::text::{read_blob, write_blob};
pub(crate) use self::ticket::SeatHash;
pub use self::ticket::{ReconnectTicket, ReconnectTicketError};
pub(crate) use self::uptime::Uptime;
pub use self::warning::{Warning, Warnings};
