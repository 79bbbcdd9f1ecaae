//! Players, authentication, reconnects, clock sync, messages and calls.
