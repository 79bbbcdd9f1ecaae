//! The authoritative end of a game.
