//! A server takes a client's packets, from its first to its last.

#![no_main]

use tickwire_fuzz::{Victim, play};

libfuzzer_sys::fuzz_target!(|input: &[u8]| play(Victim::Server, input));
