//! Gives a client's copy of the world arbitrary snapshots, with no link in the way.

use super::receiving::Receiver;
use super::snapshots::{Cadence, SnapshotId};
use crate::Schema;

const WORLD_BYTES: usize = 4 << 20;

/// `input` is a run of a kind of message, a length and that many bytes. After each, everything in
/// the world is read.
#[doc(hidden)]
pub fn fuzz_snapshots(schema: &Schema, mut input: &[u8]) {
    let mut receiver = Receiver::new(schema, Cadence { ticks_per_snapshot: 2 }, WORLD_BYTES);
    let mut arrival = crate::link::Arrival::default();
    while let [kind, length, rest @ ..] = input {
        let bytes;
        (bytes, input) = rest.split_at(rest.len().min(usize::from(*length)));
        match kind % 16 {
            // A client ends the connection on these two errors.
            0 if receiver.read_tables(bytes).is_err() => return,
            1 if receiver.read_large_part(bytes).is_err() => return,
            0 | 1 => {}
            2 => receiver.restart(),
            _ => {
                arrival.sequence = (arrival.sequence + u64::from(kind % 16)).saturating_sub(6);
                _ = receiver.take_packet(bytes, arrival, drop);
            }
        }
        if kind & 16 == 0 {
            while receiver.poll_change().is_some() {}
            while receiver.poll_snapshot().is_some() {}
        }
        read_all(&receiver, SnapshotId::MAX);
        read_all(
            &receiver,
            receiver.newest().unwrap_or_default().saturating_sub(u64::from(kind >> 5)),
        );
    }
}

fn read_all(receiver: &Receiver, snapshot: SnapshotId) {
    for entity in receiver.entities(snapshot).take(8) {
        receiver.owner(entity).map(|owner| receiver.owned_by(owner).count());
        receiver
            .confirmed(entity, snapshot)
            .map(|snapshot| receiver.confirmed_after(entity, snapshot));
        for component in receiver.components(entity, snapshot) {
            let info = receiver.layout.info(component);
            let values =
                receiver.with_words(entity, component, snapshot, |words| info.values(words));
            assert!(values.is_some(), "a component that is listed must be there");
        }
    }
}
