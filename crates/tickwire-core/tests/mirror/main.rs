//! Edits, hashes, repair and saves, through the public API.

mod determinism;
mod edits;
mod joining;
mod memory;
mod repair;
mod replays;
mod rig;
mod rota;
mod saves;
mod town;
mod world;
