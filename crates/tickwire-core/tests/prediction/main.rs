//! Inputs, prediction, interpolation and rewind, through the public API.

mod allocation;
mod contact;
mod drawing;
mod game;
mod host;
mod input_buffer;
mod input_delay;
mod input_log;
mod inputs_on_a_link;
mod near;
mod relay;
mod rewind;
mod rollback;
mod spawns;
mod thresholds;
mod yard;
