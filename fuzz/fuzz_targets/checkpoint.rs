//! A checkpoint with its hash made right, and a server that goes on from it.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| tickwire_core::checkpoint::fuzz_checkpoint(input));
