use std::collections::BTreeMap;
use std::rc::Rc;

use anyhow::{Context, Result};
use tickwire::schema::{ComponentId, Field, Value};
use tickwire::{Client, Entity, PlayerId, Schema, Server, ServerBuilder};

use crate::ours::Game;
use crate::worlds::recording::{Event, Precision, RATE_HZ, Recording};

pub struct RecordingGame {
    recording: Rc<Recording>,
    played_ticks: usize,
    components: Vec<ComponentId>,
    entities: BTreeMap<u64, Entity>,
    values: Vec<Value>,
}

impl RecordingGame {
    pub fn new(recording: Rc<Recording>) -> Self {
        let (components, entities, values) = Default::default();
        Self { recording, played_ticks: 0, components, entities, values }
    }
}

fn field((name, precision): &(String, Precision)) -> Field {
    let field = precision.step.map_or(Field::integer(name), |step| Field::float(name).step(step));
    precision.wrap.into_iter().fold(field, Field::wrap)
}

impl Game for RecordingGame {
    fn server(&self) -> Result<ServerBuilder> {
        let mut schema = Schema::builder();
        for (name, columns) in &self.recording.components {
            let fields = self.recording.columns[columns.clone()].iter().map(field);
            schema = schema.dynamic_component(name, fields);
        }
        Ok(Server::builder(schema.build()?).tick_rate(RATE_HZ))
    }

    fn start(&mut self, server: &mut Server, _: &[PlayerId]) -> Result<()> {
        let names = self.recording.components.iter().map(|(name, _)| name);
        self.components = names.filter_map(|name| server.schema().component_named(name)).collect();
        Ok(())
    }

    fn advance(&mut self) {
        self.played_ticks += 1;
    }

    fn write(&mut self, server: &mut Server) -> Result<()> {
        for event in &self.recording.ticks[self.played_ticks - 1] {
            match event {
                Event::Spawn(id) => {
                    self.entities.insert(*id, server.spawn());
                }
                Event::Set(id, component, cells) => {
                    self.values.clear();
                    self.values.extend(cells.iter().copied().map(Value::Float));
                    let (entity, component) = (self.entities[id], self.components[*component]);
                    server.set_values(entity, component, &self.values)?;
                }
                Event::Despawn(id) => {
                    server.despawn(self.entities.remove(id).context("it was never spawned")?);
                }
            }
        }
        Ok(())
    }

    fn read(client: &mut Client) {
        super::read_values(client);
    }

    fn check(&self, _: &Server, _: usize, client: &Client) -> Result<()> {
        super::check_count(client, self.recording.last.len())?;
        let cells = |entity| {
            let values = self.components.iter().filter_map(|&it| client.values(entity, it));
            values.flatten().filter_map(|value| value.as_f64()).collect()
        };
        self.recording.check(&self.entities.iter().map(|(&id, &it)| (id, cells(it))).collect())
    }
}
