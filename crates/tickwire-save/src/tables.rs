//! What a save file holds.

use redb::backends::InMemoryBackend;
use redb::{
    Builder, Database, ReadableDatabase, ReadableTable, StorageBackend, TableDefinition,
    WriteTransaction,
};
use tickwire_core::mirror::Stored;

/// One row. The checkpoint's first two bytes are the version of the whole save.
const CHECKPOINT: TableDefinition<(), &[u8]> = TableDefinition::new("tickwire checkpoint");

/// Edits since the checkpoint, numbered from 0.
const EDITS: TableDefinition<u64, &[u8]> = TableDefinition::new("tickwire edits");

/// A save is written once and read once, so caching more only takes memory.
const CACHE_BYTES: usize = 4 << 20;

pub(crate) fn builder() -> Builder {
    let mut builder = Database::builder();
    builder.set_cache_size(CACHE_BYTES);
    builder
}

fn begin(database: &Database) -> Result<WriteTransaction, redb::Error> {
    let mut transaction = database.begin_write()?;
    // With one phase, damage to the newest commit looks like a crash, and redb would fall back to
    // the one before without a word: an acknowledged edit would be gone.
    transaction.set_two_phase_commit(true);
    Ok(transaction)
}

/// redb repairs a file as it opens it, so it is given a copy.
pub(crate) fn read(bytes: &[u8]) -> Result<Stored, redb::Error> {
    let copy = InMemoryBackend::new();
    copy.set_len(bytes.len() as u64)?;
    copy.write(0, bytes)?;
    let database = builder().set_check_integrity_on_open(true).create_with_backend(copy)?;
    let transaction = database.begin_read()?;
    let table = transaction.open_table(CHECKPOINT)?;
    let checkpoint = table.get(())?.map(|row| row.value().to_vec()).unwrap_or_default();
    let (table, mut edits) = (transaction.open_table(EDITS)?, Vec::new());
    for row in table.iter()? {
        edits.push(row?.1.value().to_vec());
    }
    Ok(Stored::new(checkpoint, edits))
}

/// Adds the last edit of `content`. It goes in by its number, so a second try never doubles it.
pub(crate) fn append(database: &Database, content: &Stored) -> Result<(), redb::Error> {
    let transaction = begin(database)?;
    if let Some((number, edit)) = content.edits.iter().enumerate().next_back() {
        transaction.open_table(EDITS)?.insert(number as u64, &edit[..])?;
    }
    Ok(transaction.commit()?)
}

pub(crate) fn replace(database: &Database, content: &Stored) -> Result<(), redb::Error> {
    let transaction = begin(database)?;
    transaction.open_table(CHECKPOINT)?.insert((), &content.checkpoint[..])?;
    transaction.delete_table(EDITS)?;
    let mut edits = transaction.open_table(EDITS)?;
    for (number, edit) in (0..).zip(&content.edits) {
        edits.insert(number, &edit[..])?;
    }
    drop(edits);
    Ok(transaction.commit()?)
}
