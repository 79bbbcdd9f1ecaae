//! Has a body sleep on a client when it does on the server.
//!
//! A client cannot tell that by itself. It may have joined late, and each correction would wake the
//! body for another half second of mispredictions.

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_ecs::query::QueryItem;
use bevy_ecs::system::SystemChangeTick;
use tickwire::Replicate;

use super::engine::prelude::{AngularVelocity, LinearVelocity, SleepTimer, Sleeping};
use super::engine::schedule::LastPhysicsTick;
use crate::markers::Simulated;
use crate::registration::TickwireAppExt;
use crate::rule::Rule;
use crate::stage::{Part, Stage};

/// Stands for `Sleeping`, whose hooks act on a whole island and so must wait for its contacts.
#[derive(Component, Replicate, PartialEq)]
#[replicate(rename = "avian.Asleep")]
struct Asleep;

pub(super) fn plugin(app: &mut App) {
    app.replicate_with(Rule::<Asleep>::new().predicted()).add_rollback::<SleepTimer>();
    for stage in [Stage::ServerSend, Stage::ClientAfterTick] {
        app.add_systems(stage, (note_sleep, note_waking).in_set(Part::Entities));
    }
    // Of an island that is asleep in part, all is awake.
    app.add_systems(Stage::ClientRestore, (lull, wake, date_back).chain().in_set(Part::Finish));
}

type Motion<'a> = (&'a mut LinearVelocity, &'a mut AngularVelocity, &'a mut SleepTimer);
type OnlyInAvian = (With<Simulated>, With<Sleeping>, Without<Asleep>);
type OnlyOnTheWire = (With<Simulated>, With<Asleep>, Without<Sleeping>);

/// Avian leaves a sleeping body its last velocities, and rounding those would wake it. The timer
/// starts again, in case the server says that the body is awake after all.
fn note_sleep(
    mut bodies: Query<(Entity, Motion), OnlyInAvian>,
    (step, now): (Res<LastPhysicsTick>, SystemChangeTick),
    mut commands: Commands,
) {
    for (entity, (mut linear, mut angular, mut timer)) in &mut bodies {
        let changes = [linear.last_changed(), angular.last_changed()];
        if !changes.iter().any(|it| it.is_newer_than(step.0, now.this_run())) {
            (*linear, *angular, *timer) = Default::default();
            date_back_motion((linear, angular, timer), &step);
            commands.entity(entity).try_insert(Asleep);
        }
    }
}

fn note_waking(bodies: Query<Entity, OnlyOnTheWire>, mut commands: Commands) {
    bodies.iter().for_each(|entity| _ = commands.entity(entity).try_remove::<Asleep>());
}

fn lull(bodies: Query<Entity, OnlyOnTheWire>, mut commands: Commands) {
    bodies.iter().for_each(|entity| _ = commands.entity(entity).try_insert_if_new(Sleeping));
}

fn wake(bodies: Query<Entity, OnlyInAvian>, mut commands: Commands) {
    bodies.iter().for_each(|entity| _ = commands.entity(entity).try_remove::<Sleeping>());
}

fn date_back(
    mut bodies: Query<Motion, (With<Simulated>, With<Sleeping>)>,
    step: Res<LastPhysicsTick>,
) {
    bodies.iter_mut().for_each(|motion| date_back_motion(motion, &step));
}

/// Or Avian would take the plugin's writes for the game's, and wake the body.
fn date_back_motion(mut motion: QueryItem<Motion>, step: &LastPhysicsTick) {
    motion.0.set_last_changed(step.0);
    motion.1.set_last_changed(step.0);
    motion.2.set_last_changed(step.0);
}
