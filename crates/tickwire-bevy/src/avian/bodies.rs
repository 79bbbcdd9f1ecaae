//! What is sent of a body, and how a client treats the bodies that it does not predict.

use bevy_app::App;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use tickwire::Replicate;
use tickwire::schema::Adapter;

use super::Spin;
use super::engine::math::Vector;
use super::engine::prelude::{
    AngularVelocity, LinearVelocity, PhysicsLengthUnit, Position, RigidBody, Rotation,
};
use crate::client::add_rollback;
use crate::ends::NetClient;
use crate::ids::NetId;
use crate::markers::Simulated;
use crate::registration::TickwireAppExt;
use crate::rule::Rule;
use crate::stage::{Part, Stage};

/// In metres and radians, and in those a second. The impulses that the solver starts from are not
/// sent, so after a misprediction the two ends stay a step or two apart while bodies touch.
const THRESHOLD: f64 = 0.01;

#[derive(Replicate)]
#[replicate(rename = "LinearVelocity")]
struct Linear(#[replicate(step = 1.0 / 1024.0)] Vector);

impl Adapter<LinearVelocity> for Linear {
    type Wire = Self;

    fn to_wire(velocity: &LinearVelocity) -> Self {
        Self(velocity.0)
    }

    fn from_wire(wire: Self) -> LinearVelocity {
        LinearVelocity(wire.0)
    }
}

#[derive(Replicate)]
#[replicate(rename = "AngularVelocity")]
struct Angular(#[replicate(step = 1.0 / 1024.0)] Spin);

impl Adapter<AngularVelocity> for Angular {
    type Wire = Self;

    fn to_wire(velocity: &AngularVelocity) -> Self {
        Self(velocity.0)
    }

    fn from_wire(wire: Self) -> AngularVelocity {
        AngularVelocity(wire.0)
    }
}

/// Marks a dynamic body that is kinematic while only the server moves it.
#[derive(Component)]
struct Obstacle;

pub(super) fn plugin(app: &mut App) {
    app.replicate_with(Rule::<LinearVelocity, Linear>::adapted().predicted());
    app.replicate_with(Rule::<AngularVelocity, Angular>::adapted().predicted());
    app.add_systems(Stage::ClientReceive, set_thresholds.before(Part::Entities));
    app.add_systems(Stage::ClientDeliver, (hold, free).in_set(Part::Entities));
    app.add_observer(|removal: On<Remove, NetId>, obstacles: Obstacles, mut commands: Commands| {
        if let Ok((entity, &body, _)) = obstacles.get(removal.entity) {
            make_dynamic(commands.entity(entity), body);
        }
    });

    // Or the client's own debris would take a replay's steps on top of the first ones.
    type Debris = (With<RigidBody>, Without<NetId>);
    add_rollback::<Position, Debris>(app);
    add_rollback::<Rotation, Debris>(app);
    add_rollback::<LinearVelocity, Debris>(app);
    add_rollback::<AngularVelocity, Debris>(app);
}

fn set_thresholds(
    mut client: ResMut<NetClient>,
    unit: Res<PhysicsLengthUnit>,
    mut session: Local<u64>,
) {
    if std::mem::replace(&mut *session, client.session) != client.session {
        let length = THRESHOLD * f64::from(unit.0);
        client.set_default_threshold("Transform.translation", length);
        client.set_default_threshold("Transform.rotation", THRESHOLD);
        client.set_default_threshold("LinearVelocity", length);
        client.set_default_threshold("AngularVelocity", THRESHOLD);
    }
}

type Unpredicted = (With<NetId>, Without<Simulated>);

fn hold(bodies: Query<(Entity, &RigidBody), Unpredicted>, mut commands: Commands) {
    for (entity, _) in bodies.iter().filter(|it| it.1.is_dynamic()) {
        commands.entity(entity).try_insert((RigidBody::Kinematic, Obstacle));
    }
}

type Obstacles<'w, 's> =
    Query<'w, 's, (Entity, &'static RigidBody, Has<Simulated>), (With<Obstacle>, Allow<Disabled>)>;

fn free(obstacles: Obstacles, mut commands: Commands) {
    for (entity, &body, _) in obstacles.iter().filter(|it| it.2) {
        make_dynamic(commands.entity(entity), body);
    }
}

fn make_dynamic(mut obstacle: EntityCommands, body: RigidBody) {
    obstacle.try_remove::<Obstacle>().try_insert_if(RigidBody::Dynamic, || body.is_kinematic());
}
