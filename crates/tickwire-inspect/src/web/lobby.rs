//! Connections that have not yet sent a whole request.

use std::collections::VecDeque;
use std::net::{Shutdown, TcpStream};
use std::sync::{Arc, Mutex};

use super::Response;
use crate::hub::lock;

const MAX_WAITING: usize = 64;

/// When it is full the oldest makes way, so that idle connections cannot shut out a new one.
#[derive(Default)]
pub(super) struct Lobby(Mutex<VecDeque<Arc<TcpStream>>>);

impl Lobby {
    pub fn enter(&self, stream: Arc<TcpStream>) {
        let waiting = &mut lock(&self.0);
        waiting.push_back(stream);
        if waiting.len() > MAX_WAITING {
            // This wakes its thread, which can still read what has arrived, and answer.
            let _already_gone = waiting.pop_front().map(|it| it.shutdown(Shutdown::Read));
        }
    }

    /// The error says that it had to make way.
    pub fn leave(&self, stream: &Arc<TcpStream>) -> Result<(), Response> {
        let waiting = &mut lock(&self.0);
        let place = waiting.iter().position(|other| Arc::ptr_eq(other, stream));
        let made_way =
            || Response::error(408, format!("no whole request, and {MAX_WAITING} newer ones wait"));
        place.and_then(|place| waiting.remove(place)).map(drop).ok_or_else(made_way)
    }
}
