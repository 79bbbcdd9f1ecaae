//! Messages, references, state and drawing keep one time, whatever the link does.

mod drawing;
mod families;
mod game;
mod inputs;
mod link;
mod messages;
mod references;
mod teams;
mod warnings;
