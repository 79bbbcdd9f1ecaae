//! Tickwire's C API. `include/tickwire.h` is generated from this crate, and has its comments.
//!
//! Every function trusts that a pointer which is not null points to as much memory as the call
//! says. It checks all else.

#![allow(unsafe_code, non_camel_case_types, clippy::missing_safety_doc)]

mod arguments;
mod entities;
mod events;
mod handles;
mod interest;
mod messages;
mod session;
mod status;
mod types;

pub use entities::*;
pub use events::*;
pub use handles::*;
pub use interest::*;
pub use messages::*;
pub use session::*;
pub use status::*;
pub use types::*;
