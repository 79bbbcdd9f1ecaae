//! What a save file holds.

use redb::{Database, ReadableDatabase, ReadableTable, TableDefinition, WriteTransaction};
use tickwire_core::mirror::Stored;

/// One row. The checkpoint's first two bytes are the version of the whole save.
const CHECKPOINT: TableDefinition<(), &[u8]> = TableDefinition::new("tickwire checkpoint");

/// Edits since the checkpoint, numbered from 0.
const EDITS: TableDefinition<u64, &[u8]> = TableDefinition::new("tickwire edits");

fn begin(database: &Database) -> Result<WriteTransaction, redb::Error> {
    let mut transaction = database.begin_write()?;
    // With one phase, damage to the newest commit looks like a crash, and redb would fall back to
    // the one before without a word: an acknowledged edit would be gone.
    transaction.set_two_phase_commit(true);
    Ok(transaction)
}

pub(crate) fn read(database: &Database) -> Result<Stored, redb::Error> {
    let transaction = database.begin_read()?;
    let table = transaction.open_table(CHECKPOINT)?;
    let checkpoint = table.get(())?.map(|row| row.value().to_vec()).unwrap_or_default();
    let (table, mut edits) = (transaction.open_table(EDITS)?, Vec::new());
    for row in table.iter()? {
        edits.push(row?.1.value().to_vec());
    }
    Ok(Stored::new(checkpoint, edits))
}

pub(crate) fn append(database: &Database, edit: &[u8]) -> Result<(), redb::Error> {
    let transaction = begin(database)?;
    let mut edits = transaction.open_table(EDITS)?;
    let number = edits.last()?.map_or(0, |(last, _)| last.value() + 1);
    edits.insert(number, edit)?;
    drop(edits);
    Ok(transaction.commit()?)
}

pub(crate) fn replace(database: &Database, checkpoint: &[u8]) -> Result<(), redb::Error> {
    let transaction = begin(database)?;
    transaction.open_table(CHECKPOINT)?.insert((), checkpoint)?;
    transaction.delete_table(EDITS)?;
    transaction.open_table(EDITS)?;
    Ok(transaction.commit()?)
}
