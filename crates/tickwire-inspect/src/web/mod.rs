//! The inspector's small HTTP server, which a game's own tools can use too.
//!
//! It takes one request per connection on a thread of its own, within fixed limits, and checks
//! `Host`, `Origin` and the token before the handler sees anything.
//!
//! ```
//! use tickwire_inspect::web::{Response, WebServer};
//!
//! let server = WebServer::start("127.0.0.1:0", None, |request| match request.path() {
//!     "/score" => Response::json(&[3, 1]),
//!     _ => Response::error(404, "there is only /score"),
//! })?;
//! println!("{}score", server.url());
//! # Ok::<(), tickwire_inspect::web::ListenError>(())
//! ```

mod guard;
mod lobby;
mod request;
mod response;
mod server;

pub use request::Request;
pub use response::Response;
pub use server::{ListenError, WebServer};
