//! The link simulator and the in-process transport, by themselves.
#![cfg(any(debug_assertions, feature = "simulate"))]

mod allocation;
mod faults;
mod in_process;
mod probe;
mod specs;
mod traces;
