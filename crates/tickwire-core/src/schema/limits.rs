//! The bounds on a schema and on its values. Error messages and `docs/look-up/limits.md` repeat them.

/// Components in a schema, and messages too.
pub(super) const MAX_TYPES: usize = 4096;
pub(super) const MAX_NAME_BYTES: usize = 255;
pub(super) const MAX_DEPTH: usize = 16;
/// Fields of one type, and variants of one enum.
pub(super) const MAX_FIELDS: usize = 4096;
/// Words of one type while its strings, lists and maps are empty.
pub(super) const MAX_TYPE_WORDS: usize = 1 << 14;
/// The sum of that over a schema.
pub(super) const MAX_SCHEMA_WORDS: usize = 1 << 17;
pub(super) const MAX_SCHEMA_BYTES: usize = 1 << 18;
/// Fields that rates and quaternions name, counted each time.
pub(super) const MAX_RELATED_FIELDS: usize = 1024;
/// Words of one value: 16 MiB in memory.
pub(super) const MAX_VALUE_WORDS: usize = 1 << 21;
/// The highest `max_len`.
pub(super) const MAX_LEN: usize = 1 << 24;
pub(super) const DEFAULT_MAX_ELEMENTS: usize = 1 << 16;
pub(super) const DEFAULT_MAX_BYTES: usize = 1 << 22;
/// How many steps from zero a quantized float may lie.
pub(super) const MAX_STEPS: i64 = 1 << 50;
