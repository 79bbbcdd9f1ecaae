use anyhow::{Context, Result, ensure};
use tickwire::replication::{ReplicationOptions, Resend, Visibility};
use tickwire::{Client, Entity, PlayerId, Replicate, Schema, Server, ServerBuilder};

use super::body::Rotation;
use super::{read_changes, reader};
use crate::ours::Game;
use crate::worlds::check_position;
use crate::worlds::soak::{RATE_HZ, Soak};

const IDENTITY: [f32; 4] = [0.0, 0.0, 0.0, 1.0];

/// One of the 2¹⁶ values is left unused, so that zero is exact.
const STEP: f32 = 2000.0 / 65534.0;

#[derive(Replicate)]
struct Position(#[replicate(range = -1000.0..=1000.0, bits = 16)] [f32; 3]);

pub struct SoakGame {
    world: Soak,
    entities: Vec<Entity>,
}

impl SoakGame {
    pub fn new() -> Self {
        Self { world: Soak::new(), entities: Vec::new() }
    }
}

impl Game for SoakGame {
    fn server(&self) -> Result<ServerBuilder> {
        let schema = Schema::builder().component::<Position>().component::<Rotation>().build()?;
        let replication = ReplicationOptions::default().resend(Resend::OnLoss);
        Ok(Server::builder(schema).tick_rate(RATE_HZ).replication(replication))
    }

    fn start(&mut self, server: &mut Server, players: &[PlayerId]) -> Result<()> {
        for &position in &self.world.positions {
            let entity = server.spawn();
            server.set_visibility(entity, Visibility::OWNER)?;
            server.set(entity, &Position(position))?;
            server.set(entity, &Rotation(IDENTITY))?;
            self.entities.push(entity);
        }
        for (client, &player) in players.iter().enumerate() {
            Soak::view(client).for_each(|index| server.reveal(player, self.entities[index]));
        }
        Ok(())
    }

    fn advance(&mut self) {
        self.world.advance();
    }

    fn write(&mut self, server: &mut Server) -> Result<()> {
        for index in self.world.moved.clone() {
            server.set(self.entities[index], &Position(self.world.positions[index]))?;
        }
        Ok(())
    }

    fn read(client: &mut Client) {
        read_changes(client, &[reader::<Position>(client), reader::<Rotation>(client)]);
    }

    fn check(&self, _: &Server, client_index: usize, client: &Client) -> Result<()> {
        super::check_count(client, Soak::view(client_index).len())?;
        for index in Soak::view(client_index) {
            let entity = self.entities[index];
            let seen = client.get::<Position>(entity).zip(client.get::<Rotation>(entity));
            let (position, rotation) =
                seen.with_context(|| format!("entity {index} is missing"))?;
            check_position(position.0, self.world.positions[index], STEP)?;
            ensure!(rotation.0 == IDENTITY, "entity {index} has turned");
        }
        Ok(())
    }
}
