//! Edits, hashes and repair for worlds that both ends simulate.
