//! Inputs, rollback, interpolation and rewind.
