//! Replay files: played, sought in, surveyed and run again on a server.

#![no_main]

use std::sync::LazyLock;

use tickwire_core::Schema;
use tickwire_core::replay::fuzz_replay;

static SCHEMA: LazyLock<Schema> = LazyLock::new(tickwire_fuzz::schema);

libfuzzer_sys::fuzz_target!(|input: &[u8]| fuzz_replay(&SCHEMA, input));
