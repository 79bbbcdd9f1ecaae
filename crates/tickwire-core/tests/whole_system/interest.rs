//! Views, rooms and teams, with a model of who may see what that shares no code with the server.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use tickwire_core::replication::{View, Visibility, WorldError};
use tickwire_core::{Entity, PlayerId, Server};

use crate::run::Verdict;

const MARGIN: f32 = 5.0;

#[derive(Clone, Copy, Debug, Default)]
enum Reach {
    #[default]
    Everyone,
    Nearby,
    Owner,
}

#[derive(Clone, Copy, Debug, Default)]
struct Traits {
    reach: Reach,
    room: Option<u32>,
    team: Option<u32>,
    position: [f32; 2],
}

#[derive(Debug, Default)]
struct Sight {
    /// A centre and a radius.
    view: Option<([f32; 2], f32)>,
    rooms: BTreeSet<u32>,
    team: Option<u32>,
}

#[derive(Default)]
pub struct Interest {
    traits: BTreeMap<Entity, Traits>,
    sights: BTreeMap<PlayerId, Sight>,
}

/// A step or a jump.
fn moved(from: [f32; 2], rng: &mut Rng) -> [f32; 2] {
    let is_jump = rng.u8(..4) == 0;
    from.map(|at| if is_jump { rng.f32() * 100.0 } else { at + rng.f32() * 8.0 - 4.0 })
}

fn maybe(rng: &mut Rng) -> Option<u32> {
    (rng.u8(..3) == 0).then(|| rng.u32(..2))
}

impl Interest {
    pub fn change_entity(
        &mut self,
        server: &mut Server,
        rng: &mut Rng,
        entity: Entity,
    ) -> Result<(), WorldError> {
        let traits = self.traits.entry(entity).or_default();
        traits.position = moved(traits.position, rng);
        server.set_position(entity, traits.position)?;
        if rng.bool() {
            return Ok(());
        }
        let (reach, mut visibility) = [
            (Reach::Everyone, Visibility::EVERYONE),
            (Reach::Everyone, Visibility::EVERYONE),
            (Reach::Nearby, Visibility::NEARBY),
            (Reach::Nearby, Visibility::NEARBY),
            (Reach::Owner, Visibility::OWNER),
        ][rng.usize(..5)];
        *traits = Traits { reach, room: maybe(rng), team: maybe(rng), ..*traits };
        visibility = traits.room.map_or(visibility, |room| visibility.in_room(room));
        visibility = traits.team.map_or(visibility, |team| visibility.or_team(team));
        server.set_visibility(entity, visibility)
    }

    pub fn change_player(&mut self, server: &mut Server, rng: &mut Rng, player: PlayerId) {
        let (sight, room) = (self.sights.entry(player).or_default(), rng.u32(..2));
        match rng.u8(..8) {
            0 => {
                sight.rooms.insert(room);
                server.join_room(player, room);
            }
            1 => {
                sight.rooms.remove(&room);
                server.leave_room(player, room);
            }
            2 => {
                sight.team = rng.bool().then_some(room);
                server.set_team(player, sight.team);
            }
            kind => {
                let (center, radius) = sight.view.unwrap_or(([50.0; 2], 10.0 + rng.f32() * 60.0));
                sight.view = (kind > 3 || rng.u8(..4) > 0).then(|| (moved(center, rng), radius));
                let view = sight.view.map(|(center, radius)| {
                    let view = View::new(center, radius).margin(MARGIN);
                    if rng.bool() { view } else { view.full_rate_within(radius / 3.0) }
                });
                server.set_view(player, view);
            }
        }
    }

    /// `None` in the margin of a view, where either is right.
    fn is_visible(&self, player: PlayerId, entity: Entity) -> Option<bool> {
        let (traits, blind) =
            (self.traits.get(&entity).copied().unwrap_or_default(), &Sight::default());
        let sight = self.sights.get(&player).unwrap_or(blind);
        if traits.team.is_some() && traits.team == sight.team {
            return Some(true);
        }
        match (traits.reach, sight.view) {
            _ if traits.room.is_some_and(|room| !sight.rooms.contains(&room)) => Some(false),
            (Reach::Everyone, _) => Some(true),
            (Reach::Nearby, Some(([x, y], radius))) => {
                let beyond = (traits.position[0] - x).hypot(traits.position[1] - y) - radius;
                (!(-0.01..MARGIN + 0.01).contains(&beyond)).then_some(beyond < 0.0)
            }
            _ => Some(false),
        }
    }

    pub fn check(&self, server: &Server, player: PlayerId, entity: Entity) -> Verdict {
        let is_shown = server.is_visible(player, entity);
        let is_owned = server.owner(entity) == Some(player);
        match if is_owned { Some(true) } else { self.is_visible(player, entity) } {
            Some(should) if should != is_shown => Err(format!(
                "{} see {entity}, with {:?} and {:?}",
                if should { "cannot" } else { "can" },
                self.traits.get(&entity),
                self.sights.get(&player)
            )),
            _ => Ok(()),
        }
    }
}
