//! Inputs, prediction, interpolation and rewind, through the public API.

mod allocation;
mod drawing;
mod game;
mod input_buffer;
mod input_log;
mod inputs_on_a_link;
mod rewind;
mod rollback;
mod spawns;
