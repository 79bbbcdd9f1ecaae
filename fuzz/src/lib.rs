//! What the fuzz targets share. `docs/testing.md` says how to run them.

mod game;
mod session;
mod tamper;
#[allow(dead_code, reason = "the core's tests use the rest")]
#[path = "../../crates/tickwire-core/tests/mirror/town.rs"]
mod town;

use std::fmt::Display;

pub use game::schema;
pub use session::{Victim, play};

/// The value, or `None` once the error has been put into words, which must not panic either.
pub fn accepted<T>(result: Result<T, impl Display>) -> Option<T> {
    result.map_err(|error| format!("{error:#}")).ok()
}

/// An input that stands for two things has them on either side of its first form feed.
pub fn halves(input: &[u8]) -> (&[u8], &[u8]) {
    let mut parts = input.splitn(2, |&byte| byte == b'\x0c');
    (parts.next().unwrap_or_default(), parts.next().unwrap_or_default())
}

/// Gives `read` the path of a file that holds `bytes`.
pub fn with_file<R>(bytes: &[u8], read: impl FnOnce(&std::path::Path) -> R) -> R {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    std::io::Write::write_all(&mut file, bytes).unwrap();
    read(file.path())
}
