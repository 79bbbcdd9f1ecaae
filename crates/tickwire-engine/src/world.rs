//! Entities and their components, the same inside the game's step and outside it.

use tickwire::prediction::Step;
use tickwire::replication::{View, Visibility};
use tickwire::schema::__private::{Struct, StructInput};
use tickwire::{Client, Entity, PlayerId, Server, Tick};

use crate::types::{check_size, copy_fields};
use crate::{Error, Types};

/// Stands for the match itself, whose components are singletons such as the score.
pub const MATCH: Entity = Entity::from_bits(0xFFFF_FFFF);

/// Which of a client's times to read at. On a server alone, each is the present.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timeline {
    /// The server's present. On a client, the prediction, or else the newest that has come.
    Now,
    /// The same, of only the entities that this end's step moves.
    Simulated,
    /// What this frame should show.
    Drawn,
}

pub(crate) enum End<'a, 'b> {
    Step(&'a mut Step<'b, StructInput>),
    /// With a host's client.
    Server(&'a mut Server, Option<&'a mut Client>),
    Client(&'a mut Client),
}

/// A match's entities, as one end has them.
///
/// What only a server decides does nothing in a client's step, so that both ends run the same one.
/// On a client outside the step it is an error.
pub struct World<'a, 'b> {
    pub(crate) types: &'a Types,
    pub(crate) end: End<'a, 'b>,
}

const SERVER: Error = Error::Needs("a server or a host");
const STEP: Error = Error::Needs("the world that a step is given");

impl World<'_, '_> {
    /// `None` in a client's step.
    pub(crate) fn server(&mut self) -> Result<Option<&mut Server>, Error> {
        match &mut self.end {
            End::Step(step) => Ok(step.server()),
            End::Server(server, _) => Ok(Some(server)),
            End::Client(_) => Err(SERVER),
        }
    }

    /// Runs `decide` if this end decides. In a step, an entity that has gone is no mistake.
    fn decide(
        &mut self,
        decide: impl FnOnce(&mut Server) -> Result<(), Error>,
    ) -> Result<(), Error> {
        match self.server()?.map_or(Ok(()), decide) {
            Err(Error::NoSuchEntity(_)) if self.is_step() => Ok(()),
            result => result,
        }
    }

    fn is_step(&self) -> bool {
        matches!(self.end, End::Step(_))
    }

    /// Whether this end has the last word.
    pub fn is_server(&self) -> bool {
        match &self.end {
            End::Step(step) => step.is_server(),
            end => matches!(end, End::Server(..)),
        }
    }

    /// Whether a client's step is running a tick again, after a rollback.
    pub fn is_resimulating(&self) -> bool {
        matches!(&self.end, End::Step(step) if step.is_replay())
    }

    /// The tick that is being stepped, or that this end has reached.
    pub fn tick(&self) -> Tick {
        match &self.end {
            End::Step(step) => step.tick(),
            End::Server(server, _) => server.tick(),
            End::Client(client) => {
                client.predicted_tick().or(client.drawn_tick()).unwrap_or(Tick(0))
            }
        }
    }

    /// The game time that a tick covers. Zero on a client that has not joined.
    pub fn delta_seconds(&self) -> f32 {
        match &self.end {
            End::Step(step) => step.delta_seconds(),
            End::Server(server, _) => server.tick_rate_hz().recip() as f32,
            End::Client(client) => {
                client.clock().map_or(0.0, |it| it.tick_rate_hz().recip() as f32)
            }
        }
    }

    /// Makes an entity. One with a source is seen by whoever sees that.
    pub fn spawn(
        &mut self,
        owner: Option<PlayerId>,
        source: Option<Entity>,
    ) -> Result<Entity, Error> {
        match (&mut self.end, source) {
            (End::Step(step), None) => Ok(step.spawn(owner)),
            (End::Step(step), Some(source)) => Ok(step.spawn_from(source, owner)),
            (End::Server(server, _), _) => {
                let entity = match source {
                    None => server.try_spawn()?,
                    Some(source) => server.spawn_from(source)?,
                };
                server.set_owner(entity, owner)?;
                Ok(entity)
            }
            (End::Client(_), _) => Err(SERVER),
        }
    }

    /// Removes an entity with its descendants.
    pub fn despawn(&mut self, entity: Entity) -> Result<(), Error> {
        match &mut self.end {
            End::Step(step) => {
                step.despawn(entity);
                Ok(())
            }
            _ => self
                .decide(|it| it.despawn(entity).then_some(()).ok_or(Error::NoSuchEntity(entity))),
        }
    }

    /// Whether the entity exists, or is predicted to.
    pub fn contains(&self, entity: Entity) -> bool {
        match &self.end {
            End::Step(step) => step.contains(entity),
            End::Server(server, _) => server.contains(entity),
            End::Client(client) => client.contains(entity) || is_provisional(client, entity),
        }
    }

