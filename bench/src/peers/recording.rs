//! A recording as components that hold quantized values, sent as varints with no length.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::rc::Rc;

use anyhow::{Result, ensure};
use bevy::prelude::{App, Component, DetectChangesMut, Entity, EntityRef, EntityWorldMut, World};
use bevy_replicon::postcard_utils;
use bevy_replicon::prelude::{AppRuleExt, RuleFns};

use super::{Game, Library};
use crate::worlds::recording::{Event, Precision, RATE_HZ, Recording};

const MAX_FIELDS: usize = 16;
const SLOTS: [Slot; 4] = [Slot::of::<0>(), Slot::of::<1>(), Slot::of::<2>(), Slot::of::<3>()];

type Steps = [i32; MAX_FIELDS];

thread_local! {
    /// How many fields each slot has. A game's types would say so; these functions cannot capture
    /// it.
    static WIDTHS: Cell<[usize; SLOTS.len()]> = const { Cell::new([0; SLOTS.len()]) };
}

#[derive(Component, PartialEq)]
struct Part<const SLOT: usize>(Steps);

/// Stands one of the recording's components in a Rust type.
struct Slot {
    register: fn(&mut App),
    write: fn(EntityWorldMut, Steps),
    read: fn(EntityRef) -> Option<Steps>,
}

impl Slot {
    const fn of<const SLOT: usize>() -> Self {
        Self {
            register: register::<SLOT>,
            write: |mut entity, steps| match entity.get_mut::<Part<SLOT>>() {
                Some(mut part) => _ = part.set_if_neq(Part(steps)),
                None => _ = entity.insert(Part::<SLOT>(steps)),
            },
            read: |entity| Some(entity.get::<Part<SLOT>>()?.0),
        }
    }
}

fn register<const SLOT: usize>(app: &mut App) {
    app.replicate_with(RuleFns::<Part<SLOT>>::new(
        |_, part, message| {
            let mut fields = part.0[..WIDTHS.get()[SLOT]].iter();
            Ok(fields.try_for_each(|steps| postcard_utils::to_extend_mut(steps, message))?)
        },
        |_, message| {
            let mut part = Part([0; MAX_FIELDS]);
            for steps in &mut part.0[..WIDTHS.get()[SLOT]] {
                *steps = postcard_utils::from_buf(message)?;
            }
            Ok(part)
        },
    ));
}

fn step((_, precision): &(String, Precision)) -> f64 {
    precision.step.unwrap_or(1.0)
}

pub struct RecordingGame {
    recording: Rc<Recording>,
    played_ticks: usize,
    entities: BTreeMap<u64, Entity>,
}

impl RecordingGame {
    pub fn new(recording: Rc<Recording>) -> Result<Self> {
        let mut widths = [0; SLOTS.len()];
        for (slot, (name, columns)) in recording.components.iter().enumerate() {
            ensure!(
                slot < SLOTS.len() && columns.len() <= MAX_FIELDS,
                "`{name}` does not fit: the peer takes {} components of up to {MAX_FIELDS} fields",
                SLOTS.len()
            );
            widths[slot] = columns.len();
        }
        WIDTHS.set(widths);
        Ok(Self { recording, played_ticks: 0, entities: BTreeMap::new() })
    }

    fn columns(&self, component: usize) -> &[(String, Precision)] {
        &self.recording.columns[self.recording.components[component].1.clone()]
    }

    fn quantize(&self, component: usize, cells: &[f64]) -> Steps {
        let mut all = [0; MAX_FIELDS];
        for (steps, (cell, column)) in all.iter_mut().zip(cells.iter().zip(self.columns(component)))
        {
            *steps = (cell / step(column) + 0.5f64.copysign(*cell)) as i32;
        }
        all
    }

    fn cells(&self, entity: EntityRef) -> Vec<f64> {
        let cells = |component: usize| {
            let steps = (SLOTS[component].read)(entity).into_iter().flatten();
            steps.zip(self.columns(component)).map(|(steps, it)| f64::from(steps) * step(it))
        };
        (0..self.recording.components.len()).flat_map(cells).collect()
    }
}

impl Game for RecordingGame {
    fn rate_hz(&self) -> f64 {
        RATE_HZ
    }

    fn register(&self, app: &mut App) {
        SLOTS[..self.recording.components.len()].iter().for_each(|slot| (slot.register)(app));
    }

    fn start<L: Library>(&mut self, _: &mut World) {}

    fn advance(&mut self) {
        self.played_ticks += 1;
    }

    fn write<L: Library>(&mut self, server: &mut World) {
        for event in &self.recording.ticks[self.played_ticks - 1] {
            match *event {
                Event::Spawn(id) => {
                    self.entities.insert(id, server.spawn(L::marker()).id());
                }
                Event::Set(id, component, ref cells) => {
                    let steps = self.quantize(component, cells);
                    (SLOTS[component].write)(server.entity_mut(self.entities[&id]), steps);
                }
                Event::Despawn(id) => {
                    self.entities.remove(&id).map(|entity| server.despawn(entity));
                }
            }
        }
    }

    fn check(&self, _: usize, client: &mut World) -> Result<()> {
        super::check_count(client, self.recording.last.len())?;
        let seen = |(&id, &entity)| Some((id, self.cells(super::copy_of(client, entity)?)));
        self.recording.check(&self.entities.iter().filter_map(seen).collect())
    }
}
