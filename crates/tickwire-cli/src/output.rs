//! What the command prints. A reader that has gone, as `head` does, is no reason to stop a match.

use std::fmt::Display;
use std::io::{Write, stderr, stdout};

/// A result, on standard output.
pub fn say(text: impl Display) {
    let _ = writeln!(stdout(), "{text}");
}

/// A remark beside the results, on standard error.
pub fn note(text: impl Display) {
    let _ = writeln!(stderr(), "{}", one_line(&text.to_string()));
}

/// Keeps text from a file or a peer from breaking the line or steering the terminal.
pub fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}
