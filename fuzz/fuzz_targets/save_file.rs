//! A real save file, with bytes changed where the input says.

#![no_main]

use tickwire::mirror::Store;
use tickwire::save::SaveFile;
use tickwire_fuzz::{accepted, with_file};

const SAVE: &[u8] = include_bytes!("../../crates/tickwire-save/tests/fixtures/version-1.save");

libfuzzer_sys::fuzz_target!(
    // The usual hook aborts at any panic, also one of redb's that `load` turns into an error.
    init: drop(std::panic::take_hook()),
    |input: &[u8]| {
        let mut bytes = SAVE.to_vec();
        for &[low, high, byte] in input.as_chunks().0 {
            bytes[usize::from(u16::from_le_bytes([low, high])) % SAVE.len()] = byte;
        }
        with_file(&bytes, |path| {
            accepted(SaveFile::new(path).load());
            assert!(std::fs::read(path).unwrap() == bytes, "reading a save must not change it");
        });
    }
);
