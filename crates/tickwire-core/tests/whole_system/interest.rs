//! Views, rooms, teams, families and private components, with a model of who may see what that
//! shares no code with the server.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use tickwire_core::replication::{View, Visibility, WorldError};
use tickwire_core::schema::{Access, ComponentId, ComponentInfo};
use tickwire_core::{Entity, PlayerId, Server};

use crate::run::Verdict;

const MARGIN: f32 = 5.0;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Reach {
    #[default]
    Everyone,
    Nearby,
    Owner,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Rule {
    reach: Reach,
    room: Option<u32>,
    team: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Traits {
    rule: Rule,
    position: Option<[f32; 2]>,
    parent: Option<Entity>,
    source: Option<Entity>,
    team: Option<u32>,
}

impl Traits {
    fn leader(&self) -> Option<Entity> {
        self.parent.or(self.source)
    }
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
    revealed: BTreeSet<(PlayerId, Entity, ComponentId)>,
    /// The team of each entity's owner, as last known: a player who has left takes none away.
    owners_teams: BTreeMap<Entity, Option<u32>>,
}

/// A step or a jump.
fn moved(from: [f32; 2], rng: &mut Rng) -> [f32; 2] {
    let is_jump = rng.u8(..4) == 0;
    from.map(|at| if is_jump { rng.f32() * 100.0 } else { at + rng.f32() * 8.0 - 4.0 })
}

pub fn is_private(component: &ComponentInfo) -> bool {
    matches!(component.access(), Access::OwnerOnly | Access::OwnerOnlyWritable | Access::Team)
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
        let position = moved(traits.position.unwrap_or_default(), rng);
        server.set_position(entity, *traits.position.insert(position))?;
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
        let rule = Rule { reach, room: maybe(rng), team: maybe(rng) };
        (traits.rule, traits.source) = (rule, None);
        visibility = rule.room.map_or(visibility, |room| visibility.in_room(room));
        visibility = rule.team.map_or(visibility, |team| visibility.or_team(team));
        server.set_visibility(entity, visibility)
    }

    pub fn change_player(&mut self, server: &mut Server, rng: &mut Rng, player: PlayerId) {
        let (sight, room) = (self.sights.entry(player).or_default(), rng.u32(..2));
        match rng.u8(..9) {
            0 => {
                sight.rooms.insert(room);
                server.join_room(player, room);
            }
            1 => {
                sight.rooms.remove(&room);
                server.leave_room(player, room);
            }
            2 | 8 => {
                sight.team = (rng.u8(..4) > 0).then_some(room);
                server.set_team(player, sight.team);
                self.owners_teams.extend(server.owned_by(player).map(|it| (it, sight.team)));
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

    pub fn set_owner(
        &mut self,
        server: &mut Server,
        entity: Entity,
        owner: Option<PlayerId>,
    ) -> Result<(), WorldError> {
        self.owners_teams.insert(entity, owner.and_then(|it| self.sights.get(&it)?.team));
        server.set_owner(entity, owner)
    }

    /// Gives the entity another team, or reveals one of its components or takes one back.
    pub fn change_secrets(
        &mut self,
        server: &mut Server,
        rng: &mut Rng,
        entity: Entity,
    ) -> Result<(), WorldError> {
        let private = server.schema().components().iter().filter(|it| is_private(it));
        let component = rng.choice(Vec::from_iter(private.map(ComponentInfo::id))).unwrap();
        match (rng.u8(..4), rng.choice(Vec::from_iter(server.players()))) {
            (0 | 1, Some(player)) => {
                self.revealed.insert((player, entity, component));
                server.reveal_component_by_id(player, entity, component)?;
            }
            (2, _) => {
                if let Some(it @ (player, entity, component)) = rng.choice(&self.revealed).copied()
                {
                    self.revealed.remove(&it);
                    server.unreveal_component_by_id(player, entity, component);
                }
            }
            _ => {
                let team = (rng.u8(..4) > 0).then(|| rng.u32(..2));
                self.traits.entry(entity).or_default().team = team;
                let owner = server.owner(entity).filter(|&it| server.players().any(|p| p == it));
                self.owners_teams.insert(entity, owner.and_then(|it| self.sights.get(&it)?.team));
                server.set_entity_team(entity, team)?;
            }
        }
        Ok(())
    }

    /// Whether a player who sees the entity is sent this component.
    pub fn opens(
        &self,
        server: &Server,
        (player, entity): (PlayerId, Entity),
        component: &ComponentInfo,
    ) -> bool {
        let is_ally = || {
            let team = self.of(entity).team.or_else(|| *self.owners_teams.get(&entity)?);
            team.is_some() && team == self.sights.get(&player).and_then(|it| it.team)
        };
        !is_private(component)
            || server.owner(entity) == Some(player)
            || component.access() == Access::Team && is_ally()
            || self.revealed.contains(&(player, entity, component.id()))
    }

    /// Gives the entity another parent or none, which the server must refuse if that is a cycle.
    pub fn set_parent(
        &mut self,
        server: &mut Server,
        child: Entity,
        parent: Option<Entity>,
    ) -> Verdict {
        let is_cycle = parent.is_some_and(|it| self.family_line(it).any(|it| it == child));
        let line = std::iter::successors(parent, |&it| self.of(it).leader());
        if !is_cycle && line.take(64).any(|it| it == child) {
            return Ok(());
        }
        match (server.set_parent(child, parent), is_cycle) {
            (Err(WorldError::Cycle(_)), true) => {}
            (Ok(()), false) => {
                let traits = self.traits.entry(child).or_default();
                (traits.parent, traits.source) =
                    (parent, traits.source.filter(|_| parent.is_none()));
            }
            (outcome, _) => return Err(format!("{child} under {parent:?} gave {outcome:?}")),
        }
        Ok(())
    }

    pub fn spawn_from(
        &mut self,
        server: &mut Server,
        source: Entity,
    ) -> Result<Entity, WorldError> {
        let entity = server.spawn_from(source)?;
        self.traits.insert(entity, Traits { source: Some(source), ..Traits::default() });
        Ok(entity)
    }

    /// Forgets an entity that is despawned, and gives it with its descendants.
    pub fn despawn(&mut self, entity: Entity) -> Vec<Entity> {
        let children = self.traits.iter().filter(|it| it.1.parent == Some(entity));
        let children: Vec<Entity> = children.map(|it| *it.0).collect();
        let mut gone: Vec<Entity> = children.into_iter().flat_map(|it| self.despawn(it)).collect();
        let source = self.traits.remove(&entity).unwrap_or_default();
        for heir in self.traits.values_mut().filter(|it| it.source == Some(entity)) {
            if heir.rule == Rule::default() {
                heir.rule = source.rule;
            } else if ![Rule::default(), heir.rule].contains(&source.rule) {
                heir.rule = Rule { reach: Reach::Owner, ..Rule::default() };
            }
            (heir.position, heir.source) = (heir.position.or(source.position), source.leader());
        }
        self.revealed.retain(|it| it.1 != entity);
        gone.push(entity);
        gone
    }

    fn of(&self, entity: Entity) -> Traits {
        self.traits.get(&entity).copied().unwrap_or_default()
    }

    pub fn parent(&self, entity: Entity) -> Option<Entity> {
        self.of(entity).parent
    }

    /// The entity and its ancestors.
    fn family_line(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        std::iter::successors(Some(entity), |&it| self.parent(it))
    }

    /// By its own rule, with the view made `slack` larger.
    fn admits(&self, player: PlayerId, entity: Entity, slack: f32) -> bool {
        let (Traits { rule, position, .. }, blind) = (self.of(entity), &Sight::default());
        let sight = self.sights.get(&player).unwrap_or(blind);
        match (rule.reach, sight.view, position) {
            _ if rule.team.is_some() && rule.team == sight.team => true,
            _ if rule.room.is_some_and(|room| !sight.rooms.contains(&room)) => false,
            (Reach::Everyone, ..) => true,
            (Reach::Nearby, Some(([x, y], radius)), Some(at)) => {
                (at[0] - x).hypot(at[1] - y) < radius + slack
            }
            _ => false,
        }
    }

    fn sees(&self, server: &Server, player: PlayerId, slack: f32) -> impl Fn(Entity) -> bool {
        let owned = server.owned_by(player);
        let sure: BTreeSet<Entity> = owned.flat_map(|it| self.family_line(it)).collect();
        move |entity| {
            let line = std::iter::successors(Some(entity), |&it| self.of(it).leader());
            line.take_while(|it| !sure.contains(it)).all(|it| self.admits(player, it, slack))
        }
    }

    /// In the margin of a view, a player may see an entity and need not.
    pub fn may_see(&self, server: &Server, player: PlayerId) -> impl Fn(Entity) -> bool {
        self.sees(server, player, MARGIN + 0.01)
    }

    pub fn check(&self, server: &Server, player: PlayerId, entities: &[Entity]) -> Verdict {
        let (may, must) = (self.may_see(server, player), self.sees(server, player, -0.01));
        let is_wrong = |&&it: &&Entity| match server.is_visible(player, it) {
            true => !may(it),
            false => must(it),
        };
        entities.iter().find(is_wrong).map_or(Ok(()), |&entity| {
            Err(format!(
                "{} see {entity}, with {:?} and {:?}",
                if must(entity) { "cannot" } else { "can" },
                self.of(entity),
                self.sights.get(&player)
            ))
        })
    }
}
