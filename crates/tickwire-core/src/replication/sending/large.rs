//! Records and groups that are larger than a packet, sent as reliable messages.
//!
//! The entity is held until its message has arrived. That may take longer than the client keeps
//! its history, so a record here is a difference only from what must be the client's newest state.

use super::due::Fate;
use super::entries::Entries;
use super::pack::{Framing, Item, Outbox, Packer};
use super::viewer::Viewer;
use super::worker::{Scene, Worker};
use crate::Entity;
use crate::replication::codec::encode::Recipe;
use crate::replication::codec::header::{Absence, Header};
use crate::replication::codec::residual::Baseline;
use crate::replication::codec::sink::CostKey;
use crate::replication::frames::Frame;

/// More large records wait their turn while this much is on its way to one viewer.
const MAX_IN_TRANSIT_BYTES: usize = 256 << 10;

/// Small enough for any link's queue, whatever the record's size.
const PART_BYTES: usize = 64 << 10;

/// What a message's records cost. The link charges it as a message, and the ledger moves these
/// bits to their components once it has arrived.
pub(crate) struct Delivered {
    pub(super) costs: Vec<(Entity, Vec<(CostKey, u32)>)>,
}

struct Message {
    token: u64,
    frame: Frame,
    indexes: Vec<u32>,
    bytes: Vec<u8>,
    /// How much of it the link has taken.
    queued_bytes: usize,
    receipt: Delivered,
}

#[derive(Default)]
pub(super) struct LargeRecords {
    messages: Vec<Message>,
    next_token: u64,
}

impl LargeRecords {
    /// Offers the link what it has not taken yet, in parts that start with whether more follow.
    pub(super) fn offer(&mut self, mut queue: impl FnMut(&[u8], Option<u64>) -> bool) {
        for message in &mut self.messages {
            for part in message.bytes[message.queued_bytes..].chunks(PART_BYTES) {
                let is_last = message.queued_bytes + part.len() == message.bytes.len();
                if !queue(&[&[u8::from(!is_last)], part].concat(), is_last.then_some(message.token))
                {
                    return;
                }
                message.queued_bytes += part.len();
            }
        }
    }

    pub(super) fn arrived(&mut self, token: u64, entries: &mut Entries) -> Option<Delivered> {
        let message = self.messages.remove(self.messages.iter().position(|it| it.token == token)?);
        for &index in &message.indexes {
            if let Some(entry) = entries.get_mut(index) {
                entry.is_in_transit = false;
                entry.delay.settled = entry.delay.settled.max(message.frame);
            }
        }
        Some(message.receipt)
    }

    fn is_full(&self) -> bool {
        self.messages.iter().map(|message| message.bytes.len()).sum::<usize>()
            >= MAX_IN_TRANSIT_BYTES
    }
}

impl Worker {
    /// Makes a message of each due, or group of them, that is to be shipped. The longest waiting
    /// go first.
    #[cold]
    pub(super) fn ship(&mut self, scene: &Scene<'_>, viewer: &mut Viewer) {
        let mut waiting: Vec<_> =
            (0..self.dues.len()).filter(|&at| self.dues[at].fate == Fate::Ship).collect();
        waiting.retain(|&at| self.leads(at));
        waiting.sort_by_key(|&at| self.dues[at].known);
        for at in waiting {
            let mut members: Vec<_> =
                self.grouped[self.fellows(at)].iter().map(|&(_, at)| at).collect();
            members.extend(members.is_empty().then_some(at));
            if viewer.connection.large.is_full() {
                members.iter().for_each(|&at| self.dues[at].fate = Fate::Hold);
                continue;
            }
            let large = &mut viewer.connection.large;
            large.messages.push(self.write_message(scene, &members, large.next_token));
            large.next_token += 1;
            viewer.stats.large_records += 1;
        }
    }

    fn write_message(&mut self, scene: &Scene<'_>, members: &[usize], token: u64) -> Message {
        // The client's learned tables may have moved on by the time that this arrives.
        let model = scene.built_in;
        let (mut items, mut costs) = (Vec::new(), Vec::new());
        for due in members.iter().map(|&at| &self.dues[at]) {
            let baseline =
                match scene.world.first_change_after(due.index, due.recipe.baseline.frame) {
                    Some(frame) if frame < scene.frame => Baseline::default(),
                    _ => Baseline { gap: 0, ..due.recipe.baseline },
                };
            let at = match due.removal {
                Some(kind) => self.encodings.bare(model, due.index, kind),
                None => self.encodings.single(
                    scene.world,
                    model,
                    due.index,
                    Recipe { baseline, ..due.recipe },
                ),
            };
            items.push(Item {
                records: at..at + 1,
                common: baseline,
                group: 0,
                passes_no_mover: false,
            });
            let entity = scene.world.entity(due.index).filter(|_| due.removal.is_none());
            costs.extend(entity.map(|entity| (entity, self.encodings.costs_of(at).to_vec())));
        }
        let header =
            Header { frame: scene.frame, tables: 0, absence: Absence::Unknown, indexes: 0..0 };
        let mut outbox = Outbox::default();
        let framing =
            Framing { header, has_short_frame: false, is_chained: false, packet_bytes: usize::MAX };
        Packer::new(&mut outbox, &self.encodings, model, framing).pack(&items, |_| 0..0);
        let bytes = outbox.bits.as_bytes().to_vec();
        let indexes = members.iter().map(|&at| self.dues[at].index).collect();

        Message {
            token,
            frame: scene.frame,
            indexes,
            bytes,
            queued_bytes: 0,
            receipt: Delivered { costs },
        }
    }
}
