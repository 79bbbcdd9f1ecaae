//! A Rapier world with a hill, a character and a box, and the step that both ends run on it.

use rapier2d::control::KinematicCharacterController;
use rapier2d::prelude::*;
use tickwire::prediction::{Input, Restore, Step};
use tickwire::{Replicate, Schema};

const WALK_SPEED: f32 = 3.0;
const JUMP_SPEED: f32 = 5.0;
const CHARACTER_MASS: f32 = 2.0;

/// The ground's outline: flat, up a slope, along the top, down again, and flat.
const GROUND: [(f32, f32); 6] =
    [(-5.0, 0.0), (3.0, 0.0), (7.0, 2.0), (9.0, 2.0), (13.0, 0.0), (60.0, 0.0)];

pub fn schema() -> Schema {
    let schema = Schema::builder().component::<Character>().component::<Crate>();
    schema.message::<Controls>().build().expect("these types make a valid schema")
}

#[derive(Replicate, Clone, Copy, Debug, Default, PartialEq)]
pub struct Character {
    #[replicate(step = 0.001)]
    pub x: f32,
    #[replicate(step = 0.001)]
    pub y: f32,
    #[replicate(step = 0.01)]
    pub rising_speed: f32,
    pub is_grounded: bool,
}

/// The box that the character pushes.
#[derive(Replicate, Clone, Copy, Debug, Default, PartialEq)]
pub struct Crate {
    #[replicate(step = 0.001)]
    pub position: [f32; 2],
    #[replicate(step = 0.001)]
    pub radians: f32,
    #[replicate(step = 0.01)]
    pub velocity: [f32; 2],
    #[replicate(step = 0.01)]
    pub spin: f32,
}

#[derive(Replicate, Clone, Copy, Debug, Default)]
pub struct Controls {
    pub walk: i8,
    pub jump: bool,
}

impl Input for Controls {
    fn repeat(&self) -> Self {
        Self { jump: false, ..*self }
    }

    fn merge(&mut self, unplayed: &Self) {
        self.jump |= unplayed.jump;
    }
}

pub struct Physics {
    world: PhysicsWorld,
    crate_body: RigidBodyHandle,
}

/// What Rapier carries from one step to the next. The contacts matter most: they hold the
/// solver's last impulses, which the schema knows nothing of.
pub struct Saved(IslandManager, BroadPhaseBvh, NarrowPhase, RigidBodySet, ColliderSet);

impl Restore for Physics {
    type Saved = Saved;

    fn save(&self) -> Saved {
        let PhysicsWorld { islands, broad_phase, narrow_phase, bodies, colliders, .. } =
            &self.world;
        let contacts = narrow_phase.clone();
        Saved(islands.clone(), broad_phase.clone(), contacts, bodies.clone(), colliders.clone())
    }

    fn restore(&mut self, saved: &Saved) {
        self.world.islands.clone_from(&saved.0);
        self.world.broad_phase.clone_from(&saved.1);
        self.world.narrow_phase.clone_from(&saved.2);
        self.world.bodies.clone_from(&saved.3);
        self.world.colliders.clone_from(&saved.4);
    }
}

impl Physics {
    pub fn new() -> Self {
        let mut world = PhysicsWorld::new();
        let outline = GROUND.iter().map(|&(x, y)| Vector::new(x, y)).collect();
        world.insert(RigidBodyBuilder::fixed(), ColliderBuilder::polyline(outline, None));
        let body = RigidBodyBuilder::dynamic().translation(Vector::new(0.0, 50.0)).can_sleep(false);
        let (crate_body, _) = world.insert(body, ColliderBuilder::cuboid(0.7, 0.6).friction(0.3));
        world.step();
        Self { world, crate_body }
    }

    /// Loads the replicated values into Rapier, steps it, and writes them back. Loading every
    /// tick is what makes both ends continue from the same quantized values.
    pub fn step(&mut self, step: &mut Step<Controls>) {
        self.world.integration_parameters.dt = step.delta_seconds();
        step.each(|_, _, state: Crate| self.load_crate(state));
        step.each(|step, entity, character: Character| {
            let controls = step.input(entity).unwrap_or_default();
            step.set(entity, &self.walk(character, controls));
        });
        self.world.step();
        step.each(|step, entity, _: Crate| step.set(entity, &self.read_crate()));
    }

    fn load_crate(&mut self, state: Crate) {
        let body = &mut self.world.bodies[self.crate_body];
        body.set_position(Pose::new(state.position.into(), state.radians), true);
        body.set_linvel(state.velocity.into(), true);
        body.set_angvel(state.spin, true);
        let world = &mut self.world;
        world.bodies.propagate_modified_body_positions_to_colliders(&mut world.colliders);
    }

    fn read_crate(&self) -> Crate {
        let body = &self.world.bodies[self.crate_body];
        Crate {
            position: body.translation().into(),
            radians: body.rotation().angle(),
            velocity: body.linvel().into(),
            spin: body.angvel(),
        }
    }

    fn walk(&mut self, character: Character, controls: Controls) -> Character {
        let (world, shape) = (&mut self.world, Capsule::new_y(0.4, 0.3));
        let dt = world.integration_parameters.dt;
        let rising_speed = match (character.is_grounded, controls.jump) {
            (true, true) => JUMP_SPEED,
            (true, false) => 0.0,
            (false, _) => character.rising_speed,
        } + world.gravity.y * dt;
        let wanted = Vector::new(f32::from(controls.walk.signum()) * WALK_SPEED, rising_speed) * dt;
        // Rounding may put the character inside its margin, so the nudge out must beat a step.
        let controller =
            KinematicCharacterController { normal_nudge_factor: 0.002, ..Default::default() };
        let mut contacts = Vec::new();
        let from = Pose::translation(character.x, character.y);
        let moved =
            controller.move_shape(dt, &world.query_pipeline(), &shape, &from, wanted, |c| {
                contacts.push(c)
            });
        let mut pushable = world.broad_phase.as_query_pipeline_mut(
            world.narrow_phase.query_dispatcher(),
            &mut world.bodies,
            &mut world.colliders,
            QueryFilter::default(),
        );
        controller.solve_character_collision_impulses(
            dt,
            &mut pushable,
            &shape,
            CHARACTER_MASS,
            &contacts,
        );
        let to = from.translation + moved.translation;
        let is_grounded = moved.grounded && rising_speed <= 0.0;
        Character { x: to.x, y: to.y, rising_speed, is_grounded }
    }
}
