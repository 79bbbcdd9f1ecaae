//! A capture. Input that starts like JSON is packed as one reading, to get past the checksum.

#![no_main]

use std::io::Write;

use flate2::Compression;
use flate2::write::ZlibEncoder;
use tickwire::inspect::Capture;
use tickwire_fuzz::{accepted, with_file};

fn pack(reading: &[u8]) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::none());
    encoder.write_all(reading).unwrap();
    let packed = encoder.finish().unwrap();
    [b"tickwire capture 1\n", &(packed.len() as u32).to_le_bytes()[..], &packed].concat()
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let bytes = if input.starts_with(b"{") { pack(input) } else { input.to_vec() };
    if let Some(capture) = with_file(&bytes, |path| accepted(Capture::open(path))) {
        assert!(capture.readings() > 0 && capture.to_json().starts_with('{'));
        capture.to_tsv();
    }
});
