//! A server's datagrams, and the request that opens a browser's session.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| tickwire::quic::fuzz_transport(input));
