//! The C API, called as C calls it, on a virtual clock.

#![allow(unsafe_code)]

mod game;
mod mistakes;
mod playing;
mod structs;
