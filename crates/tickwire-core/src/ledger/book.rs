//! The ledger's tables and totals.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, HashSet};
use std::time::Duration;

use super::forecast::Forecast;
use super::received::Received;
use super::row::{OTHERS, Row, Tally, listed, remainder, sum_bits};
use crate::schema::Schema;
use crate::{Entity, PlayerId};

/// The row that the component, field and entity tables each give to record headers.
const RECORD_HEADERS: &str = "(record headers)";

/// This many departed players or entities, the dearest, keep a row each. The rest are summed.
const MAX_DEPARTED_ROWS: usize = 1024;

/// Bits that belong to no record and no call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Overhead {
    /// With the padding to a whole byte.
    SnapshotHeaders,
    Removals,
    CodeTables,
    /// Packet headers: sequence numbers and acks.
    Acks,
    Resends,
    /// Message framing and the session's own messages.
    Messages,
    Inputs,
    Edits,
    Hashes,
    Repairs,
    Rota,
    /// Of a whole mirrored world.
    Copies,
    Transport,
    Feeds,
    KillCams,
    Successors,
}

const OVERHEAD_NAMES: [&str; 16] = [
    "snapshot headers",
    "removals",
    "code tables",
    "acks",
    "resends",
    "messages",
    "inputs",
    "edits",
    "hashes",
    "repairs",
    "rota",
    "copies",
    "transport overhead",
    "spectators",
    "kill-cams",
    "successors",
];

/// What records have cost, indexed as the schema lists components, fields and subfields.
#[derive(Clone, Debug, Default)]
pub(crate) struct RecordCosts {
    pub(crate) headers: Tally,
    pub(crate) components: Vec<Tally>,
    pub(crate) fields: Vec<Tally>,
    pub(crate) subfields: Vec<Tally>,
    pub(crate) whole: u64,
    pub(crate) difference: u64,
}

/// Where a server's bandwidth has gone, in bits.
///
/// The component, field and entity tables are three partitions of the same records, and each has
/// a row for record headers.
#[derive(Clone, Debug)]
pub struct Ledger {
    component_names: Vec<String>,
    field_names: Vec<String>,
    /// Those of compound fields, each with its index.
    subfield_names: Vec<(usize, String)>,
    call_names: Vec<String>,
    call_field_names: Vec<String>,
    pub(crate) records: RecordCosts,
    calls: Vec<Tally>,
    /// Each message's subfields and then its envelope, and where each message starts among them.
    call_fields: Vec<Tally>,
    first_call_fields: Vec<usize>,
    overhead: [Tally; OVERHEAD_NAMES.len()],
    entities: Option<Roster<Entity>>,
    connections: Roster<PlayerId>,
    pub(crate) received: Received,
    pub(crate) forecast: Forecast,
    pub(crate) elapsed: Duration,
}

/// A table whose subjects come and go.
#[derive(Clone, Debug)]
struct Roster<K> {
    rows: BTreeMap<K, Tally>,
    /// The departed who have a row, cheapest first.
    departed: BinaryHeap<Reverse<(u64, K)>>,
    others: Tally,
}

impl<K: Copy + Ord + ToString> Roster<K> {
    fn new() -> Self {
        Self { rows: BTreeMap::new(), departed: BinaryHeap::new(), others: Tally::default() }
    }

    /// Gives the one who has lost their row for it, if anyone has.
    fn depart(&mut self, key: &K) -> Option<K> {
        self.departed.extend(self.rows.get(key).map(|row| Reverse((row.bits, *key))));
        if self.departed.len() <= MAX_DEPARTED_ROWS {
            return None;
        }
        let Reverse((_, cheapest)) = self.departed.pop()?;
        let row = self.rows.remove(&cheapest)?;
        self.others.add(row.bits, row.count);
        Some(cheapest)
    }

    fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        let others = (self.others.bits > 0).then(|| self.others.named(OTHERS));
        self.rows.iter().map(|(key, tally)| tally.named(key.to_string())).chain(others)
    }
}

