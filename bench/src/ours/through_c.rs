//! The plain world, written and served through the C API's own functions.

use std::ffi::CStr;
use std::ptr::{null, null_mut};

use anyhow::{Result, bail};
use tickwire::{Client, Entity, PlayerId, Server, ServerBuilder, Time};
use tickwire_c::*;
use tickwire_engine::{Access, FieldOptions, Role, Session, Storage, StructField, TypeSpec, Types};

use super::games::body;
use super::games::circling::CirclingGame;
use super::{Game, Host};
use crate::worlds::circling::POSITION_STEP;

const POSITION: u32 = 0;
const ROTATION: u32 = 1;
const HEALTH: u32 = 2;

fn types() -> Types {
    let component = |name: &str, storage, size_bytes, options| {
        let (is_press, is_private, offset) = (false, false, 0);
        let field = StructField {
            name: "value".into(),
            storage,
            offset,
            size_bytes,
            options,
            is_press,
            is_private,
        };
        let role = Role::Component(Access::Everyone);
        TypeSpec { name: name.into(), role, size_bytes, fields: vec![field], position: Vec::new() }
    };
    let specs = vec![
        component("Position", Storage::F32, 12, FieldOptions::NONE.step(POSITION_STEP.into())),
        component("Rotation", Storage::Quaternion, 16, FieldOptions::NONE.bits(10)),
        component("Health", Storage::U16, 2, FieldOptions::NONE),
    ];
    Types::new(specs).expect("they are sound")
}

fn check(status: tw_status) -> Result<()> {
    if status < 0 {
        bail!("{:?}", unsafe { CStr::from_ptr(tw_error()) });
    }
    Ok(())
}

pub struct CWorld(*mut tw_world);

impl CWorld {
    fn set<T>(&self, component: u32, entities: &[tw_entity], values: &[T]) -> Result<()> {
        let (size, count) = (size_of::<T>(), entities.len().min(values.len()));
        check(unsafe {
            tw_set_many(self.0, component, entities.as_ptr(), values.as_ptr().cast(), size, count)
        })
    }
}

impl Host for CWorld {
    fn around(server: Server) -> Self {
        Self(adopt(Session::over(types(), Some(server), None)))
    }

    fn with_server<R>(&self, read: impl FnOnce(&Server) -> R) -> R {
        peek(self.0, |session| session.server().map(read)).flatten().expect("it is open")
    }

    fn run_tick<R>(&mut self, now: Time, write: impl FnOnce(&mut Self) -> R) -> R {
        let (written, seconds) = (write(self), now.since_origin().as_secs_f64());
        let mut event = tw_event { size: size_of::<tw_event>(), ..unsafe { std::mem::zeroed() } };
        check(unsafe { tw_update(self.0, seconds, null(), 0, None, null_mut()) })
            .expect("there is no step to fail");
        while unsafe { tw_poll(self.0, &mut event) } == TW_OK {}
        written
    }
}

/// Gathering the moving bodies into arrays is timed, as reading them is for Rust.
pub struct CirclingInC {
    game: CirclingGame,
    moving: Vec<tw_entity>,
    positions: Vec<[f32; 3]>,
    rotations: Vec<[f32; 4]>,
}

impl CirclingInC {
    pub fn new(game: CirclingGame) -> Self {
        Self { game, moving: Vec::new(), positions: Vec::new(), rotations: Vec::new() }
    }
}

impl Game<CWorld> for CirclingInC {
    fn server(&self) -> Result<ServerBuilder> {
        Ok(Server::builder(types().schema().clone()).tick_rate(self.game.world.rate_hz))
    }

    fn client_schema(&self, _: &Server) -> Result<tickwire::Schema> {
        Ok(body::schema().build()?)
    }

    fn start(&mut self, world: &mut CWorld, _: &[PlayerId]) -> Result<()> {
        let CirclingGame { world: circling, entities } = &mut self.game;
        for body in &circling.bodies {
            let mut entity = 0;
            check(unsafe { tw_spawn(world.0, 0, 0, &mut entity) })?;
            world.set(POSITION, &[entity], &[body.position])?;
            world.set(ROTATION, &[entity], &[body.rotation])?;
            world.set(HEALTH, &[entity], &[body.health])?;
            entities.push(Entity::from_bits(entity));
        }
        self.moving = circling.moving.iter().map(|&index| entities[index].to_bits()).collect();
        Ok(())
    }

    fn advance(&mut self) {
        self.game.advance();
    }

    fn write(&mut self, world: &mut CWorld) -> Result<()> {
        let bodies = self.game.world.moving.iter().map(|&index| &self.game.world.bodies[index]);
        self.positions.splice(.., bodies.clone().map(|body| body.position));
        self.rotations.splice(.., bodies.map(|body| body.rotation));
        world.set(POSITION, &self.moving, &self.positions)?;
        world.set(ROTATION, &self.moving, &self.rotations)
    }

    fn read(client: &mut Client) {
        CirclingGame::read(client);
    }

    fn check(&self, world: &CWorld, index: usize, client: &Client) -> Result<()> {
        world.with_server(|server| self.game.check(server, index, client))
    }
}
