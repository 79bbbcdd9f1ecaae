//! A serialized schema, after a length and that many bytes of records to decode by it, both
//! alone and as snapshots.

#![no_main]

use std::sync::LazyLock;

use tickwire_core::Schema;
use tickwire_core::replication::fuzz_snapshots;
use tickwire_core::schema::fuzz_records;
use tickwire_fuzz::accepted;

static LOCAL: LazyLock<Schema> = LazyLock::new(tickwire_fuzz::schema);

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&length, rest)) = input.split_first() else { return };
    let (records, bytes) = rest.split_at(rest.len().min(length.into()));
    let Some(sent) = accepted(Schema::from_bytes(bytes)) else { return };
    fuzz_records(&sent, &LOCAL, records);
    fuzz_snapshots(&sent, records);
});
