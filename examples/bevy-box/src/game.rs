//! The game, which is the same on the host and the guest.

use avian2d::prelude::*;
use bevy::prelude::*;
use tickwire_bevy::avian2d::TickwireAvianPlugin;
use tickwire_bevy::prelude::*;

const ACCELERATION: f32 = 12.0;

/// What an entity is. Each end gives it its physics from this.
#[derive(Component, Replicate, Clone, Copy, PartialEq)]
pub enum Body {
    Box,
    Pusher,
}

#[derive(Replicate, Clone, Default)]
pub struct Push(#[replicate(range = -1.0..=1.0, bits = 8)] pub Vec2);

impl Input for Push {}

pub fn plugin(app: &mut App) {
    app.add_plugins((PhysicsPlugins::default(), TickwirePlugin::default(), TickwireAvianPlugin))
        .insert_resource(Gravity::ZERO)
        .replicate::<Body>()
        .add_input::<Push>()
        .add_observer(add_physics)
        .add_systems(Startup, spawn_box.run_if(is_authority))
        .add_systems(Update, spawn_pushers)
        .add_systems(FixedUpdate, push);
}

fn spawn_box(mut commands: Commands) {
    commands.spawn((Replicated, PredictedByAll, Body::Box, Transform::default()));
}

/// Everything that can touch a predicted body is predicted too, so that all are at the same tick.
fn spawn_pushers(
    mut events: MessageReader<NetServerEvent>,
    mut count: Local<u8>,
    mut commands: Commands,
) {
    for event in events.read() {
        if let ServerEvent::Joined(player) = event.0 {
            let start = Transform::from_xyz(-2.0, 0.6 - 1.2 * f32::from(*count), 0.0);
            commands.spawn((Replicated, PredictedByAll, Owner(player), Body::Pusher, start));
            *count = count.wrapping_add(1);
        }
    }
}

fn add_physics(add: On<Add, NetId>, bodies: Query<&Body>, mut commands: Commands) {
    let collider = match bodies.get(add.entity) {
        Ok(Body::Box) => Collider::rectangle(1.0, 3.0),
        Ok(Body::Pusher) => Collider::circle(0.5),
        Err(_) => return,
    };
    let floor = (LinearDamping(3.0), AngularDamping(8.0));
    commands.entity(add.entity).insert((RigidBody::Dynamic, collider, floor));
}

fn push(mut pushers: Query<(&PlayerInput<Push>, &mut LinearVelocity)>, time: Res<Time>) {
    for (PlayerInput(Push(direction)), mut velocity) in &mut pushers {
        velocity.0 += direction.clamp_length_max(1.0) * ACCELERATION * time.delta_secs();
    }
}
