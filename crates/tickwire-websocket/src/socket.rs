//! An open WebSocket as a datagram pipe: what cannot arrive soon is dropped, not queued.

use std::io::{ErrorKind, Read, Write};
use std::time::Duration;

use tickwire_core::Time;
use tickwire_core::transport::MAX_PACKET_BYTES;
use tungstenite::protocol::WebSocketConfig;
use tungstenite::{Bytes, Error, Message, WebSocket};

/// So that one peer cannot hold up a tick.
const MAX_MESSAGES_PER_POLL: usize = 256;
const PING_INTERVAL: Duration = Duration::from_millis(100);
/// A pong that is this much later than usual means that the stream has stalled.
const PATIENCE: Duration = Duration::from_millis(200);

pub(crate) trait Stream: Read + Write + Send + Sync {}
impl<T: Read + Write + Send + Sync> Stream for T {}

pub(crate) fn config() -> Option<WebSocketConfig> {
    let config = WebSocketConfig::default().read_buffer_size(4 << 10);
    let config = config.write_buffer_size(16 << 10).max_write_buffer_size(32 << 10);
    Some(config.max_message_size(Some(MAX_PACKET_BYTES)).max_frame_size(Some(MAX_PACKET_BYTES)))
}

/// A ping waits in line behind the packets, in every buffer and proxy on the way, and browsers
/// answer it by themselves. So it tells what no look at this machine's own buffers can.
pub(crate) struct Socket {
    socket: WebSocket<Box<dyn Stream>>,
    pinged_at: Time,
    awaits_pong: bool,
    usual_round_trip: Duration,
    /// The system has not taken all that was written.
    is_blocked: bool,
}

fn is_block(error: &Error) -> bool {
    matches!(error, Error::Io(error) if error.kind() == ErrorKind::WouldBlock)
}

impl Socket {
    pub(crate) fn new(socket: WebSocket<Box<dyn Stream>>, now: Time) -> Self {
        Self {
            socket,
            pinged_at: now,
            awaits_pong: false,
            usual_round_trip: PATIENCE,
            is_blocked: false,
        }
    }

    /// `Ok(true)` if more may be waiting, and `Err` with the cause when it is over.
    pub(crate) fn read(
        &mut self,
        now: Time,
        mut on_packet: impl FnMut(&[u8]),
    ) -> Result<bool, String> {
        for _ in 0..MAX_MESSAGES_PER_POLL {
            match self.socket.read() {
                Ok(Message::Binary(packet)) => on_packet(&packet),
                Ok(Message::Pong(_)) if std::mem::take(&mut self.awaits_pong) => {
                    // A stall must not pass for the usual.
                    self.usual_round_trip =
                        (now - self.pinged_at).min(self.usual_round_trip + PATIENCE);
                }
                Ok(Message::Close(_)) => return Err("the other end closed the connection".into()),
                Ok(_) => {}
                Err(error) if is_block(&error) => return Ok(false),
                Err(error) => return Err(format!("the connection ended ({error})")),
            }
        }
        Ok(true)
    }

    pub(crate) fn send(&mut self, packet: &[u8], now: Time) -> bool {
        let waited = now - self.pinged_at;
        if self.is_blocked || self.awaits_pong && waited > self.usual_round_trip + PATIENCE {
            return false;
        }
        if !self.awaits_pong && waited >= PING_INTERVAL {
            (self.pinged_at, self.awaits_pong) = (now, self.write(Message::Ping(Bytes::new())));
        }
        self.write(Message::Binary(Bytes::copy_from_slice(packet)))
    }

    /// A message that met a block is in the buffer, and will go.
    fn write(&mut self, message: Message) -> bool {
        let error = self.socket.write(message).err();
        self.is_blocked |= error.is_some();
        error.as_ref().is_none_or(is_block)
    }

    /// Any failure but a block is met again by the next read.
    pub(crate) fn flush(&mut self) {
        self.is_blocked = self.socket.flush().is_err();
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        self.socket.close(None).ok();
    }
}
