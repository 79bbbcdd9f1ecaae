//! Despawns a level's entities when the server changes level.

use bevy_app::App;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;

use crate::ends::NetServer;
use crate::ids::NetId;
use crate::markers::{LevelScoped, Placed};
use crate::stage::{Part, Stage};

/// The session and level in which an entity was scoped. One system may change the level and spawn
/// the new one.
#[derive(Component, PartialEq)]
struct ScopedIn(u64, u64);

impl ScopedIn {
    fn present(server: &NetServer) -> Self {
        Self(server.session, server.level_number())
    }
}

pub(super) fn plugin(app: &mut App) {
    for stage in [Stage::ServerReceive, Stage::ServerSend] {
        app.add_systems(stage, despawn_old_level.before(Part::Entities));
    }
    app.add_observer(
        |add: On<Add, LevelScoped>, server: If<Res<NetServer>>, mut commands: Commands| {
            commands.entity(add.entity).try_insert(ScopedIn::present(&server));
        },
    );
}

type Scope<'a> = (Entity, Has<LevelScoped>, Option<&'a ScopedIn>, Option<&'a NetId>);
type Candidate = (Or<(With<LevelScoped>, With<NetId>)>, Allow<Disabled>);

fn despawn_old_level(
    mut server: ResMut<NetServer>,
    entities: Query<Scope, Candidate>,
    children: Query<&Children, Allow<Disabled>>,
    mut commands: Commands,
) {
    let present = ScopedIn::present(&server);
    if std::mem::replace(&mut server.cleared_level, present.1) == present.1 {
        return;
    }
    for (entity, is_scoped, scoped_in, id) in &entities {
        let was_scoped_by_server = id.is_some_and(|id| !server.contains(id.0));
        if was_scoped_by_server || (is_scoped && scoped_in != Some(&present)) {
            // No later joiner loads that level, so none need be told what is gone from it.
            for member in children.iter_descendants(entity).chain([entity]) {
                commands.entity(member).try_remove::<Placed>();
            }
            commands.entity(entity).try_despawn();
        }
    }
}
