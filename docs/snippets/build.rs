//! Makes a module of each page of the manual.
//!
//! A listing of items goes in as it is, so its tests run. Any other is the body of a function that is
//! only compiled, and may use what `given` has.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

/// `examples/arena/tests/tutorial` builds this one, and plays it further.
const TUTORIAL: &str = "rust";

/// The variables that a listing may use without making them.
const LOCALS: &str = "
    let (mut server, mut client, schema, now, event): (Server, Client, Schema, Time, ServerEvent) = any();
    let (player, spectator, beaten, mate): (PlayerId, PlayerId, PlayerId, PlayerId) = any();
    let (entity, bot, car, weapon, avatar): (Entity, Entity, Entity, Entity, Entity) = any();
    let (path, join_string, relay_string, now_ms, seed): (&str, &str, &str, f64, u64) = any();
    let (mut replay, quic, checker, options): (Replay, QuicServer, TicketChecker, MirrorOptions) = any();
    let (mut accounts, mut game, mut names): (Accounts, Game, HashMap<PlayerId, String>) = any();";
const BEVY_LOCALS: &str =
    "let (mut app, mut commands, join_string): (App, Commands, &str) = any();";

fn is_items(listing: &str) -> bool {
    let starts = ["", "use", "pub", "fn", "impl", "struct", "enum", "const", "type"];
    listing.lines().all(|line| {
        line.starts_with(['#', '/', '}']) || starts.contains(&line.split(' ').next().unwrap_or(""))
    })
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut code = String::new();
    for folder in ["learn", "do", "look-up"] {
        println!("cargo::rerun-if-changed=../{folder}");
        for entry in Path::new("..").join(folder).read_dir()? {
            let path = entry?.path();
            let (page, name) = (fs::read_to_string(&path)?, path.file_stem().unwrap_or_default());
            if name == TUTORIAL {
                continue;
            }
            let (given, locals) =
                if name == "bevy" { ("given_bevy", BEVY_LOCALS) } else { ("given", LOCALS) };
            writeln!(code, "mod {} {{", format!("{folder}_{}", name.display()).replace('-', "_"))?;
            let pieces: Vec<&str> = page.split("```").collect();
            for (number, pair) in pieces.chunks_exact(2).enumerate() {
                let Some(listing) = pair[1].strip_prefix("rust") else { continue };
                if pair[0].trim_end().ends_with("<!-- heavy -->") {
                    code += "#[cfg(feature = \"heavy\")]\n";
                }
                match is_items(listing) && name != "bevy" {
                    true => code += listing,
                    false => writeln!(
                        code,
                        "fn listing_{number}() -> crate::Outcome {{ use crate::{given}::*; {locals} {{{listing}}}; Ok(()) }}"
                    )?,
                }
            }
            code += "}\n";
        }
    }
    fs::write(Path::new(&env::var("OUT_DIR")?).join("pages.rs"), code)?;
    Ok(())
}
