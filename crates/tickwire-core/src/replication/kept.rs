//! A snapshot kept for reading, with all that reading it needs.

use std::sync::Arc;

use super::archetype::{self, Archetypes, generation_of, owner_of};
use super::blobs::Blobs;
use super::codec::decode::{Decoder, Observer, Scratch};
use super::codec::encode::Recipe;
use super::codec::header::Header;
use super::codec::model::Model;
use super::codec::sink::Cost;
use super::codec::step::RecordKind;
use super::decoded::{DecodedField, DecodedRecord, DecodedRemoval, DecodedSnapshot};
use super::indexes::Index;
use super::layout::RowLayout;
use super::receiving::DEFAULT_WORLD_BYTES;
use super::receiving::packet::ReadRecord;
use super::receiving::table::Replicas;
use super::snapshots::{Cadence, HISTORY_SNAPSHOTS, SnapshotId};
use super::tolerance;
use super::world::EntityStore;
use crate::wire::{BitReader, WireError};

/// The packets of one snapshot to one player, from [`Server::keep_snapshot`].
///
/// It has its own copy of the schema, code tables and baselines, so it can be decoded at any later
/// time and on any thread.
///
/// [`Server::keep_snapshot`]: crate::Server::keep_snapshot
#[derive(Clone, Debug)]
pub struct KeptSnapshot {
    packets: Vec<Vec<u8>>,
    snapshot: SnapshotId,
    cadence: Cadence,
    layout: RowLayout,
    model: Arc<Model>,
    archetypes: Archetypes,
    blobs: Blobs,
    baselines: Replicas,
}

/// Each cost, with the position at which its bits end.
#[derive(Default)]
struct Charges(Vec<(Cost, usize)>);

impl Observer for Charges {
    fn charge(&mut self, cost: Cost, position_bits: usize) {
        self.0.push((cost, position_bits));
    }
}

