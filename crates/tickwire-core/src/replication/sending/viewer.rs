//! What the server knows of one player's copy of the world.

use std::ops::Range;
use std::sync::Arc;

use super::awaited::Awaited;
use super::entries::Entries;
use super::large::LargeRecords;
use super::stats::ReplicationStats;
use crate::replication::codec::header::{Absence, Header};
use crate::replication::codec::model::Model;
use crate::replication::coverage::{Coverage, INDEX_END};
use crate::replication::frames::Frame;
use crate::replication::interest::Sight;
use crate::replication::kept::KeptSnapshot;
use crate::replication::options::Resend;
use crate::wire::BitWriter;
use crate::{PlayerId, prefetch};

/// A chain is broken this often anyway, which bounds what any mishap can cost.
const MAX_CHAIN_FRAMES: u64 = 128;

/// After a loss, corrections of lines are sent until acknowledged for this many frames.
const WARY_FRAMES: u64 = 512;

/// Entries past this many are not looked ahead at.
const MAX_NEWCOMERS: usize = 256;

const INDEX_BITS: u32 = INDEX_END.ilog2();
const TOKEN_FRAME_BITS: u32 = 64 - 2 * INDEX_BITS - 2;

/// What the link can take from a viewer in this frame.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Room {
    pub(crate) packet_bytes: usize,
    pub(crate) budget_bytes: usize,
}

pub(crate) struct Viewer {
    pub(crate) player: PlayerId,
    pub(crate) sight: Sight,
    /// The sight has changed, so interest must be worked out again.
    pub(crate) is_stale: bool,
    /// Set before each frame. `None` sends nothing.
    pub(crate) room: Option<Room>,
    pub(crate) wants_kept: bool,
    pub(crate) kept: Option<KeptSnapshot>,
    pub(crate) stats: ReplicationStats,
    pub(crate) connection: Connection,
    /// Which of its worker's packets are this viewer's.
    pub(super) packets: Range<usize>,
}

/// The part of a viewer that starts again with each connection.
pub(crate) struct Connection {
    pub(super) coverage: Coverage,
    pub(super) entries: Entries,
    pub(super) large: LargeRecords,
    pub(super) tables: Tables,
    pub(super) awaited: Awaited,
    /// In a large world, the indexes whose records were picked one by one for the last frame.
    pub(super) last_sent: Vec<u32>,
    /// The first and last frames that were prepared. Zero before any.
    pub(super) first_frame: Frame,
    pub(super) last_frame: Frame,
    /// The last frame in which anything was due, and the last that was not chained.
    pub(super) last_due: Frame,
    last_unchained: Frame,
    /// The frame that may rely on the one before it.
    chainable: Frame,
    /// Until this frame, the link counts as one that loses packets.
    lossy_until: Frame,
}

impl Connection {
    pub(super) fn new(built_in: &Arc<Model>) -> Self {
        Self {
            coverage: Coverage::default(),
            entries: Entries::default(),
            large: LargeRecords::default(),
            tables: Tables { model: Arc::clone(built_in), slot: 0, in_transit: None },
            last_sent: Vec::new(),
            first_frame: 0,
            last_frame: 0,
            last_due: 0,
            last_unchained: 0,
            chainable: 0,
            lossy_until: 0,
            awaited: Awaited::default(),
        }
    }

    #[inline]
    pub(super) fn prefetch(&self) {
        self.coverage.prefetch();
        self.entries.prefetch();
        prefetch::all_of(&self.last_sent[..]);
    }

    /// The listed indexes whose arrival has not been acknowledged.
    pub(super) fn newcomers(&self) -> impl Iterator<Item = u32> {
        let acknowledged = self.acknowledged();
        let entries = self.entries.all.iter().take(MAX_NEWCOMERS);
        entries.filter(move |it| it.is_listed && it.since > acknowledged).map(|it| it.index)
    }