impl Ledger {
    pub(crate) fn new(schema: &Schema, by_entity: bool) -> Self {
        let (components, messages) = (schema.components(), schema.messages());
        let component_names = distinct(components.iter().map(|it| it.name().into()));
        let field_names = distinct(components.iter().flat_map(|component| {
            component.fields().iter().map(|field| format!("{}.{}", component.name(), field.name()))
        }));
        let (subfield_names, is_listed): (Vec<_>, Vec<_>) =
            components.iter().flat_map(|it| it.subfield_names()).unzip();
        let listed_subfields = (0..is_listed.len()).filter(|&at| is_listed[at]);
        let subfield_names =
            distinct(listed_subfields.clone().map(|at| subfield_names[at].clone()));
        let call_field_names = distinct(messages.iter().flat_map(|message| {
            let envelope = format!("{} (envelope)", message.name());
            message.subfield_names().map(|(name, _)| name).chain([envelope])
        }));
        let first_call_fields = messages.iter().scan(0, |next, message| {
            Some(std::mem::replace(next, *next + message.subfield_count() + 1))
        });
        let call_names: Vec<String> = messages.iter().map(|it| it.name().into()).collect();
        Self {
            records: RecordCosts {
                components: vec![Tally::default(); component_names.len()],
                fields: vec![Tally::default(); field_names.len()],
                subfields: vec![Tally::default(); is_listed.len()],
                ..RecordCosts::default()
            },
            calls: vec![Tally::default(); call_names.len()],
            call_fields: vec![Tally::default(); call_field_names.len()],
            first_call_fields: first_call_fields.collect(),
            received: Received::new(call_names.clone()),
            component_names,
            field_names,
            subfield_names: listed_subfields.zip(subfield_names).collect(),
            call_names,
            call_field_names,
            overhead: Default::default(),
            entities: by_entity.then(Roster::new),
            connections: Roster::new(),
            forecast: Forecast::default(),
            elapsed: Duration::ZERO,
        }
    }

    pub(crate) fn charge(&mut self, kind: Overhead, bits: u64, count: u64) {
        self.overhead[kind as usize].add(bits, count);
    }

    /// Takes back bits that turned out to belong in another row.
    pub(crate) fn refund(&mut self, kind: Overhead, bits: u64) {
        let row = &mut self.overhead[kind as usize];
        row.bits = row.bits.saturating_sub(bits);
    }

    pub(crate) fn charge_call(&mut self, message_index: usize, bits: u64, count: u64) {
        self.calls[message_index].add(bits, count);
    }

    /// Itemizes bits that are also charged to the call.
    pub(crate) fn charge_call_field(
        &mut self,
        message_index: usize,
        row: usize,
        bits: u64,
        count: u64,
    ) {
        self.call_fields[self.first_call_fields[message_index] + row].add(bits, count);
    }

    pub(crate) fn snapshot_packets(&self) -> u64 {
        self.overhead[Overhead::SnapshotHeaders as usize].count
    }

    /// Files bits that are also charged by kind. `None` is a peer that never became a player.
    pub(crate) fn charge_connection(&mut self, player: Option<PlayerId>, bits: u64, packets: u64) {
        match player {
            Some(player) => self.connections.rows.entry(player).or_default().add(bits, packets),
            None => self.connections.others.add(bits, packets),
        }
    }

    /// Moves to a player's row what was sent before the peer had become that player.
    pub(crate) fn refile(&mut self, player: PlayerId, bits: u64, packets: u64) {
        self.connections.others.bits -= bits;
        self.connections.others.count -= packets;
        self.charge_connection(Some(player), bits, packets);
    }

    pub(crate) fn counts_entities(&self) -> bool {
        self.entities.is_some()
    }

    pub(crate) fn charge_entity(&mut self, entity: Entity, bits: u64, records: u64) {
        if let Some(entities) = &mut self.entities {
            entities.rows.entry(entity).or_default().add(bits, records);
        }
    }

    pub(crate) fn player_left(&mut self, player: PlayerId) {
        if let Some(summed) = self.connections.depart(&player) {
            self.received.forget(summed);
        }
    }

    pub(crate) fn entity_despawned(&mut self, entity: Entity) {
        if let Some(entities) = &mut self.entities {
            entities.depart(&entity);
        }
    }

