//! Raw messages for the library's own layers.

use super::SendError;
use crate::ledger::Overhead;
use crate::link::{Account, ByteQueue, Channel, Link, Postage, Stream};

const MAX_UNREAD_MESSAGES: usize = 16_384;
const MAX_UNREAD_BYTES: usize = 16 << 20;

/// A layer with its own channels, queue and ledger row. The number is its stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Service {
    CodeTables = 2,
    LargeRecords,
    Inputs,
    Edits,
    Hashes,
    Repairs,
    OwnerWrites,
    Rota,
    Copies,
    RelayedInputs,
    Feed,
    KillCams,
    Succession,
}

impl Service {
    const ALL: [Self; 13] = [
        Self::CodeTables,
        Self::LargeRecords,
        Self::Inputs,
        Self::Edits,
        Self::Hashes,
        Self::Repairs,
        Self::OwnerWrites,
        Self::Rota,
        Self::Copies,
        Self::RelayedInputs,
        Self::Feed,
        Self::KillCams,
        Self::Succession,
    ];

    pub(crate) fn of(stream: Stream) -> Option<Self> {
        Self::ALL.into_iter().find(|service| service.stream() == stream)
    }

    pub(crate) fn stream(self) -> Stream {
        Stream(self as u8)
    }

    fn index(self) -> usize {
        self as usize - Self::CodeTables as usize
    }

    fn row(self) -> Overhead {
        match self {
            Self::CodeTables => Overhead::CodeTables,
            Self::LargeRecords | Self::OwnerWrites => Overhead::Messages,
            Self::Inputs | Self::RelayedInputs => Overhead::Inputs,
            Self::Edits => Overhead::Edits,
            Self::Hashes => Overhead::Hashes,
            Self::Repairs => Overhead::Repairs,
            Self::Rota => Overhead::Rota,
            Self::Copies => Overhead::Copies,
            Self::Feed => Overhead::Feeds,
            Self::KillCams => Overhead::KillCams,
            Self::Succession => Overhead::Successors,
        }
    }

    /// Queues a message. If it is reliable, `token` comes back when it has arrived.
    pub(crate) fn send(
        self,
        link: &mut Link,
        channel: Channel,
        bytes: &[u8],
        token: Option<u64>,
    ) -> Result<(), SendError> {
        let postage = Postage {
            stream: self.stream(),
            channel,
            account: Account::Overhead(self.row()),
            token,
        };
        link.queue(postage, bytes).map_err(|error| {
            SendError::from_queue(error, &format!("{self:?}"), bytes.len(), channel.is_reliable())
        })
    }
}

/// What has come for each service, labelled with the peer `P`.
#[derive(Debug)]
pub(crate) struct Services<P> {
    inboxes: [ByteQueue<P>; Service::ALL.len()],
}

impl<P> Default for Services<P> {
    fn default() -> Self {
        Self { inboxes: Default::default() }
    }
}

impl<P> Services<P> {
    pub(crate) fn inbox(&mut self, service: Service) -> &mut ByteQueue<P> {
        &mut self.inboxes[service.index()]
    }

    /// Bounds what a layer that is not in use leaves unread.
    pub(crate) fn trim(&mut self) {
        for inbox in &mut self.inboxes {
            while inbox.len() > MAX_UNREAD_MESSAGES || inbox.len_bytes() > MAX_UNREAD_BYTES {
                inbox.pop();
            }
        }
    }

    pub(crate) fn shrink(&mut self) {
        self.inboxes.iter_mut().for_each(ByteQueue::shrink);
    }
}
