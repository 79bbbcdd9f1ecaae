//! The public API, over sockets on loopback.

mod identity_files;
mod join_strings;
mod sockets;