    fn header_row(&self) -> Option<Row<'_>> {
        (self.records.headers.count > 0).then(|| self.records.headers.named(RECORD_HEADERS))
    }

    /// Records by component.
    pub fn components(&self) -> impl Iterator<Item = Row<'_>> {
        sent(&self.component_names, &self.records.components).chain(self.header_row())
    }

    /// Records by field, named `Component.field`. A field's share of the marks that say what
    /// changed is charged to it, so a field that never changes still has a cost.
    pub fn fields(&self) -> impl Iterator<Item = Row<'_>> {
        sent(&self.field_names, &self.records.fields).chain(self.header_row())
    }

    /// The fields that are lists, maps, enums, options or long arrays, by what is in them. Each
    /// one's rows add up to its row among the [`fields`](Self::fields).
    ///
    /// | Row | Bits | Count |
    /// |---|---|---|
    /// | `Bag.items[].count` | a field of the elements; a map's are `key` and `value` | values |
    /// | `Bag.items (edits)` | the length, and which elements came, went or changed | lists |
    /// | `Pose.value::Walk` | the tag, when it named this variant | tags |
    /// | `Pose.value::Walk.speed` | a field of the variant | values |
    /// | `Pose.value (marks)` | whether an enum or a struct changed | none |
    pub fn subfields(&self) -> impl Iterator<Item = Row<'_>> {
        let names = self.subfield_names.iter();
        listed(names.map(|(at, name)| (name.as_str(), self.records.subfields[*at])))
    }

    /// Records by entity. `None` unless the server was asked to keep this table.
    pub fn entities(&self) -> Option<impl Iterator<Item = Row<'_>>> {
        Some(self.entities.as_ref()?.rows().chain(self.header_row()))
    }

    /// The game's messages and remote calls by type, when first sent.
    pub fn calls(&self) -> impl Iterator<Item = Row<'_>> {
        sent(&self.call_names, &self.calls)
    }

    /// The same by field, down to [subfields](Self::subfields), with a row such as
    /// `Chat (envelope)` for each type. A message is in [`Row::REST`] until all of it is sent.
    pub fn call_fields(&self) -> impl Iterator<Item = Row<'_>> {
        let rows = || sent(&self.call_field_names, &self.call_fields);
        rows().chain(remainder(sum_bits(&self.calls), rows()))
    }

    /// What clients have sent, which is in none of the other tables and totals.
    pub fn received(&self) -> &Received {
        &self.received
    }

    /// Everything sent, by recipient.
    pub fn connections(&self) -> impl Iterator<Item = Row<'_>> {
        self.connections.rows()
    }

    /// Everything that is neither a record nor a call: snapshot headers, removals, code tables,
    /// acks, resends, messages, input feedback, mirroring and transport overhead.
    pub fn overhead(&self) -> impl Iterator<Item = Row<'_>> {
        sent(&OVERHEAD_NAMES, &self.overhead)
    }

    /// Eight times the bytes that the server's transports sent.
    pub fn total_bits(&self) -> u64 {
        self.record_bits() + sum_bits(&self.calls) + sum_bits(&self.overhead)
    }

    /// The total of the component table, which is that of the field and entity tables too.
    pub fn record_bits(&self) -> u64 {
        self.records.headers.bits + sum_bits(&self.records.components)
    }

    /// What replication has cost: records, removals, snapshot headers, padding and code tables.
    pub fn snapshot_bits(&self) -> u64 {
        let kinds = [Overhead::SnapshotHeaders, Overhead::Removals, Overhead::CodeTables];
        self.record_bits() + kinds.map(|kind| self.overhead[kind as usize].bits).iter().sum::<u64>()
    }

    /// What packets have cost whatever was in them: transport overhead, acks and snapshot headers.
    pub fn packet_overhead_bits(&self) -> u64 {
        let kinds = [Overhead::Transport, Overhead::Acks, Overhead::SnapshotHeaders];
        kinds.map(|kind| self.overhead[kind as usize].bits).iter().sum()
    }

    /// An estimate of how much of [that](Self::packet_overhead_bits) would not have been sent
    /// with twice the [`ticks_per_snapshot`](crate::ServerBuilder::ticks_per_snapshot).
    ///
    /// A tick that has a message or an ack for a player keeps its packet.
    pub fn avoidable_overhead_bits(&self) -> u64 {
        let row = |kind: Overhead| self.overhead[kind as usize];
        self.forecast.saving_bits(row(Overhead::Acks), row(Overhead::SnapshotHeaders))
    }

    /// When that overhead is more than half of all that was sent, two sentences for the game's
    /// programmer: its share, and what fewer snapshots would save.
    pub fn overhead_finding(&self) -> Option<String> {
        let (overhead, saving) = (self.packet_overhead_bits(), self.avoidable_overhead_bits());
        self.forecast.finding(self.total_bits(), overhead, saving)
    }

    /// How many records were sent as a difference from a baseline.
    pub fn difference_records(&self) -> u64 {
        self.records.difference
    }

    /// How many records were sent whole.
    pub fn whole_records(&self) -> u64 {
        self.records.whole
    }

    /// How many of the game's messages and calls were sent.
    pub fn call_count(&self) -> u64 {
        self.calls.iter().map(|call| call.count).sum()
    }

    /// The time that the totals cover.
    pub fn elapsed(&self) -> Duration {
        self.elapsed
    }

    /// The mean rate to all clients together. `None` before any time has passed.
    pub fn kbit_per_second(&self) -> Option<f64> {
        let seconds = self.elapsed.as_secs_f64();
        (seconds > 0.0).then(|| self.total_bits() as f64 / 1000.0 / seconds)
    }
}

/// Numbers a name that is taken: field `c` of `A.b` and field `b.c` of `A` are both `A.b.c`.
fn distinct(names: impl Iterator<Item = String>) -> Vec<String> {
    let mut taken = HashSet::from([RECORD_HEADERS.to_owned()]);
    let free = |name: String| {
        let numbered = (2..).map(|n| format!("{name} #{n}"));
        std::iter::once(name.clone()).chain(numbered).find(|it| taken.insert(it.clone()))
    };
    names.filter_map(free).collect()
}

fn sent<'a>(names: &'a [impl AsRef<str>], tallies: &'a [Tally]) -> impl Iterator<Item = Row<'a>> {
    listed(names.iter().map(AsRef::as_ref).zip(tallies.iter().copied()))
}
