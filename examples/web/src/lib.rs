//! The WebAssembly behind the pages in `page/`. Rust runs the client, and hands each frame to
//! JavaScript as JSON to draw.

mod arena_page;
mod connection;
pub mod proof;
mod viewer;