impl KeptSnapshot {
    pub(super) fn new<'a>(
        world: &EntityStore,
        cadence: Cadence,
        model: Arc<Model>,
        packets: impl Iterator<Item = &'a [u8]>,
        recipes: impl Iterator<Item = (Index, Recipe)>,
    ) -> Self {
        let mut kept = Self {
            packets: packets.map(<[u8]>::to_vec).collect(),
            snapshot: world.open_snapshot(),
            cadence,
            layout: world.layout.clone(),
            model,
            archetypes: world.archetypes.clone(),
            blobs: Blobs::default(),
            baselines: Replicas::default(),
        };
        let mut copy = Vec::new();
        kept.baselines.advance(kept.snapshot, &kept.archetypes, &mut kept.blobs);
        for (index, Recipe { baseline, clearance, .. }) in recipes {
            for snapshot in [baseline.older(), baseline.snapshot] {
                let row = world.row_in(index, snapshot);
                if row.is_empty() {
                    continue;
                }
                let parts = &world.archetypes.get(world.archetypes.seen_as(row, clearance)).parts;
                let mut components = Vec::from_iter(parts.iter().map(|part| part.component));
                let shape = kept.archetypes.intern(&world.layout, &mut components);
                copy.clear();
                copy.extend(archetype::header(shape, generation_of(row), owner_of(row)));
                for (part, words) in parts.iter().map(|part| (part, &row[part.words()])) {
                    match part.is_sized {
                        true => copy.push(kept.blobs.insert(world.blobs.get(words[0]), snapshot)),
                        false => copy.extend(words),
                    }
                }
                let at = kept.baselines.position_or_new(index.into());
                kept.baselines.insert(at, snapshot, &copy, &kept.archetypes, &mut kept.blobs);
            }
        }
        (0..HISTORY_SNAPSHOTS).for_each(|snapshot| kept.baselines.sort(SnapshotId(snapshot)));
        kept
    }

    /// The snapshot's part of each datagram.
    pub fn packets(&self) -> impl Iterator<Item = &[u8]> {
        self.packets.iter().map(Vec::as_slice)
    }

    /// Reads all of the snapshot's packets.
    pub fn decode(&self) -> DecodedSnapshot {
        self.decode_all(self.packets())
    }

    /// Reads bytes as one of this snapshot's packets. If they are cut short or damaged, the result
    /// has what came before that, and the cause.
    pub fn decode_packet(&self, packet: &[u8]) -> DecodedSnapshot {
        self.decode_all([packet].into_iter())
    }

    fn decode_all<'a>(&self, packets: impl Iterator<Item = &'a [u8]>) -> DecodedSnapshot {
        let mut decoded = DecodedSnapshot::default();
        let (mut archetypes, mut blobs) = (self.archetypes.clone(), self.blobs.clone());
        for packet in packets {
            decoded.size_bytes += packet.len();
            if let Err(error) = self.read(packet, &mut archetypes, &mut blobs, &mut decoded) {
                decoded.error = Some(error.to_string());
            }
        }
        decoded
    }

    fn read(
        &self,
        packet: &[u8],
        archetypes: &mut Archetypes,
        blobs: &mut Blobs,
        decoded: &mut DecodedSnapshot,
    ) -> Result<(), WireError> {
        let mut reader = BitReader::new(packet);
        let mut header = Header::read_start(&mut reader, Some(self.snapshot))?;
        decoded.tick = Some(self.cadence.tick_of(header.snapshot));
        let (mut scratch, mut records) = (Scratch::default(), Vec::new());
        let mut decoder = Decoder {
            layout: &self.layout,
            model: &self.model,
            archetypes,
            blobs,
            scratch: &mut scratch,
            reader,
            snapshot: header.snapshot,
            is_large: false,
            observer: Charges::default(),
            room_words: DEFAULT_WORLD_BYTES / 8,
        };
        let result = decoder.read_records(&mut header, &self.baselines, true, &mut records);
        let receipt = decoder.observer.0;
        // The first entry is the packet's header, and each other's bits start where the last ended.
        let mut costs = receipt.windows(2).map(|pair| (pair[1].0, pair[0].1, pair[1].1)).peekable();
        for record in &records {
            // A cost of no bits at a record's end is its own, unless it is the next record's step.
            let is_own = |&(cost, start, end): &(Cost, usize, usize)| {
                end <= record.end_bits && (cost != Cost::Header || start < record.end_bits)
            };
            let own = std::iter::from_fn(|| costs.next_if(is_own));
            let own: Vec<_> = own.map(|(cost, start, end)| (cost, end - start)).collect();
            match record.kind {
                RecordKind::Held => decoded.held_back += 1,
                RecordKind::Despawned | RecordKind::Hidden => {
                    decoded.removals.push(DecodedRemoval {
                        index: record.handle.index.0,
                        is_hidden: record.kind == RecordKind::Hidden,
                    })
                }
                _ => {
                    let row = &scratch.rows[record.row.clone()];
                    self.describe(record, (row, archetypes, blobs), &own, decoded);
                }
            }
        }
        result
    }

    fn describe(
        &self,
        record: &ReadRecord,
        (row, archetypes, blobs): (&[i64], &Archetypes, &Blobs),
        costs: &[(Cost, usize)],
        decoded: &mut DecodedSnapshot,
    ) {
        for &(cost, _) in costs {
            let (component, baseline) = match cost {
                Cost::Difference(component) => {
                    (component, Some(self.cadence.tick_of(record.baseline)))
                }
                Cost::Whole(component) => (component, None),
                _ => continue,
            };
            let Some(part) = archetypes.of(row).part(component) else { continue };
            let (info, layout) =
                (self.layout.info(component), &self.layout.components[usize::from(component)]);
            let mut words =
                if part.is_sized { blobs.get(row[part.words().start]) } else { &row[part.words()] }
                    .to_vec();
            if part.has_lines() {
                words.truncate(layout.value_width);
                tolerance::show(layout, &row[part.words()], self.snapshot, &mut words);
            }
            let mut field_bits = vec![0; layout.fields.len()];
            for &(cost, bits) in costs {
                match cost {
                    Cost::Field(field) if layout.fields.contains(&(field as usize)) => {
                        field_bits[field as usize - layout.fields.start] += bits
                    }
                    Cost::Mask(bundle)
                        if self.layout.bundles[bundle as usize].component == component =>
                    {
                        let lanes =
                            &self.layout.lanes[self.layout.bundles[bundle as usize].lanes.clone()];
                        let takers = lanes.iter().cycle().take(bits);
                        takers.for_each(|lane| {
                            field_bits[lane.field as usize - layout.fields.start] += 1
                        });
                    }
                    _ => {}
                }
            }
            let fields = info.fields().iter().zip(info.values(&words)).zip(&field_bits);
            decoded.records.push(DecodedRecord {
                entity: record.handle.index.entity(generation_of(row)),
                component: info.name().to_owned(),
                baseline,
                bits: field_bits.iter().sum(),
                fields: fields
                    .map(|((field, value), &bits)| DecodedField {
                        name: field.name().to_owned(),
                        value,
                        bits,
                    })
                    .collect(),
            });
        }
    }
}