    /// Sets a component of each entity from an array of structs, each of `size_bytes`. One that
    /// fails does not stop the others, and the first failure is given.
    pub fn set(
        &mut self,
        component: usize,
        entities: impl IntoIterator<Item = Entity>,
        values: &[u8],
        size_bytes: usize,
    ) -> Result<(), Error> {
        let of = self.types.component(component)?;
        check_size(&of.of, size_bytes)?;
        let (mut value, mut result) = (Struct::default(), Ok(()));
        for (index, entity) in entities.into_iter().enumerate() {
            value.bytes_mut().copy_from_slice(&values[index * size_bytes..][..size_bytes]);
            let written = match &mut self.end {
                End::Step(step) if !step.is_server() && entity != MATCH => {
                    step.set(entity, &value);
                    continue;
                }
                _ if entity == MATCH => self.decide(|server| Ok(server.set_singleton(&value)?)),
                _ => self.decide(|server| {
                    server.set(entity, &value)?;
                    Ok(of
                        .position(value.bytes())
                        .map_or(Ok(()), |it| server.set_position(entity, it))?)
                }),
            };
            if written.is_err() && result.is_ok() {
                result = written;
            }
        }
        result
    }

    /// Takes a component away.
    pub fn remove(&mut self, component: usize, entity: Entity) -> Result<(), Error> {
        self.types.component(component)?;
        match &mut self.end {
            End::Step(step) if entity != MATCH => {
                step.remove::<Struct>(entity);
                Ok(())
            }
            _ => self.decide(|server| {
                match entity {
                    MATCH => server.remove_singleton::<Struct>(),
                    _ if server.contains(entity) => server.remove::<Struct>(entity),
                    _ => return Err(Error::NoSuchEntity(entity)),
                };
                Ok(())
            }),
        }
    }

    /// The client that a timeline is read from, if it is not the server's or a step's.
    fn client(&self, timeline: Timeline) -> Result<Option<&Client>, Error> {
        match (&self.end, timeline) {
            (End::Step(_), Timeline::Drawn) => Err(Error::Needs("to be outside the step, to draw")),
            (End::Server(_, Some(client)), Timeline::Drawn) | (End::Client(client), _) => {
                Ok(Some(client))
            }
            _ => Ok(None),
        }
    }

    /// Reads a component into `out`, and says whether the entity has it.
    pub fn get(
        &self,
        timeline: Timeline,
        component: usize,
        entity: Entity,
        out: &mut [u8],
    ) -> Result<bool, Error> {
        let client = self.client(timeline)?;
        self.read(component, out, || match (client, &self.end, entity) {
            (Some(client), _, MATCH) => client.singleton(),
            (Some(client), ..) if timeline == Timeline::Drawn => client.drawn(entity),
            (Some(client), ..) => client.predicted(entity),
            (_, End::Step(step), MATCH) => step.singleton(),
            (_, End::Step(step), _) => step.get(entity),
            (_, End::Server(server, _), MATCH) => server.singleton(),
            (_, End::Server(server, _), _) => server.get(entity),
            (None, End::Client(_), _) => None,
        })
    }

    /// As [`get`](Self::get), as a player saw it when they made this tick's input.
    pub fn seen_by(
        &self,
        player: PlayerId,
        component: usize,
        entity: Entity,
        out: &mut [u8],
    ) -> Result<bool, Error> {
        self.read(component, out, || match &self.end {
            End::Step(step) => step.seen_by(player, entity),
            End::Server(server, _) => server.seen_by(player, entity),
            End::Client(client) => client.seen_by(player, entity),
        })
    }

    fn read(
        &self,
        component: usize,
        out: &mut [u8],
        find: impl FnOnce() -> Option<Struct>,
    ) -> Result<bool, Error> {
        let of = &self.types.component(component)?.of;
        check_size(of, out.len())?;
        Ok(find().map(|value| copy_fields(of, value.bytes(), out)).is_some())
    }

    /// Calls `visit` with each entity that has a component, and a way to copy that into a struct of
    /// `size_bytes`.
    pub fn list(
        &mut self,
        timeline: Timeline,
        component: usize,
        size_bytes: usize,
        mut visit: impl FnMut(Entity, &dyn Fn(&mut [u8])),
    ) -> Result<(), Error> {
        let of = &self.types.component(component)?.of;
        check_size(of, size_bytes)?;
        let mut visit = |(entity, value): (Entity, Struct)| {
            visit(entity, &|out| copy_fields(of, value.bytes(), out));
        };
        if let Some(client) = self.client(timeline)? {
            let read = |entity| Some((entity, client.predicted(entity)?));
            let predicted = client.predicted_entities();
            match timeline {
                Timeline::Drawn => client.iter_drawn().for_each(visit),
                Timeline::Simulated => predicted.filter_map(read).for_each(visit),
                Timeline::Now => {
                    let provisional = predicted.filter(|&entity| !client.contains(entity));
                    client.entities().chain(provisional).filter_map(read).for_each(visit);
                }
            }
            return Ok(());
        }
        match &mut self.end {
            End::Step(step) if timeline == Timeline::Now => step.iter().for_each(visit),
            End::Step(step) => step.each(|_, entity, value| visit((entity, value))),
            End::Server(server, _) => server.iter().for_each(visit),
            End::Client(_) => {}
        }
        Ok(())
    }

