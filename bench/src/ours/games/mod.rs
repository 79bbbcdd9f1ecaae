//! Each world as a game on Tickwire.

#[cfg(feature = "asteroids")]
pub mod asteroids;
pub mod body;
pub mod circling;
pub mod exceptions;
pub mod recording;
pub mod skirmish;
pub mod soak;
pub mod town;

use std::hint::black_box;

use anyhow::{Result, ensure};
use tickwire::schema::ComponentId;
use tickwire::{Change, Client, Entity, Replicate};

/// A component's id, and how to get its value as the game's own type.
pub type Reader = (Option<ComponentId>, fn(&Client, Entity));

pub fn reader<T: Replicate>(client: &Client) -> Reader {
    (client.component_id::<T>(), |client, entity| _ = black_box(client.get::<T>(entity)))
}

pub fn read_changes(client: &mut Client, readers: &[Reader]) {
    while let Some(change) = client.poll_change() {
        if let Change::Changed(entity, component) = change {
            let reader = readers.iter().find(|(id, _)| *id == Some(component));
            reader.expect("each component has a reader").1(client, entity);
        }
    }
}

/// As a tool does, which has no type for them.
pub fn read_values(client: &mut Client) {
    while let Some(change) = client.poll_change() {
        if let Change::Changed(entity, component) = change {
            black_box(client.values(entity, component));
        }
    }
}

pub fn check_count(client: &Client, expected: usize) -> Result<()> {
    let count = client.entities().count();
    ensure!(count == expected, "it has {count} entities, not {expected}");
    Ok(())
}
