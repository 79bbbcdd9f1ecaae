//! Derives a Tickwire schema from a Rust type.
