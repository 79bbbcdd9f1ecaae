//! A player's end of a game.
