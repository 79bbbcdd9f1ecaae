//! Names the cause of a desync, from a client's account of what it did since the last agreement.

use std::collections::BTreeMap;

use super::classes::{ClassSet, ObjectState};
use super::id::{IdSet, Unit};
use super::patch::read_class;
use super::world::ObjectChange;
use super::{DesyncReport, ObjectId, World};
use crate::schema::Schema;
use crate::wire::{BitReader, BitWriter, WireError};
use crate::{PlayerId, Tick};

/// An account stops after this many bytes. Its start is what names the cause.
const MAX_BYTES: usize = 32 * 1024;
const MAX_DECODED_WORDS: usize = 1 << 20;
pub(super) const MAX_FOLLOWERS: usize = 32;

/// The stretch of a desync that a report is about.
#[derive(Debug)]
pub(super) struct Suspects {
    pub(super) unit: Unit,
    /// The units that differed at `noticed_tick`.
    pub(super) units: IdSet,
    pub(super) noticed_tick: Tick,
    pub(super) repair_tick: Tick,
    pub(super) streamed: ClassSet,
}

impl Suspects {
    fn objects(&self, world: &World, agreed: Tick) -> Option<IdSet> {
        world.changed_within((agreed, self.noticed_tick), self.unit, &self.units)
    }

    fn covers(&self, change: &ObjectChange) -> bool {
        let is_hashed = |state: &ObjectState| !self.streamed.contains(state.class);
        change.tick <= self.noticed_tick && change.before.iter().chain(&change.after).any(is_hashed)
    }
}

/// What a client's simulation did to the suspects, in order.
#[derive(Debug)]
pub(super) struct Evidence {
    agreed_tick: Tick,
    changes: Vec<(Tick, ObjectId, Option<ObjectState>)>,
    is_complete: bool,
}

impl Evidence {
    pub(super) fn write(world: &World, agreed: Tick, suspects: &Suspects, writer: &mut BitWriter) {
        writer.write_unsigned(agreed.0);
        let past =
            suspects.objects(world, agreed).and_then(|ids| world.changes_after(agreed, &ids));
        let mut is_complete = past.is_some();
        for change in past.iter().flat_map(|past| &past.0).filter(|change| suspects.covers(change))
        {
            let start_bits = writer.len_bits();
            writer.write_unsigned(change.tick.0 - agreed.0);
            writer.write(change.id.to_bits(), 64);
            writer.write_bit(change.after.is_some());
            if let Some(ObjectState { class, group, words }) = &change.after {
                writer.write_unsigned((*class).into());
                writer.write(group.to_bits(), 64);
                let info = &world.catalog.schema.components()[usize::from(*class)];
                info.encode(None, words, writer, &mut |_, _| {});
            }
            if writer.len_bits() > MAX_BYTES * 8 {
                writer.truncate(start_bits);
                is_complete = false;
                break;
            }
        }
        writer.write_unsigned(0);
        writer.write_bit(is_complete);
    }

    pub(super) fn read(reader: &mut BitReader<'_>, schema: &Schema) -> Result<Self, WireError> {
        let agreed_tick = Tick(reader.read_unsigned()?);
        let (mut changes, mut word_count) = (Vec::new(), 0);
        while let ticks @ 1.. = reader.read_unsigned()? {
            let id = ObjectId::from_bits(reader.read(64)?);
            let state = reader.read_bit()?.then(|| read_state(reader, schema)).transpose()?;
            word_count += state.as_ref().map_or(0, |state| state.words.len());
            if word_count > MAX_DECODED_WORDS || reader.position_bits() > MAX_BYTES * 8 {
                return Err(WireError::Invalid("too long an account of a desync"));
            }
            changes.push((agreed_tick + ticks, id, state));
        }
        Ok(Self { agreed_tick, changes, is_complete: reader.read_bit()? })
    }

    /// Compares the account with what the server's `world` did.
    pub(super) fn judge(
        &self,
        world: &World,
        suspects: &Suspects,
        player: PlayerId,
    ) -> DesyncReport {
        let mut report = DesyncReport {
            player,
            agreed_tick: self.agreed_tick,
            repair_tick: suspects.repair_tick,
            cause: None,
            followers: Vec::new(),
            follower_count: 0,
        };
        self.replay(world, suspects, &mut report);
        report
    }

    /// Plays both accounts forward from the state that they agreed on.
    fn replay(&self, world: &World, suspects: &Suspects, report: &mut DesyncReport) -> Option<()> {
        let mut ids = suspects.objects(world, self.agreed_tick)?;
        ids.extend(self.changes.iter().map(|change| change.1));
        let (own_changes, mut ours) = world.changes_after(self.agreed_tick, &ids)?;
        let mut theirs = ours.clone();
        let mut ticks = BTreeMap::<Tick, (Vec<_>, Vec<_>)>::new();
        for (tick, id, state) in &self.changes {
            ticks.entry(*tick).or_default().0.push((*id, state));
        }
        // An account that was cut short says nothing by leaving a change out.
        let last_told = self.changes.last().map_or(self.agreed_tick, |change| change.0);
        for change in own_changes.iter().filter(|change| suspects.covers(change)) {
            ticks.entry(change.tick).or_default().1.push((change.id, &change.after));
        }
        let mut differing = IdSet::default();
        for (tick, (their_changes, mut our_changes)) in ticks {
            theirs.extend(their_changes.iter().map(|&(id, state)| (id, state.clone())));
            ours.extend(our_changes.iter().map(|&(id, state)| (id, state.clone())));
            if !self.is_complete && tick >= last_told {
                our_changes.clear();
            }
            for (id, _) in their_changes.into_iter().chain(our_changes) {
                let (expected, found) = (ours[&id].as_ref(), theirs[&id].as_ref());
                let Some(difference) = world.catalog.difference(tick, id, expected, found) else {
                    continue;
                };
                if differing.insert(id) {
                    report.add(difference);
                }
            }
        }
        Some(())
    }
}

fn read_state(reader: &mut BitReader<'_>, schema: &Schema) -> Result<ObjectState, WireError> {
    let class = read_class(reader, schema)?;
    let group = ObjectId::from_bits(reader.read(64)?);
    let mut words = Vec::new();
    schema.components()[usize::from(class)].decode(None, reader, &mut words, &mut |_, _| {})?;
    Ok(ObjectState { class, group, words })
}

impl DesyncReport {
    fn add(&mut self, difference: super::Difference) {
        if self.cause.is_none() {
            self.cause = Some(difference);
            return;
        }
        self.follower_count += 1;
        if self.followers.len() < MAX_FOLLOWERS {
            self.followers.push(difference.object);
        }
    }
}
