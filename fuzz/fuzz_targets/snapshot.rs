//! Snapshots, code tables and large records, straight into a client's decoder.

#![no_main]

use std::sync::LazyLock;

use tickwire_core::Schema;
use tickwire_core::replication::fuzz_snapshots;

static SCHEMA: LazyLock<Schema> = LazyLock::new(tickwire_fuzz::schema);

libfuzzer_sys::fuzz_target!(|input: &[u8]| fuzz_snapshots(&SCHEMA, input));
