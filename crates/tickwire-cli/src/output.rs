//! What the command prints. A reader that has gone, as `head` does, is no reason to stop a match.

use std::fmt::Display;
use std::io::{Write, stderr, stdout};

/// A result, on standard output.
pub fn say(text: impl Display) {
    let _ = writeln!(stdout(), "{text}");
}

/// A remark beside the results, on standard error.
pub fn note(text: impl Display) {
    let _ = writeln!(stderr(), "{}", one_line(&without_secrets(&text.to_string())));
}

/// Keeps text from a file or a peer from breaking the line or steering the terminal.
pub fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// Whether a word is a JSON Web Token, or the start of one: `{"` and a letter encode as `eyJ`.
pub fn is_ticket(word: &str) -> bool {
    word.contains("eyJ") && word.len() > 36
}

/// An error repeats the argument at fault, and a secret may be given in the place of any.
fn without_secrets(text: &str) -> String {
    let is_in_word = |c: char| c.is_ascii_alphanumeric() || "-_.~=".contains(c);
    let mut text = text.to_owned();
    if let Some(start) = text.find("-----BEGIN") {
        let end = text.rfind("KEY-----").filter(|&at| text[..at].contains("-----END"));
        let end = end.filter(|&at| at > start).map_or(text.len(), |at| at + "KEY-----".len());
        text.replace_range(start..end, "<key>");
    }
    let hide = |piece: &str| {
        let (word, rest) = piece.split_at(piece.trim_end_matches(|c| !is_in_word(c)).len());
        match word.split_once("token=") {
            Some((before, token)) if !token.is_empty() => format!("{before}token=<token>{rest}"),
            _ if is_ticket(word) => format!("<ticket>{rest}"),
            _ => piece.to_owned(),
        }
    };
    text.split_inclusive(|c| !is_in_word(c)).map(hide).collect()
}