    /// Which of the changes that earlier frames carried are left out of this one.
    pub(super) fn choose_absence(
        &self,
        resend: Option<Resend>,
        last_correction: Frame,
        frame: Frame,
    ) -> Absence {
        match resend {
            _ if self.chainable != frame || frame - self.last_unchained >= MAX_CHAIN_FRAMES => {
                Absence::Unchanged
            }
            Some(Resend::OnLoss) => Absence::Chained,
            None if last_correction > self.acknowledged() && frame > self.lossy_until => {
                Absence::ChainedLines
            }
            _ => Absence::Unchanged,
        }
    }

    /// `true` once after each load, when the client has all of the level that it may see.
    pub(crate) fn take_level_arrival(&mut self) -> bool {
        self.awaited.take_level(self.coverage.oldest_known())
    }

    pub(super) fn note_prepared(&mut self, frame: Frame, absence: Absence) {
        self.last_frame = frame;
        self.chainable = if absence == Absence::Unknown { 0 } else { frame + 1 };
        if absence == Absence::Unchanged {
            self.last_unchained = frame;
        }
    }

    /// The newest frame that every part of the world was acknowledged for.
    pub(crate) fn acknowledged(&self) -> Frame {
        self.coverage.oldest_known()
    }

    /// The viewer needs to hear no more of an index that has been free since before this frame.
    pub(super) fn oldest_needed(&self) -> Frame {
        let leaving = self.entries.all.iter().filter(|entry| !entry.is_listed);
        let oldest = leaving.map(|entry| entry.since).min().unwrap_or(Frame::MAX);
        oldest.min(self.acknowledged().max(self.first_frame))
    }

    /// Whether the viewer has all that it may see, as of the frame `committed`.
    pub(crate) fn is_current(&self, committed: Frame) -> bool {
        self.last_frame == committed
            && self.last_due < committed
            && self.acknowledged() >= self.last_due
    }

    /// Takes the fate of a packet, named by its [`token`].
    pub(crate) fn settle(&mut self, token: u64, arrived: bool) {
        let field = |shift: u32, bits: u32| token >> shift & ((1 << bits) - 1);
        let behind = self.last_frame.wrapping_sub(token) % (1 << TOKEN_FRAME_BITS);
        let frame = self.last_frame.saturating_sub(behind);
        let start = field(TOKEN_FRAME_BITS, INDEX_BITS) as u32;
        let end = field(TOKEN_FRAME_BITS + INDEX_BITS, INDEX_BITS + 1) as u32;
        if arrived {
            return self.coverage.insert(start..end, frame, token >> 63 == 1);
        }
        self.lossy_until = self.last_frame + WARY_FRAMES;
        if frame >= self.last_unchained {
            self.chainable = 0;
        }
    }

    /// Notes that the code tables last offered have arrived.
    pub(crate) fn tables_arrived(&mut self) {
        if let Some(model) = self.tables.in_transit.take() {
            (self.tables.model, self.tables.slot) = (model, 1 - self.tables.slot);
        }
    }

    pub(crate) fn large_record_arrived(&mut self, token: u64) -> Option<super::large::Delivered> {
        self.large.arrived(token, &mut self.entries)
    }
}

/// All that an ack needs to say, in the one number that the link keeps with a packet.
pub(super) fn token(header: &Header, is_chained: bool) -> u64 {
    (header.frame % (1 << TOKEN_FRAME_BITS))
        | u64::from(header.indexes.start) << TOKEN_FRAME_BITS
        | u64::from(header.indexes.end) << (TOKEN_FRAME_BITS + INDEX_BITS)
        | u64::from(is_chained) << 63
}

/// A client holds two sets of code tables: the one in use, and the next while it is on its way.
pub(super) struct Tables {
    pub(super) model: Arc<Model>,
    pub(super) slot: usize,
    in_transit: Option<Arc<Model>>,
}

impl Tables {
    /// Offers the way from this viewer's tables to `newest`, unless an offer is still out.
    pub(super) fn offer(
        &mut self,
        newest: &Arc<Model>,
        frame: Frame,
        out: &mut BitWriter,
        queue: impl FnOnce(&[u8]) -> bool,
    ) {
        if self.in_transit.is_none() && self.model.version != newest.version {
            out.clear();
            out.write_unsigned(frame);
            newest.write_update(self.model.version, out);
            if queue(out.as_bytes()) {
                self.in_transit = Some(Arc::clone(newest));
            }
        }
    }
}
