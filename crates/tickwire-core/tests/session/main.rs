//! Links, sessions and messages, through the public API.

mod accounting;
mod calls;
mod channels;
mod clock;
mod entity_calls;
mod faults;
mod game;
mod intake;
mod joining;
mod leaving;
mod loading;
mod loss;
mod overhead;
mod reconnecting;
mod tap;
mod traces;
mod world;
