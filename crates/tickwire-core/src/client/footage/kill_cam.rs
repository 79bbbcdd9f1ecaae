//! A kill-cam on its way in.

use std::io::Cursor;

use crate::Client;
use crate::footage::{FeedMessage, Replay};
use crate::wire::WireError;

const MAX_BYTES: usize = 64 << 20;

#[derive(Default)]
pub(super) struct KillCamInbox {
    /// As a replay's bytes. `None` for one that is past the limit.
    arriving: Option<Vec<u8>>,
    complete: Option<Vec<u8>>,
}

/// # Kill-cams
impl Client {
    /// The newest [kill-cam](crate::Server::send_kill_cam) that has come, once. Another client
    /// [plays](crate::ClientBuilder::play) it as the killer, while this one goes on with the game.
    pub fn poll_kill_cam(&mut self) -> Option<Replay> {
        Replay::new(Cursor::new(self.footage.kill_cam.complete.take()?)).ok()
    }

    pub(in crate::client) fn take_kill_cam(&mut self, message: &[u8]) -> Result<(), WireError> {
        let (header, inbox) = (self.header(), &mut self.footage.kill_cam);
        match message {
            [FeedMessage::START] => inbox.arriving = header.and_then(|it| it.to_opening().ok()),
            [FeedMessage::BYTES, bytes @ ..] => {
                inbox.arriving.take_if(|so_far| so_far.len() + bytes.len() > MAX_BYTES);
                inbox.arriving.iter_mut().for_each(|so_far| so_far.extend(bytes));
            }
            [FeedMessage::END] => inbox.complete = inbox.arriving.take(),
            _ => return Err(WireError::Invalid("an unknown part of a kill-cam")),
        }
        Ok(())
    }
}