    /// Reads this tick's input from the entity's owner, and says whether there is one.
    pub fn input(&self, entity: Entity, out: &mut [u8]) -> Result<bool, Error> {
        let End::Step(step) = &self.end else { return Err(STEP) };
        check_size(&self.types.input, out.len())?;
        Ok(step.input(entity).map(|it| copy_fields(&self.types.input, it.bytes(), out)).is_some())
    }

    /// Whether a one-off effect is new, and not met again after a rollback.
    pub fn once(&mut self, key: impl std::hash::Hash) -> Result<bool, Error> {
        if let End::Step(step) = &mut self.end { Ok(step.once(key)) } else { Err(STEP) }
    }

    /// Whose the entity is.
    pub fn owner(&self, entity: Entity) -> Option<PlayerId> {
        match &self.end {
            End::Step(step) => step.owner(entity),
            End::Server(server, _) => server.owner(entity),
            End::Client(client) if is_provisional(client, entity) => client.player(),
            End::Client(client) => client.owner(entity),
        }
    }

    /// The entity's parent. On a client outside the step, the one that goes with what is drawn.
    pub fn parent(&self, entity: Entity) -> Option<Entity> {
        match &self.end {
            End::Step(step) => step.parent(entity),
            End::Server(server, _) => server.parent(entity),
            End::Client(client) => client.drawn_parent(entity),
        }
    }

    /// Makes an entity the child of another, or of none.
    pub fn set_parent(&mut self, child: Entity, parent: Option<Entity>) -> Result<(), Error> {
        match &mut self.end {
            End::Step(step) if !step.is_server() => {
                step.set_parent(child, parent);
                Ok(())
            }
            _ => self.decide(|server| Ok(server.set_parent(child, parent)?)),
        }
    }

    /// Gives an entity to a player, or to nobody.
    pub fn set_owner(&mut self, entity: Entity, owner: Option<PlayerId>) -> Result<(), Error> {
        self.decide(|server| Ok(server.set_owner(entity, owner)?))
    }

    /// Says who is sent an entity.
    pub fn set_visibility(&mut self, entity: Entity, visibility: Visibility) -> Result<(), Error> {
        self.decide(|server| Ok(server.set_visibility(entity, visibility)?))
    }

    /// Says where an entity is, if no component does.
    pub fn set_position(&mut self, entity: Entity, position: [f32; 3]) -> Result<(), Error> {
        self.decide(|server| Ok(server.set_position(entity, position)?))
    }

    /// Says where a player looks from.
    pub fn set_view(&mut self, player: PlayerId, view: Option<View>) -> Result<(), Error> {
        self.of_player(|server| server.set_view(player, view))
    }

    /// Puts a player in a team, or in none.
    pub fn set_team(&mut self, player: PlayerId, team: Option<u32>) -> Result<(), Error> {
        self.of_player(|server| server.set_team(player, team))
    }

    /// Puts a player in a room, or takes them out.
    pub fn set_room(&mut self, player: PlayerId, room: u32, is_in: bool) -> Result<(), Error> {
        self.of_player(
            |it| if is_in { it.join_room(player, room) } else { it.leave_room(player, room) },
        )
    }

    /// Shows one entity to one player whatever its visibility, or stops.
    pub fn reveal(
        &mut self,
        player: PlayerId,
        entity: Entity,
        is_shown: bool,
    ) -> Result<(), Error> {
        self.of_player(|it| {
            if is_shown { it.reveal(player, entity) } else { it.unreveal(player, entity) }
        })
    }

    /// Ends a player's match, and tells them why.
    pub fn kick(&mut self, player: PlayerId, why: &str) -> Result<(), Error> {
        self.of_player(|server| _ = server.kick(player, why))
    }

    /// What is said of a player who has left does nothing.
    fn of_player(&mut self, say: impl FnOnce(&mut Server)) -> Result<(), Error> {
        self.server().map(|server| server.map_or((), say))
    }

    /// Has a client predict an entity that its player does not own, or not one that they do. A
    /// server predicts nothing, so there it does nothing.
    pub fn set_predicted(&mut self, entity: Entity, is_predicted: bool) -> Result<(), Error> {
        match &mut self.end {
            End::Step(_) => return Err(Error::Needs("to be outside the step")),
            End::Server(..) => {}
            End::Client(client) => client.set_predicted(entity, is_predicted),
        }
        Ok(())
    }
}

fn is_provisional(client: &Client, entity: Entity) -> bool {
    !client.contains(entity) && client.predicted_entities().any(|it| it == entity)
}
