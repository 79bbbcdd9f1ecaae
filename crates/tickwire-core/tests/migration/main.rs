//! Checkpoints, restarts and host migration.

mod checkpoints;
mod elections;
#[expect(dead_code, reason = "it is the replay tests' game")]
#[path = "../replay/game.rs"]
mod game;
mod party;
mod restarts;
#[path = "../seeds/mod.rs"]
mod seeds;
mod simulation;
#[expect(dead_code, reason = "it is the mirror tests' town")]
#[path = "../mirror/town.rs"]
mod town;
