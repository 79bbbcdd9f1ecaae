//! Runs the `tickwire` binary as its users do.

mod agones;
mod bad_input;
mod demo;
mod desk;
mod drain;
mod inference;
mod inspect;
mod measure;
mod pipes;
mod relations;
mod replay;
mod saved_files;
mod serve;
mod text_and_flags;
mod tickets;
mod world;
