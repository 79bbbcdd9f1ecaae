//! Records and groups that are larger than a packet, sent as reliable messages.
//!
//! The entity is held until its message has arrived. That may take longer than the client keeps
//! its history, so a record here is a difference only from what must be the client's newest state.

use super::encodings::Encodings;
use super::entries::RemoteCopy;
use super::exception::{Action, Exception};
use super::fit::Ranking;
use super::pack::{Framing, Item, Outbox, Packer};
use super::scene::Scene;
use crate::Entity;
use crate::replication::codec::header::{Absence, Header, LargePart};
use crate::replication::codec::residual::Baseline;
use crate::replication::codec::sink::CostKey;
use crate::replication::indexes::Index;
use crate::replication::snapshots::SnapshotId;

/// More large records wait their turn while this much is on its way to one viewer.
const MAX_IN_TRANSIT_BYTES: usize = 256 << 10;

/// Each message counts for this much more, which bounds their number.
const MESSAGE_BYTES: usize = 256;

/// Small enough for any link's queue, whatever the record's size.
const PART_BYTES: usize = 64 << 10;

/// A message's bytes, and what they were spent on for each entity.
pub(super) struct Payload {
    pub(super) bytes: Vec<u8>,
    pub(super) costs: Vec<(Entity, Vec<(CostKey, u32)>)>,
}

enum Subject {
    /// The states of these indexes in a snapshot.
    Records(SnapshotId, Vec<Index>),
    /// A component of this index that is sent apart.
    Value(Index),
}

struct Message {
    token: u64,
    subject: Subject,
    payload: Payload,
    /// How much of it the link has taken.
    queued_bytes: usize,
}

#[derive(Default)]
pub(super) struct LargeRecords {
    messages: Vec<Message>,
    size_bytes: usize,
    next_token: u64,
}

impl LargeRecords {
    /// Offers the link what it has not taken yet, in parts that each start with a [`LargePart`].
    pub(super) fn offer(&mut self, mut queue: impl FnMut(&[u8], Option<u64>) -> bool) {
        for Message { token, subject, payload, queued_bytes } in &mut self.messages {
            for part in payload.bytes[*queued_bytes..].chunks(PART_BYTES) {
                let is_last = *queued_bytes + part.len() == payload.bytes.len();
                let kind = match subject {
                    _ if !is_last => LargePart::MORE,
                    Subject::Records(..) => LargePart::ENDS_RECORDS,
                    Subject::Value(_) => LargePart::ENDS_VALUE,
                };
                if !queue(&[&[kind], part].concat(), is_last.then_some(*token)) {
                    return;
                }
                *queued_bytes += part.len();
            }
        }
    }

    /// The link has charged it as a message, and the ledger now moves its bits to their components.
    pub(super) fn arrived(&mut self, token: u64, copy: &mut RemoteCopy) -> Option<Payload> {
        let message = self.messages.remove(self.messages.iter().position(|it| it.token == token)?);
        if let Subject::Records(snapshot, indexes) = message.subject {
            for index in indexes {
                if let Some(entry) = copy.entry_mut(index) {
                    entry.is_in_transit = false;
                    entry.delay.settled = entry.delay.settled.max(snapshot);
                }
            }
        }
        self.size_bytes -= message.payload.bytes.len() + MESSAGE_BYTES;
        Some(message.payload)
    }

    pub(super) fn is_full(&self) -> bool {
        self.size_bytes >= MAX_IN_TRANSIT_BYTES
    }

    pub(super) fn has_values(&self) -> bool {
        self.messages.iter().any(|it| matches!(it.subject, Subject::Value(_)))
    }

    pub(super) fn has_value_of(&self, index: Index) -> bool {
        self.messages.iter().any(|it| matches!(it.subject, Subject::Value(of) if of == index))
    }

    /// Queues a component of `index` that is sent apart.
    pub(super) fn add(&mut self, index: Index, payload: Payload) {
        self.push(Subject::Value(index), payload);
    }

    fn push(&mut self, subject: Subject, payload: Payload) {
        self.size_bytes += payload.bytes.len() + MESSAGE_BYTES;
        self.messages.push(Message { token: self.next_token, subject, payload, queued_bytes: 0 });
        self.next_token += 1;
    }

    /// Makes a message of each exception, or group of them, that is to be sent reliably, and gives
    /// their number. The longest waiting go first, and those that find no room are held.
    #[cold]
    pub(super) fn start(
        &mut self,
        scene: &Scene<'_>,
        exceptions: &mut [Exception],
        ranking: &Ranking,
        encodings: &mut Encodings,
    ) -> u64 {
        let large = exceptions.iter().enumerate().filter(|it| it.1.action == Action::SendReliably);
        let mut waiting: Vec<Vec<usize>> = large
            .map(|(at, it)| (at, it.group.map_or(vec![at], |it| ranking.members(it).collect())))
            .filter_map(|(at, members)| (members[0] == at).then_some(members))
            .collect();
        waiting.sort_by_key(|members| exceptions[members[0]].known);
        let first_token = self.next_token;
        for members in waiting {
            if self.is_full() {
                members.iter().for_each(|&at| exceptions[at].action = Action::Hold);
                continue;
            }
            let members: Vec<_> = members.iter().map(|&at| exceptions[at]).collect();
            let subject =
                Subject::Records(scene.snapshot, members.iter().map(|it| it.index).collect());
            self.push(subject, write_records(scene, &members, encodings));
        }
        self.next_token - first_token
    }
}

fn write_records(scene: &Scene<'_>, members: &[Exception], encodings: &mut Encodings) -> Payload {
    // The client's learned tables may have moved on by the time that this arrives.
    let (Scene { world, snapshot, built_in: model, .. }, mut items, mut costs) =
        (*scene, Vec::new(), Vec::new());
    for member in members {
        let baseline = Baseline { gap: 0, ..member.recipe.baseline };
        let baseline = match world.first_change_after(member.index, baseline.snapshot) {
            _ if baseline.snapshot > member.known => Baseline::default(),
            Some(changed) if changed < snapshot => Baseline::default(),
            _ => baseline,
        };
        let Exception { index, removal, recipe, .. } = member.against(baseline, scene);
        let at = match removal {
            Some(kind) => encodings.bare(index, kind),
            None => encodings.single(world, model, index, recipe),
        };
        items.push(Item {
            records: at..at + 1,
            common: baseline,
            group: None,
            passes_no_mover: false,
            leads: false,
        });
        let entity = world.entity(index).filter(|_| removal.is_none());
        costs.extend(entity.map(|entity| (entity, encodings.costs_of(at as usize).to_vec())));
    }
    let header = Header {
        snapshot,
        tables: 0,
        absence: Absence::Unknown,
        reliance: 0,
        indexes: Index::FIRST..Index::FIRST,
    };
    let framing =
        Framing { header, has_short_snapshot: false, is_chained: false, packet_bytes: usize::MAX };
    let mut outbox = Outbox::default();
    Packer::new(&mut outbox, encodings, model, framing).pack(&items, |_| 0..0);
    Payload { bytes: outbox.bits.as_bytes().to_vec(), costs }
}
