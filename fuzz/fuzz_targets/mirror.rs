//! Mirroring's messages in both directions, and the checkpoint and edits inside a save.

#![no_main]

use tickwire_core::mirror::{fuzz_messages, fuzz_save};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    fuzz_messages(input);
    fuzz_save(input);
});
