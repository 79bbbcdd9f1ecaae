//! Sleeping until a packet arrives.

use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::socket::Socket;

/// Some systems refuse a longer wait, and the caller's loop waits again anyway.
const MAX_WAIT: Duration = Duration::from_secs(24 * 3600);

/// Sleeps until a transport has a packet to read. It still works after the transport has been
/// handed to a server or client, and does not keep the port open.
///
/// A loop that only sleeps until its next tick needs none. One that polls when a packet arrives
/// measures round trips more exactly.
#[derive(Clone, Debug, Default)]
pub struct Waiter {
    socket: Arc<Mutex<Weak<Socket>>>,
}

impl Waiter {
    pub(crate) fn watch(&self, socket: &Arc<Socket>) {
        *self.socket.lock().unwrap_or_else(PoisonError::into_inner) = Arc::downgrade(socket);
    }

    /// Returns `true` as soon as a packet is waiting, or `false` after `timeout` or on a signal.
    pub fn wait(&self, timeout: Duration) -> bool {
        let timeout = timeout.min(MAX_WAIT);
        let socket = self.socket.lock().unwrap_or_else(PoisonError::into_inner).upgrade();
        let (Some(socket), Ok(timespec)) = (socket, Timespec::try_from(timeout)) else {
            std::thread::sleep(timeout);
            return false;
        };
        let mut watched = [PollFd::new(&socket.udp, PollFlags::IN)];
        poll(&mut watched, Some(&timespec)).is_ok_and(|ready| ready > 0)
    }
}
