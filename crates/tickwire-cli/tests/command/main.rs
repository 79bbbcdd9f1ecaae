//! Runs the `tickwire` binary as its users do.

mod bad_input;
mod demo;
mod desk;
mod inference;
mod measure;
mod saved_files;
mod serve;
mod world;
