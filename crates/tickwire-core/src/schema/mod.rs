//! Components, fields and messages, described once and matched by name.
