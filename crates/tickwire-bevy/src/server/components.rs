//! Tells the server what has changed in components and resources.

use bevy_app::App;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use tickwire::Replicate;
use tickwire::schema::Access;

use super::entities::Newcomers;
use super::private;
use super::references::{self, References};
use crate::ends::{NetServer, Session};
use crate::ids::{NetId, NetIds};
use crate::markers::Predictable;
use crate::protocol::{Protocol, has_references};
use crate::report::report;
use crate::rule::{Rule, Writable};
use crate::stage::{Part, Stage};

pub(crate) fn add_component<C, W>(app: &mut App, rule: Rule<C, W>)
where
    C: Component<Mutability: Writable<C>>,
    W: Replicate,
{
    if has_references::<W>() {
        references::follow::<C>(app);
    }
    let publish = (move || rule).pipe(publish::<C, W>);
    app.add_systems(Stage::ServerSend, publish.in_set(Part::Components));
    app.add_systems(
        Stage::ServerRestore,
        (move || rule).pipe(restore::<C, W>).in_set(Part::Components),
    );
    app.add_observer(remove::<C, W>);
    if matches!(rule.access, Access::OwnerOnly | Access::OwnerOnlyWritable | Access::Team) {
        private::add_component::<C, W>(app);
    }
    if rule.is_predicted {
        let round = (move || rule).pipe(round::<C, W>);
        let has_input = |protocol: Res<Protocol>| protocol.input.is_some();
        app.add_systems(Stage::ServerSend, round.run_if(has_input).in_set(Part::Messages));
    }
}

/// Writes what has changed, and what reads differently though it has not.
fn publish<C: Component, W: Replicate>(
    In(rule): In<Rule<C, W>>,
    server: ResMut<NetServer>,
    changed: Query<(Entity, &NetId, &C), Changed<C>>,
    all: Query<(Entity, &NetId, Ref<C>)>,
    (ids, newcomers): (Res<NetIds>, Res<Newcomers>),
    mut references: Option<ResMut<References<C>>>,
) {
    let server = server.into_inner();
    let outdated = references.as_mut().map(|it| it.take_outdated()).unwrap_or_default();
    let mut publish = |(entity, id, component): (Entity, &NetId, &C)| {
        let mut set =
            || (rule.lend_wire)(component, &mut |wire| _ = report(server.set(id.0, wire)));
        match &mut references {
            Some(references) => references.set(entity, NetIds::targets_of(set)),
            None => set(),
        }
    };
    ids.mapping(|| {
        changed.iter().for_each(&mut publish);
        for (entity, id, component) in all.iter_many(newcomers.0.iter().chain(&outdated)) {
            if !component.is_changed() {
                publish((entity, id, &component));
            }
        }
    });
}

/// An observer, since a frame's removals would be forgotten on frames that have no tick.
fn remove<C: Component, W: Replicate>(
    removal: On<Remove, C>,
    mut server: If<ResMut<NetServer>>,
    ids: Res<NetIds>,
    session: Res<Session>,
) {
    if let Some(id) = ids.id(removal.entity).filter(|_| session.is(server.session)) {
        server.remove::<W>(id);
    }
}

/// The server must go on from the values that a predicting client goes on from.
fn round<C: Component<Mutability: Writable<C>>, W: Replicate>(
    In(rule): In<Rule<C, W>>,
    server: Res<NetServer>,
    components: Query<(Entity, &NetId, &C), (Changed<C>, Predictable)>,
    ids: Res<NetIds>,
    mut commands: Commands,
) {
    ids.mapping(|| {
        for (entity, id, component) in &components {
            if let Some(wire) = server.get::<W>(id.0) {
                rule.store(entity, Some(component), Some(wire), &mut commands);
            }
        }
    });
}

fn restore<C: Component<Mutability: Writable<C>>, W: Replicate>(
    In(rule): In<Rule<C, W>>,
    (server, ids): (Res<NetServer>, Res<NetIds>),
    present: Query<&C, Allow<Disabled>>,
    mut commands: Commands,
) {
    ids.mapping(|| {
        for (id, entity) in server.entities().filter_map(|id| Some((id, ids.entity(id)?))) {
            rule.store(entity, present.get(entity).ok(), server.get::<W>(id), &mut commands);
        }
    });
}

pub(crate) fn add_resource<R: Resource + Replicate>(app: &mut App) {
    app.add_systems(Stage::ServerSend, publish_resource::<R>.in_set(Part::Components));
    app.add_systems(Stage::ServerRestore, restore_resource::<R>.in_set(Part::Components));
}

fn restore_resource<R: Resource + Replicate>(
    server: Res<NetServer>,
    ids: Res<NetIds>,
    mut commands: Commands,
) {
    match ids.mapping(|| server.singleton::<R>()) {
        Some(value) => commands.insert_resource(value),
        None => commands.remove_resource::<R>(),
    }
}

fn publish_resource<R: Resource + Replicate>(
    mut server: ResMut<NetServer>,
    resource: Option<Res<R>>,
    ids: Res<NetIds>,
    mut written: Local<(u64, u64)>,
) {
    let now = (server.session, ids.revision());
    let is_due = std::mem::replace(&mut *written, now) != now;
    match resource {
        Some(resource) if is_due || resource.is_changed() => {
            report(ids.mapping(|| server.set_singleton(&*resource)));
        }
        Some(_) => {}
        None => _ = server.remove_singleton::<R>(),
    }
}
