//! A server and its clients on a virtual clock, for tests.
