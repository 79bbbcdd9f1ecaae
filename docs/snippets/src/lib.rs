//! The manual, as tests. `build.rs` gathers its listings.

#![cfg(test)]

mod given;
mod given_bevy;
mod links;

type Outcome = Result<(), Box<dyn std::error::Error>>;

#[allow(unused, clippy::all, reason = "a listing leaves out what its reader can supply")]
mod pages {
    include!(concat!(env!("OUT_DIR"), "/pages.rs"));
}
