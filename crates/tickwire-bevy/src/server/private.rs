//! Who is sent an entity's private components, besides its owner.

use std::fmt;
use std::marker::PhantomData;

use bevy_app::App;
use bevy_ecs::prelude::*;
use tickwire::{PlayerId, Replicate};

use super::restoring::put;
use crate::ends::{NetServer, Session};
use crate::ids::{NetId, NetIds};
use crate::report::report;
use crate::stage::{Part, Stage};

/// On the server, the team that is sent an entity's [team components](crate::Rule::team_only).
/// Without one, that is its owner's.
#[derive(Component, Replicate, Clone, Copy, Debug, PartialEq, Eq)]
#[replicate(rename = "bevy.NetTeam")]
pub struct NetTeam(pub u32);

/// On the server, more players who are sent this entity's `C`, which is private to its owner or
/// team. Insert another to change the list.
#[derive(Component)]
#[component(immutable)]
pub struct RevealedTo<C: Component>(Vec<PlayerId>, PhantomData<C>);

impl<C: Component> RevealedTo<C> {
    /// They are sent it whenever they see the entity.
    pub fn new(players: impl IntoIterator<Item = PlayerId>) -> Self {
        Self(players.into_iter().collect(), PhantomData)
    }

    /// The players that it was made with.
    pub fn players(&self) -> &[PlayerId] {
        &self.0
    }
}

impl<C: Component> fmt::Debug for RevealedTo<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("RevealedTo").field(&self.0).finish()
    }
}

type Untold<C> = Or<(Changed<C>, Added<NetId>)>;

pub(super) fn plugin(app: &mut App) {
    app.add_systems(Stage::ServerSend, set_teams.in_set(Part::Components)).add_observer(leave_team);
}

fn set_teams(mut server: ResMut<NetServer>, teams: Query<(&NetId, &NetTeam), Untold<NetTeam>>) {
    for (id, team) in &teams {
        report(server.set_entity_team(id.0, Some(team.0)));
    }
}

fn leave_team(
    removal: On<Remove, NetTeam>,
    mut server: If<ResMut<NetServer>>,
    ids: Query<&NetId>,
    session: Res<Session>,
) {
    if let Some(id) = ids.get(removal.entity).ok().filter(|_| session.is(server.session)) {
        // It may be despawning, and gone from the server already.
        server.set_entity_team(id.0, None).ok();
    }
}

pub(super) fn add_component<C: Component, W: Replicate>(app: &mut App) {
    app.add_systems(Stage::ServerSend, reveal::<C, W>.in_set(Part::Components));
    app.add_systems(Stage::ServerRestore, restore::<C, W>.in_set(Part::Components));
    app.add_observer(unreveal::<C, W>);
}

fn restore<C: Component, W: Replicate>(
    server: Res<NetServer>,
    ids: Res<NetIds>,
    mut commands: Commands,
) {
    for (id, entity) in server.entities().filter_map(|id| Some((id, ids.entity(id)?))) {
        let list =
            Some(RevealedTo::<C>::new(server.revealed_to::<W>(id))).filter(|it| !it.0.is_empty());
        commands.get_entity(entity).map(|mut it| put(&mut it, list)).ok();
    }
}

fn reveal<C: Component, W: Replicate>(
    mut server: ResMut<NetServer>,
    lists: Query<(&NetId, &RevealedTo<C>), Untold<RevealedTo<C>>>,
) {
    for (id, list) in &lists {
        for &player in list.players() {
            report(server.reveal_component::<W>(player, id.0));
        }
    }
}

fn unreveal<C: Component, W: Replicate>(
    discard: On<Discard, RevealedTo<C>>,
    mut server: If<ResMut<NetServer>>,
    lists: Query<(&NetId, &RevealedTo<C>)>,
    session: Res<Session>,
) {
    if let Some((id, list)) = lists.get(discard.entity).ok().filter(|_| session.is(server.session))
    {
        list.players().iter().for_each(|&player| server.unreveal_component::<W>(player, id.0));
    }
}
